// The orthographic camera of viz.scene.View, fitted to a panel.

export function camera(extent, [azimuth, elevation], zoom, width, height) {
  const [sinA, cosA, sinE, cosE] = [azimuth, elevation].flatMap((degrees) => {
    const angle = (degrees * Math.PI) / 180;
    return [Math.sin(angle), Math.cos(angle)];
  });
  const across = 2 * extent.radius;
  const tall = extent.height * cosE + across * Math.abs(sinE);
  const scale = zoom * Math.min((width - 12) / across, (height - 22) / tall);
  const [midX, midY, midZ] = extent.centre;
  // Pixels rightwards, pixels down, and scene units towards the camera.
  const project = (sceneX, sceneY, sceneZ) => {
    const [x, y, z] = [sceneX - midX, sceneY - midY, sceneZ - midZ];
    const forward = sinA * x + cosA * z;
    return [
      width / 2 + scale * (cosA * x - sinA * z),
      height / 2 - scale * (cosE * y - sinE * forward),
      cosE * forward + sinE * y,
    ];
  };
  return { project, scale };
}
