// Joints by time, grouped by body part: one map for each row of panels.
import { button, clamp, element, styled } from "./dom.js";
import { describeCell, frameOf, isMissing, level, mappedPanel } from "./scene.js";

const MAX_COLUMNS = 2000;
const MAX_HEIGHT = 260;
const LABEL_HEIGHT = 13;

export function createHeatmap(player) {
  const root = element("div", "heatmap");
  let maps = [];
  let slots = []; // each line's place within a frame

  const panelOf = (row) => row.panels[mappedPanel(row, player.state)];

  function build() {
    const { scene } = player;
    const joints = scene.joints.length;
    const bands = Array.from({ length: scene.bodies }, (_, body) =>
      scene.parts.map(([name, members]) => ({ name, body, slots: members.map((at) => body * joints + at) })),
    ).flat();
    slots = bands.flatMap((band) => band.slots);
    const smallest = Math.min(...bands.map((band) => band.slots.length));
    const line = Math.min(Math.max(LABEL_HEIGHT / smallest, 105 / slots.length), MAX_HEIGHT / slots.length);
    const sized = (made, band) => styled(made, { height: `${line * band.slots.length}px` });
    const labels = bands.map((band) => {
      const text = scene.bodies > 1 ? `${band.name} (${band.body + 1})` : band.name;
      const hint = player.ask ? `${text}\nClick to hide or restore` : text;
      const fits = line * band.slots.length > 0.7 * LABEL_HEIGHT;
      return sized(button(fits ? text : "", hint, () => player.ask?.({ toggle: band.name }), "part"), band);
    });
    maps = scene.rows.map((row) => {
      const canvas = element("canvas", "cells");
      Object.assign(canvas, { width: Math.min(row.frames, MAX_COLUMNS), height: slots.length });
      const playhead = element("div", "playhead");
      const box = element("div", "map", canvas, ...bands.map((band) => sized(element("div", "band"), band)), playhead);
      listen(box, row);
      const caption = scene.rows.length > 1 ? element("div", "map-title quiet", row.title) : null;
      return { row, canvas, playhead, column: element("div", "map-column", caption, box) };
    });
    root.replaceChildren(element("div", "parts", ...labels), ...maps.map((map) => map.column));
  }

  function listen(box, row) {
    box.onpointerdown = box.onpointermove = (event) => {
      const { scene } = player;
      const { left, top, width, height } = box.getBoundingClientRect();
      const index = (share, count) => clamp(Math.floor(share * count), 0, count - 1);
      const frame = index((event.clientX - left) / width, scene.frames);
      const slot = slots[index((event.clientY - top) / height, slots.length)];
      const cell = frameOf(scene, row, frame) * scene.perFrame + slot;
      player.tip(describeCell(scene, row, panelOf(row), cell), event);
      if (event.type === "pointerdown" && event.button === 0) box.setPointerCapture(event.pointerId);
      if (box.hasPointerCapture(event.pointerId)) player.show({ frame });
    };
    box.onpointerup = () => {
      player.commit();
      player.focus();
    };
    box.onpointerleave = () => player.tip(null);
  }

  function recolour() {
    const { scene, state, palette } = player;
    for (const { row, canvas } of maps) {
      const panel = panelOf(row);
      const image = new ImageData(canvas.width, canvas.height);
      const own = palette.own(panel);
      let at = 0;
      for (const slot of slots) {
        for (let x = 0; x < canvas.width; x++, at += 4) {
          const cell = Math.floor((x * row.frames) / canvas.width) * scene.perFrame + slot;
          if (isMissing(row.points, cell)) continue;
          const lit = level(panel, cell, state);
          image.data.set(!lit ? palette.grey : state.mode === "heat" ? palette.of(panel, lit, "heat") : own, at);
          image.data[at + 3] = !lit ? 64 : state.mode === "heat" ? 255 : 215;
        }
      }
      canvas.getContext("2d").putImageData(image, 0, 0);
    }
  }

  function follow() {
    const share = (player.state.frame + 0.5) / player.scene.frames;
    for (const { playhead } of maps) playhead.style.transform = `translateX(${100 * share}%)`;
  }

  return { root, build, recolour, follow };
}
