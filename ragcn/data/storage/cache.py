"""The cache that files are converted into once: unpadded float32 positions, memory-mapped clip by clip.

A cache is a folder of shards. A shard is `NAME.f32`, the positions end to end, and `NAME.json`, a row for each source
file with that file's stamp. The index is written last, so an interrupted conversion keeps its finished shards, and a
source that changes has only its changed files read again.
"""

import hashlib
import json
import math
import mmap
import os
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.files import atomic_path, write_text
from ragcn.core.processes import WORKERS
from ragcn.core.skeleton import Skeleton
from ragcn.data.entry import Entry, Facts, Note, notes_on
from ragcn.data.storage.sources import cache_folder

if TYPE_CHECKING:
    from ragcn.data.formats.readers import Contents

FORMAT_VERSION = 2  # part of every cache's name; raise it when a reader's result changes
SHARD_CLIPS = 1024
PARALLEL_FROM = 2000  # fewer files are read before a pool has started

Row = dict[str, Any]


class Job(NamedTuple):
    """One clip, or one file of clips, to convert. `label` and `subject`, if given, replace those that `read` finds."""

    name: str
    stamp: str
    read: "Callable[[], Clip | Contents]"
    label: str | None = None
    subject: str | None = None


class Converted(NamedTuple):
    """What one job gave: its clips, the text of a split column for each clip's name, and notes."""

    entries: list[Entry]
    splits: dict[str, str]
    notes: list[Note]


class _StoredClip(NamedTuple):
    name: str
    label: str | None
    subject: str | None
    source: str
    skeleton: Skeleton
    shard: str
    offset: int
    up: str
    facing: str | None
    fps: float
    facts: Facts
    simulated: bool

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.facts.frames, self.facts.bodies, len(self.skeleton.joints), self.facts.coords

    def load(self) -> Clip:
        positions = np.empty(self.shape, "<f4")
        lead = self.offset % mmap.ALLOCATIONGRANULARITY
        try:
            # A mapping that stayed open would keep every page read so far in the process's resident memory.
            with (
                open(self.shard, "rb", buffering=0) as file,  # noqa: PTH123 (a Path would double the cost of a read)
                mmap.mmap(
                    file.fileno(), lead + positions.nbytes, access=mmap.ACCESS_READ, offset=self.offset - lead
                ) as mapped,
            ):
                positions.ravel()[:] = np.frombuffer(mapped, "<f4", offset=lead)
        except (OSError, ValueError) as error:
            raise RagcnError(f"{self.name}: its cache, {self.shard}, has changed. Load the data set again.") from error
        return Clip.restore(
            positions=positions,
            skeleton=self.skeleton,
            label=self.label,
            subject=self.subject,
            name=self.name,
            source=self.source,
            up=self.up,
            facing=self.facing,
            fps=self.fps,
            notes=self.facts.repairs,
            origin=self.facts.digest,
            simulated=self.simulated,
        )


def convert(
    jobs: Sequence[Job], source: str, skeleton: Skeleton, identity: object, workers: int | None = None
) -> tuple[list[Entry], list[Note]]:
    """Read clips through the cache, and warn of those that cannot be used. The arguments are those of `convert_each`.

    Returns:
        The entries of the clips that can be used, in order, and a note on each other one.
    """
    entries, notes = [], []
    for converted in convert_each(jobs, source, skeleton, identity, workers):
        entries += converted.entries
        notes += converted.notes
    return screen(source, entries, notes)


def convert_each(
    jobs: Sequence[Job], source: str, skeleton: Skeleton, identity: object, workers: int | None = None
) -> Iterator[Converted]:
    """Read the files that the cache lacks, and add them to it.

    Args:
        jobs: The files.
        source: The data set's name.
        skeleton: The layout of the clips that the jobs return.
        identity: Names the cache. Its `repr` must cover where the files are and every option that the jobs obey.
        workers: The number of processes. By default a large set has up to 8.

    Returns:
        What each job gave, in order.
    """
    key = repr((FORMAT_VERSION, identity, skeleton.to_dict()))
    folder = cache_folder() / "clips" / hashlib.sha256(key.encode()).hexdigest()[:20]
    try:
        rows = _read_indexes(folder, {job.name: job.stamp for job in jobs})
        if pending := [job for job in jobs if job.name not in rows]:
            with _reading(pending, source, workers) as results:
                for _ in range(0, len(pending), SHARD_CLIPS):
                    rows |= _write_shard(folder, islice(results, SHARD_CLIPS))
    except (OSError, RagcnError) as error:
        if not isinstance(cause := error.__cause__ or error, OSError):
            raise
        raise RagcnError(
            f"Cannot write the cache in {folder}: {cause.strerror}. Set RAGCN_CACHE to another folder."
        ) from cause
    return (_converted(job, rows[job.name], source, skeleton) for job in jobs)


def _converted(job: Job, row: Row, source: str, skeleton: Skeleton) -> Converted:
    if "error" in row:
        return Converted([], {}, [Note("skipped", job.name, row["error"])])
    entries, offset = [], row["offset"]
    for name, label, subject, up, facing, fps, simulated, *numbers, repairs in row["clips"]:
        facts = Facts._make((*numbers, tuple(repairs)))
        known = name or job.name, job.label or label, job.subject or subject
        stored = _StoredClip(*known, source, skeleton, row["shard"], offset, up, facing, fps, facts, simulated)
        entries.append(Entry(*known, stored.load, facts))
        offset += 4 * math.prod(stored.shape)
    return Converted(entries, row.get("splits", {}), notes_on(job.name, row.get("remarks", ()), row.get("skipped", {})))


