"""Contrasts, what-ifs and the paper's view, without a browser."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
import viz
from ragcn import edit
from ragcn.degrade import Condition, occlude_part
from tests.support.explorer import choose, relabelled
from viz.interactive.explorer.what_if import toggled


def test_threshold_only_recolours_and_the_rerun_changes_the_masks(model, clips):
    unmasked = model.with_settings(masks="none")
    explorer = viz.explorer(unmasked, clips)
    (before,) = explorer.explanations
    explorer.controls.threshold.value = 0.15
    assert explorer.explanations[0] is before
    explorer.controls.rerun.click()
    (after,) = explorer.explanations
    assert before.seen.all() and not after.seen[1].all()
    expected = ragcn.predict(model.with_settings(delta=0.15, masks="predicted"), clips[0]).iloc[0]
    np.testing.assert_allclose(after.probabilities.loc["fused"], expected, atol=1e-6)
    assert unmasked.config.masks == "none"


def test_a_what_if_explains_the_clean_target_on_the_degraded_clip(model, clips, explorer):
    choose(explorer.controls.what_if.degrade, "random occlusion")
    explorer.controls.what_if.severity.value = 0.5
    choose(explorer.controls.what_if.hide, "right arm")
    assert explorer.controls.what_if.hide.label == "hide…"
    clean, changed = explorer.explanations
    expected = ragcn.explain(model, occlude_part(Condition("random", 0.5)(clips[0]), "right arm"), target=clean.target)
    np.testing.assert_array_equal(changed.score, expected.score)
    choose(explorer.controls.what_if.degrade, "block occlusion")
    assert explorer.severity == explorer.controls.what_if.severity.value == 3
    explorer.update(hide=[], degrade=None)
    assert explorer.explanations == [clean]


def test_everything_hidden_still_draws(explorer, tmp_path):
    explorer.update(degrade="random", severity=1)
    assert not explorer.explanations[1].clip.present.any()
    assert viz.save(explorer, tmp_path / "nothing.svg").stat().st_size


def test_why_this_rather_than_that(model, clips, explorer):
    explorer.update(target="clap", against="jump")
    expected = ragcn.explain(model, clips[0], target="clap", against="jump")
    np.testing.assert_array_equal(explorer.explanations[0].score, expected.score)
    assert explorer.player.payload["poles"] == ["for jump", "for clap"]
    explorer.update(against="clap")
    assert explorer.explanations[0].against is None and "with itself" in explorer.message.value


def test_the_contrast_can_follow_each_clips_label(model, clips):
    first, second, third = ragcn.predict(model, clips[0]).iloc[0].nlargest(3).index
    explorer = viz.explorer(model, [relabelled(clips[0], label, str(label)) for label in (third, first, None)])
    choose(explorer.controls.against, "its true label")
    asked = []
    for _ in range(3):
        asked += [(each.target, each.against) for each in explorer.explanations]
        assert explorer.controls.against.label == "its true label"
        explorer.controls.next.click()
    assert asked == [(first, third), (second, first), (first, None)]
    choose(explorer.controls.against, third)
    assert (explorer.against, explorer.against_label) == (third, False)


@pytest.mark.parametrize("order", [1, -1])
def test_two_models_that_disagree_answer_one_contrast(model, clips, order):
    other = copy.copy(model)
    other.classes = (*model.classes[1:], model.classes[0])
    own, rival = (ragcn.explain(each, clips[0]).predicted for each in (model, other))
    explorer = viz.explorer([model, other][::order], clips, against=own, hide="head")
    assert {(each.target, each.against) for each in explorer.explanations} == {(rival, own)}


GROUPS = ragcn.load_dataset("demo").skeleton.groups


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(list(GROUPS)), max_size=4, unique=True), st.sampled_from(list(GROUPS)))
def test_a_click_changes_only_the_joints_that_were_clicked(demo, hidden, name):
    before, clicked = set(demo.skeleton.indices(hidden)), set(GROUPS[name])
    after = set(demo.skeleton.indices(toggled(demo.skeleton, hidden, name)))
    assert after == (before - clicked if clicked <= before else before | clicked)


def test_removing_the_papers_view_puts_the_threshold_back(model, explorer):
    explorer.controls.threshold.value = 0.65
    explorer.controls.rerun.click()
    assert (explorer.delta, explorer.threshold) == (0.65, 0.65)
    explorer.controls.chips["delta"].children[0].click()
    assert (explorer.delta, explorer.threshold) == (None, model.config.delta)


EDITS = {
    "mirror left and right": lambda clips: edit.mirror(clips[0]),
    "reverse time": lambda clips: edit.reverse(clips[0]),
    "change the speed": lambda clips: edit.change_speed(clips[0], 2),
    "freeze right arm": lambda clips: edit.freeze(clips[0], "right arm"),
    "take right arm from another clip": lambda clips: edit.transplant(clips[0], "right arm", clips[1]),
}


@pytest.mark.parametrize("choice", EDITS)
def test_an_edit_is_a_what_if_and_its_chip_undoes_it(model, clips, explorer, choice):
    choose(explorer.controls.what_if.edit, choice)
    clean, changed = explorer.explanations
    np.testing.assert_array_equal(changed.score, ragcn.explain(model, EDITS[choice](clips), target=clean.target).score)
    assert explorer.player.payload["rows"][1]["frames"] == changed.clip.frames
    explorer.controls.what_if.chips.children[0].click()
    assert explorer.explanations == [clean]


def test_a_hidden_joint_of_an_edited_clip_is_drawn_where_the_edit_put_it(clips, explorer):
    explorer.update(reverse=True, hide="right arm")
    shown = explorer.player.payload
    recorded, ghosts = (np.frombuffer(each, "<f4") for each in (shown["points"], shown["rows"][1]["ghosts"]))
    np.testing.assert_array_equal(ghosts.reshape(clips[0].frames, -1), recorded.reshape(clips[0].frames, -1)[::-1])
