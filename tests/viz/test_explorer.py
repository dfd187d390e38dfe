"""The explorer's Python side. test_explorer_browser.py drives it in a browser."""

import ast
import copy
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
import viz
from ragcn import RagcnError, edit
from ragcn.attribution import CustomModel, Ensemble
from ragcn.degrade import Condition, occlude_part
from viz.interactive.explorer.what_if import toggled


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-3s")


@pytest.fixture(scope="module")
def clips(demo):
    return ragcn.Clips.of([demo.test.first(label) for label in ("throw", "wave", "kick", "handshake")])


@pytest.fixture
def explorer(model, clips):
    return viz.explorer(model, clips)


def relabelled(clip, label, name=None):
    return ragcn.Clip(clip.positions, clip.skeleton, label, name=name or clip.name)


def choose(menu, text):
    menu.label = text


def titles(explorer):
    return [[panel["title"] for panel in row["panels"]] for row in explorer.player.payload["rows"]]


def test_panels_carry_the_scores_masks_and_probabilities_of_explain(model, clips):
    (row,) = viz.explorer(model, clips, clip=clips[3], delta=0.3).player.payload["rows"]
    cam = ragcn.explain(model.with_settings(delta=0.3, masks="predicted"), clips[3])
    assert [panel["title"] for panel in row["panels"]] == ["Fused", "Stream 1", "Stream 2", "Stream 3"]
    for panel, score, (_, shares) in zip(
        row["panels"], [cam.score, *cam.streams], cam.probabilities.iterrows(), strict=True
    ):
        np.testing.assert_array_equal(np.frombuffer(panel["score"], "<f4"), score.data.ravel())
        assert panel["bars"][0]["name"] == shares.idxmax()
        assert all(bar["probability"] == shares[bar["name"]] for bar in panel["bars"])
    np.testing.assert_array_equal(np.frombuffer(row["panels"][2]["seen"], bool), cam.seen[1].data.ravel())
    assert [panel["share"] for panel in row["panels"]] == [None, *cam.shares]


def test_a_label_never_chooses_the_target(model, clips):
    predicted = ragcn.explain(model, clips[0]).predicted
    wrong = next(name for name in model.classes if name != predicted)
    explorer = viz.explorer(model, relabelled(clips[0], wrong))
    assert explorer.explanations[0].target == predicted
    assert explorer.player.payload["rows"][0]["correct"] is False


def test_a_large_lazy_set_is_not_read_and_the_arrows_pass_the_end_of_the_menu(model, clips):
    reads, entry = [], clips.entries[0]
    many = ragcn.Clips(
        replace(entry, name=f"c{at}", load=lambda at=at: reads.append(at) or clips[0]) for at in range(50_000)
    )
    explorer = viz.explorer(model, many, clip="c30999")
    assert set(reads) == {30_999}
    assert len(explorer.controls.clip.options) <= 1000
    explorer.controls.next.click()
    assert (explorer.clip, explorer.controls.clip.label) == ("c31000", "c31000")


def test_filters_list_mistakes_and_confusions(model, clips):
    predicted = list(ragcn.predict(model, clips).idxmax(axis=1))
    wrong = next(name for name in model.classes if name not in predicted)
    labels = [predicted[0], wrong, predicted[2], None]
    explorer = viz.explorer(model, [relabelled(clip, label) for clip, label in zip(clips, labels, strict=True)])
    explorer.controls.mistakes.value = True
    assert list(explorer.controls.clip.options) == [explorer.clip] == [clips[1].name]

    explorer.label = predicted[0]
    assert "makes no mistakes" in explorer.message.value
    assert explorer.controls.next.disabled

    explorer.clip = clips[2].name  # a clip outside the filters lifts them
    assert (explorer.label, explorer.mistakes, explorer.message.value) == (None, False, "")
    explorer.update(label=wrong, predicted=predicted[1])
    assert explorer.clip == clips[1].name


def test_namesakes_and_outside_clips_are_told_apart(model, clips):
    twins = [relabelled(clip, None, "same") for clip in clips[:2]]
    explorer = viz.explorer(model, twins, clip=twins[1])
    assert explorer.clip == explorer.controls.clip.index == 1
    outsider = occlude_part(twins[0], "trunk")
    assert viz.explorer(model, twins, clip=outsider).explanations[0].clip is outsider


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


