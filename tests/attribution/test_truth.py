"""Scores claim what the method measured, and no more."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from captum import attr
from safetensors.numpy import load_file
from torch import nn

import ragcn
from ragcn import Clip, Explanation, RagcnError, explain
from ragcn.attribution import CustomModel, compare
from ragcn.inference import logits
from ragcn.models.kinds import adapt
from ragcn.models.native import adapter as native

STORED = Path(__file__).parents[1] / "stored-v1"
GRADIENT_METHODS = ["saliency", "input_x_gradient", "integrated_gradients", "deeplift", "gradient_shap"]


class Applies(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)[:, None] * torch.tensor([1.0, 0, -1])


def model_of(function, clip):
    """Its logit for "a" is `function` of the joints."""
    return CustomModel(Applies(function), clip.skeleton, "abc")


def layered(clip, *activations):
    torch.manual_seed(0)
    layers = [layer for activation in activations for layer in (nn.Conv1d(15, 15, 1), activation)]
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(15, 3))
    return CustomModel(network, clip.skeleton, "abc", to_input=lambda joints: 5 * joints.flatten(2).mT)


@pytest.mark.parametrize("method", GRADIENT_METHODS)
def test_batch_mates_and_batch_size_change_nothing(model, make_clip, monkeypatch, method):
    clips = [make_clip(20, 2, seed=1), make_clip(seed=2), make_clip(9, gaps=True, seed=3)]
    together = explain(model, clips, method, seed=3)
    monkeypatch.setattr(native, "_CPU_BATCH_VALUES", 1000)
    for clip, found in zip(clips, together, strict=True):
        alone = explain(model, clip, method, seed=3).score
        np.testing.assert_allclose(found.score, alone, atol=1e-3 * float(abs(alone).max()))


def test_our_gradient_methods_give_captums_totals(make_clip):
    clip = make_clip()
    model = layered(clip, nn.ReLU(), nn.Tanh(), nn.MaxPool1d(2))
    ask = partial(explain, model, clip, baseline=make_clip(seed=1))  # a still one would tie in every pooled window
    for ours, theirs in [
        (ask("deeplift"), ask(attr.DeepLift)),
        (ask("input_x_gradient"), ask(attr.InputXGradient)),
        (ask("integrated_gradients", steps=400), ask(attr.IntegratedGradients, n_steps=400)),
    ]:
        np.testing.assert_allclose(ours.totals(), theirs.totals(), atol=5e-3 * abs(theirs.totals()).max(axis=None))
    joints = model.joints(clip)[None].requires_grad_()
    gradient = attr.Saliency(model).attribute(joints, target=1)[0].norm(dim=-1)
    centimetre = ragcn.degrade.units_per_metre(clip) / 100
    np.testing.assert_allclose(explain(model, clip, "saliency", target="b").score, gradient * centimetre, atol=1e-7)


def test_deeplift_adds_up_for_any_use_of_a_non_linearity_and_owns_up_to_products(make_clip):
    clip, relu = make_clip(), nn.ReLU(inplace=True)
    for activations in [(relu, relu), (nn.GELU(), nn.SiLU(inplace=True)), (nn.LeakyReLU(), nn.MaxPool1d(2))]:
        assert explain(layered(clip, *activations), clip, "deeplift").convergence_error < 1e-3
    with pytest.warns(UserWarning, match="does not add up"):
        found = explain(model_of(lambda x: (x - x[:, :1]).square().flatten(1).sum(1), clip), clip, "deeplift")
    assert found.missed_sum and "miss their sum by 100%" in repr(found) and len(found.caveats) == 1


def test_kinds_of_input_add_up_and_name_the_only_one_that_a_model_has(model, make_model, make_clip):
    found = explain(model, make_clip(gaps=True), "deeplift")
    np.testing.assert_allclose(found.inputs.sum("input"), found.score, atol=1e-6)
    assert set(found.ranking("input").index) == {"position", "relative position", "movement"}
    blind = make_model(features=("displacement", "raw"))
    with torch.no_grad():
        for stream in blind.streams:
            stream.layers[0].graph.weight[..., 3:] = 0
    totals = explain(blind, make_clip(), "deeplift").ranking("input")
    assert totals["position"] == 0 != totals["movement"]


def test_a_wrapped_networks_map_keeps_its_sign_whether_it_reads_movement_or_a_pose(make_clip):
    clip = make_clip(30)
    clip.positions[:, 0, 2, 1] = np.sin(np.arange(30) / 2)
    speed = model_of(lambda x: x[:, :, 0, 2, 1].diff(dim=1).abs().sum(dim=1), clip)
    found = explain(speed, clip, "integrated_gradients", target="a")
    np.testing.assert_allclose(found.score[1:, 0, 2], abs(np.diff(clip.positions[:, 0, 2, 1])), atol=1e-5)
    assert list(found.ranking("input").index) == ["movement"]
    found = explain(model_of(lambda x: x[:, 14:18, 0, 2, 1].sum(dim=1), clip), clip, "deeplift", target="a")
    assert np.flatnonzero(found.score.sum(["body", "joint"])).tolist() == [14, 15, 16, 17]


def test_most_of_a_gradient_map_survives_a_sum_over_time(utd):
    found = explain(ragcn.load_model("utd-mhad-3s"), utd.test[::32], "integrated_gradients")
    assert np.mean([abs(each.score.sum("frame")).sum() / abs(each.score).sum() for each in found]) >= 0.6
    assert max(each.convergence_error for each in found) <= 0.0101


@pytest.mark.parametrize("frames", [3, 11, 23])
@pytest.mark.parametrize("method", ["cam", "grad_cam", "deeplift"])
def test_a_stream_never_lights_what_it_did_not_see(make_model, make_clip, frames, method):
    found = explain(make_model(masks="predicted", frames=16), make_clip(frames), method, stream=2)
    hidden = ~found.seen.to_numpy()[1]
    assert hidden.any() and not found.score.to_numpy()[hidden].any()


def test_cams_bias_is_the_classifiers(make_model, make_clip):
    model = make_model(streams=1, masks="none")
    found = explain(model, make_clip(bodies=2), target="b")
    assert found.logit - found.ranking().sum() == pytest.approx(model.streams[0].classifier.bias[1].item(), abs=1e-5)


def test_shares_split_the_targets_lead_among_the_streams(make_model, make_clip):
    model, clip = make_model(), make_clip()
    model = model.with_streams(model.streams)  # its output is their mean, in which stream 2 counts half
    leads = (logits(model, [clip])[0, 1:] @ torch.tensor([1.0, -1, 0])).numpy() * [1, 0.5]
    found = explain(model, clip, "random", target="a", against="b")
    np.testing.assert_allclose(found.shares, leads / abs(leads).sum(), atol=1e-5)
    assert list(found.shares.index) == ["stream 1", "stream 2"] and found.unit is None


def test_an_embedding_is_what_the_classifiers_read(model, make_clip):
    clips = [make_clip(20, 2, seed=1), make_clip()]
    second = model.streams[1].classifier(adapt(model).embeddings(clips).chunk(2, dim=1)[1])
    torch.testing.assert_close(second, logits(model, clips)[:, 2])


def test_nan_is_never_returned(make_clip):
    clip = make_clip()
    clip.positions[:, 0, 2] = clip.positions[:, 0, 1]
    lengths = model_of(lambda x: (x[..., 2, :] - x[..., 1, :]).square().sum(-1).sqrt().flatten(1).sum(1), clip)
    for method in GRADIENT_METHODS[:4]:
        with pytest.raises(RagcnError, match=f"{method} gave NaN .* 'clip 0'.*length that is zero"):
            explain(lengths, clip, method)
    broken = model_of(lambda x: x.flatten(1).sum(1) * torch.nan, clip)
    for call in (ragcn.predict, partial(explain, method="random")):
        with pytest.raises(RagcnError, match="NaN or infinite logits for clip 'clip 0'"):
            call(broken, clip)


def test_occlusion_gives_each_window_its_whole_effect(make_clip):
    clip = make_clip(41)
    found = explain(model_of(lambda x: x[:, :, 0, 2, 1].sum(dim=1), clip), clip, "occlusion", target="a")
    rises = clip.positions[:, 0, 2, 1] - clip.positions[0, 0, 2, 1]
    starts = np.arange(0, 41, 9)
    np.testing.assert_allclose(
        np.add.reduceat(found.score[:, 0, 2].values, starts), np.add.reduceat(rises, starts), atol=1e-4
    )


def test_occlusions_totals_are_measured_and_a_map_that_contradicts_them_says_so(make_clip):
    clip = make_clip()
    clip.positions[:, 0, 3:, 0] = (np.arange(11) > 0)[:, None]

    def torn(x):
        knee, foot = x[:, -1, 0, 3:, 0].T
        return knee + foot + 4 * (knee - foot).abs()

    found = explain(model_of(torn, clip), clip, "occlusion", target="a")
    assert found.ranking("part")["leg"] == pytest.approx(2) and found.ranking()["knee"] == pytest.approx(-3)
    assert found.caveats == ("occlusion gives the leg +2.00 as a whole, but -6.00 piece by piece.",)


def test_occlusion_takes_no_more_passes_on_a_large_skeleton():
    passes = []

    def function(x):
        passes.append(len(x))
        return x[:, :, 0, 7, 0].sum(dim=1)

    skeleton = ragcn.Skeleton([f"j{n}" for n in range(300)], [(n, n + 1) for n in range(299)])
    positions = np.arange(1, 301)[:, None] + 0.01 * np.arange(10)[:, None, None] * np.ones(3)
    clip = Clip(positions, skeleton)
    found = explain(model_of(function, clip), clip, "occlusion", target="a")
    assert sum(passes) <= 1 + 6 * 33 and (0, "j7") in found.top().cells and 1 < len(found.top().cells) < 20
    assert found.ranking().sum() == pytest.approx(0.45, abs=1e-3)


def test_the_top_joint_knows_ties_and_bodies(model, make_clip):
    found = explain(model, make_clip(bodies=2))

    def top(*cells):
        score = 0 * found.score - 1
        for body, joint in cells:
            score[:, body, joint] = 1
        return str(replace(found, score=score).top())

    assert top((1, 3)) == "top joint: knee (body 2)" and top((0, 3), (0, 4)) == "top part: leg (body 1)"
    assert top((0, 2), (1, 2)) == "top joints (tied): hand (body 1), hand (body 2)"
    assert top() == "no joint counts in favour"


def test_another_clip_as_the_baseline(model, make_clip):
    clip, other = make_clip(), make_clip(seed=5)
    other.positions = 2 * other.positions + 7
    expected = explain(model, other, target="a").logit
    for method in ("deeplift", "shapley"):
        found = explain(model, clip, method, target="a", baseline=other)
        assert found.baseline == "clip clip 5" and found.baseline_logit == pytest.approx(expected, abs=1e-3)
    unlike = make_clip(30, gaps=True, seed=6)
    assert explain(model, make_clip(bodies=2), "deeplift", baseline=unlike).convergence_error < 1e-3


def test_a_users_own_method_is_explained_and_compared(hand_model, raised_hands):
    def rise(model, clip, target):
        return (clip.upright[..., 1] - clip.upright[0, ..., 1]) * (np.arange(5) == 2) * (1 if target == "a" else -1)

    found = explain(hand_model, raised_hands[0], rise)
    assert (found.method, found.unit, str(found.top())) == ("rise", None, "top joint: hand")
    for target, on_cue in ((None, 1), ("c", 0)):
        means = compare(hand_model, raised_hands[:2], ["deeplift", rise], target=target).means()
        assert means["share_on_cue"].iloc[:2].tolist() == pytest.approx([on_cue, on_cue])
    with pytest.raises(RagcnError, match=r"shape \(10, 1, 5, 3\).*\(10, 1, 5\)"):
        explain(hand_model, raised_hands[0], lambda model, clip, target: clip.positions)


def test_progress_moves_within_a_clip(model, make_clip):
    for method in ("integrated_gradients", "occlusion", attr.Saliency):
        calls = []
        explain(model, make_clip(), method, progress=lambda done, total, calls=calls: calls.append(done / total))
        assert calls == sorted(calls) and 0 < calls[0] < 1 == calls[-1]


def test_repairs_are_reported_and_what_they_left_out_scores_nothing(demo):
    clip = demo.test.first("wave")
    torch.manual_seed(0)
    model = ragcn.RAGCN(ragcn.Config(width=4, frames=8, streams=1), clip.skeleton, "ab")
    wild = clip.with_positions(clip.positions.copy())
    wild.positions[0, 0, 7] = -9999
    with pytest.warns(UserWarning, match="1 of 2 clips were repaired"):
        repairs = ragcn.predict(model, [clip, wild]).attrs["repairs"][clip.name]
    for method in ("cam", "deeplift"):
        found, clean = explain(model, wild, method), explain(model, clip, method)
        assert found.repairs == found.caveats == repairs and found.score[0, 0, 7] == 0
        np.testing.assert_allclose(found.totals(), clean.totals(), atol=0.2 * abs(clean.totals()).max(axis=None))


@pytest.mark.parametrize("name", ["cam.safetensors", "deeplift.safetensors"])
def test_version_1_files_open_in_logits(name, tmp_path):
    expected, found = json.loads((STORED / "expected.json").read_text())[name], Explanation.load(STORED / name)
    assert (found.target, list(found.score.shape)) == (expected["target"], expected["shape"])
    assert found.top().name == expected["top joint"] and found.unit == "logit"
    rest = found.bias if found.method == "cam" else found.baseline_logit
    assert found.ranking().sum() + rest == pytest.approx(expected["logit"], abs=1e-4)
    stored = load_file(STORED / name)
    np.testing.assert_allclose(found.score * (found.score.size if found.method == "cam" else 1), stored["score"], 1e-5)
    found.save(tmp_path / name)
    assert Explanation.load(tmp_path / name).score.equals(found.score)