def screen(source: str, entries: list[Entry], notes: list[Note]) -> tuple[list[Entry], list[Note]]:
    """Skip the clips that do not fit the rest, and warn of all that were skipped.

    Args:
        source: The data set's name.
        entries: The clips that could be read.
        notes: The notes so far.

    Returns:
        The clips to use, and all notes.
    """
    entries, odd = _of_one_dimension(entries)
    _announce(source, len(entries), [note for note in notes + odd if note.kind == "skipped"])
    return entries, notes + odd


def _of_one_dimension(entries: list[Entry]) -> tuple[list[Entry], list[Note]]:
    """No model takes 2D and 3D clips together, so the rarer kind is skipped."""
    coords = [entry.facts.coords for entry in entries if entry.facts]
    if len(set(coords)) < 2:
        return entries, []
    usual = Counter(coords).most_common(1)[0][0]
    odd = [
        Note("skipped", entry.name, f"{entry.name}: it is {count}D, and most clips are {usual}D.")
        for entry, count in zip(entries, coords, strict=True)
        if count != usual
    ]
    return [entry for entry, count in zip(entries, coords, strict=True) if count == usual], odd


def _announce(source: str, read: int, skipped: list[Note]) -> None:
    if not read:
        raise RagcnError(f"{source}: no clip could be read. {skipped[0].reason if skipped else 'There are none.'}")
    if skipped:
        warnings.warn(
            f"{source}: skipped {len(skipped):,} of {read + len(skipped):,} clips; the data set's `notes` lists them. "
            f"The first: {skipped[0].reason}",
            stacklevel=2,
        )


def _read_indexes(folder: Path, stamps: dict[str, str]) -> dict[str, Row]:
    """The rows that still match their files. A shard that is damaged, or wholly out of date, is deleted."""
    rows = {}
    for index in sorted(folder.glob("[!.]*.json")):
        shard = index.with_suffix(".f32")
        try:
            content = json.loads(index.read_bytes())
            current = [row for row in content["rows"] if stamps.get(row["name"], row["stamp"]) == row["stamp"]]
            intact = shard.stat().st_size == content["bytes"]
        except FileNotFoundError, ValueError, KeyError, TypeError:
            current, intact = [], False
        if not (current and intact):
            index.unlink(missing_ok=True)
            shard.unlink(missing_ok=True)
            continue
        path = str(shard)
        for row in current:
            row["shard"] = path
            rows[row["name"]] = row
    return rows


def _write_shard(folder: Path, results: Iterable[tuple[Row, bytes]]) -> dict[str, Row]:
    shard = folder / f"{uuid.uuid4().hex}.f32"
    rows: list[Row] = []
    size = 0
    with atomic_path(shard) as scratch, scratch.open("wb") as file:
        for row, positions in results:
            rows.append(row | {"offset": size})
            size += file.write(positions)
    lasting = [row for row in rows if not row.get("retry")]
    write_text(
        shard.with_suffix(".json"), json.dumps({"format_version": FORMAT_VERSION, "bytes": size, "rows": lasting})
    )
    path = str(shard)
    return {row["name"]: row | {"shard": path} for row in rows}


@contextmanager
def _reading(jobs: list[Job], source: str, workers: int | None) -> Iterator[Iterator[tuple[Row, bytes]]]:
    from tqdm.auto import tqdm

    if workers is None:
        workers = min(os.cpu_count() or 1, 8) if len(jobs) >= PARALLEL_FROM else 1
    pool = ProcessPoolExecutor(workers, WORKERS) if workers > 1 else None
    try:
        results = _in_batches(pool, jobs) if pool else map(_run, jobs)
        with tqdm(
            results, f"Converting {source}", len(jobs), leave=False, unit="clip", delay=2, mininterval=1
        ) as progress:
            yield iter(progress)
    except BrokenExecutor as error:
        raise RagcnError(
            f"A process that was converting {source} died; what was finished is kept. In a script, load data under "
            "`if __name__ == '__main__':`, or set workers to 1."
        ) from error
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _in_batches(pool: ProcessPoolExecutor, jobs: list[Job]) -> Iterator[tuple[Row, bytes]]:
    """A shard at a time, so that results cannot pile up in memory ahead of a slow disk."""
    for start in range(0, len(jobs), SHARD_CLIPS):
        yield from pool.map(_run, jobs[start : start + SHARD_CLIPS], chunksize=16)


def _run(job: Job) -> tuple[Row, bytes]:
    row: Row = {"name": job.name, "stamp": job.stamp}
    try:
        content = job.read()
    except RagcnError as error:
        # A permission or a network drive can be put right without the file changing.
        return row | {"error": str(error), "retry": isinstance(error.__cause__, OSError)}, b""
    if isinstance(content, Clip):
        named = {"": content}  # it takes the job's name
    else:
        named = {clip.name: clip for clip in content.clips}
        row |= {"splits": dict(content.splits), "remarks": content.remarks, "skipped": dict(content.skipped)}
    row["clips"] = [
        (name, clip.label, clip.subject, clip.up, clip.facing, clip.fps, clip.simulated, *Facts.of(clip))
        for name, clip in named.items()
    ]
    return row, b"".join(clip.positions.astype("<f4", copy=False).tobytes() for clip in named.values())
