// The rows of 3D panels, and the pointer gestures on them.
import { camera, framing } from "./camera.js";
import { heading, panelCard } from "./cards.js";
import { clamp, element, styled } from "./dom.js";
import { describeCell, frameOf } from "./scene.js";
import { drawPose, pose } from "./skeleton.js";

const DEGREES_PER_PIXEL = 0.6;
const CLICK_PIXELS = 4;
const HOVER_PIXELS = 14;
const PANELS_ACROSS = 5;

export function createStage(player) {
  const root = element("div", "stage");
  let shown = []; // for each row: its panels on show, their canvases, and the pose last drawn on them
  let framed = null;
  let press = null;
  let pointer = null;

  const enlarge = (panel) => player.set(player.state.enlarged ? { enlarged: false } : { enlarged: true, panel });

  function build() {
    const { scene, state, ask } = player;
    framed = null;
    shown = scene.rows.map((row) => {
      const panels = state.enlarged ? [row.panels[state.panel] ?? row.panels.at(-1)] : row.panels;
      return { row, panels, canvases: panels.map(() => element("canvas", "canvas")) };
    });
    const count = shown.reduce((sum, { panels }) => sum + panels.length, 0);
    const widest = Math.min(Math.max(...shown.map(({ panels }) => panels.length)), PANELS_ACROSS);
    const abreast = count <= PANELS_ACROSS;
    root.classList.toggle("ragcn-abreast", abreast);
    root.classList.toggle("ragcn-stacked", !abreast);
    root.classList.toggle("ragcn-enlarged", state.enlarged);
    root.replaceChildren(
      ...shown.map(({ row, panels, canvases }) => {
        const cards = panels.map((panel, at) => panelCard(panel, canvases[at], { ask, enlarge: () => enlarge(at) }));
        const grid = element("div", "panels", ...cards);
        grid.style.gridTemplateColumns = `repeat(${abreast ? panels.length : widest}, minmax(0, 1fr))`;
        return styled(element("section", "row", heading(row), grid), { flexGrow: panels.length });
      }),
    );
  }

  function draw() {
    const { scene, state, palette } = player;
    const ratio = window.devicePixelRatio;
    const sizes = shown.map(({ canvases }) => [canvases[0].clientWidth, canvases[0].clientHeight]);
    const smallest = [0, 1].map((side) => Math.min(...sizes.map((size) => size[side])));
    if (String(framed?.view) !== String(player.view())) framed = framing(scene, player.view());
    shown.forEach((each, at) => {
      const seen = camera(framed, state.zoom, sizes[at], smallest);
      each.pose = pose(scene, each.row, frameOf(scene, each.row, state.frame), seen, state.trails);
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
        drawPose(context, each.pose, each.panels[column], state, palette, hovered);
      });
    });
    root.classList.toggle("ragcn-on-joint", Boolean(hit && player.ask));
    if (!pointer) return;
    const hint = hit && player.ask && "Click to hide or restore; shift-click for its part";
    player.tip(hit && describeCell(scene, hit.row, hit.panel, hit.cell), pointer, hint);
  }

  function jointUnder({ clientX, clientY }) {
    for (const { row, panels, canvases, pose: drawn } of shown) {
      for (const [column, canvas] of canvases.entries()) {
        const box = canvas.getBoundingClientRect();
        if (!drawn || clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom) continue;
        const away = ({ at }) => Math.hypot(at[0] + box.left - clientX, at[1] + box.top - clientY);
        const [nearest] = drawn.joints.filter((joint) => away(joint) < HOVER_PIXELS).sort((a, b) => away(a) - away(b));
        return nearest ? { row, panel: panels[column], cell: nearest.cell } : null;
      }
    }
    return null;
  }

  function click({ hit, column }, wholePart) {
    if (!hit || !player.ask) return enlarge(column);
    const { joints, parts } = player.scene;
    const joint = hit.cell % joints.length;
    const [part] = parts.find(([, members]) => members.includes(joint));
    player.ask({ toggle: wholePart ? part : joints[joint] });
  }

  root.onpointerdown = (event) => {
    if (event.button !== 0 || event.target.tagName !== "CANVAS") return;
    // The joint is taken now, because during playback it has moved on by the time the button is released.
    press = { x: event.clientX, y: event.clientY, view: player.view(), moved: false, hit: jointUnder(event) };
    press.column = Math.max(...shown.map(({ canvases }) => canvases.indexOf(event.target)));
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
    else if (press && event.type === "pointerup") click(press, event.shiftKey);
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
