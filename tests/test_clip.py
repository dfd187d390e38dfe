import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ragcn import Clip, RagcnError, Skeleton
from ragcn.core.layouts import LAYOUTS

LEG = Skeleton(["hip", "knee", "foot"], [(0, 1), (1, 2)])


@pytest.fixture
def kinect(demo):
    """(frame, joint, coord) of a person some metres from the sensor."""
    return np.nan_to_num(demo.test.first("throw").positions[:, 0], nan=1.0)


def pixels(channels, joints=17):
    rng = np.random.default_rng(0)
    return rng.uniform(0.1, 1, (6, joints, channels)) * [600, 400, 1, 1][:channels]


@pytest.mark.parametrize(
    ("positions", "cause"),
    [
        ([[[1, 2]] * 3, [[1, 2]] * 2], "same joints in every frame"),
        ([[["a", "b"]] * 3], "real numbers"),
        (np.ones((2, 3, 3), complex), "real numbers"),
        ([], "no frames"),
        (np.ones((0, 3, 3)), "no frames"),
        (np.zeros((4, 3, 3)), "no joint is present"),
        (np.full((4, 3, 2), np.nan), "no joint is present"),
        (np.ones((4, 5, 3)), r"shape \(4, 5, 3\)"),
        (np.broadcast_to(1.0, (10**10, 3, 3)), "past the limit"),
        (np.ones((2, 33, 3, 3)), "past the limit"),
    ],
)
def test_bad_input_is_refused_with_the_name_and_cause(positions, cause):
    with pytest.raises(RagcnError, match=f"^mine: .*{cause}"):
        Clip(positions, LEG, name="mine")


def test_nan_infinity_and_zeros_are_missing_and_the_input_is_untouched(kinect):
    kinect[3, 7], kinect[4, 8, 1], kinect[5, 9, 2], kinect[6, 10, 0] = 0, np.nan, np.inf, 0
    before = kinect.copy()
    clip = Clip(kinect, "ntu25")
    assert np.argwhere(~clip.present).tolist() == [[3, 0, 7], [4, 0, 8], [5, 0, 9]]
    assert np.isnan(clip.positions[~clip.present]).all()
    assert_array_equal(kinect, before)


@pytest.mark.parametrize("root", [0, 1, 20])
@pytest.mark.parametrize("frames", [slice(None), slice(1)], ids=["every frame", "first frame"])
@pytest.mark.parametrize("unit", [1, 1000])
def test_the_root_of_centred_data_is_present_and_dropouts_are_still_missing(kinect, root, frames, unit):
    centred = unit * (kinect - kinect[frames, root : root + 1])
    centred[:, 6], centred[5] = 0, 0
    expected = np.ones(centred.shape[:2], bool)
    expected[:, 6] = expected[5] = False
    assert_array_equal(Clip(centred, "ntu25").present[:, 0], expected)


def test_a_root_that_dropped_out_of_uncentred_data_is_missing(kinect):
    kinect[:, 1] = 0
    assert not Clip(kinect, "ntu25").present[:, 0, 1].any()
    image = pixels(2)
    image[:, 0] = 0
    assert not Clip(image, "coco17").present[:, 0, 0].any()


def test_a_custom_layout_may_be_centred_on_an_inner_joint():
    positions = np.tile([[0.0, 0.4], [0, 0], [0.1, -0.4]], (5, 1, 1))
    assert Clip(positions, LEG).present.all()


def test_a_body_that_is_never_present_is_no_body(kinect):
    clip = Clip(np.stack([0 * kinect, kinect], axis=1), "ntu25", truth=np.zeros((len(kinect), 2, 25), np.float32))
    assert_array_equal(clip.positions[:, 0], kinect)
    assert clip.bodies == clip.truth.shape[1] == 1


def test_confidence_is_not_depth():
    values = pixels(3)
    values[2, 5, 2], values[3, 6, 2] = 0, 0.05
    clip = Clip(values, "coco17")
    assert (clip.positions.shape[-1], clip.up, (~clip.present).sum()) == (2, "-y", 1)
    assert (~Clip(values, "coco17", min_confidence=0.09).present).sum() == 2
    assert Clip(values, "coco17", channels="xyz").positions.shape[-1] == 3
    assert Clip(pixels(4, 33), "mediapipe33").positions.shape[-1] == 3
    assert Clip(pixels(3, 33) / [600, 400, 1], "mediapipe33").positions.shape[-1] == 2


@pytest.mark.parametrize(("values", "skeleton"), [(pixels(3) * 100, "coco17"), (pixels(3, 3), LEG)])
def test_a_third_channel_that_could_be_either_is_refused(values, skeleton):
    with pytest.raises(RagcnError, match="depth or confidence"):
        Clip(values, skeleton)


@pytest.mark.parametrize("up", ["x", "-x", "y", "-y", "z", "-z"])
def test_upright_is_a_rotation_that_puts_the_declared_axis_up(up):
    turned = Clip(np.eye(3)[None], LEG, up=up).upright[0, 0]
    assert turned["xyz".index(up[-1]), 1] == (-1 if "-" in up else 1)
    assert np.linalg.det(turned) == pytest.approx(1)


def test_a_flat_clip_has_no_z_to_be_up():
    with pytest.raises(RagcnError, match="up axis 'z'"):
        Clip(pixels(2), "coco17", up="z")


def test_kinect_v2_maps_onto_kinect_v1_by_name(demo):
    clip = demo.test.first("handshake")
    mapped, order = clip.to("utd20"), [3, 20, 1, 0, *range(4, 20)]
    assert_array_equal(mapped.positions, clip.positions[:, :, order])
    assert_array_equal(mapped.truth, clip.truth[:, :, order])
    assert (mapped.skeleton, mapped.label, mapped.simulated) == (LAYOUTS["utd20"], "handshake", True)


def test_mapping_builds_midpoints_and_leaves_the_rest_missing():
    clip = Clip(pixels(2), "coco17")
    mapped = clip.to("body25")
    assert_allclose(mapped.positions[:, :, 8], clip.positions[:, :, [11, 12]].mean(2))
    assert not mapped.present[:, :, 19:].any()
    assert_array_equal(mapped.to("coco17").positions, clip.positions)


def test_layouts_without_common_names_do_not_map():
    with pytest.raises(RagcnError, match="custom and ntu25"):
        Clip(np.ones((2, 3, 2)), LEG).to("ntu25")
