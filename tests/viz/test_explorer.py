"""The explorer's Python side. test_explorer_browser.py drives it in a browser."""

import ast
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
import viz
from ragcn import RagcnError
from ragcn.attribution import CustomModel
from ragcn.degrade import Condition, occlude_part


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
    choose(explorer.controls.degrade, "random occlusion")
    explorer.controls.severity.value = 0.5
    choose(explorer.controls.hide, "right arm")
    assert explorer.controls.hide.label == "hide…"
    clean, changed = explorer.explanations
    expected = ragcn.explain(model, occlude_part(Condition("random", 0.5)(clips[0]), "right arm"), target=clean.target)
    np.testing.assert_array_equal(changed.score, expected.score)
    choose(explorer.controls.degrade, "block occlusion")
    assert explorer.severity == explorer.controls.severity.value == 3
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
    explorer.update(target=None, against=expected.predicted)  # there is no contrast with itself
    assert explorer.explanations[0].against is None


def test_methods_become_panels_from_the_menu(explorer):
    choose(explorer.controls.more_methods, "Saliency")
    choose(explorer.controls.more_methods, "Random")
    assert titles(explorer) == [["CAM", "Saliency", "Random"]]
    explorer.controls.chips["methods"].children[0].click()
    assert explorer.methods == ("cam", "random")


def test_a_wrapped_model_alone_and_beside_an_ragcn(model, clips):
    torch.manual_seed(0)
    network = torch.nn.Linear(25 * 3, len(model.classes))
    mine = CustomModel(network, "ntu25", model.classes, to_input=lambda x: x.mean(dim=(1, 2)).flatten(1), name="mine")
    alone = viz.explorer(mine, clips, mistakes=True)
    assert titles(alone) == [["Integrated Gradients"]]
    assert "cam" not in alone.controls.method.choices
    with pytest.raises(RagcnError, match="no thresholded masks"):
        alone.delta = 0.5
    pair = viz.explorer([model, mine], clips, delta=0.5)
    assert [(each.model, each.method) for each in pair.explanations] == [
        ("demo-3s", "cam"),
        ("mine", "integrated_gradients"),
    ]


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
    scope = {"viz": viz, "models": models, "clips": clips}
    exec(explorer.code, scope)
    for again in (scope["explorer"], viz.explorer(models, clips, **explorer.state)):
        assert again.state == explorer.state
        assert again.player.payload == explorer.player.payload


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"treshold": 0.5}, "Did you mean 'threshold'"),
        ({"threshold": 2}, "threshold must be a number from 0"),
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
    assert ("hidden" in svg and "random" in svg.lower()) if state else "Stream 3" in svg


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
    assert "Saved" in explorer.saved.value
    explorer.clip = 1
    assert explorer.saved.value == ""
