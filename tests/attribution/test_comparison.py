import numpy as np
import pandas as pd
import pytest
import torch

import ragcn
import viz
from ragcn import RagcnError, explain
from ragcn.attribution import atlas, compare, coverage, summarize
from ragcn.attribution.metrics.agreement import rank_correlation, top_k_overlap
from ragcn.attribution.metrics.sanity import randomised
from ragcn.experiments import load_table, save_table


@pytest.fixture(scope="module")
def known(hand_model, raised_hands):
    return compare(hand_model, raised_hands, ["deeplift", "feature_ablation"], progress=False)


@pytest.fixture(scope="module")
def comparison(model, make_clip):
    methods = {"cam": {}, "grad_cam": {}, "$x_1$": {"method": "grad_cam", "layer": 2}}
    return compare(model, [make_clip(seed=1), make_clip(bodies=2, gaps=True, seed=2)], methods, progress=False)


def test_an_exact_map_gets_the_best_marks_and_the_control_does_not(known):
    means, intact = known.means(), torch.tensor([3.6, 0, -0.9]).softmax(0)[0].item()
    exact, control = means.loc["deeplift"], means.loc["random"]
    assert exact["pgi"] == pytest.approx(intact - 1 / 3, abs=1e-5) and exact["pgu"] == pytest.approx(0, abs=1e-5)
    assert exact["deletion_auc"] == pytest.approx(1 / 3 + 0.025 * (intact - 1 / 3), abs=1e-5)
    assert exact["share_on_cue"] == pytest.approx(1) == exact["peak_on_cue"] and exact["jitter_correlation"] > 0.99
    assert control["deletion_auc"] > exact["deletion_auc"] and control["insertion_auc"] < exact["insertion_auc"]
    assert control["share_on_cue"] == pytest.approx(0.2, abs=0.06) and control["ris"] > 10 * exact["ris"]
    assert abs(control["jitter_correlation"]) < 0.2 and abs(control["randomised_correlation"]) < 0.3
    assert known.scores.attrs["source"] == "simulated" and known.coverage.empty and known.stream_agreement.empty


def test_infidelity_is_zero_for_the_exact_map_of_a_linear_model(make_clip):
    torch.manual_seed(0)
    clip = make_clip()
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(clip.positions.size, 3))
    model = ragcn.attribution.CustomModel(network, clip.skeleton, "abc")
    means = compare(model, clip, "deeplift", evidence=["faithfulness", "sanity"], progress=False).means()
    assert means.loc["deeplift", "infidelity"] < 1e-6 and 0.3 < means.loc["random", "infidelity"] <= 1
    assert abs(means.loc["deeplift", "randomised_correlation"]) < 0.5


def test_agreement_measures(make_clip):
    clip = make_clip(gaps=True)
    score = np.random.default_rng(0).normal(size=clip.present.shape)
    assert rank_correlation(score, np.where(clip.present, np.exp(score), 99), clip) == pytest.approx(1)
    assert rank_correlation(score, -score, clip) == pytest.approx(-1)
    assert np.isnan(rank_correlation(score, 0 * score, clip))
    assert (top_k_overlap(score, 3 * score, clip), top_k_overlap(score, -score, clip)) == (1, 0)


def test_a_comparison_of_an_ragcn(comparison):
    pairs = comparison.summary().agreement.set_index(["first", "second", "metric"])["mean"]
    assert pairs["cam", "grad_cam", "rank_correlation"] > 0.999 > pairs["cam", "$x_1$", "rank_correlation"]
    assert list(comparison.means().index) == ["cam", "grad_cam", "$x_1$", "random"]
    assert "share_on_cue" not in comparison.means()
    assert set(comparison.stream_agreement["second"]) == {"stream 2", "random"}
    ends = comparison.curves.pivot(index=["clip", "method"], columns=["curve", "share"], values="value")
    np.testing.assert_allclose(ends["deletion", 0], ends["insertion", 1], atol=1e-5)
    np.testing.assert_allclose(ends["deletion", 1], ends["insertion", 0], atol=1e-5)


def test_randomising_makes_a_copy(model, make_clip):
    before = ragcn.predict(model, make_clip())
    assert not np.allclose(ragcn.predict(randomised(model, 0), make_clip()), before)
    assert ragcn.predict(model, make_clip()).equals(before)


def test_coverage_counts_the_activated_cells(model, make_clip):
    clip = make_clip(gaps=True)
    first, second = explain(model, clip).activated().to_numpy()
    found = coverage(model, [clip]).set_index(["method", "metric", "stream"])["value"]
    assert found["cam", "activated", 2] == pytest.approx((first | second).sum() / clip.present.sum())
    assert found["cam", "new", 2] == pytest.approx((second & ~first).sum() / second.sum())
    assert found["random", "activated", 1] == found["cam", "activated", 1]


