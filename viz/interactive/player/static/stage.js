// The rows of 3D panels, with their headings and probabilities, and the pointer gestures on them.
import { camera } from "./camera.js";
import { button, clamp, element, percent, styled } from "./dom.js";
import { describeCell } from "./scene.js";
import { drawPose, pose } from "./skeleton.js";

const DEGREES_PER_PIXEL = 0.6;
const CLICK_PIXELS = 4;
const HOVER_PIXELS = 14;
const PANELS_ACROSS = 5;

export function createStage(player) {
  const root = element("div", "stage");
  let shown = []; // for each row: its canvases, and the pose last drawn on them
  let press = null;
  let pointer = null;

  function build() {
    const { rows } = player.scene;
    const count = rows.reduce((sum, row) => sum + row.panels.length, 0);
    const widest = Math.min(Math.max(...rows.map((row) => row.panels.length)), PANELS_ACROSS);
    const abreast = count <= PANELS_ACROSS;
    root.classList.toggle("ragcn-abreast", abreast);
    root.classList.toggle("ragcn-stacked", !abreast && count > widest);
    shown = rows.map((row) => ({ row, canvases: row.panels.map(() => element("canvas", "canvas")) }));
    root.replaceChildren(
      ...shown.map(({ row, canvases }) => {
        const panels = element("div", "panels", ...row.panels.map((panel, at) => panelCard(panel, canvases[at])));
        panels.style.gridTemplateColumns = `repeat(${abreast ? row.panels.length : widest}, minmax(0, 1fr))`;
        return styled(element("section", "row", heading(row), panels), { flexGrow: row.panels.length });
      }),
    );
  }

  function heading(row) {
    const verdict = element("span", "verdict", `${row.predicted} ${percent(row.probability)}`);
    if (row.correct !== null) verdict.classList.add(row.correct ? "ragcn-right" : "ragcn-wrong");
    return element("div", "heading", element("b", "", row.title), verdict, element("span", "quiet", row.question));
  }

  function panelCard(panel, canvas) {
    const color = panel.color ?? "currentColor";
    const bars = panel.bars.map(({ name, probability, explained }) => {
      const hint = player.ask ? `${name}\nClick: why this? Shift-click: why not this?` : name;
      const bar = button("", hint, (event) => player.ask?.({ [event.shiftKey ? "against" : "target"]: name }), "bar");
      bar.classList.toggle("ragcn-explained", explained);
      const fill = styled(element("i", ""), { width: percent(probability), background: color });
      bar.append(fill, element("span", "", name), element("span", "", percent(probability)));
      return bar;
    });
    Object.assign(canvas, { role: "img", ariaLabel: `${panel.title}: skeleton` });
    const title = element("div", "panel-title", styled(element("i", "dot"), { background: color }), panel.title);
    title.title = panel.title;
    return element("div", "panel", title, canvas, ...bars);
  }

  function draw() {
    const { scene, state, palette } = player;
    const ratio = window.devicePixelRatio;
    const sizes = shown.map(({ canvases }) => [canvases[0].clientWidth, canvases[0].clientHeight]);
    shown.forEach((each, at) => {
      each.pose = pose(scene, each.row, state.frame, camera(scene.extent, player.view(), state.zoom, ...sizes[at]));
    });
    const hit = pointer && !press?.moved ? jointUnder(pointer) : null;
    const hovered = { perFrame: scene.perFrame, slot: hit ? hit.cell % scene.perFrame : -1 };
    shown.forEach((each, at) => {
      const [width, height] = sizes[at].map((side) => Math.round(side * ratio));
      each.canvases.forEach((canvas, column) => {
        if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
        const context = canvas.getContext("2d");
        context.setTransform(ratio, 0, 0, ratio, 0, 0);
        context.clearRect(0, 0, ...sizes[at]);
        drawPose(context, each.pose, each.row.panels[column], state, palette, hovered);
      });
    });
    root.classList.toggle("ragcn-on-joint", Boolean(hit && player.ask));
    if (!pointer) return;
    const hint = hit && player.ask && "Click to hide or restore; shift-click for its part";
    player.tip(hit && describeCell(scene, hit.row, hit.panel, hit.cell), pointer, hint);
  }

  function jointUnder({ clientX, clientY }) {
    for (const { row, canvases, pose: drawn } of shown) {
      for (const [column, canvas] of canvases.entries()) {
        const box = canvas.getBoundingClientRect();
        if (!drawn || clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom) continue;
        const away = ({ at }) => Math.hypot(at[0] + box.left - clientX, at[1] + box.top - clientY);
        const [nearest] = drawn.joints.filter((joint) => away(joint) < HOVER_PIXELS).sort((a, b) => away(a) - away(b));
        return nearest ? { row, panel: row.panels[column], cell: nearest.cell } : null;
      }
    }
    return null;
  }

  root.onpointerdown = (event) => {
    if (event.button !== 0 || event.target.tagName !== "CANVAS") return;
    // The joint is taken now, because during playback it has moved on by the time the button is released.
    press = { x: event.clientX, y: event.clientY, view: player.view(), moved: false, hit: jointUnder(event) };
    root.setPointerCapture(event.pointerId);
    player.focus();
  };
  root.onpointermove = (event) => {
    pointer = event;
    if (press) {
      const [right, down] = [event.clientX - press.x, event.clientY - press.y];
      press.moved ||= Math.hypot(right, down) > CLICK_PIXELS;
      if (press.moved && !player.scene.flat) {
        const azimuth = Math.round(press.view[0] - right * DEGREES_PER_PIXEL) % 360;
        player.show({ view: [azimuth, Math.round(clamp(press.view[1] + down * DEGREES_PER_PIXEL, -90, 90))] });
      }
    }
    player.redraw();
  };
  root.onpointerup = root.onpointercancel = (event) => {
    if (press?.moved) player.commit();
    else if (press?.hit && event.type === "pointerup") {
      const { joints, parts } = player.scene;
      const joint = press.hit.cell % joints.length;
      const [part] = parts.find(([, members]) => members.includes(joint));
      player.ask?.({ toggle: event.shiftKey ? part : joints[joint] });
    }
    press = null;
  };
  root.onpointerleave = () => {
    pointer = null;
    player.tip(null);
    player.redraw();
  };
  // The wheel scrolls the notebook as usual until the player has been clicked.
  root.onwheel = (event) => {
    if (event.target.tagName !== "CANVAS" || !(event.ctrlKey || player.focused())) return;
    event.preventDefault();
    player.zoomBy(Math.exp(-clamp(event.deltaY, -60, 60) / 400));
  };
  return { root, build, draw };
}
