"""A clip as a wide table."""

import csv

import numpy as np

from ragcn.core.clip import USUAL_FPS, Clip
from ragcn.core.errors import check_type
from ragcn.core.files import PathLike, atomic_path


def write_csv(clip: Clip, path: PathLike) -> None:
    """Write a clip as a table that `read_clip` reads back, with a row for each frame and body.

    Args:
        clip: The clip. A missing joint's cells are left blank.
        path: The file to write.
    """
    check_type("The first argument", clip, Clip, "a clip")
    axes = "xyz"[: clip.positions.shape[-1]]
    # A spreadsheet would run a cell that starts like a formula.
    joints = [
        f"'{joint}" if joint.startswith(("=", "+", "-", "@", "\t", "\r")) else joint for joint in clip.skeleton.joints
    ]
    values = clip.positions.reshape(clip.frames * clip.bodies, -1)
    cells = np.where(np.isnan(values), "", values.astype(str)).tolist()
    unusual = {
        "simulated": clip.simulated and "true",
        "up_axis": clip.up != clip.skeleton.up and clip.up.replace("-", "minus "),
        "facing_axis": clip.facing and clip.facing.replace("-", "minus "),
        "fps": clip.fps != USUAL_FPS and str(clip.fps),
    }
    mark = {column: value for column, value in unusual.items() if value}
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["frame", "body", *(f"{joint}_{axis}" for joint in joints for axis in axes), *mark])
        writer.writerows([*divmod(row, clip.bodies), *cells[row], *mark.values()] for row in range(len(cells)))
