import numpy as np
import pytest

import ragcn
from ragcn import RagcnError, edit
from ragcn.core.motion import action_span, bone_lengths, sides


@pytest.fixture(scope="module")
def throw(demo):
    return demo.test.first("throw")


@pytest.fixture(scope="module")
def awkward(demo):
    """Two bodies, z up, with gaps and with a joint that is never seen."""
    clip = ragcn.degrade.occlude_part(ragcn.degrade.occlude_random(demo.test.first("handshake"), 0.2), "right elbow")
    return ragcn.Clip(clip.positions[..., [0, 2, 1]] * [1, -1, 1], clip.skeleton, up="z")


def travel(clip, joint, origin="spine shoulder"):
    at, base = (clip.positions[:, 0, clip.skeleton.indices(name)[0]] for name in (joint, origin))
    return np.linalg.norm(np.ptp(at - base, axis=0))


def test_a_frozen_arm_stays_attached_and_the_rest_is_untouched(throw):
    frozen = edit.freeze(throw, "right arm")
    others = np.setdiff1d(range(25), throw.skeleton.indices("right arm"))
    np.testing.assert_array_equal(frozen.positions[:, :, others], throw.positions[:, :, others])
    np.testing.assert_allclose(frozen.positions[0], throw.positions[0], atol=1e-5)
    assert travel(frozen, "right hand") < 1e-5 < 0.5 < travel(throw, "right hand")


def test_freezing_everything_holds_one_frame(throw):
    np.testing.assert_allclose(edit.freeze(throw, frame=20).positions - throw.positions[20], 0, atol=1e-5)


def test_a_transplant_keeps_the_body_and_ignores_how_the_donor_was_filmed(throw, demo):
    wave = demo.test["wave_s13_t1"]
    elsewhere = ragcn.Clip(wave.positions[..., [2, 1, 0]] * [1000, 1000, -1000] + 7, wave.skeleton)
    edited = edit.transplant(throw, "right arm", wave)
    np.testing.assert_allclose(edit.transplant(throw, "right arm", elsewhere).positions, edited.positions, atol=1e-4)
    lengths = [bone_lengths(clip.positions, clip.skeleton) for clip in (edited, throw)]
    np.testing.assert_allclose(*lengths, atol=1e-5)
    assert travel(edited, "right hand") == pytest.approx(travel(wave, "right hand"), rel=0.15)


def test_a_mirror_moves_the_action_to_the_other_side(throw):
    mirrored = edit.mirror(throw)
    assert travel(mirrored, "left hand") == pytest.approx(travel(throw, "right hand"), rel=0.1)
    assert mirrored.truth[:, 0, throw.skeleton.indices("left arm")].max() == 1
    hips = throw.skeleton.indices(["left hip", "right hip"])
    np.testing.assert_allclose(mirrored.positions[0, 0, hips], throw.positions[0, 0, hips], atol=0.15)


@pytest.mark.parametrize(
    "nothing",
    [
        lambda clip: edit.mirror(edit.mirror(clip)),
        lambda clip: edit.reverse(edit.reverse(clip)),
        lambda clip: edit.change_speed(clip, 1),
        lambda clip: edit.transplant(clip, ["trunk", "left arm"], clip),
        lambda clip: edit.freeze(clip, []),
        lambda clip: edit.cut(edit.join([clip, clip]), 0, clip.frames),
    ],
)
def test_edits_that_cancel_give_the_clip_back(nothing, awkward):
    before = awkward.positions.copy()
    np.testing.assert_allclose(nothing(awkward).positions, before, atol=1e-4)
    np.testing.assert_array_equal(awkward.positions, before)


def test_speed_changes_the_length_and_keeps_both_ends(throw):
    slow = edit.change_speed(throw, 0.5)
    assert slow.frames == len(slow.truth) == 2 * throw.frames
    np.testing.assert_array_equal(slow.positions[[0, -1]], throw.positions[[0, -1]])


def test_a_stretch_leaves_out_a_body_that_is_not_in_it(throw, demo):
    recording = edit.join([throw, demo.test.first("handshake")])
    assert (recording.bodies, edit.cut(recording, 0, throw.frames).bodies) == (2, 1)


def test_sides_are_known_by_the_usual_spellings():
    names = ("LeftArm", "RightArm", "LKNE", "RKNE", "hand.L", "hand.R", "Bip L Toe", "Bip R Toe", "lower back", "heel")
    assert sides(names) == ([0, 2, 4, 6], [1, 3, 5, 7])


def test_the_span_of_an_action_leaves_out_waiting(throw):
    start, stop = action_span(throw)
    assert action_span(edit.take_frames(throw, [0] * 100 + list(range(throw.frames)))) == (start + 100, stop + 100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda clip: edit.freeze(clip, "rigth arm"), "Did you mean 'right arm'"),
        (lambda clip: edit.change_speed(clip, 0), "speed factor"),
        (lambda clip: edit.cut(clip, 5, 5), "stop"),
        (lambda clip: edit.transplant(clip, "trunk", clip.to("utd20")), "utd20"),
        (lambda clip: edit.transplant(clip, "trunk", ragcn.degrade.occlude_part(clip, "head")), "never shows head"),
        (lambda clip: edit.mirror([clip]), "must be a Clip"),
    ],
)
def test_a_bad_edit_names_its_cause(call, message, throw):
    with pytest.raises(RagcnError, match=message):
        call(throw)
