"""Reading `.skeleton` files and tables on one core, against the usual ways. Run: python -m benchmarks.readers"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ragcn.data import read_clip
from ragcn.data.formats.readers import read_contents
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File
from tests.support.ntu_files import frames_of, person, skeleton_text

BODY_FIELDS = "id clipped left_confidence left_state right_confidence right_state restricted lean_x lean_y state"
JOINT_FIELDS = "x y z depth_x depth_y colour_x colour_y qw qx qy qz state"


def line_by_line(path: Path) -> NDArray[np.float32]:
    """The usual converter: a record for each line, then the positions copied into an array."""
    body_fields, joint_fields = BODY_FIELDS.split(), JOINT_FIELDS.split()

    def record(fields: list[str], line: str) -> dict[str, float]:
        return {field: float(value) for field, value in zip(fields, line.split(), strict=True)}

    with path.open() as file:
        frames = [
            [
                (record(body_fields, next(file)), [record(joint_fields, next(file)) for _ in range(int(next(file)))])
                for _ in range(int(next(file)))
            ]
            for _ in range(int(next(file)))
        ]
    positions = np.zeros((len(frames), 2, 25, 3), np.float32)
    for frame, bodies in enumerate(frames):
        for body, (_, joints) in enumerate(bodies):
            for index, joint in enumerate(joints):
                positions[frame, body, index] = joint["x"], joint["y"], joint["z"]
    return positions


def positions_only(path: Path) -> NDArray[np.float32]:
    """The leanest loop: three numbers a line, with no checks and no tracking."""
    with path.open() as file:
        positions = np.zeros((int(next(file)), 2, 25, 3), np.float32)
        for frame in positions:
            for body in range(int(next(file))):
                next(file)
                frame[body] = [list(map(float, next(file).split()[:3])) for _ in range(int(next(file)))]
    return positions


def with_pandas(path: Path) -> list[NDArray[np.float32]]:
    """The usual way to cut a table into clips, with no checks."""
    clips = pd.read_csv(path).groupby("video", sort=False)
    return [rows.iloc[:, 2:].to_numpy(np.float32).reshape(-1, 33, 4) for _, rows in clips]


def milliseconds(*readers: Callable[[], object], rounds: int = 20) -> list[float]:
    """The best CPU time of each, taking turns."""
    best = [np.inf] * len(readers)
    for _ in range(rounds):
        for index, read in enumerate(readers):
            read()  # a conversion reads file after file, with warm caches
            start = time.process_time()
            read()
            best[index] = min(best[index], 1000 * (time.process_time() - start))
    return best


def skeleton_files() -> None:
    print(f"{'clip':<22}{'ragcn':>10}{'line by line':>22}{'positions only':>22}")
    with tempfile.TemporaryDirectory() as folder:
        for frames, bodies in ((40, 1), (80, 1), (80, 2), (300, 2)):
            path = Path(folder, "S001C001P001R001A001.skeleton")
            people = [person(frames, x=body, seed=body, sway=0.05 / (body + 1)) for body in range(bodies)]
            path.write_bytes(skeleton_text(frames_of(*people)).encode())
            for baseline in (line_by_line, positions_only):
                np.testing.assert_array_equal(read_clip(path).positions, baseline(path)[:, :bodies])
            ours, *others = milliseconds(*(partial(read, path) for read in (read_clip, line_by_line, positions_only)))
            cells = "".join(f"{other:>11.2f} ms {other / ours:>6.1f}x" for other in others)
            print(f"{f'{frames} frames, {bodies} bodies':<22}{ours:>7.2f} ms{cells}")


def tables() -> None:
    print(f"\n{'table of MediaPipe poses':<26}{'ragcn':>10}{'pandas':>22}")
    with tempfile.TemporaryDirectory() as folder:
        for clips in (1, 20, 200):
            path = Path(folder, "table.csv")
            values = np.random.default_rng(0).uniform(0.1, 1, (100 * clips, 132)).astype(np.float32)
            table = pd.DataFrame(values, columns=[f"{axis}{joint}" for joint in range(33) for axis in "xyzv"])
            table.insert(0, "video", np.arange(len(table)) // 100)
            table.insert(1, "label", "wave")
            table.to_csv(path, index=False)
            readers = partial(read_contents, File.at(path), ReadOptions()), partial(with_pandas, path)
            ours, other = milliseconds(*readers, rounds=max(1, 20 // clips))
            print(f"{f'{clips} clips of 100 rows':<26}{ours:>7.1f} ms{other:>11.1f} ms {other / ours:>6.1f}x")


if __name__ == "__main__":
    skeleton_files()
    tables()
