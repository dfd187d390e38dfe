// The player: its state, its clock and its parts.
// `model` has anywidget's get, set, save_changes, on and off. `ask` sends a question to a kernel, if there is one.
import { clamp, element, styled } from "./dom.js";
import { createHeatmap } from "./heatmap.js";
import { readPalette } from "./palette.js";
import { readScene } from "./scene.js";
import { createStage } from "./stage.js";
import { createToolbar } from "./toolbar.js";

const SETTINGS = ["threshold", "mode", "frame", "playing", "speed", "view", "zoom", "panel", "enlarged", "trails"];
const COLOURING = ["threshold", "mode", "panel"];
const LONGEST_TICK_MS = 250; // after a stall, carry on rather than jump

export function createPlayer(container, model, ask) {
  const root = Object.assign(element("div", "player"), { tabIndex: 0 });
  const tooltip = Object.assign(element("div", "tooltip"), { hidden: true });
  const state = Object.fromEntries(SETTINGS.map((name) => [name, model.get(name)]));
  const known = { ...state }; // what the model last held
  const stale = new Set();
  let request = 0;
  let visible = false;
  let lastTick = null;
  let fraction = 0; // of a frame

  const player = {
    state,
    ask,
    show,
    commit,
    redraw: () => invalidate("stage"),
    set(changes) {
      show(changes);
      commit();
    },
    view: () => (player.scene.flat ? null : state.view) ?? player.scene.view,
    zoomBy: (factor) => player.set({ zoom: Number(clamp(state.zoom * factor, 0.25, 8).toFixed(2)) }),
    focus: () => root.focus({ preventScroll: true }),
    focused: () => root.contains(document.activeElement),
    tip,
  };
  const [stage, heatmap, toolbar] = [createStage(player), createHeatmap(player), createToolbar(player)];
  root.append(toolbar.top, stage.root, toolbar.transport, heatmap.root, toolbar.bottom, tooltip);
  container.append(root);

  // Change what is on the screen, and tell nobody.
  function show(changes) {
    Object.assign(state, changes);
    const names = Object.keys(changes);
    if (names.some((name) => COLOURING.includes(name))) invalidate("colours");
    if (names.includes("enlarged") || (state.enlarged && names.includes("panel"))) invalidate("layout");
    if (names.some((name) => name !== "frame")) invalidate("controls");
    invalidate("stage");
  }

  function commit() {
    const changed = SETTINGS.filter((name) => String(state[name]) !== String(known[name]));
    for (const name of changed) known[name] = state[name];
    for (const name of changed) model.set(name, state[name]);
    if (changed.length) model.save_changes();
  }

  function adopt(name) {
    const value = model.get(name);
    if (String(value) === String(known[name])) return;
    known[name] = value;
    show({ [name]: value });
    if (name === "playing" && !value) invalidate("model"); // Python paused: tell it at which frame
  }

  function invalidate(...parts) {
    for (const part of parts) stale.add(part);
    if (visible) request ||= requestAnimationFrame(tick);
  }

  // The only timer. It runs while there is something to paint and the player is on the screen.
  function tick(now) {
    request = 0;
    if (!root.isConnected) return;
    // JupyterLab hides the page for a moment when its theme changes, too briefly for an observer to report.
    if (!root.clientWidth) return invalidate();
    if (stale.has("scene")) {
      player.scene = readScene(model.get("payload"));
      for (const part of [heatmap, toolbar]) part.build();
    }
    if (stale.has("layout")) stage.build();
    state.frame = Math.min(state.frame, player.scene.frames - 1);
    if (state.playing) advance(now);
    lastTick = state.playing ? now : null;
    if (stale.has("theme")) player.palette = readPalette(root, player.scene.scales);
    if (stale.has("stage")) stage.draw();
    if (stale.has("colours")) heatmap.recolour();
    if (stale.has("controls")) toolbar.refresh();
    if (stale.has("stage")) for (const part of [heatmap, toolbar]) part.follow();
    const tell = stale.has("model");
    stale.clear();
    if (tell) commit();
    if (state.playing) invalidate();
  }

  function advance(now) {
    const { fps, frames } = player.scene;
    fraction += (Math.min(now - (lastTick ?? now), LONGEST_TICK_MS) / 1000) * fps * state.speed;
    // Rounding keeps a clip that runs at the screen's own rate from stuttering on the clock's jitter.
    const steps = Math.round(fraction);
    if (!steps) return;
    fraction -= steps;
    state.frame = (state.frame + steps) % frames;
    stale.add("stage");
  }

  function tip(lines, pointer, hint) {
    tooltip.hidden = !lines;
    if (!lines) return;
    const rest = lines.slice(1).map((line) => element("div", "", line));
    tooltip.replaceChildren(element("b", "", lines[0]), ...rest, hint ? element("div", "quiet", hint) : "");
    const box = root.getBoundingClientRect();
    const [x, y] = [pointer.clientX - box.left, pointer.clientY - box.top];
    const left = x + 16 + tooltip.offsetWidth > box.width ? x - 16 - tooltip.offsetWidth : x + 16;
    const top = Math.min(y + 12, box.height - tooltip.offsetHeight);
    styled(tooltip, { left: `${Math.max(left, 0)}px`, top: `${top}px` });
  }

  const repaint = () => invalidate("theme", "stage", "colours", "controls");
  const load = () => {
    stale.add("scene").add("layout");
    repaint();
  };
  const listeners = [
    ...SETTINGS.map((name) => [`change:${name}`, () => adopt(name)]),
    ["change:payload", load],
    ["msg:custom", ({ seek }) => player.set({ frame: seek })],
  ];
  for (const listener of listeners) model.on(...listener);
  // The keys work wherever the focus is in the explorer round the player.
  const surround = container.closest(".ragcn-explorer") ?? root;
  const listening = new AbortController();
  const listen = (kind, listener) => surround.addEventListener(kind, listener, { signal: listening.signal });
  listen("keydown", toolbar.onKey);
  // A clicked button may be removed, and would take the keyboard focus with it.
  listen("mousedown", (event) => {
    if (!event.target.closest("button")) return;
    event.preventDefault();
    player.focus();
    commit(); // so that Save knows which frame is playing
  });
  listen("click", (event) => event.target.closest(".ragcn-for-chip, .ragcn-panel button") && player.focus()); // by key
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  const themes = new MutationObserver(repaint); // notebooks name their theme on the body
  const resizes = new ResizeObserver(player.redraw);
  const sightings = new IntersectionObserver((entries) => {
    visible = entries.at(-1).isIntersecting;
    lastTick = null;
    repaint();
  });
  scheme.onchange = repaint;
  themes.observe(document.body, { attributeFilter: ["data-jp-theme-name", "data-vscode-theme-kind"] });
  resizes.observe(root);
  sightings.observe(root);
  load();
  request = requestAnimationFrame(tick); // once even if out of sight, so that the player takes up its room

  return () => {
    visible = false;
    cancelAnimationFrame(request);
    scheme.onchange = null;
    listening.abort();
    for (const observer of [themes, resizes, sightings]) observer.disconnect();
    for (const listener of listeners) model.off(...listener);
    root.remove();
  };
}