def test_the_atlas_is_by_predicted_class(model, make_clip):
    clips = [make_clip(seed=seed, label="a") for seed in range(6)]
    found, counts = atlas(model, clips), ragcn.predict(model, clips).idxmax(axis=1).value_counts()
    assert found["clips"].to_series().to_dict() == counts.to_dict()
    positive = explain(model, clips[0]).streams.clip(min=0).sum(["frame", "body"])
    np.testing.assert_allclose(atlas(model, clips[:1])[:, 0], (positive / positive.sum("joint")).fillna(0), atol=1e-6)


def test_intervals_match_the_standard_error():
    values = np.random.default_rng(0).normal(3, 2, 1200)
    table = pd.DataFrame({"clip": range(1202), "method": ["m"] * 1201 + ["lone"], "value": [*values, np.nan, 7]})
    many, lone = summarize(table).itertuples()
    assert (many.clips, many.mean) == (1200, pytest.approx(values.mean()))
    assert many.high - many.low == pytest.approx(2 * 1.96 * values.std() / 1200**0.5, rel=0.08)
    assert lone.mean == 7 and np.isnan(lone.low)


def test_bad_comparisons(model, make_clip):
    for clips, options, message in [
        ([], {}, "no clips"),
        (make_clip(), {"evidence": "speed"}, "agreement, faithfulness"),
        (make_clip(), {"methods": ["camm"]}, "Did you mean 'cam'"),
    ]:
        with pytest.raises(RagcnError, match=message):
            compare(model, clips, **options)


def test_on_real_clips_deleting_by_cam_or_integrated_gradients_beats_chance(utd):
    model, methods = ragcn.load_model("utd-mhad-3s"), ["cam", "integrated_gradients"]
    scores = compare(model, utd.test[3::43], methods, evidence="faithfulness", progress=False).scores
    areas = scores[scores["metric"] == "deletion_auc"].pivot(index="clip", columns="method", values="value")
    for method in methods:
        assert areas[method].mean() < 0.7 * areas["random"].mean()
        assert summarize(pd.DataFrame({"method": method, "value": areas["random"] - areas[method]}))["low"][0] > 0


def texts(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


def test_the_pictures_show_the_tables(comparison, known, tmp_path):
    summary = comparison.summary()
    first = summary.curves.query("method == 'cam' and curve == 'deletion'")
    np.testing.assert_allclose(viz.faithfulness_curves(comparison).axes[1].lines[1].get_ydata(), first["mean"])
    assert viz.agreement_matrix(comparison).axes[1].collections[0].get_array()[0, 0] == pytest.approx(1, abs=1e-3)
    assert "How far the streams agree" in texts(viz.agreement_matrix(comparison.stream_agreement))

    save_table(summary.scores, tmp_path / "scores.csv")
    card = viz.scorecard(load_table(tmp_path / "scores.csv"), known)
    dots = card.axes[1].collections[1].get_offsets()[:, 0]
    np.testing.assert_allclose(dots, comparison.means()["deletion_auc"], rtol=1e-4)
    assert {r"\$x_1\$", "On the cue (simulated)", "CPU seconds a clip"} <= set(texts(card))
    assert any("4 simulated clips" in text for text in texts(card))


def test_method_rows_has_a_row_for_each_method(model, make_clip):
    found = [explain(model, make_clip(), method) for method in ("cam", "deeplift", "random")]
    shown = texts(viz.method_rows(found))
    assert {"CAM", "DeepLift", "the control", f"top joint: {found[0].ranking().index[0]}"} <= set(shown)


def test_pictures_refuse_the_wrong_table(comparison, known):
    for plot, table, message in [
        (viz.scorecard, comparison.curves, "`scores`"),
        (viz.faithfulness_curves, "curves.csv", "compare"),
        (viz.agreement_matrix, known.stream_agreement, "has no agreement"),
    ]:
        with pytest.raises(RagcnError, match=message):
            plot(table)


def test_the_verdict_names_the_sound_method_and_each_others_fault(make_clip):
    torch.manual_seed(0)
    clips = [make_clip(seed=seed) for seed in range(8)]
    network = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(clips[0].positions.size, 3))
    model = ragcn.attribution.CustomModel(network, clips[0].skeleton, "abc")

    def backwards(model, clip, target):
        return -explain(model, clip, "deeplift", target=target).score

    def blind(_, clip, target):
        return explain(model, clip, "deeplift", target=target)

    verdict = compare(model, clips, ["deeplift", backwards, blind], jitters=1).verdict()
    assert verdict.best == "deeplift" and "<p>Trust deeplift" in verdict._repr_html_()
    assert "backwards: it is not clearly better than a random map." in verdict.text
    assert "blind: it stays alike when the model's weights are shuffled." in verdict.text
    with pytest.raises(RagcnError, match="at least 5 clips"):
        compare(model, clips[:4], "deeplift", evidence="faithfulness").verdict()