def test_a_repair_is_shown(model, clips):
    positions = clips[0].positions.copy()
    positions[10, 0, 3] = -9999
    repairing = copy.copy(model)
    repairing.config = model.config.replace(repair=True)
    explorer = viz.explorer(repairing, [clips[0], clips[0].with_positions(positions)])
    assert explorer.player.payload["rows"][0]["caveats"] == []
    explorer.clip = 1
    (caveat,) = explorer.player.payload["rows"][0]["caveats"]
    assert "frame 10" in caveat


def test_the_clips_can_be_replaced(clips, explorer):
    seen = []
    explorer.on_change(lambda: seen.append(explorer.clip))
    explorer.update(label="wave", methods="random", transplant="trunk")
    explorer.update(clips=clips[2:])
    assert (explorer.label, explorer.methods, explorer.donor) == (None, ("random",), clips[3].name)
    with pytest.raises(RagcnError, match="No clip here"):
        explorer.update(clips=clips, clip="nope")
    assert list(explorer.controls.clip.options) == clips.names[2:]
    assert seen == clips.names[1:3]


def test_torchs_threads_are_left_alone(model, clips, monkeypatch):
    monkeypatch.setattr(torch, "set_num_threads", pytest.fail)
    assert viz.explorer(model, clips).explanations


def test_methods_become_panels_from_the_menu(explorer):
    choose(explorer.controls.more_methods, "Saliency")
    choose(explorer.controls.more_methods, "Random")
    assert titles(explorer) == [["CAM", "Saliency", "Random"]]
    explorer.controls.chips["methods"].children[0].click()
    assert explorer.methods == ("cam", "random")


def test_a_method_of_ones_own_gets_a_panel_and_is_named_in_the_code(model, clips, monkeypatch):
    def height(model, clip, target):
        return np.nan_to_num(clip.upright[..., 1])

    monkeypatch.setitem(vars(sys.modules["__main__"]), "height", height)
    explorer = viz.explorer(model, clips, methods=["cam", height])
    assert titles(explorer) == [["CAM", "Height"]]
    np.testing.assert_allclose(explorer.explanations[1].score, height(model, clips[0], None))
    assert "methods=['cam', height]" in explorer.code


