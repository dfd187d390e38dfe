// Drawing one frame of one panel.
import { clamp } from "./dom.js";
import { css } from "./palette.js";
import { isMissing, level, pointOf } from "./scene.js";
import { drawTrails, trailsOf } from "./trails.js";

// What a row's panels share: projected joints, and the bones and joints from back to front.
// A joint that a what-if hid stays where it was, as a ghost, so that it can be clicked again.
export function pose(scene, row, frame, { project, scale }, withTrails) {
  const joints = [];
  for (let cell = frame * scene.perFrame; cell < (frame + 1) * scene.perFrame; cell++) {
    const ghost = isMissing(row.points, cell);
    const [x, y, z] = pointOf(ghost ? row.ghosts : row.points, cell);
    const size = scene.joints[cell % scene.joints.length] === "head" ? 2.6 : 1;
    joints.push(Number.isNaN(x) ? null : { cell, ghost, size, at: project(x, y, z), shadow: project(x, 0, z) });
  }
  const bones = [];
  for (let first = 0; first < scene.perFrame; first += scene.joints.length) {
    for (const [a, b] of scene.bones) {
      if (joints[first + a] && joints[first + b]) bones.push([joints[first + a], joints[first + b]]);
    }
  }
  const depth = ([a, b]) => (b ? Math.min(a.at[2], b.at[2]) - 1e-4 : a.at[2]);
  const present = joints.filter(Boolean);
  return {
    joints: present,
    ordered: [...bones, ...present.map((joint) => [joint])].sort((a, b) => depth(a) - depth(b)),
    floor: path(scene.floor.map((line) => line.map((end) => project(...end)))),
    shadow: path(scene.flat ? [] : bones.map((bone) => bone.map((end) => end.shadow))),
    trails: withTrails ? trailsOf(scene, row, frame, project) : [],
    unit: clamp(scale / 75, 1.4, 4.6) * clamp(Math.sqrt(30 / scene.joints.length), 0.4, 1),
  };
}

function path(lines) {
  const made = new Path2D();
  for (const [from, to] of lines) {
    made.moveTo(from[0], from[1]);
    made.lineTo(to[0], to[1]);
  }
  return made;
}

export function drawPose(context, posed, panel, state, palette, hovered) {
  const { ordered, floor, shadow, unit } = posed;
  const stroke = (color, width, ...shape) => {
    context.strokeStyle = color;
    context.lineWidth = width;
    context.stroke(...shape);
  };
  const circle = ({ at }, radius, color) => {
    context.beginPath();
    context.arc(at[0], at[1], radius, 0, 2 * Math.PI);
    if (!color) return;
    context.fillStyle = color;
    context.fill();
  };
  const lit = (joint) => (joint.ghost ? 0 : level(panel, joint.cell, state));
  const grey = css(palette.grey);

  stroke(css(palette.grey, 0.4), 1, floor);
  drawTrails(context, posed, panel, state, palette);
  context.lineCap = "round";
  stroke(css(palette.grey, 0.25), 1.6 * unit, shadow);
  for (const [a, b] of ordered) {
    const strength = lit(a);
    if (b) {
      const both = strength * lit(b) > 0 ? (strength + lit(b)) / 2 : 0;
      context.beginPath();
      context.moveTo(a.at[0], a.at[1]);
      context.lineTo(b.at[0], b.at[1]);
      if (a.ghost || b.ghost) stroke(css(palette.grey, 0.45), 1);
      else stroke(both ? css(palette.of(panel, both, state.mode)) : grey, (both ? 1.4 : 1.1) * unit);
      continue;
    }
    const masked = state.mode !== "seen" && panel.seen && !panel.seen[a.cell];
    if (a.ghost || (masked && !strength)) {
      circle(a, Math.max(a.size, 1.2) * unit, css(palette.paper));
      stroke(grey, 1);
    } else if (!strength) {
      circle(a, a.size * unit, grey);
    } else {
      const color = palette.of(panel, strength, state.mode);
      const radius = unit * Math.max(a.size, state.mode === "seen" ? 1.3 : 1.1 + Math.abs(strength));
      if (state.mode !== "seen") circle(a, 1.8 * radius, css(color, 0.18 * Math.abs(strength)));
      circle(a, radius, css(masked ? palette.paper : color));
      if (masked) stroke(css(color), 0.5 * radius);
      else stroke(css(palette.ink, 0.3), 0.6);
    }
    if (a.cell % hovered.perFrame === hovered.slot) {
      circle(a, 3.4 * unit);
      stroke(css(palette.ink), 1.2);
    }
  }
}
