"""From a Kinect's detections to at most two people, each in a slot of their own. The label plays no part."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Positions
from ragcn.core.errors import RagcnError
from ragcn.data.formats.ntu_file import Detections

PEOPLE = 2
# The thresholds for brief and wide ghosts are the ones that PYSKL and CTR-GCN use.
BRIEF_FRAMES = 11
WIDE_RATIO, WIDE_SHARE = 0.8, 0.69754
SMALLEST_PERSON_METRES = 0.9
SAME_PERSON_METRES = 0.5
MAX_TRACKS = 200

Track = NDArray[np.intp]  # indices of detections, in time order


def follow_bodies(found: Detections) -> tuple[Positions, list[str]]:
    """(frame, body, joint, coord) on the file's own frames, the most active person first, and what was repaired."""
    poses, frame_of = np.ascontiguousarray(found.poses), np.array(found.frame_of)
    repairs = []
    usable: NDArray[np.bool_] = np.ones(len(poses), bool)
    if not (np.isfinite(poses).all() and poses.all()):
        absent = np.logical_not(np.isfinite(poses).all(-1) & poses.any(-1))
        poses = np.where(absent[..., None], np.float32(np.nan), poses)
        usable = np.logical_not(absent.all(-1))
        if absent.any():
            repairs.append("NaN or zero joints marked as missing")
    tracks = _by_id(found, usable)
    if len(tracks) > 1:
        tracks = _choose_people(tracks, poses, frame_of, repairs)
    positions = np.full((found.frames, max(len(tracks), 1), *poses.shape[1:]), np.nan, np.float32)
    seen = np.zeros(found.frames, bool)
    for slot, track in enumerate(tracks):
        positions[frame_of[track], slot] = poses[track]
        seen[frame_of[track]] = True
    if not seen.all():
        repairs.append("empty frames kept as missing")
    return positions, repairs


def _by_id(found: Detections, usable: NDArray[np.bool_]) -> list[Track]:
    tracks: dict[bytes, list[int]] = defaultdict(list)
    for index in np.flatnonzero(usable).tolist():
        key = found.id_of[index]
        while tracks[key] and found.frame_of[tracks[key][-1]] == found.frame_of[index]:
            key += b"+"  # two bodies of one frame with the same id
        tracks[key].append(index)
    if len(tracks) > MAX_TRACKS:
        raise RagcnError(f"{len(tracks):,} tracking ids is past the limit of {MAX_TRACKS}.")
    return [np.array(track) for track in tracks.values()]


def _choose_people(tracks: list[Track], poses: Positions, frame_of: Track, repairs: list[str]) -> list[Track]:
    points = poses.astype(np.float64)
    people = _rejoin(tracks, points, frame_of)
    joined = len(people) < len(tracks)
    longest = max(map(len, people))
    lasting = [track for track in people if len(track) > min(BRIEF_FRAMES, longest // 2)]
    large = [track for track in lasting if _reach(points[track]) >= SMALLEST_PERSON_METRES] or lasting
    real = [track for track in large if not _is_wide(points[track])] or large
    if len(real) < len(people):
        repairs.append("ghost bodies dropped")
    slots: list[Track] = []
    for track in sorted(real, key=lambda track: -_motion(points[track])):
        free = [index for index, slot in enumerate(slots) if not _overlap(frame_of[slot], frame_of[track])]
        if free:
            slots[free[0]] = np.union1d(slots[free[0]], track)
            joined = True
        else:
            slots.append(track)
    if joined:
        repairs.append("changed tracking ids joined")
    if len(slots) > PEOPLE:
        repairs.append("bodies beyond the two most active dropped")
    return slots[:PEOPLE]


def _rejoin(tracks: list[Track], points: NDArray[np.float64], frame_of: Track) -> list[Track]:
    """Continue each track from the nearest one that ended where it begins. `tracks` are in order of appearance."""
    people: list[Track] = []
    for track in tracks:
        gaps = [
            (np.linalg.norm(_middle(points[person[-1]]) - _middle(points[track[0]])), index)
            for index, person in enumerate(people)
            if frame_of[person[-1]] < frame_of[track[0]]
        ]
        if gaps and min(gaps)[0] < SAME_PERSON_METRES:
            nearest = min(gaps)[1]
            people[nearest] = np.concatenate([people[nearest], track])
        else:
            people.append(track)
    return people


def _middle(pose: NDArray[np.float64]) -> NDArray[np.float64]:
    return pose[~np.isnan(pose[:, 0])].mean(0)


def _reach(poses: NDArray[np.float64]) -> float:
    """How far a body extends along its longest axis, at its largest. Someone who sits or lies spans over a metre."""
    extents = np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)
    return float(np.percentile(extents.max(axis=1), 90))


def _is_wide(poses: NDArray[np.float64]) -> bool:
    """Chairs and tables that the sensor takes for people are about as wide as they are tall."""
    width, height = (np.fmax.reduce(axis, 1) - np.fmin.reduce(axis, 1) for axis in (poses[..., 0], poses[..., 1]))
    return bool((width > WIDE_RATIO * height).mean() >= WIDE_SHARE)


def _motion(poses: NDArray[np.float64]) -> float:
    """The summed squared distance of the joints from where they are on average."""
    present = ~np.isnan(poses)
    filled = np.where(present, poses, 0)
    return float(np.square((filled - filled.sum(0) / np.maximum(present.sum(0), 1)) * present).sum())


def _overlap(frames: Track, others: Track) -> bool:
    return not set(frames.tolist()).isdisjoint(others.tolist())
