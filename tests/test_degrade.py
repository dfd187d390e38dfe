import numpy as np
import pytest

from ragcn import Clip, RagcnError, Skeleton, degrade


@pytest.fixture(scope="module")
def clip(demo):
    return demo.test.first("wave")


@pytest.mark.parametrize(("frames", "hidden"), [(50, 15), (100, 30), (300, 30)])
def test_frame_occlusion_is_one_run_within_the_first_hundred(frames, hidden):
    clip = Clip(np.random.default_rng(0).normal(size=(frames, 25, 3)), "ntu25")
    for seed in range(10):
        gone = np.flatnonzero(~degrade.occlude_frames(clip, 0.3, seed).present.any(axis=(1, 2)))
        assert len(gone) == gone[-1] - gone[0] + 1 == hidden
        assert gone[-1] < 100


def test_parts_are_the_papers(clip):
    hidden = [np.flatnonzero(~degrade.occlude_part(clip, part).present[0, 0]).tolist() for part in degrade.PARTS]
    assert hidden == [
        [4, 5, 6, 7, 21, 22],
        [8, 9, 10, 11, 23, 24],
        [21, 22, 23, 24],
        [*range(12, 20)],
        [0, 1, 2, 3, 20],
    ]


def test_a_block_rises_from_the_feet_whichever_way_is_up(clip):
    upside_down = Clip(clip.positions * [1, -1, -1], "ntu25", up="-y")
    left = [degrade.occlude_block(clip, level).present for level in range(6)]
    assert left[0].all()
    assert not left[1][..., clip.skeleton.indices(["left foot", "right foot"])].any()
    assert left[4][..., clip.skeleton.indices("head")].all()
    assert (np.diff([each.sum() for each in left]) < 0).all()
    assert np.array_equal(degrade.occlude_block(upside_down, 3).present, left[3])


@pytest.mark.parametrize(("unit", "tolerance"), [(1, 0.05), (1000, 0.2)])
def test_random_occlusion_and_jitter_have_the_stated_rates(clip, unit, tolerance):
    clip = Clip(clip.positions * unit, "ntu25")
    assert degrade.occlude_random(clip, 0.3).present.mean() == pytest.approx(0.7, abs=0.04)
    moved = degrade.jitter(clip, 0.5, sigma=0.05).positions - clip.positions
    assert moved.any(axis=-1).mean() == pytest.approx(0.5, abs=0.04)
    assert moved[moved != 0].std() == pytest.approx(0.05 * unit, rel=tolerance)


def test_draws_follow_the_seed_and_differ_between_clips(clip):
    other = clip.with_positions(clip.positions + 1)
    first, again, reseeded, elsewhere = (
        degrade.occlude_random(each, 0.5, seed).present for each, seed in ((clip, 0), (clip, 0), (clip, 1), (other, 0))
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, reseeded)
    assert not np.array_equal(first, elsewhere)


def test_the_suite_runs_on_any_skeleton_and_leaves_the_clip_alone():
    leg = Skeleton(["hip", "knee", "foot"], [(0, 1), (1, 2)])
    positions = np.random.default_rng(0).normal(size=(90, 2, 3, 2)).astype("f4")
    clip = Clip(positions, leg)
    assert len(degrade.suite(leg)) == 28
    assert not any(np.array_equal(condition(clip).positions, positions) for condition in degrade.suite(leg))
    assert np.array_equal(clip.positions, positions)


@pytest.mark.parametrize(
    ("kind", "level", "message"),
    [("frame", 30, "between 0 and 1"), ("part", "tail", "right arm"), ("blur", 1, "block")],
)
def test_bad_conditions_say_what_is_valid(clip, kind, level, message):
    with pytest.raises(RagcnError, match=message):
        degrade.Condition(kind, level)(clip)
