// The controls that need no kernel: colouring, camera, transport and keys; and the legend.
import { button, element, menu, slider, styled } from "./dom.js";
import { css } from "./palette.js";
import { mappedPanel } from "./scene.js";

const MODES = {
  heat: ["Heat", "Signed scores (H)"],
  activated: ["Activated", "Joints above the threshold, Eq. 4 (A)"],
  seen: ["Seen", "What each stream was allowed to see, Eq. 5 (S)"],
};
const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const KEYS = `Drag to rotate. Click, then scroll to zoom.
Space: play or pause. ← →: step (Shift: 10 frames). Home, End.
↑ ↓: speed. + −: zoom. 0 1 2 3: views. H A S: colouring.
T: trails. E, or a click on a panel: enlarge it. Esc: go back.`;

export function createToolbar(player) {
  const { state, set } = player;
  const group = (buttons) => element("div", "group", ...buttons);
  const title = element("div", "title");
  const modes = Object.entries(MODES).map(([mode, text]) => button(...text, () => set({ mode })));
  const viewAt = (at) => [null, ...Object.values(player.scene.views)][at];
  const look = (at) => set({ view: viewAt(at), zoom: 1 });
  const views = ["3D", "Front", "Side", "Top"].map((name, at) => button(name, `${name} view (${at})`, () => look(at)));
  const viewGroup = group(views);
  const zooms = [
    button("−", "Zoom out (−)", () => player.zoomBy(0.8)),
    button("+", "Zoom in (+)", () => player.zoomBy(1.25)),
  ];
  const trails = button("Trails", "Where the joints have just been (T)", () => set({ trails: !state.trails }));
  const top = element("div", "toolbar", title, group(modes), viewGroup, group([trails]), group(zooms));

  const play = button("", "Play or pause (Space)", () => set({ playing: !state.playing }), "play");
  const speed = menu("Speed", (value) => set({ speed: Number(value) }));
  const scrubber = slider("Frame", 0, 1, (frame) => player.show({ frame }));
  scrubber.onchange = player.commit;
  const counter = element("span", "counter");
  const transport = element("div", "transport", element("div", "transport-start", play, speed), scrubber);

  const panels = menu("Panel in the heat map", (value) => set({ panel: Number(value) }));
  const legend = element("div", "legend");
  const help = Object.assign(element("span", "help", "keys"), { title: KEYS });
  const bottom = element("div", "footer", panels, legend, counter, help);

  const widest = () => player.scene.rows.reduce((best, row) => (row.panels.length > best.panels.length ? row : best));
  const hasMasks = () => player.scene.rows.some((row) => row.panels.some((panel) => panel.seen));

  function build() {
    const { scene } = player;
    title.replaceChildren(element("b", "", scene.title), ...scene.tags.map((tag) => element("span", "tag", tag)));
    scrubber.max = scene.frames - 1;
    viewGroup.hidden = scene.flat;
    modes[2].disabled = !hasMasks();
    panels.replaceChildren(...widest().panels.map((panel, at) => new Option(panel.title, at)));
  }

  function refresh() {
    Object.keys(MODES).forEach((mode, at) => (modes[at].ariaPressed = mode === state.mode));
    views.forEach((each, at) => (each.ariaPressed = String(viewAt(at)) === String(state.view)));
    trails.ariaPressed = state.trails;
    play.ariaLabel = state.playing ? "Pause" : "Play";
    const speeds = [...new Set([...SPEEDS, state.speed])].sort((a, b) => a - b);
    if (speed.length !== speeds.length || Number(speed.value) !== state.speed) {
      speed.replaceChildren(...speeds.map((each) => new Option(`${each}×`, each, false, each === state.speed)));
    }
    panels.value = mappedPanel(widest(), state);
    legend.replaceChildren(...legendItems(player));
  }

  function follow() {
    scrubber.value = state.frame;
    counter.textContent = `frame ${state.frame} / ${player.scene.frames - 1}`;
  }

  function onKey(event) {
    if (isForControl(event) || event.ctrlKey || event.metaKey || event.altKey || !player.scene) return;
    const { frames } = player.scene;
    const seek = (frame) => set({ playing: false, frame: ((frame % frames) + frames) % frames });
    const stride = event.shiftKey ? 10 : 1;
    const action = {
      " ": play.onclick,
      arrowleft: () => seek(state.frame - stride),
      arrowright: () => seek(state.frame + stride),
      home: () => seek(0),
      end: () => seek(-1),
      arrowup: () => set({ speed: SPEEDS.find((each) => each > state.speed) ?? state.speed }),
      arrowdown: () => set({ speed: SPEEDS.findLast((each) => each < state.speed) ?? state.speed }),
      t: trails.onclick,
      e: () => set({ enlarged: !state.enlarged }),
      escape: () => set({ enlarged: false }),
      "-": zooms[0].onclick,
      "+": zooms[1].onclick,
      "=": zooms[1].onclick,
      ...Object.fromEntries(views.map((each, at) => [at, each.onclick])),
      ...Object.fromEntries(Object.keys(MODES).map((mode, at) => [mode[0], () => modes[at].click()])),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  return { top, transport, bottom, build, refresh, follow, onKey };
}

// Menus and text boxes use every key, sliders those that move them, and buttons the space bar.
function isForControl({ target, key }) {
  if (target.matches('select, input[type="text"], [contenteditable]')) return true;
  if (target.matches('input[type="range"], [role="slider"]')) return /^(Arrow|Home|End)/.test(key);
  return key === " " && target.matches("button, input");
}

function legendItems({ scene, state, palette, ask }) {
  const item = (...children) => element("span", "legend-item", ...children);
  const dot = (rgb) => styled(element("i", "dot"), { background: css(rgb) });
  const panels = scene.rows.flatMap((row) => row.panels);
  const own = () => [...new Set(panels.map((panel) => String(palette.own(panel))))].map(dot);
  const cut = state.threshold.toFixed(2);
  const items = [];
  if (state.mode === "heat") {
    const stops = palette.scale.map((rgb) => css(rgb));
    const ramp = styled(element("i", "ramp"), { background: `linear-gradient(90deg, ${stops})` });
    ramp.append(styled(element("i", ""), { width: `${100 * state.threshold}%`, background: css(palette.grey) }));
    const [negative, positive] = scene.poles;
    items.push(item(negative, ramp, positive), item(dot(palette.grey), `below ${cut} × the panel's 99th percentile`));
  } else if (state.mode === "activated") {
    items.push(item(...own(), `above ${cut} × the panel's peak`), item(dot(palette.grey), "not activated"));
  } else if (panels.some((panel) => panel.seen?.includes(0))) {
    items.push(item(...own(), "seen"), item(dot(palette.grey), "masked by earlier streams"));
  } else {
    items.push(item(...own(), `seen: this run masked nothing${ask ? "; the paper's view switches masks on" : ""}`));
  }
  const masked = state.mode !== "seen" && panels.some((panel) => panel.seen?.includes(0));
  if (masked || scene.rows.some((row) => row.hides)) {
    items.push(item(element("i", "dot ring"), masked ? "hidden from the stream" : "hidden"));
  }
  return items;
}
