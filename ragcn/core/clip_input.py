"""From a user's array to positions: check its shape, tell depth from confidence, and mark what is missing."""

import re

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.skeleton import Skeleton

Positions = NDArray[np.float32]  # (frame, body, joint, coord)

MAX_FRAMES = 100_000
MAX_BODIES = 32
MAX_POINTS = 50_000_000  # frames x bodies x joints, in a file that is read
CHANNELS = ("xy", "xyz", "xyc", "xyzc")  # c is confidence

_MAX_CONFIDENCE = 1.5  # heat-map peaks can pass 1
_MIN_PIXEL_SPAN = 20
_ROOT_NAME = re.compile("hip|pelvis|spine|torso|thorax|neck|root|centre|center", re.IGNORECASE)


def check_size(frames: int, bodies: int, joints: int = 1) -> None:
    """Refuse a clip that is empty or past the limits. Readers call this before they allocate."""
    if frames < 1 or bodies < 1:
        raise RagcnError("there are no frames." if frames < 1 else "there are no bodies.")
    if frames > MAX_FRAMES or bodies > MAX_BODIES:
        raise RagcnError(
            f"{frames:,} frames of {bodies:,} bodies is past the limit: {MAX_FRAMES:,} frames, {MAX_BODIES} bodies."
        )
    if frames * bodies * joints > MAX_POINTS:
        raise RagcnError(f"{frames * bodies * joints:,} joint positions is past the limit of {MAX_POINTS:,}.")


def to_positions(array: ArrayLike, skeleton: Skeleton, channels: str | None, min_confidence: float) -> Positions:
    """A float32 copy as (frame, body, joint, coord), with NaN in every coordinate of a missing joint."""
    values = _as_float32(array, skeleton)
    channels = channels or infer_channels(values, skeleton)
    check_choice("channels", channels, CHANNELS)
    if len(channels) != values.shape[-1]:
        raise RagcnError(f"channels={channels!r} does not fit {values.shape[-1]} values a joint.")
    positions = np.ascontiguousarray(values[..., : len(channels.removesuffix("c"))])
    missing, zero = np.zeros(positions.shape[:3], bool), np.ones(positions.shape[:3], bool)
    for coord in np.moveaxis(positions, -1, 0):  # several times as fast as reducing over so short an axis
        missing |= ~np.isfinite(coord)
        zero &= coord == 0
    if channels.endswith("c"):
        missing |= values[..., -1] <= min_confidence
    if zero.any():
        zero &= ~missing
        for body in range(positions.shape[1]):
            _spare_root(positions[:, body], zero[:, body], missing[:, body], skeleton)
        missing |= zero
    if missing.all():
        raise RagcnError("no joint is present in any frame: all are NaN, zero or without confidence.")
    positions[missing] = np.nan
    return positions


def _as_float32(array: ArrayLike, skeleton: Skeleton) -> Positions:
    try:
        values = np.asarray(array)
    except (ValueError, TypeError, RuntimeError) as error:
        raise RagcnError(f"positions must be an array with the same joints in every frame ({error})") from error
    if values.dtype.kind not in "fiuO":
        raise RagcnError(
            f"positions must be real numbers, not {'text' if values.dtype.kind in 'US' else values.dtype}."
        )
    shape, joints = values.shape, len(skeleton.joints)
    if values.ndim == 3:
        values = values[:, None]
    if shape[:1] == (0,):
        check_size(0, 0)
    if values.ndim != 4 or values.shape[2] != joints or values.shape[3] not in (2, 3, 4):
        raise RagcnError(
            f"positions have shape {shape}, but {skeleton.name} needs (frames, {joints}, coords) or "
            f"(frames, bodies, {joints}, coords), with 2 or 3 coordinates and perhaps a confidence."
        )
    check_size(*values.shape[:2])
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            converted = values.astype(np.float32, order="C")
    except (ValueError, TypeError, OverflowError) as error:
        raise RagcnError(f"positions must be real numbers ({error}).") from error
    if np.ma.isMaskedArray(array):
        converted[np.ma.getmaskarray(array).reshape(converted.shape)] = np.nan
    return converted


def infer_channels(values: Positions, skeleton: Skeleton) -> str:
    """Confidence is never negative. A last channel that could be either is refused rather than guessed."""
    count = values.shape[-1]
    if count == 2:
        return "xy"
    last = values[..., -1]
    low, high = np.fmin.reduce(last, axis=None), np.fmax.reduce(last, axis=None)
    if count == 4:
        if low < 0:
            raise RagcnError("the fourth value of each joint is not a confidence, as some are negative.")
        return "xyzc"
    if not (low >= 0 and high > 0):
        return "xyz"
    if skeleton.planar and high <= _MAX_CONFIDENCE:
        return "xyc"
    if skeleton.planar or (high <= _MAX_CONFIDENCE and (abs(values[..., :2]) > _MIN_PIXEL_SPAN).any()):
        raise RagcnError(
            f"the third value of each joint ({low:.3g} to {high:.3g}) could be depth or confidence. "
            "Set channels to 'xyz' for depth or 'xyc' for confidence."
        )
    return "xyz"


def _spare_root(body: Positions, zero: NDArray[np.bool_], missing: NDArray[np.bool_], skeleton: Skeleton) -> None:
    """Clear `zero` where it marks the joint that the body was centred on, in its first frames or in all of them."""
    seen = ~(zero | missing)
    frames = np.flatnonzero(seen.any(1))
    if not len(frames):
        return
    first = frames[0]
    for joint in sorted(np.flatnonzero(zero[first]).tolist(), key=lambda joint: joint != skeleton.center):
        run = frames[np.logical_and.accumulate(~seen[frames, joint])]
        root = joint == skeleton.center or _ROOT_NAME.search(skeleton.joints[joint])
        # A layout of the user's may not say which joint is its root: any inner joint that never moves will do.
        inner = sum(joint in bone for bone in skeleton.bones) > 1
        unnamed_root = "trunk" not in skeleton.parts and inner and len(run) == len(frames)
        if (root or unnamed_root) and _fits_at_origin(joint, body[run[:16]], seen[run[:16]], skeleton):
            zero[run, joint] = False
            return


def _fits_at_origin(joint: int, poses: Positions, seen: NDArray[np.bool_], skeleton: Skeleton) -> bool:
    """Whether the joint's neighbours are within a bone's length of the origin, as they are not around a dropout."""
    poses = np.where(seen[..., None], poses.astype(np.float64), np.nan)
    if "trunk" in skeleton.parts and not (poses < 0).any():  # an image's corner, which no centred person is beside
        return False
    bones = np.array(skeleton.bones, dtype=int).reshape(-1, 2)
    lengths = np.linalg.norm(poses[:, bones[:, 0]] - poses[:, bones[:, 1]], axis=-1)
    reach = np.linalg.norm(poses[:, bones[(bones == joint).any(1)].ravel()], axis=-1)
    longest, nearest = np.fmax.reduce(lengths, None, initial=np.nan), np.fmin.reduce(reach, None, initial=np.nan)
    return not nearest > 1.5 * longest
