"""Edits that test a hunch about a model. Each returns a new clip and leaves the one that it is given unchanged."""

from collections.abc import Iterable, Sequence

import numpy as np

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError, check_range, check_type
from ragcn.core.motion import body_axes, bone_lengths, filled, from_upright, outwards, resampled, sides


def freeze(clip: Clip, part: str | Sequence[str] | None = None, frame: int = 0) -> Clip:
    """Hold a part in one pose while the rest of the body moves.

    The part stays attached: a frozen arm is carried by the trunk, and limbs keep their own movement on a frozen trunk.

    Args:
        clip: The clip to edit.
        part: Names of parts or joints. None freezes the whole body.
        frame: The frame whose pose is held.

    Returns:
        The edited clip. Missing joints stay missing.

    Examples:
        >>> import ragcn
        >>> wave = ragcn.load_dataset("demo").test.first("wave")
        >>> ragcn.edit.freeze(wave, "right arm").frames == wave.frames
        True
    """
    _check_clip(clip)
    check_range("frame", frame, clip.frames - 1, whole=True)
    joints = clip.skeleton.indices(clip.skeleton.joints if part is None else part)
    positions = filled(clip)
    return _with_bones(clip, positions, _bones(positions[[frame]], clip), joints)


def transplant(clip: Clip, part: str | Sequence[str], donor: Clip) -> Clip:
    """Give a part the movement that it has in another clip.

    The donor's movement is stretched to this clip's length, turned to face the same way, and given this body's bone
    lengths.

    Args:
        clip: The clip to edit.
        part: Names of parts or joints.
        donor: The clip to take the movement from. If it has fewer bodies, the others keep their own movement.

    Returns:
        The edited clip.

    Examples:
        >>> import ragcn
        >>> clips = ragcn.load_dataset("demo").test
        >>> drinking = ragcn.edit.transplant(clips.first("wave"), "right arm", clips.first("drink"))
    """
    _check_clip(clip)
    _check_alike(clip, donor)
    skeleton, joints = clip.skeleton, clip.skeleton.indices(part)
    if unseen := [skeleton.joints[joint] for joint in joints if not donor.present[:, 0, joint].any()]:
        raise RagcnError(f"Clip {donor.name!r} has no movement to give: it never shows {', '.join(unseen)}.")
    own, given = filled(clip), resampled(filled(donor), clip.frames)
    own_lengths, given_lengths = bone_lengths(own, skeleton), bone_lengths(given, skeleton)
    bones, given_bones = _bones(own, clip), _bones(given, clip)
    for body in range(min(clip.bodies, donor.bodies)):
        turn = body_axes(given[:, body], skeleton) @ body_axes(own[:, body], skeleton).T
        size = own_lengths[body].sum() / (given_lengths[body].sum() or 1)
        scale = np.full_like(own_lengths[body], size)
        np.divide(own_lengths[body], given_lengths[body], out=scale, where=given_lengths[body] > 0)
        moved = given_bones[:, body] @ turn * scale[:, None]
        roots = [joint for joint, parent in outwards(skeleton) if joint == parent]
        moved[:, roots] += bones[0, body, roots] - moved[0, roots]  # the body starts where it did
        bones[:, body] = moved
    edited = _with_bones(clip, own, bones, joints)
    edited.truth = None
    return edited


def mirror(clip: Clip) -> Clip:
    """Swap left and right, so that a right-handed throw becomes a left-handed one.

    The person stays in the same place and faces the same way. Joints are paired by names such as "left knee",
    "LKnee" or "knee_l".

    Args:
        clip: The clip to edit.

    Returns:
        The mirror image. Mirroring it again gives the clip back.
    """
    _check_clip(clip)
    left, right = sides(tuple(clip.skeleton.joints))
    order = np.arange(len(clip.skeleton.joints))
    order[left + right] = right + left
    positions = clip.upright
    across = body_axes(positions[:, 0], clip.skeleton)[:, 0]
    sideways = positions @ across
    sideways -= np.nansum(sideways) / max(int(clip.present.sum()), 1)
    reflected = (positions - 2 * sideways[..., None] * across).astype(np.float32)
    mirrored = from_upright(clip, reflected[:, :, order])
    mirrored.truth = None if clip.truth is None else clip.truth[:, :, order]
    return mirrored


def reverse(clip: Clip) -> Clip:
    """Play a clip backwards.

    Args:
        clip: The clip to edit.

    Returns:
        The clip with its frames in the opposite order.
    """
    _check_clip(clip)
    return take_frames(clip, np.arange(clip.frames)[::-1])


