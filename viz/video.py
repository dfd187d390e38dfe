"""Explanations in motion, as MP4 or GIF."""

import base64
import copy
import math
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from numpy.typing import NDArray
from PIL import Image

from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing import colouring
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, text_width
from viz.drawing.scene import ViewLike
from viz.drawing.skeleton_artist import SkeletonArtist

MAX_GIF_FRAMES = 1000  # a GIF is assembled in memory

_MP4_DPI, _GIF_DPI = 140, 120
_MP4_RATE, _GIF_RATE = 60, 20  # frames a second, at most
_GIF_COLORS = 64


class Movie:
    """Plays as a notebook cell's value; `viz.save` writes it. Frames are drawn when they are asked for."""

    def __init__(
        self,
        rows: Sequence[colouring.Row],
        title: str,
        subtitle: str,
        view: ViewLike,
        speed: float,
        provenance: dict[str, str],
    ) -> None:
        if not 0.05 <= speed <= 100:
            raise RagcnError(f"The speed must be between 0.05 and 100, not {speed}.")
        self._stage = SkeletonArtist(rows, view)
        self._heading = title, subtitle
        self.frames, self.fps = self._stage.clip.frames, self._stage.clip.fps * speed
        self.provenance = provenance | {"view": str(tuple(map(float, self._stage.view))), "speed": f"{speed:g}"}

    def images(self, frames: Sequence[int], dpi: int = _MP4_DPI) -> Iterator[NDArray[np.uint8]]:
        """These frames as (height, width, RGBA) arrays. All but the skeletons and the clock is drawn only once."""
        stage, last = copy.copy(self._stage), self.frames - 1
        with theme.style():
            sheet = PageLayout(2, *self._heading)
            moving = stage.add_to(sheet, _lay_out(sheet, stage))
            end = sheet.width - MARGIN - text_width(f"frame {last}") - 0.1
            look: dict[str, Any] = {"linewidth": 2, "solid_capstyle": "round"}
            sheet.canvas.plot([2 * MARGIN, end], [sheet.y - 0.05] * 2, color=theme.FAINT, **look)
            (progress,) = sheet.canvas.plot([], [], color=theme.MUTED, **look)
            clock = sheet.text(end + 0.1, sheet.y - 0.05, "", va="center_baseline", color=theme.MUTED)
            level, sheet.y = sheet.y - 0.05, sheet.y - 0.11
            stage.legend(sheet)
            figure = sheet.finish()
        figure.set_dpi(dpi)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        for frame in frames:
            canvas.restore_region(background)
            stage.pose([(row, frame) for row in range(len(stage.rows))])
            progress.set_data([2 * MARGIN, np.interp(frame, [0, last], [2 * MARGIN, end])], [level, level])
            clock.set_text(f"frame {frame}")
            for artist in (*moving, progress, clock):
                sheet.canvas.draw_artist(artist)
            pixels = np.asarray(canvas.buffer_rgba())
            yield pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2].copy()  # H.264 needs even sides

    def _thinned(self, rate: float) -> range:
        return range(0, self.frames, math.ceil(self.fps / rate))

    def write_mp4(self, path: Path, comment: str) -> None:
        frames = self._thinned(_MP4_RATE)
        images = self.images(frames)
        first = next(images)
        source = f"-f rawvideo -pix_fmt rgba -s {first.shape[1]}x{len(first)} -r {self.fps / frames.step:.4f} -i -"
        # One thread and no version stamps, so that the bytes repeat.
        codec = "-c:v libx264 -preset veryfast -crf 20 -threads 1 -fflags +bitexact -movflags +faststart"
        colour = "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709"
        options = f"-y -v error {source} {codec} {colour}".split()
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *options, "-metadata", f"comment={comment}", f"file:{path}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, pipesize=2**20) as ffmpeg:
            assert ffmpeg.stdin is not None
            with suppress(BrokenPipeError):  # its own message says more
                ffmpeg.stdin.write(first.data)
                for image in images:
                    ffmpeg.stdin.write(image.data)
            _, complaint = ffmpeg.communicate()
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg failed: {complaint.decode(errors='replace').strip()}")

    def write_gif(self, path: Path, comment: str) -> None:
        frames = self._thinned(_GIF_RATE)
        if len(frames) > MAX_GIF_FRAMES:
            raise RagcnError(f"A GIF holds up to {MAX_GIF_FRAMES} frames, and this needs {len(frames)}. Save as .mp4.")
        images = [
            Image.fromarray(image).convert("RGB") for image in self.images(frames[:: len(frames) // 6 + 1], _GIF_DPI)
        ]
        palette = _palette(images)
        first, *rest = (
            Image.fromarray(image).convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
            for image in self.images(frames, _GIF_DPI)
        )
        # A GIF counts in hundredths of a second. Rounding the running total keeps the speed true.
        ticks = np.round(np.arange(len(frames) + 1) * frames.step / self.fps * 100).astype(int)
        durations = (10 * np.diff(ticks)).tolist()
        first.save(
            path,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations if rest else durations[0],
            loop=0,
            optimize=True,
            comment=comment,
            palette=palette.getpalette(),
        )

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "movie.mp4"
            self.write_mp4(path, theme.stamp(self.provenance))
            data = base64.b64encode(path.read_bytes()).decode()
        options = 'controls autoplay loop muted playsinline style="width:900px;max-width:100%"'
        return f'<video {options} src="data:video/mp4;base64,{data}"></video>'

    def __repr__(self) -> str:
        return f"<Movie of {self._stage.clip.name}: {len(self._stage.rows)} panels, {self.frames} frames>"


def movie(
    explanations: colouring.Explanations,
    *,
    mode: str = "activated",
    delta: float | None = None,
    view: ViewLike = None,
    speed: float = 1.0,
    labels: Sequence[str] | None = None,
    each_stream: bool = False,
) -> Movie:
    """A panel for each stream and one for the fused map, or a panel for each explanation of a list.

    `speed` 0.5 is half speed. The other options are those of `activated_joints`.
    """
    found = colouring.listed(explanations)
    rows = colouring.rows_of(explanations, mode, delta, labels, each_stream=each_stream)
    title, facts = colouring.caption(found, mode, delta)
    return Movie(rows, title, facts, view, speed, colouring.provenance(found, mode, delta))


def _lay_out(sheet: PageLayout, stage: SkeletonArtist) -> NDArray[np.float64]:
    """Write the panels' titles, and return their centres."""
    rows = stage.rows
    across = math.ceil(len(rows) / math.ceil(len(rows) / 5))
    width = (sheet.width - 2 * MARGIN) / across
    height = stage.fit(range(stage.clip.frames), width, 2.4)
    centres = []
    for start in range(0, len(rows), across):
        xs = MARGIN + width * (np.arange(len(band := rows[start : start + across])) + 0.5)
        top, sheet.y = sheet.y, sheet.y - LINE
        for x, row in zip(xs, band, strict=True):
            y = top - sheet.paragraph(x, top, row.label, width - 0.1, size=theme.FONT_SIZE, bold=True, ha="center")
            y -= sheet.paragraph(x, y - 0.01, row.note, width - 0.1, color=theme.MUTED, ha="center")
            sheet.y = min(sheet.y, y - 0.02)
        centres += [(x, sheet.y - height / 2) for x in xs]
        sheet.y -= height + 0.06
    return np.array(centres)


def _palette(samples: Sequence[Image.Image]) -> Image.Image:
    """One palette for all frames, so that nothing flickers. The background stays pure white."""
    pixels = np.concatenate([np.asarray(sample).reshape(-1, 3) for sample in samples])
    ink = Image.fromarray(pixels[pixels[:, 2] < 246][None])
    colors = ink.quantize(_GIF_COLORS - 1, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([255, 255, 255, *colors])
    return palette
