"""A 100-frame, 4-panel MP4: `viz.movie` against clearing and replotting mplot3d axes."""

import tempfile
import time
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import matplotlib
import numpy as np
from matplotlib.animation import FFMpegWriter
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Line3DCollection  # type: ignore[import-untyped]

import ragcn
import viz
from viz import theme
from viz.drawing.scene import scene

FRAMES = 100


def replot(explanation: ragcn.Explanation, path: Path, size: tuple[int, int]) -> None:
    """The usual way, done well: one collection for a panel's bones, and the same size and encoder settings."""
    shown = scene(explanation)
    assert explanation.streams is not None
    maps = np.concatenate([explanation.streams, explanation.score.to_numpy()[None]])
    figure = Figure((size[0] / 100, size[1] / 100))
    panels: list[Any] = [figure.add_subplot(1, len(maps), n + 1, projection="3d") for n in range(len(maps))]
    low, high = shown.limits[:, [0, 2, 1]]
    writer = FFMpegWriter(30, "libx264", extra_args=["-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p"])
    ffmpeg: Any = {"animation.ffmpeg_path": imageio_ffmpeg.get_ffmpeg_exe()}
    with matplotlib.rc_context(ffmpeg), writer.saving(figure, path, 100):
        for frame, points in enumerate(shown.points[:, 0][..., [0, 2, 1]]):
            for axes, values in zip(panels, maps, strict=True):
                axes.clear()
                axes.add_collection3d(Line3DCollection(points[shown.bones], colors=theme.GREY))
                peak = np.abs(values).max()
                axes.scatter(*points.T, c=values[frame, 0], cmap=theme.DIVERGING, vmin=-peak, vmax=peak)
                axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), zlim=(low[2], high[2]))
                axes.set(xticks=[], yticks=[], zticks=[], title=f"frame {frame}")
            writer.grab_frame()


def main() -> None:
    throw = ragcn.load_dataset("demo").test.first("throw")
    clip = ragcn.Clip(throw.positions[np.arange(FRAMES) * throw.frames // FRAMES], throw.skeleton, simulated=True)
    explanation = ragcn.explain(ragcn.load_model("demo-3s"), clip)
    height, width, _ = next(viz.movie(explanation, mode="heat").images([0])).shape
    jobs = {
        "mplot3d, clear and replot (MP4)": ("plain.mp4", lambda path: replot(explanation, path, (width, height))),
        "viz.movie (MP4)": ("ours.mp4", lambda path: viz.save(viz.movie(explanation, mode="heat"), path)),
        "viz.movie (GIF, 15 fps)": ("ours.gif", lambda path: viz.save(viz.movie(explanation, mode="heat"), path)),
    }
    print(f"{FRAMES} frames, 4 panels, MP4 at {width} x {height}\n{'':34}{'seconds':>8}{'speed-up':>10}{'kB':>7}")
    seconds: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (file, job) in jobs.items():
            start = time.perf_counter()
            job(path := Path(folder) / file)
            seconds.append(time.perf_counter() - start)
            print(f"{name:34}{seconds[-1]:8.2f}{seconds[0] / seconds[-1]:9.1f}x{path.stat().st_size / 1000:7.0f}")


if __name__ == "__main__":
    main()
