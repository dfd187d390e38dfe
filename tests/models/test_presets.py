"""The presets against the outputs of the projects that they are named after."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from ragcn import Clip, RagcnError
from ragcn.attribution import CustomModel
from ragcn.models.wrapped.presets import PRESETS

FOLDER = Path(__file__).parent / "presets"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())["presets"]
CLIPS = dict(np.load(FOLDER / "clips.npz"))


def converted(preset, positions, modality="joint"):
    model = CustomModel(torch.nn.Identity(), "ntu25", "ab", to_input=preset, modality=modality)
    return model.network_input([model.joints(Clip(positions, "ntu25"))])[0].double().numpy()


@pytest.mark.parametrize("clip", CLIPS)
@pytest.mark.parametrize(("preset", "variant"), [(name, variant) for name in EXPECTED for variant in EXPECTED[name]])
def test_a_preset_gives_its_projects_own_input(preset, variant, clip):
    expected, frames = EXPECTED[preset][variant][clip], len(CLIPS[clip])
    if preset == "efficientgcn":
        found = converted(preset + "-aligned" * (variant == "aligned"), CLIPS[clip])
    elif variant == "joint_sampled":  # ours is the first of their ten views, and the others start later
        first = converted(preset, CLIPS[clip])
        found = np.stack([first, *(first[:, (view * frames // 10 + np.arange(100)) % frames] for view in range(1, 10))])
    else:
        found = converted(preset, CLIPS[clip], variant)
        found = found[: expected["shape"][0], :frames] if preset == "pyskl" else found
    assert list(found.shape) == expected["shape"]
    for index, value in expected["spots"]:
        assert found[tuple(index)] == pytest.approx(value, abs=1e-4)
    slack = 1e-6 * expected["abs_sum"] + 1e-4
    assert (found.sum(), abs(found).sum()) == pytest.approx((expected["sum"], expected["abs_sum"]), abs=slack)


@pytest.mark.parametrize("preset", PRESETS)
def test_gradients_are_finite_for_zero_bones_and_for_a_body_that_needs_no_turn(preset):
    joints = torch.tensor(CLIPS["two_bodies"])
    joints[0, 0, [0, 1, 4, 8]] = torch.tensor([[1.0, 1, 1], [1, 1, 2], [0, 1, 2], [2, 1, 2]])
    joints[:, 0, 7] = joints[:, 0, 6]
    model = CustomModel(torch.nn.Identity(), "ntu25", "ab", to_input=preset)
    (gradient,) = torch.autograd.grad(model.network_input([joints.requires_grad_()]).square().sum(), joints)
    assert gradient.isfinite().all() and gradient[5:40, :, 10].all()


@pytest.mark.parametrize("preset", ["2s-agcn", "ctr-gcn", "pyskl", "efficientgcn"])
def test_bodies_are_ranked_whatever_their_order_in_the_clip(preset):
    np.testing.assert_array_equal(
        converted(preset, CLIPS["two_bodies"][:, ::-1]), converted(preset, CLIPS["two_bodies"])
    )


@pytest.mark.parametrize("preset", ["ctr-gcn", "pyskl"])
def test_cleaning_drops_empty_frames_and_noise_and_joins_broken_tracks(preset):
    one = CLIPS["one_body"]
    brief, wide, broken = (np.concatenate([one, 0 * one], axis=1) for _ in range(3))
    brief[:11, 1], wide[:, 1] = 2 * one[:11, 0], one[:, 0] * [3, 1, 1]
    broken[20:] = broken[20:, ::-1]
    for positions in (brief, wide, broken, np.insert(one, [0, 9], 0, axis=0)):
        np.testing.assert_array_equal(converted(preset, positions), converted(preset, one))


def test_pyskl_takes_the_middle_of_each_segment_of_a_long_clip():
    long = np.repeat(CLIPS["one_body"][:1], 250, axis=0)
    long[:, 0, 3, 0] += 0.001 * np.arange(250)
    head = converted("pyskl", long)[0, :, 3]
    frames = np.floor((np.arange(100) + 0.5) * 2.5)
    np.testing.assert_allclose(np.linalg.norm(head - head[0], axis=1), 0.001 * (frames - frames[0]), atol=1e-5)


def test_what_a_preset_cannot_take_is_named():
    network = torch.nn.Identity()
    for call, message in [
        (lambda: converted("stgcn", CLIPS["one_body"]), "Did you mean 'st-gcn'"),
        (lambda: converted("ctr-gcn", CLIPS["one_body"], "bones"), "Did you mean 'bone'"),
        (lambda: converted("efficientgcn", CLIPS["one_body"], "bone"), "Leave out `modality`"),
        (lambda: converted("2s-agcn", CLIPS["one_body"][..., :2]), "is 2D"),
        (lambda: converted("st-gcn", np.tile(CLIPS["one_body"], (9, 1, 1, 1))), "333 frames.*at most 300"),
        (lambda: CustomModel(network, "utd20", "ab", to_input="ctr-gcn"), "ntu25 layout, not 'utd20'"),
        (lambda: CustomModel(network, "ntu25", "ab", modality="bone"), "needs a preset"),
        (lambda: CustomModel(network, "ntu25", "ab", axes="N C T V"), "must name clip, channel"),
    ]:
        with pytest.raises(RagcnError, match=message):
            call()
