"""C3D motion capture, as Vicon, Qualisys and OptiTrack write it."""

import io
import warnings
from typing import Any

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.clip_input import check_size
from ragcn.core.errors import RagcnError
from ragcn.data.formats.named_points import captured_clip
from ragcn.data.formats.optional import reading_with
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File

# A gait model stores its results as points too, and lists them in these parameters.
_NOT_PLACES = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def read(file: File, options: ReadOptions) -> Clip:
    content = file.read()
    with reading_with("c3d", "C3D") as c3d, warnings.catch_warnings(action="ignore"):  # it warns of sound files
        reader = c3d.Reader(io.BytesIO(content))
        frames, count, fps = int(reader.frame_count), int(reader.point_used), float(reader.point_rate)
        check_size(frames, 1, count)
        points = np.array([values for _, values, _ in reader.read_frames(analog_transform=False)])
        labels = (_texts(reader, "LABELS") + _texts(reader, "LABELS2") + [""] * count)[:count]
        computed = {label for kind in _NOT_PLACES for label in _texts(reader, kind)}
    if len(points) < frames:
        raise RagcnError(f"the file is cut short: it announces {frames:,} frames and has {len(points):,}.")
    labels = [label or f"*{at}" for at, label in enumerate(labels)]  # as Vicon names a point without a label
    places = [at for at, label in enumerate(labels) if label not in computed]
    markers = [at for at in places if not labels[at].startswith("*")] or places
    positions = np.where(points[:, markers, 3:4] < 0, np.nan, points[:, markers, :3])  # a residual of -1 is a gap
    notes = ["unlabelled and computed points ignored"] * (len(markers) < count)
    return captured_clip(positions, [labels[at] for at in markers], (), options, file.stem, "z", fps=fps, notes=notes)


def _texts(reader: Any, name: str) -> list[str]:
    parameter = reader.get(f"POINT:{name}")
    if parameter is None or not parameter.total_bytes:
        return []
    return [str(text).strip(" \0") for text in np.ravel(parameter.string_array)]
