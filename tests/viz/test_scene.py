import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import ragcn
from viz.drawing.keyframes import key_frames
from viz.drawing.scene import scene


def joint(shown, clip, name):
    return shown.view.project(shown.points)[0, 0, clip.skeleton.joints.index(name)]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(turn=st.floats(0, 360), unit=st.sampled_from([1, 1000]), shift=st.floats(-5, 5))
def test_the_picture_does_not_depend_on_the_sensors_place_or_unit(demo, turn, unit, shift):
    clip = demo.test.first("throw")
    moved = (clip.positions @ Rotation.from_euler("y", turn, degrees=True).as_matrix() + shift) * unit
    other = scene(ragcn.Clip(moved, clip.skeleton))
    assert np.linalg.det(other.matrix) > 0
    np.testing.assert_allclose(other.points, scene(clip).points, atol=0.03)


def test_z_up_clips_stand_up(demo):
    clip = demo.test.first("wave")
    z_up = ragcn.Clip(clip.positions[..., [0, 2, 1]] * [1, -1, 1], clip.skeleton, up="z")
    np.testing.assert_allclose(scene(z_up).points, scene(clip).points, atol=1e-5)


def test_a_tilted_sensor_is_levelled(demo):
    clip = demo.test.first("wave")
    tilted = scene(ragcn.Clip(clip.positions @ Rotation.from_euler("x", 25, degrees=True).as_matrix(), clip.skeleton))
    np.testing.assert_allclose(tilted.points, scene(clip).points, atol=0.08)


@pytest.mark.parametrize("data", ["demo", "utd"])
def test_the_person_is_seen_from_the_front(data, request):
    clip = request.getfixturevalue(data).test.first("clap")
    shown = scene(clip)
    assert joint(shown, clip, "right shoulder")[0] < joint(shown, clip, "left shoulder")[0]
    assert joint(shown, clip, "head")[1] > joint(shown, clip, "left foot")[1] + 0.8
    hands, head = (
        shown.points[clip.frames // 2, 0, clip.skeleton.joints.index(name)] for name in ("left hand", "head")
    )
    assert hands[2] > head[2] + 0.05  # people clap in front of themselves


def test_two_people_stand_side_by_side_inside_the_limits(demo):
    shown = scene(demo.test.first("handshake"))
    apart = np.abs(np.diff(shown.points.mean(axis=(0, 2)), axis=0))[0]
    assert apart[0] > 0.3 and apart[2] < 0.01
    assert (shown.points >= shown.limits[0]).all() and (shown.points <= shown.limits[1]).all()


def test_an_image_clip_keeps_its_picture_plane(demo):
    clip = demo.test.first("kick")
    shown = scene(ragcn.Clip(clip.positions[..., :2] * [300, -300] + 500, clip.skeleton, up="-y"))
    flat = shown.camera("side").project(shown.points)
    for axis in (0, 1):
        assert np.corrcoef(flat[..., axis].ravel(), clip.positions[..., axis].ravel())[0, 1] > 0.9999


@pytest.mark.filterwarnings("error")
def test_unnamed_and_wholly_hidden_clips_still_have_a_camera():
    skeleton = ragcn.Skeleton(["a", "b", "c"], [(0, 1), (1, 2)])
    clip = ragcn.Clip([[[1, 1, 1], [1, 2, 2], [1, 1, 3]]], skeleton)
    assert np.ptp(scene(clip).points[..., 0]) == pytest.approx(1)
    assert np.isfinite(scene(clip.with_positions(clip.positions * np.nan)).limits).all()


@pytest.mark.parametrize("view", ["behind", (1, 2, 3), (np.nan, 0), 30, ("a", "b")])
def test_a_bad_view_is_refused(demo, view):
    with pytest.raises(ragcn.RagcnError, match="front"):
        scene(demo.test[0]).camera(view)


def test_key_frames_skip_standing_still(demo):
    clip = demo.test.first("throw")
    padded = ragcn.Clip(np.pad(clip.positions, [(100, 60), (0, 0), (0, 0), (0, 0)], "edge"), clip.skeleton)
    assert all(100 <= frame < 100 + clip.frames for frame in key_frames(padded))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(length=st.integers(1, 30), count=st.integers(1, 12), jump=st.integers(0, 30))
def test_key_frames_are_distinct_and_in_order(length, count, jump):
    positions = np.ones((length, 25, 3))
    positions[jump:] += 1
    frames = key_frames(ragcn.Clip(positions, "ntu25"), count)
    assert frames == sorted(set(frames) & set(range(length))) and len(frames) == min(count, length)


def test_the_foundations_import_lightly_and_change_no_settings():
    code = """
import sys, matplotlib
before = repr(matplotlib.rcParams)
import viz.theme, viz.drawing.scene, viz.export
assert not {"torch", "seaborn", "plotly", "matplotlib.pyplot"} & set(sys.modules)
assert repr(matplotlib.rcParams) == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)
