"""The explorer's models, clips and settings, without a browser."""

import copy
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import ragcn
import viz
from ragcn import RagcnError
from ragcn.attribution import CustomModel, Ensemble
from ragcn.degrade import occlude_part
from tests.support.explorer import choose, relabelled, titles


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
