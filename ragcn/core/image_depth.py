"""The z of MediaPipe's image landmarks, which is an estimate that can be several times too large."""

import numpy as np

from ragcn.core.clip_input import Positions
from ragcn.core.mapping import match_joints
from ragcn.core.skeleton import Skeleton

NOTE = "MediaPipe's image depth scaled down to a body's"
_DEEPEST = 1 / 3  # of the body's size in the image


def depth_scale(positions: Positions, skeleton: Skeleton, up: str) -> float:
    """The factor that brings z down to a body's depth: 1 for all but image landmarks whose z is too large."""
    if up != "-y" or positions.shape[-1] != 3 or not skeleton.planar:
        return 1.0
    poses = positions[~np.isnan(positions[..., 0]).all(axis=-1)]  # (pose, joint, coord)
    spans = np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)
    size, depth = float(np.median(spans[:, :2].max(axis=1))), float(np.median(spans[:, 2]))
    # The margin leaves alone what has been scaled before.
    if depth <= 1.01 * _DEEPEST * size or not size or not _are_image_landmarks(poses, skeleton, depth):
        return 1.0
    return _DEEPEST * size / depth


def _are_image_landmarks(poses: Positions, skeleton: Skeleton, depth: float) -> bool:
    """x and y count from the image's corner, and z from the hips. World landmarks count all three from the hips."""
    points = poses[~np.isnan(poses[..., 0])]
    in_image = (points[:, :2] > 0).all(axis=1).mean() > 0.75
    hips = [joint for found in match_joints(skeleton.joints, ("left hip", "right hip")) for joint in found]
    hip_depths = np.abs(poses[:, hips, 2].mean(axis=1)) if len(hips) == 2 else np.array([np.nan])
    if np.isnan(hip_depths).all():
        return bool(in_image and skeleton.name == "mediapipe33" and (points[:, 2] < 0).any())
    return bool(in_image and np.nanmedian(hip_depths) < 0.05 * depth)
