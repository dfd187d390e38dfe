// Colours for the page's theme, which is told from the colour of its text.

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

export function readPalette(root, scales) {
  const ink = getComputedStyle(root).color.match(/[\d.]+/g).slice(0, 3).map(Number);
  const dark = ink[0] + ink[1] + ink[2] > 384;
  const scale = (dark ? scales.dark : scales.light).map(channels);
  const own = (panel) => (panel.color ? channels(panel.color) : ink);
  return {
    ink,
    paper: dark ? [17, 17, 17] : [255, 255, 255],
    scale,
    grey: dark ? [112, 117, 124] : [172, 177, 184],
    own,
    of: (panel, lit, mode) => (mode === "heat" ? scale[Math.round(((lit + 1) / 2) * (scale.length - 1))] : own(panel)),
  };
}

export const css = (rgb, alpha = 1) => `rgba(${rgb},${alpha})`;