def change_speed(clip: Clip, factor: float) -> Clip:
    """Play a clip faster or slower, at the same number of frames a second.

    A model that stretches every clip to one length, as the default recipe does, hardly notices this.

    Args:
        clip: The clip to edit.
        factor: 2 is twice as fast, in half the frames. From 0.05 to 20.

    Returns:
        The edited clip.
    """
    _check_clip(clip)
    check_range("speed factor", factor, 20, low=0.05)
    frames = max(1, round(clip.frames / factor))
    edited = take_frames(clip, np.linspace(0, clip.frames - 1, frames).round().astype(int))
    edited.positions = resampled(clip.positions, frames)
    return edited


def cut(clip: Clip, start: int, stop: int) -> Clip:
    """Take a stretch out of a recording, to explain or explore it.

    Args:
        clip: The recording.
        start: The first frame to keep.
        stop: The frame after the last one to keep.

    Returns:
        A clip named like "recording[120:190]", without the bodies that are absent from the stretch.
    """
    _check_clip(clip)
    check_range("start", start, clip.frames - 1, whole=True)
    check_range("stop", stop, clip.frames, low=start + 1, whole=True)
    stretch = take_frames(clip, np.arange(start, stop))
    stretch.name = f"{clip.name}[{start}:{stop}]"
    there = np.asarray(stretch.present.any(axis=(0, 2)))
    there[0] |= not there.any()
    stretch.positions = stretch.positions[:, there]
    stretch.truth = None if stretch.truth is None else stretch.truth[:, there]
    return stretch


def join(clips: Iterable[Clip], name: str = "recording") -> Clip:
    """Put clips end to end, as one long recording to try `ragcn.scan` on.

    Each clip is moved, without turning, so that it starts where the one before it ended.

    Args:
        clips: Clips with one layout.
        name: The recording's name.

    Returns:
        A clip with no label, and with the first clip's frame rate.
    """
    clips = list(clips)
    if not clips:
        raise RagcnError("There are no clips to join.")
    first, pieces = clips[0], []
    _check_clip(first)
    bodies, place = max(clip.bodies for clip in clips), filled(first)[0, 0, first.skeleton.center]
    for clip in clips:
        _check_alike(first, clip)
        path = filled(clip)[:, 0, first.skeleton.center]
        absent = [(0, 0), (0, bodies - clip.bodies), (0, 0), (0, 0)]
        pieces.append(np.pad(clip.upright + (place - path[0]), absent, constant_values=np.nan))
        place = place + path[-1] - path[0]
    recording = from_upright(first, np.concatenate(pieces))
    recording.name, recording.label, recording.truth = name, None, None
    if any(clip.subject != first.subject for clip in clips):
        recording.subject = None
    return recording


def take_frames(clip: Clip, frames: Sequence[int] | np.ndarray) -> Clip:
    """Pick frames in any order, for example to shuffle them.

    Args:
        clip: The clip to edit.
        frames: The frames to take. They may repeat.

    Returns:
        A clip of those frames.
    """
    taken = clip.with_positions(clip.positions[frames])
    taken.truth = None if clip.truth is None else clip.truth[frames]
    return taken


def _bones(positions: Positions, clip: Clip) -> Positions:
    """Each joint as seen from its parent. A joint without one keeps its position."""
    bones = positions.copy()
    for joint, parent in outwards(clip.skeleton):
        if parent != joint:
            bones[:, :, joint] -= positions[:, :, parent]
    return bones


def _with_bones(clip: Clip, positions: Positions, bones: Positions, joints: Sequence[int]) -> Clip:
    """The clip with these joints on other bones. Joints farther out are carried along."""
    edited = positions.copy()
    for joint, parent in outwards(clip.skeleton):
        if joint in joints:
            edited[:, :, joint] = bones[:, :, joint] + (0 if parent == joint else edited[:, :, parent])
        else:
            edited[:, :, joint] += edited[:, :, parent] - positions[:, :, parent]
    edited[~clip.present] = np.nan
    return from_upright(clip, edited)


def _check_clip(clip: object) -> None:
    check_type("The clip to edit", clip, Clip, "a Clip")


def _check_alike(clip: Clip, other: Clip) -> None:
    check_type("The other clip", other, Clip, "a Clip")
    if other.skeleton != clip.skeleton or other.positions.shape[-1] != clip.positions.shape[-1]:
        first, second = (f"the {each.positions.shape[-1]}D layout {each.skeleton.name!r}" for each in (clip, other))
        raise RagcnError(f"Clip {clip.name!r} has {first}, but {other.name!r} has {second}. Map one with clip.to().")
