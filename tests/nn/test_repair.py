from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
from ragcn import Clip, Skeleton, degrade
from ragcn.nn.prepare import Batch
from ragcn.nn.repair import find_repair
from tests.support import faults

ONE_AND_TWO_PEOPLE = pytest.mark.parametrize("label", ["throw", "handshake"])
EVERY_FAULT = pytest.mark.parametrize("fault", faults.FAULTS.values(), ids=faults.FAULTS)


def model_that(repairs):
    model = ragcn.load_model("demo-1s", "cpu")
    model.config = model.config.replace(repair=repairs)
    return model


@pytest.fixture(scope="module")
def model():
    return model_that(repairs=True)


def repaired(clip):
    return find_repair(clip).apply(clip).positions


def test_clean_clips_are_left_alone(demo):
    assert [clip.name for clip in demo.test if find_repair(clip)] == []


@pytest.mark.parametrize("condition", degrade.NINE_CONDITIONS, ids=repr)
def test_occlusion_and_jitter_lose_no_joint_and_no_person(demo, condition):
    for label in demo.classes:
        clip = condition(demo.test.first(label))
        if repair := find_repair(clip):
            np.testing.assert_array_equal(repair.apply(clip).positions, clip.positions[repair.kept])


@pytest.mark.filterwarnings("ignore:.*repaired")
@EVERY_FAULT
def test_the_same_movement_gets_the_same_answer(demo, model, fault):
    clips = list(demo.test[::3])
    faulty = [fault(clip) for clip in clips]
    assert all(model.prepare(clip).repairs for clip in faulty)
    answers = [ragcn.predict(model, each).to_numpy().argmax(axis=1) for each in (clips, faulty)]
    assert np.mean(answers[0] == answers[1]) >= 0.9


def test_a_model_without_repairs_makes_none(demo):
    clip = faults.FAULTS["all at once"](demo.test.first("wave"))
    prepared = model_that(repairs=False).prepare(clip)
    assert (prepared.repairs, prepared.kept, prepared.bodies) == ((), range(clip.frames), 3)


@ONE_AND_TWO_PEOPLE
@pytest.mark.parametrize("unit", [1, 1000])
@pytest.mark.parametrize("value", [-9999, 9999, 1e30])
@pytest.mark.parametrize(
    "where",
    [np.s_[7, 0, 3], np.s_[:, 0, 3], np.s_[7:9, 0], np.s_[::2, 0, 5:], np.s_[7, 0, 3, 2], np.s_[7, 0, 0]],
    ids=str,
)
def test_wild_positions_and_only_those_become_missing(demo, label, unit, value, where):
    clip = demo.test.first(label)
    positions, expected = clip.positions * unit, clip.positions * unit
    positions[where], expected[where[:3]] = value, np.nan
    np.testing.assert_array_equal(repaired(clip.with_positions(positions)), expected)


def test_minus_one_in_pixels_is_missing_and_a_centred_root_is_not(demo):
    clip = demo.test.first("wave")
    pixels = Clip(clip.positions[..., :2] * 200 + 600, clip.skeleton)
    pixels.positions[5:9, 0, 7] = -1
    assert find_repair(pixels).wild.sum() == 4
    assert find_repair(clip.with_positions(clip.positions - clip.positions[:, :, :1])) is None


def test_a_point_without_bones_may_fly_away(demo):
    clip = demo.test.first("throw")
    with_ball = Skeleton([*clip.skeleton.joints, "ball"], clip.skeleton.bones)
    flight = clip.positions[:, :, :1] + np.linspace(0, 1, clip.frames)[:, None, None, None] ** 8 * [9, 1, 0]
    assert find_repair(Clip(np.concatenate([clip.positions, flight], axis=2), with_ball)) is None


@ONE_AND_TWO_PEOPLE
@pytest.mark.parametrize(
    "fault",
    [
        faults.ghost,
        partial(faults.ghost, frames=8, first=True),
        faults.new_track,
        partial(faults.new_track, gap=-3),
        lambda clip: faults.new_track(faults.ghost(faults.ghost(clip))),
    ],
)
def test_ghosts_and_new_tracks_are_undone_exactly(demo, label, fault):
    clip = demo.test.first(label)
    np.testing.assert_array_equal(repaired(fault(clip)), clip.positions)


def test_two_people_who_swap_tracks_are_followed(demo):
    clip = demo.test.first("handshake")
    np.testing.assert_array_equal(repaired(faults.swap(clip)), clip.positions)


def test_someone_who_comes_late_and_acts_is_neither_a_ghost_nor_part_of_a_wait(demo):
    actor = demo.test.first("throw").positions
    positions = np.full((len(actor) + 90, 2, *actor.shape[2:]), np.nan, np.float32)
    positions[:, 0], positions[90:, 1] = actor[0, 0] + [2, 0, 0], actor[:, 0]
    repair = find_repair(Clip(positions, "ntu25"))
    assert repair.slots.shape[1] == 2
    assert 80 < repair.kept.start < 110


