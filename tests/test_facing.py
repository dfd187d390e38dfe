"""The same movement is the same clip, whichever axes it was recorded in."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ragcn
from ragcn import Clip, RagcnError
from ragcn.core.axes import AXES, direction
from ragcn.core.clip import as_version_1
from ragcn.core.layouts import LAYOUTS
from ragcn.core.mapping import match_joints

# A Kinect's axes (x to the sensor's left, y up, z away), as each layout's own source would record them.
CAMERA_AXES = np.diag([-1, -1, 1])  # x right, y down, z away
WORLD_AXES = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # z up, and people face along y
NATIVE = dict.fromkeys(["ntu25", "utd20", "kinect20", "sbu15"], np.eye(3)) | {"h36m17": WORLD_AXES}


def middle(clip, *joints):
    sources = match_joints(clip.skeleton.joints, joints)
    return np.mean([clip.upright[:, 0, found[0]] for found in sources], axis=0)


def forward(clip):
    """Where the chest points if the axes are right-handed, and the opposite if they are mirrored."""
    rightwards = middle(clip, "right shoulder", "right hip") - middle(clip, "left shoulder", "left hip")
    upwards = middle(clip, "left shoulder", "right shoulder") - middle(clip, "left hip", "right hip")
    ahead = np.cross(upwards, rightwards)
    return ahead / np.linalg.norm(ahead, axis=-1, keepdims=True)


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name != "hand21"])
def test_every_layout_in_its_own_axes_gives_the_same_upright_person(demo, name):
    kinect = demo.test.first("throw").to(name)
    native = Clip(kinect.positions @ NATIVE.get(name, CAMERA_AXES), name, channels="xyz")
    assert_array_equal(native.upright, kinect.upright)
    assert_array_equal(native.to("utd20").upright, kinect.to("utd20").upright)


@pytest.mark.parametrize(("up", "facing"), [p for p in itertools.product(AXES, AXES) if p[0][-1] != p[1][-1]])
def test_a_declared_up_and_facing_are_a_rotation_onto_y_and_minus_z(up, facing):
    turn = Clip(np.eye(3)[None], ragcn.Skeleton(["a", "b", "c"], []), up=up, facing=facing).upright[0, 0]
    assert_array_equal(np.stack([direction(up), direction(facing)]) @ turn, [[0, 1, 0], [0, 0, -1]])
    assert np.linalg.det(turn) == pytest.approx(1)


def test_facing_must_be_level_and_in_3d(demo):
    positions = demo.test[0].positions
    with pytest.raises(RagcnError, match="cannot face along -y when y is up"):
        Clip(positions, "ntu25", facing="-y")
    with pytest.raises(RagcnError, match="only to 3D"):
        Clip(positions[..., :2], "ntu25", facing="x")


def test_an_image_keeps_its_left_and_right(demo):
    pixels = demo.test[0].to("coco17").positions[..., :2]
    assert_array_equal(Clip(pixels, "coco17").upright, pixels * [1, -1])


def test_version_1_turned_a_camera_s_axes_about_x(demo):
    clip = Clip(demo.test[0].positions, "ntu25", up="-y")
    assert_array_equal(as_version_1(clip).upright, clip.positions * [1, -1, -1])
    assert_array_equal(as_version_1(clip).with_upright(clip.upright).upright, clip.upright)
    assert as_version_1(kinect := demo.test[0]) is kinect


@pytest.mark.parametrize("name", ["demo", "utd-mhad", "nw-ucla", "sbu"])
def test_every_data_set_is_upright_right_handed_and_faces_the_sensor(name, request):
    root = None if name == "demo" else request.getfixturevalue("real_data") / f"{name}.zip"
    if root and not root.exists():
        pytest.skip(f"needs {root.name} in RAGCN_DATA")
    clips = ragcn.load_dataset(name, root).test
    upright, hands_in_front, ahead = [], [], []
    for clip in clips[:: len(clips) // 40]:
        hips = middle(clip, "left hip", "right hip")
        upright.append(np.nanmean(middle(clip, "head") - hips, axis=0)[1] > 0)
        hands_in_front.append(np.nansum((middle(clip, "left hand", "right hand") - hips) * forward(clip)) > 0)
        ahead.append(np.nanmean(forward(clip), axis=0))
    assert all(upright)
    assert np.mean(hands_in_front) > 0.75  # in mirrored axes they would be behind the back
    assert np.mean(ahead, axis=0)[2] < -0.1  # SBU's people stand side-on, and mostly face one another


def test_azure_kinect_s_axes_and_joints_score_as_the_clean_clips_do(utd):
    model, clips = ragcn.load_model("utd-mhad-3s"), utd.test[::4]
    azure = [Clip(1000 * clip.to("azure32").positions @ CAMERA_AXES, "azure32", clip.label) for clip in clips]
    mapped = [clip.to(model.skeleton) for clip in azure]
    assert_allclose(mapped[0].upright, 1000 * clips[0].upright, rtol=1e-6)
    clean, turned = (ragcn.evaluate(model, each).accuracy for each in (clips, mapped))
    assert turned == pytest.approx(clean, abs=0.03)
    assert clean > 0.9
