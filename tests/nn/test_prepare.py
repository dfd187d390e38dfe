import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
from ragcn import Clip, Config, Skeleton, degrade
from ragcn.nn.features import input_features
from ragcn.nn.prepare import Batch, Intake, Prepared
from ragcn.nn.reference import ReferenceBody
from ragcn.nn.resampling import resampling_matrix

LEG = Skeleton(["hip", "knee", "foot"], [(0, 1), (1, 2)])
AS_RECORDED = Config.from_recipe("paper", frames=8)


def batch_of(positions, config):
    return Batch.collate([Prepared(Clip(positions, LEG), config, ReferenceBody.neutral(LEG, 3))])


def steady_motion(frames):
    return (1 + np.arange(9).reshape(3, 3) + np.arange(frames)[:, None, None]).astype(float)


def test_a_feature_that_touches_a_missing_joint_is_zero():
    positions = steady_motion(6)
    positions[2, 1] = positions[4, 0] = np.nan
    raw, relative, displacement = input_features(batch_of(positions, AS_RECORDED), 0, AS_RECORDED)[
        0, :, 0, :, ::3
    ].unbind(2)
    assert raw[:, 1].tolist() == [4, 5, 0, 7, 8, 9, 0, 0]
    assert relative[:, 1].tolist() == [3, 3, 0, 3, 0, 3, 0, 0]
    assert displacement[:, 1].tolist() == [1, 0, 0, 1, 1, 0, 0, 0]


def test_gaps_are_interpolated_and_ends_are_held():
    positions = steady_motion(8)
    positions[[0, 3, 4, 5, 7], 1] = positions[:, 2] = np.nan
    batch = batch_of(positions, AS_RECORDED.replace(fill_gaps=True))
    assert batch.positions[0, :, 0, 1, 0].tolist() == [5, 5, 6, 7, 8, 9, 10, 10]
    assert batch.present[0, :, 0].all(dim=0).tolist() == [True, True, False]
    assert not batch.positions[0, :, 0, 2].any()


def test_without_gap_filling_resampled_gaps_stay_open():
    positions = steady_motion(16)
    positions[4:8] = np.nan
    present = batch_of(positions, AS_RECORDED.replace(resample=True)).present
    assert present[0, :, 0, 0].tolist() == [True, True, False, False, True, True, True, True]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 200))
def test_every_frame_reaches_the_network_and_maps_keep_their_mean(frames):
    prepared = Prepared(Clip(steady_motion(frames), LEG), Config(), ReferenceBody.neutral(LEG, 3))
    raw = prepared.raw[None].requires_grad_()
    prepared.transform(raw).sum().backward()
    assert (raw.grad > 0).all()
    values = torch.arange(24.0).view(8, 1, 3) ** 2
    torch.testing.assert_close(prepared.to_own_frames(values).mean(dim=0), values.mean(dim=0))


@pytest.mark.parametrize("label", ["throw", "handshake"])
def test_units_place_up_axis_and_body_order_do_not_matter(demo, label):
    model, clip = ragcn.load_model("demo-3s"), degrade.occlude_random(demo.test.first(label), 0.2)
    x, y, z = np.moveaxis(clip.positions, -1, 0)
    same = [
        clip,
        Clip(clip.positions * 1000 + [500, -200, 4000], "ntu25"),
        Clip(np.stack([x, -z, y], axis=-1), "ntu25", up="z"),
        Clip(clip.positions[:, ::-1], "ntu25"),
    ]
    probabilities = ragcn.predict(model, same).to_numpy()
    np.testing.assert_allclose(probabilities, probabilities[[0] * 4], atol=1e-4)


@pytest.mark.parametrize("part", degrade.PARTS)
def test_hiding_a_part_barely_moves_the_origin_or_the_size(demo, few, part):
    reference, clip = ReferenceBody.fit(few), demo.test.first("wave")
    origin, size = reference.locate(clip.upright, clip.skeleton)
    hidden_origin, hidden_size = reference.locate(degrade.occlude_part(clip, part).upright, clip.skeleton)
    assert hidden_size == pytest.approx(size, rel=0.05)
    assert np.linalg.norm(hidden_origin - origin) < 0.1


def test_scores_of_gaps_can_go_to_the_frames_that_filled_them():
    positions = steady_motion(8)
    positions[[0, 3, 4, 5], 1] = np.nan
    prepared = Prepared(Clip(positions, LEG), AS_RECORDED.replace(fill_gaps=True), ReferenceBody.neutral(LEG, 3))
    scores = torch.ones(8, 1, 3)
    assert torch.equal(prepared.spread(scores), scores)
    assert prepared.spread(scores, gaps=True)[:, 0, 1].tolist() == [0, 2, 2.5, 0, 0, 0, 2.5, 1]


@pytest.mark.parametrize("frames", [1, 5, 32, 71, 600])
def test_resampling_is_pytorchs_antialiased_interpolation(frames):
    values = torch.rand(frames, 2, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.interpolate(values[None, None], (32, 2), mode="bilinear", antialias=True)[0, 0]
    torch.testing.assert_close(torch.tensor(resampling_matrix(frames, 32)) @ values, expected)


@pytest.mark.parametrize(("version_1_axes", "signs"), [(True, [1, -1, -1]), (False, [-1, -1, 1])])
def test_a_stored_model_keeps_its_way_of_turning_a_camera_s_axes(version_1_axes, signs):
    config = AS_RECORDED.replace(version_1_axes=version_1_axes)
    prepared = Intake("leg", config, LEG, 3, ReferenceBody.neutral(LEG, 3))(Clip(steady_motion(8), LEG, up="-y"))
    np.testing.assert_array_equal(prepared.raw[:, 0], steady_motion(8) * signs)
