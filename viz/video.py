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

from ragcn.core.errors import RagcnError, check_range
from viz import theme
from viz.drawing.captions import once_each
from viz.drawing.keyframes import Stretch
from viz.drawing.lettering import text_width
from viz.drawing.marks import legend_of
from viz.drawing.page_layout import MARGIN, PageLayout
from viz.drawing.panels import Explanations
from viz.drawing.picture import Picture
from viz.drawing.scene import Points, ViewLike
from viz.drawing.skeleton_artist import SkeletonArtist

MAX_GIF_FRAMES = 1000  # a GIF is assembled in memory

_MP4_DPI, _GIF_DPI = 140, 120
_MP4_RATE, _GIF_RATE = 60, 20  # frames a second, at most
_GIF_COLORS = 64
_PANELS_ACROSS = 5


class Movie:
    """A picture in motion. It plays as a notebook cell's value, and `viz.save` writes it.

    Frames are drawn when they are asked for. Different clips play side by side at their own rates, and a shorter one
    holds its last pose.

    Args:
        picture: What to show.
        view: "front", "side", "top", (azimuth, elevation), or None for a three-quarter view.
        speed: 0.5 is half speed.
    """

    def __init__(self, picture: Picture, view: ViewLike = None, speed: float = 1.0) -> None:
        check_range("The speed", speed, 100, low=0.01)
        self._picture = picture
        self._stage = SkeletonArtist(picture.rows(), view, picture.trails)
        self._longest = max((shot.clip for shot in self._stage.shots), key=lambda clip: clip.frames / clip.fps)
        self.frames, self.fps = self._longest.frames, self._longest.fps * speed
        self.provenance = picture.provenance | {"view": self._stage.views, "speed": f"{speed:g}"}

    def images(self, frames: Sequence[int], dpi: int = _MP4_DPI) -> Iterator[NDArray[np.uint8]]:
        """Draw frames. All but the skeletons and the clock is drawn only once.

        Args:
            frames: The frames to draw, counted from 0.
            dpi: Pixels an inch. The picture is 7.16 inches wide.

        Yields:
            A (height, width, RGBA) array for each frame.
        """
        stage, last = copy.copy(self._stage), self.frames - 1
        with theme.style():
            sheet = PageLayout(2, self._picture.title, self._picture.facts)
            moving = stage.add_to(sheet.canvas, _lay_out(sheet, stage, _bands(self._picture)))
            end = sheet.width - MARGIN - text_width(f"frame {last}") - 0.1
            look: dict[str, Any] = {"linewidth": 2, "solid_capstyle": "round"}
            sheet.canvas.plot([2 * MARGIN, end], [sheet.y - 0.05] * 2, color=theme.FAINT, **look)
            (progress,) = sheet.canvas.plot([], [], color=theme.MUTED, **look)
            clock = sheet.text(end + 0.1, sheet.y - 0.05, "", va="center_baseline", color=theme.MUTED)
            level, sheet.y = sheet.y - 0.05, sheet.y - 0.11
            sheet.legend(*legend_of(stage.rows))
            sheet.footnote(" ".join(self._picture.caveats), theme.WARNING)
            figure = sheet.finish()
        figure.set_dpi(dpi)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        background = canvas.copy_from_bbox(figure.bbox)
        for frame in frames:
            canvas.restore_region(background)
            stage.pose([self._moment(row, frame) for row in range(len(stage.rows))])
            progress.set_data([2 * MARGIN, np.interp(frame, [0, last], [2 * MARGIN, end])], [level, level])
            clock.set_text(f"frame {frame}")
            for artist in (*moving, progress, clock):
                sheet.canvas.draw_artist(artist)
            pixels = np.asarray(canvas.buffer_rgba())
            yield pixels[: len(pixels) // 2 * 2, : pixels.shape[1] // 2 * 2].copy()  # H.264 needs even sides

    def _moment(self, row: int, frame: int) -> Stretch:
        recording = self._stage.shots[row].clip
        own = min(round(frame * recording.fps / self._longest.fps), recording.frames - 1)
        return Stretch(own, own, own + 1).moved(recording, self._stage.rows[row].clip)

    def _thinned(self, rate: float) -> range:
        return range(0, self.frames, math.ceil(self.fps / rate))

    def write_mp4(self, path: Path, comment: str) -> None:
        """Write H.264 straight to a file. `viz.save` calls this.

        Args:
            path: The file.
            comment: A line for its metadata.
        """
        # Not imageio_ffmpeg.write_frames: that ignores ffmpeg's exit status, so a full disk can pass for a saved file.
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
        """Write a looping GIF straight to a file. `viz.save` calls this.

        Args:
            path: The file.
            comment: A line for its metadata.
        """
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
        clips = once_each(row.clip.name for row in self._stage.rows)
        return f"<Movie of {clips}: {len(self._stage.rows)} panels, {self.frames} frames>"


def movie(
    explanations: Explanations,
    *,
    mode: str = "activated",
    delta: float | None = None,
    view: ViewLike = None,
    speed: float = 1.0,
    labels: Sequence[str] | None = None,
    each_stream: bool = False,
    shared_scale: bool = False,
    trails: bool = False,
) -> Movie:
    """Play a clip with a model's maps on it.

    Args:
        explanations: One explanation, which gets a panel for its fused map and for each stream. Or a list, which
            gets a panel each, and may mix models, methods and clips.
        mode: "activated" (Eq. 4), "heat" (signed scores) or "seen" (what each stream was given, Eq. 5).
        delta: In "activated" mode, the share of a map's peak that a joint must pass; by default the model's own δ.
            In "heat" mode, the share of the colour scale below which a joint is grey.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.
        speed: 0.5 is half speed.
        labels: A name for each explanation of a list. By default, each is named by what sets it apart.
        each_stream: Whether to split a list's explanations into their streams too.
        shared_scale: In "heat" mode, whether all panels use one colour scale, so that they can be compared.
        trails: Whether hands, feet and head leave fading trails.

    Returns:
        The movie, which plays as a notebook cell's value. `viz.save` writes it as MP4, GIF or HTML.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("throw")
        >>> cam = ragcn.explain(ragcn.load_model("demo-3s"), clip)
        >>> viz.movie(cam, mode="heat", speed=0.5).fps
        15.0
    """
    picture = Picture.of(
        explanations,
        mode=mode,
        threshold=delta,
        labels=labels,
        each_stream=each_stream,
        shared_scale=shared_scale,
        trails=trails,
    )
    return Movie(picture, view, speed)


def _bands(picture: Picture) -> list[int]:
    """How many panels go on each line: a run's, as on the screen, unless every run has only one."""
    counts = [len(run.panels) for run in picture.runs]
    if max(counts) == 1:
        counts = [len(counts)]
    lines = (np.array_split(range(count), math.ceil(count / _PANELS_ACROSS)) for count in counts)
    return [len(band) for bands in lines for band in bands]


def _lay_out(sheet: PageLayout, stage: SkeletonArtist, bands: Sequence[int]) -> list[tuple[int, Points]]:
    """Write the panels' titles, and return the row and centre of each."""
    width = (sheet.width - 2 * MARGIN) / max(bands)
    height = stage.fit([range(row.clip.frames) for row in stage.rows], width, 2.4)
    centres: list[Points] = []
    for count in bands:
        xs = MARGIN + width * (np.arange(count) + 0.5)
        rows = stage.rows[len(centres) : len(centres) + count]
        used = [
            sheet.heading(x, width - 0.1, row.label, row.note, row.warning) for x, row in zip(xs, rows, strict=True)
        ]
        sheet.y -= max(used) + 0.02
        centres += [np.array([x, sheet.y - height / 2]) for x in xs]
        sheet.y -= height + 0.06
    return list(enumerate(centres))


def _palette(samples: Sequence[Image.Image]) -> Image.Image:
    """One palette for all frames, so that nothing flickers. The background stays pure white."""
    pixels = np.concatenate([np.asarray(sample).reshape(-1, 3) for sample in samples])
    ink = Image.fromarray(pixels[pixels[:, 2] < 246][None])
    colors = ink.quantize(_GIF_COLORS - 1, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([255, 255, 255, *colors])
    return palette
