// The orthographic camera of viz/drawing/scene.py, fitted to a panel.

const FILL = 0.9; // of the panel; the rest is for the markers of the outermost joints
const FLOOR_CROP = 0.03; // body heights of the floor's near edge that may reach into that margin

// A function from a scene point to (rightwards, upwards, towards the camera).
function turning([azimuth, elevation]) {
  const [sinA, cosA, sinE, cosE] = [azimuth, elevation].flatMap((degrees) => {
    const angle = (degrees * Math.PI) / 180;
    return [Math.sin(angle), Math.cos(angle)];
  });
  return (x, y, z) => {
    const forward = sinA * x + cosA * z;
    return [cosA * x - sinA * z, cosE * y - sinE * forward, cosE * forward + sinE * y];
  };
}

// The box that the whole clip fills from this view, so that the scale holds still while it plays.
export function framing({ outline, floor }, view) {
  const turn = turning(view);
  const low = [Infinity, Infinity];
  const high = [-Infinity, -Infinity];
  for (const point of outline) {
    const turned = turn(...point);
    for (const axis of [0, 1]) {
      low[axis] = Math.min(low[axis], turned[axis]);
      high[axis] = Math.max(high[axis], turned[axis]);
    }
  }
  for (const end of floor.flat()) low[1] = Math.min(low[1], turn(...end)[1] + FLOOR_CROP);
  const middle = low.map((value, axis) => (value + high[axis]) / 2);
  const size = low.map((value, axis) => Math.max(high[axis] - value, 0.5));
  return { view, turn, middle, size };
}

// `room` is the smallest panel's size, so that all panels share one scale.
export function camera({ turn, middle, size }, zoom, [width, height], room) {
  const scale = zoom * FILL * Math.min(room[0] / size[0], room[1] / size[1]);
  // Pixels rightwards, pixels down, and scene units towards the camera.
  const project = (x, y, z) => {
    const [right, up, near] = turn(x, y, z);
    return [width / 2 + scale * (right - middle[0]), height / 2 - scale * (up - middle[1]), near];
  };
  return { project, scale };
}
