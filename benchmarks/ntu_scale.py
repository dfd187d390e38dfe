"""Converting, iterating over and reopening a generated set of NTU 60's size. Linux only.

Run: python -m benchmarks.ntu_scale [CLIPS]   (by default a tenth of the 56,880; the full size needs 2 GB of disk)
"""

import itertools
import multiprocessing
import os
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from ragcn.data import load_dataset
from ragcn.data.datasets import ntu
from tests.support.ntu_files import frames_of, person, skeleton_text

DISTINCT_FILES = 60


def generate(folder: Path, clips: int) -> None:
    """Hard links to one file for each action: 50 to 130 frames, and two people in actions 50 to 60."""
    rng = np.random.default_rng(0)
    originals = [folder.parent / f"{action}.original" for action in range(DISTINCT_FILES)]
    for action, original in enumerate(originals):
        frames = int(rng.integers(50, 131))
        people = [person(frames, x=body, seed=action + body) for body in range(1 + (action >= 49))]
        original.write_bytes(skeleton_text(frames_of(*people)).encode())
    folder.mkdir()
    (folder / ntu.MISSING_LIST).write_text("No clip is missing.\n")
    numbers = itertools.product(range(1, 18), (1, 2), (1, 2, 3), range(1, 41), range(DISTINCT_FILES))
    for setup, take, camera, performer, action in itertools.islice(numbers, clips):
        name = f"S{setup:03}C{camera:03}P{performer:03}R{take:03}A{action + 1:03}.skeleton"
        (folder / name).hardlink_to(originals[action])


def reopen(folder: Path) -> None:
    load_dataset("ntu60-xsub", folder)


def convert(folder: Path) -> None:
    load_dataset("ntu60-xsub", folder, workers=2)


def iterate(folder: Path) -> None:
    data = load_dataset("ntu60-xsub", folder)
    clips = data.train + data.test
    for index in np.random.default_rng(0).permutation(len(clips)).tolist():
        clips[index].positions.sum()


def measure(step: Callable[[Path], None], folder: Path) -> str:
    warnings.simplefilter("ignore")  # a part of NTU 60 is announced as one
    start, cpu_start = time.perf_counter(), time.process_time()
    step(folder)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    own, workers = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    cpu += workers.ru_utime + workers.ru_stime
    megabytes = (own.ru_maxrss + 2 * workers.ru_maxrss) / 1024  # shared pages count three times, so this is a bound
    return f"{step.__name__:<10}{wall:>9.2f}{cpu:>9.2f}{megabytes:>10.0f}"


def main(clips: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch, "skeletons"), Path(scratch, "cache")
        os.environ["RAGCN_CACHE"] = str(cache)
        generate(folder, clips)
        print(f"{clips:,} clips\n{'':<10}{'wall s':>9}{'CPU s':>9}{'peak MB':>10}")
        for step in (convert, reopen, iterate):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                print(fresh.submit(measure, step, folder).result(), flush=True)
        size = sum(file.stat().st_size for file in cache.rglob("*.*"))
        print(f"cache: {size / 1e6:,.0f} MB; as a padded float32 array: {clips * 300 * 150 * 4 / 1e6:,.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5688)
