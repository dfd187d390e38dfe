// The payload (payload.py) as typed arrays. A cell is one joint of one body in one frame.

const bytes = (view) => view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength); // copied, so aligned
const floats = (view) => new Float32Array(bytes(view));

export function readScene(payload) {
  const points = floats(payload.points);
  const rows = payload.rows.map((row) => {
    const own = row.points ? floats(row.points) : points;
    return { ...row, points: own, panels: row.panels.map((panel) => readPanel(panel, own)) };
  });
  return { ...payload, points, rows, perFrame: payload.bodies * payload.joints.length, extent: measure(points) };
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

// An upright cylinder round the whole clip, so that turning the camera never changes the scale.
function measure(points) {
  const low = [0, 0, 0];
  const high = [0, 0, 0];
  points.forEach((value, at) => {
    if (value < low[at % 3]) low[at % 3] = value;
    if (value > high[at % 3]) high[at % 3] = value;
  });
  const centre = low.map((value, axis) => (value + high[axis]) / 2);
  let radius = 0.25;
  for (let at = 0; at < points.length; at += 3) {
    radius = Math.max(radius, Math.hypot(points[at] - centre[0], points[at + 2] - centre[2]) || 0);
  }
  return { centre, radius, height: Math.max(high[1] - low[1], 0.5) };
}

export const isMissing = (points, cell) => Number.isNaN(points[3 * cell]);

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
  if (isMissing(row.points, cell)) lines.push(isMissing(scene.points, cell) ? "missing" : "hidden");
  else if (panel.seen && !panel.seen[cell]) lines.push("masked from this stream");
  return lines;
}