class Pooled(torch.nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.convolution, self.classifier = torch.nn.Conv2d(3, 8, 1), torch.nn.Linear(8, classes)

    def forward(self, joints):
        return self.classifier(self.convolution(joints[:, :, 0].permute(0, 3, 1, 2)).relu().mean(dim=(2, 3)))


def test_wrapped_networks_alone_in_an_ensemble_and_beside_an_ragcn(model, clips, tmp_path):
    torch.manual_seed(0)
    mine, yours = (CustomModel(Pooled(len(model.classes)), "ntu25", model.classes, name=name) for name in "ab")
    alone = viz.explorer(mine, clips[:3], mistakes=True, mode="seen")
    assert (titles(alone), alone.mode) == ([["CAM"]], "heat")
    with pytest.raises(RagcnError, match="no thresholded masks"):
        alone.delta = 0.5
    pair = viz.explorer([model, Ensemble([mine, yours])], clips[:3], delta=0.5, hide="head")
    assert [len(row) for row in titles(pair)] == [4, 4, 3, 3]
    assert [each.delta for each in pair.explanations] == [0.5, 0.5, None, None]
    assert viz.save(pair, tmp_path / "pair.html").stat().st_size and pair.still().startswith(b"\x89PNG")


def test_models_with_one_name_get_a_row_each(model, clips):
    explorer = viz.explorer([model, model.with_settings(delta=0.9)], clips)
    assert [each.delta for each in explorer.explanations] == [model.config.delta, 0.9]
    explorer.model = explorer.beside  # they swap
    assert [each.delta for each in explorer.explanations] == [0.9, model.config.delta]


CHANGES = {
    "clip": st.integers(0, 3),
    "label": st.sampled_from([None, "wave", "kick"]),
    "mistakes": st.booleans(),
    "beside": st.sampled_from([None, "demo-1s"]),
    "methods": st.sampled_from(["cam", ["random", "cam"]]),
    "target": st.sampled_from([None, np.str_("clap")]),
    "against": st.sampled_from([None, "clap", "throw"]),
    "delta": st.sampled_from([None, 0.6]),
    "hide": st.sampled_from([[], "head", ["two hands", "trunk"]]),
    "degrade": st.sampled_from([None, "frame", "jitter 0.1"]),
    "freeze": st.sampled_from([[], "left leg"]),
    "transplant": st.sampled_from([[], "right arm"]),
    "mirror": st.booleans(),
    "pace": st.sampled_from([1, np.float32(1.5)]),
    "enlarged": st.booleans(),
    "threshold": st.floats(0, 1),
    "mode": st.sampled_from(["heat", "activated", "seen"]),
    "view": st.sampled_from([None, "top", (10, 20)]),
    "frame": st.integers(0, 20),
}


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(st.lists(st.fixed_dictionaries({}, optional=CHANGES), min_size=1, max_size=3))
def test_the_code_on_show_reproduces_any_view(model, clips, steps):
    models = [model, ragcn.load_model("demo-1s")]
    explorer = viz.explorer(models, clips)
    for changes in steps:
        explorer.update(**changes)
    scope = {}
    exec(explorer.code, scope)
    for again in (scope["explorer"], viz.explorer(models, clips, **explorer.state)):
        assert again.state == explorer.state
        assert again.player.payload == explorer.player.payload


def test_the_code_names_things_as_the_notebook_does(model, demo, monkeypatch):
    other, outsider = model.with_settings(delta=0.9), occlude_part(demo.train[0], "head")
    notebook = vars(sys.modules["__main__"])
    for name, value in {"data": demo, "nets": {"strict": other}, "odd": outsider}.items():
        monkeypatch.setitem(notebook, name, value)
    first, second = (repr(name) for name in demo.test.names[:2])
    cases = {
        "nets['strict'], data.test, clip=odd": viz.explorer(other, demo.test, clip=outsider),
        f"['demo-3s', 'demo-1s'], data.test[{first}]": viz.explorer([model, "demo-1s"], demo.test[0]),
        f"'demo-3s', [data.test[{first}], data.test[{second}]]": viz.explorer(model, demo.test[:2]),
        "unnamed(": viz.explorer(model.with_settings(delta=0.8), demo.test[:20]),
    }
    for arguments, explorer in cases.items():
        assert f"viz.explorer( {arguments}" in " ".join(explorer.code.split())
        scope = dict(notebook)
        exec(explorer.code, scope)
        assert scope["explorer"].player.payload == explorer.player.payload


def test_the_code_on_show_follows_the_view(explorer):
    explorer.saving.code.click()
    explorer.controls.threshold.value = 0.62
    assert "threshold=0.62" in explorer.saving.message.value
    explorer.player.frame = 7
    assert "frame=7" in explorer.saving.message.value
    explorer.hide = "head"
    assert "head" in explorer.saving.message.value
    explorer.saving.code.click()
    assert explorer.saving.message.value == ""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"treshold": 0.5}, "Did you mean 'threshold'"),
        ({"threshold": 2}, "threshold must be between 0"),
        ({"clip": "nope"}, "No clip here is named"),
        ({"clip": 4}, "from 0 to 3"),
        ({"clip": 1, "frame": 10_000}, "frame must be"),
        ({"target": "dance"}, "Unknown class"),
        ({"label": "dance"}, "Unknown label"),
        ({"model": "other"}, "Unknown model"),
        ({"methods": ["lime"]}, "Choose from: cam"),
        ({"methods": []}, "at least one"),
        ({"hide": "tail"}, "Unknown joint or part"),
        ({"hide": 3}, "a name or a list"),
        ({"severity": 0.3}, "needs degrade"),
        ({"pace": 0}, "pace must be between"),
        ({"donor": 1}, "needs transplant"),
        ({"freeze": "tail"}, "Unknown joint or part"),
        ({"against": "clap", "against_label": True}, "not both"),
        ({"view": "below"}, "Unknown view"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(explorer, change, message):
    before = explorer.state, explorer.player.payload
    with pytest.raises(RagcnError, match=message):
        explorer.update(**change)
    assert (explorer.state, explorer.player.payload) == before


def test_bad_arguments(model, clips):
    with pytest.raises(RagcnError, match="no clips"):
        viz.explorer(model, [])
    with pytest.raises(RagcnError, match="takes a model"):
        viz.explorer(clips, clips)


def test_a_failed_callback_shows_its_error_and_puts_the_control_back(explorer, monkeypatch):
    first = explorer.clip
    with monkeypatch.context() as broken:
        broken.setattr(ragcn, "explain", lambda *_, **__: {}["<b>"])
        explorer.controls.clip.index = 1
    assert "KeyError: &#x27;&lt;b&gt;" in explorer.message.value
    assert explorer.clip == explorer.controls.clip.label == first
    explorer.controls.clip.index = 1
    assert explorer.clip != first and not explorer.message.value


def test_the_save_button_never_overwrites_and_keeps_odd_names_in_the_folder(model, clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = viz.explorer(model, relabelled(clips[0], "throw", "../it's\nodd"))
    explorer.saving.kind.value = ".html"
    explorer.saving.save.click()
    explorer.saving.save.click()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_it_s_odd-2.html", "_it_s_odd.html"]
    ast.parse(explorer.code)


@pytest.mark.parametrize("state", [{}, {"methods": ["cam", "random"], "hide": "head"}])
def test_a_saved_figure_shows_the_view(model, clips, tmp_path, state):
    explorer = viz.explorer(model, clips, mode="activated", threshold=0.55, frame=3, view="side", **state)
    svg = viz.save(explorer, tmp_path / "view.svg").read_text(encoding="utf-8")
    assert "δ = 0.55" in svg and "<!-- frame 3 -->" in svg and "(90.0, 0.0)" in svg
    assert ("hidden" in svg and "random" in svg.lower()) if state else "Fused" in svg and "Stream 3" in svg


def test_an_enlarged_panel_is_saved_alone_and_another_speed_beside_it(model, clips, tmp_path):
    explorer = viz.explorer(model, clips, panel=2, enlarged=True, pace=2, hide="head")
    svg = viz.save(explorer, tmp_path / "view.svg").read_text(encoding="utf-8")
    assert svg.count("<!-- predicts") == 2 and "Stream 2" in svg and "Stream 1" not in svg


def test_a_saved_video_keeps_the_speed(model, clips, tmp_path):
    import imageio_ffmpeg

    path = viz.save(viz.explorer(model, clips[0], speed=4), tmp_path / "view.mp4")
    _, seconds = imageio_ffmpeg.count_frames_and_secs(path)
    assert seconds == pytest.approx(clips[0].frames / clips[0].fps / 4, abs=0.1)


def test_a_page_is_repeatable_and_holds_one_clip(model, clips, tmp_path):
    first, second = ragcn.explain(model, clips[:2])
    assert viz.save(first, tmp_path / "a.html").read_bytes() == viz.save(first, tmp_path / "b.html").read_bytes()
    with pytest.raises(RagcnError, match="one clip"):
        viz.save([first, second], tmp_path / "c.html")


def test_saving_to_a_folder_writes_inside_it_and_the_note_goes_with_the_view(explorer, tmp_path):
    explorer.saving.name.value, explorer.saving.kind.value = f"{tmp_path}/new/", ".html"
    explorer.saving.save.click()
    assert [path.suffix for path in (tmp_path / "new").iterdir()] == [".html"]
    assert "Saved" in explorer.saving.message.value
    explorer.clip = 1
    assert "Saved" not in explorer.saving.message.value


@pytest.mark.parametrize(("typed", "message"), [("x.jpg", "cannot be saved as .jpg"), ("file/x.png", "file/x.png")])
def test_a_failed_save_names_the_file_that_was_asked_for(explorer, tmp_path, typed, message):
    (tmp_path / "file").touch()
    explorer.saving.name.value = str(tmp_path / typed)
    explorer.saving.save.click()
    assert 'role="alert"' in explorer.saving.message.value and message in explorer.saving.message.value
    assert "partial" not in explorer.saving.message.value
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_menu_saves_a_png_and_a_number_is_no_extension(explorer, tmp_path):
    explorer.update(enlarged=True)
    explorer.saving.name.value, explorer.saving.kind.label = str(tmp_path / "delta_0.5"), "figure (PNG)"
    explorer.saving.save.click()
    assert (tmp_path / "delta_0.5.png").read_bytes().startswith(b"\x89PNG")
