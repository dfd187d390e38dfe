// The payload (payload.py) as typed arrays. A cell is one joint of one body in one frame.

const bytes = (view) => view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength); // copied, so aligned
const floats = (view) => new Float32Array(bytes(view));

const OUTLINE_FRAMES = 120; // enough to frame a clip of any length

export function readScene(payload) {
  const points = floats(payload.points);
  const perFrame = payload.bodies * payload.joints.length;
  const rows = payload.rows.map((row) => {
    const own = row.points ? floats(row.points) : points;
    const ghosts = row.ghosts ? floats(row.ghosts) : points;
    const hides = own.some((value, at) => Number.isNaN(value) && Number.isFinite(ghosts[at]));
    return { ...row, points: own, ghosts, hides, panels: row.panels.map((panel) => readPanel(panel, own)) };
  });
  const outline = [...new Set([points, ...rows.map((row) => row.ghosts)])].flatMap((each) => sample(each, perFrame));
  return { ...payload, points, rows, perFrame, outline: [[0, 0, 0], ...outline] };
}

function readPanel(panel, points) {
  const score = floats(panel.score);
  let peak = 0;
  for (let cell = 0; cell < score.length; cell++) {
    if (!isMissing(points, cell)) peak = Math.max(peak, score[cell]);
  }
  const heat = new Int8Array(bytes(panel.heat));
  return { ...panel, score, peak, heat, seen: panel.seen && new Uint8Array(bytes(panel.seen)) };
}

function sample(points, perFrame) {
  const frames = points.length / 3 / perFrame;
  const found = [];
  for (let frame = 0; frame < frames; frame += Math.ceil(frames / OUTLINE_FRAMES)) {
    for (let cell = frame * perFrame; cell < (frame + 1) * perFrame; cell++) {
      if (!isMissing(points, cell)) found.push(pointOf(points, cell));
    }
  }
  return found;
}

export const isMissing = (points, cell) => Number.isNaN(points[3 * cell]);
export const pointOf = (points, cell) => [points[3 * cell], points[3 * cell + 1], points[3 * cell + 2]];

// A row whose speed was changed is shown at the same moment of the action.
export const frameOf = (scene, row, frame) => Math.round((frame * (row.frames - 1)) / Math.max(scene.frames - 1, 1));

// How strongly a present cell is lit, from -1 to 1. Zero is drawn grey.
export function level(panel, cell, { mode, threshold }) {
  if (mode === "seen") return panel.seen ? panel.seen[cell] : 1; // Eq. 5
  const score = panel.score[cell];
  if (mode === "activated") return score > Math.fround(Math.fround(threshold) * panel.peak) ? 1 : 0; // Eq. 4
  const heat = panel.heat[cell] / 127;
  return Math.abs(heat) > threshold ? heat : 0;
}

// Which of a row's panels its heat map shows. A fused panel has no mask, so for "seen" the last stream stands in.
export function mappedPanel({ panels }, { panel, mode }) {
  const chosen = Math.min(panel, panels.length - 1);
  return mode === "seen" && !panels[chosen].seen ? panels.length - 1 : chosen;
}

export function describeCell(scene, row, panel, cell) {
  const joint = scene.joints[cell % scene.joints.length];
  const frame = Math.floor(cell / scene.perFrame);
  const body = Math.floor((cell % scene.perFrame) / scene.joints.length);
  const score = panel.score[cell];
  const lines = [scene.bodies > 1 ? `${joint}, body ${body + 1}` : joint];
  lines.push(`score ${score > 0 ? "+" : ""}${Number(score.toPrecision(3))} in frame ${frame}`);
  if (isMissing(row.points, cell)) lines.push(isMissing(row.ghosts, cell) ? "missing" : "hidden");
  else if (panel.seen && !panel.seen[cell]) lines.push("masked from this stream");
  return lines;
}