@pytest.mark.parametrize(("before", "after"), [(2, 0), (0, 5), (20, 3)])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_waits_of_any_length_leave_the_movement(demo, before, after, noise):
    clip = demo.test.first("throw")
    kept = find_repair(faults.waits(clip, before, after, noise)).kept
    assert abs(kept.start - before * clip.fps) < 15
    assert abs(kept.stop - before * clip.fps - clip.frames) < 15


@pytest.mark.parametrize("label", ["clap", "wave"])
def test_a_small_movement_that_goes_on_is_no_wait_although_a_larger_one_follows(demo, label):
    for clip in demo.test.of_class(label):
        begun = ragcn.edit.cut(clip, clip.frames // 4, clip.frames)
        assert find_repair(begun) is None
        assert find_repair(begun.with_positions(begun.positions[::-1])) is None
        assert abs(find_repair(faults.waits(begun, 3, 0, noise=0.01)).kept.start - 3 * clip.fps) < 20


@pytest.mark.parametrize("frames", [1, 2, 300])
def test_a_clip_that_never_moves_or_shows_nothing_is_kept_whole(demo, frames):
    clip = demo.test.first("handshake")
    still = clip.positions[:1].repeat(frames, axis=0)
    assert find_repair(clip.with_positions(still)) is None
    assert find_repair(clip.with_positions(still * np.nan)) is None


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 70), st.integers(1, 4), st.floats(0, 1), st.integers(0, 99))
def test_any_jumble_of_bodies_keeps_its_cells_and_its_scores(model, frames, bodies, absent, seed):
    generator = np.random.default_rng(seed)
    clip = Clip(generator.normal(size=(frames, bodies, 25, 3)), "ntu25")
    clip.positions[:] += generator.integers(2, size=(frames, bodies, 1, 1)) * 4
    clip.positions[generator.random((frames, bodies)) < absent] = np.nan
    prepared = model.prepare(clip)
    assert prepared.used.sum() == prepared.repaired.present.sum()
    scores = torch.rand(8, prepared.bodies, 25, generator=torch.Generator().manual_seed(seed))
    torch.testing.assert_close(prepared.spread(scores).mean(), scores.mean())


@ONE_AND_TWO_PEOPLE
@EVERY_FAULT
def test_gradients_and_scores_land_only_on_what_is_used(demo, model, label, fault):
    clip = fault(demo.test.first(label))
    prepared = model.prepare(clip)
    used, left_out = torch.from_numpy(prepared.used), torch.from_numpy(clip.present & ~prepared.used)

    raw = prepared.raw[None].clone().requires_grad_()
    positions = prepared.transform(raw)
    torch.testing.assert_close(positions, Batch.collate([prepared]).positions)
    positions.sum().backward()
    assert torch.equal(raw.grad[0, ..., 0] > 0, used)

    scores = 1 + torch.rand(2, 8, prepared.bodies, 25, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(prepared.spread(scores).mean(dim=(1, 2, 3)), scores.mean(dim=(1, 2, 3)))
    for own in (prepared.spread(scores), prepared.to_own_frames(scores)):
        assert (own[:, used] > 0).all()
        assert not own[:, left_out].any()


def test_an_edited_copy_can_keep_the_repairs_of_its_clip(demo, model):
    clip = faults.waits(demo.test.first("wave"))
    prepared, frozen = model.prepare(clip), clip.with_positions(clip.positions[:1].repeat(clip.frames, axis=0))
    assert model.prepare(frozen).kept != prepared.kept == model.prepare(frozen, like=prepared).kept


def test_both_halves_of_a_joined_track_share_an_opening_pose(demo, model):
    clip = demo.test.first("wave")
    pose = model.prepare(faults.new_track(clip)).opening_pose
    np.testing.assert_array_equal(pose, clip.upright[0, [0, 0]])


def test_each_repair_is_told_in_a_sentence(demo):
    clip = demo.test.first("wave")
    positions = np.full((clip.frames + 90, 3, 25, 3), np.nan, np.float32)
    positions[:90, 0], positions[90:, 0] = clip.positions[0, 0], clip.positions[:, 0]
    positions[120:, [0, 1]] = positions[120:, [1, 0]]
    positions[50:52, 2], positions[110, 0, 3] = positions[0, 0] + 2, -9999
    repair = find_repair(Clip(positions, "ntu25"))
    assert repair.sentences == (
        "Treated 1 impossible position as missing (head, in frame 110).",
        "Left out body 3, which flickers in for only 2 frames.",
        "Followed one person from body 1 to body 2 at frame 120.",
        f"Left out the first {repair.kept.start} frames, in which nobody moves.",
    )
