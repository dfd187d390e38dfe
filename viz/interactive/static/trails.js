// Fading trails behind the ends of the limbs, so that a paused frame shows the movement.
import { css } from "./palette.js";
import { isMissing, level, pointOf } from "./scene.js";

const TRAIL_STEPS = 18;
const LEAST_TRAVEL = 0.05; // in body heights; less is the sensor's noise

// For each trail, its projected points from the newest to the oldest. A gap in the recording ends it.
export function trailsOf(scene, row, frame, project) {
  const span = Math.ceil(scene.trailSeconds * scene.fps);
  const stride = Math.ceil(span / TRAIL_STEPS);
  const trails = [];
  for (let slot = 0; slot < scene.perFrame; slot++) {
    if (!scene.trailing.includes(slot % scene.joints.length)) continue;
    const cells = [];
    for (let past = frame; past >= Math.max(frame - span, 0); past -= stride) {
      const cell = past * scene.perFrame + slot;
      if (isMissing(row.points, cell)) break;
      cells.push(cell);
    }
    const points = cells.map((cell) => pointOf(row.points, cell));
    const away = ([x, y, z]) => Math.hypot(x - points[0][0], y - points[0][1], z - points[0][2]);
    if (!points.some((point) => away(point) > LEAST_TRAVEL)) continue;
    const fresh = (step) => 1 - (step * stride) / (span + stride);
    trails.push(cells.map((cell, step) => ({ cell, at: project(...points[step]), fresh: fresh(step) })));
  }
  return trails;
}

// Each stretch has the colour that its joint had at the time.
export function drawTrails(context, { trails, unit }, panel, state, palette) {
  context.lineCap = "butt";
  for (const trail of trails) {
    trail.slice(1).forEach(({ cell, at, fresh }, newer) => {
      const lit = level(panel, cell, state);
      context.strokeStyle = css(lit ? palette.of(panel, lit, state.mode) : palette.grey, 0.15 + 0.6 * fresh);
      context.lineWidth = unit * (0.25 + 0.75 * fresh);
      context.beginPath();
      context.moveTo(trail[newer].at[0], trail[newer].at[1]);
      context.lineTo(at[0], at[1]);
      context.stroke();
    });
  }
}
