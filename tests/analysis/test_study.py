import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import ragcn
from ragcn import RagcnError
from ragcn.analysis.contrast import contrast
from ragcn.analysis.embedding import flatten


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-1s")


@pytest.fixture(scope="module")
def clips(demo):
    """Every class once by each of five subjects."""
    return demo.test[:60]


@pytest.fixture(scope="module")
def study(model, clips):
    return ragcn.study(model, clips)


def test_the_table_agrees_with_predict(study, model, clips):
    probabilities = ragcn.predict(model, clips)
    assert list(study.clips) == ["clip", "label", "subject", "predicted", "probability", "correct"]
    assert study.clips["predicted"].tolist() == probabilities.idxmax(axis=1).tolist()
    np.testing.assert_allclose(study.clips["probability"], probabilities.max(axis=1), atol=1e-4)


def test_a_groups_mean_is_the_mean_of_its_explanations(study, model, clips):
    rankings = [each.ranking() for each in ragcn.explain(model, clips.of_class("handshake"))]
    means = study.mean(by="label")
    np.testing.assert_allclose(means.loc["handshake"], pd.DataFrame(rankings).mean()[means.columns], atol=1e-4)
    for over in ("part", "phase", "part and phase"):
        np.testing.assert_allclose(study.mean("label", over).sum(axis=1), means.sum(axis=1), atol=1e-4)


def test_phases_follow_the_action_and_not_the_waiting_before_it(model, clips):
    kick = clips.first("kick")
    late = ragcn.edit.take_frames(kick, [0] * 150 + list(range(kick.frames)))
    found = ragcn.study(model, [kick, late], lambda model, clip, target: clip.truth)
    on_time, delayed = found.evidence["phase"].to_numpy()
    assert on_time.min() > 0
    np.testing.assert_allclose(delayed, on_time, atol=1e-3)


def test_groups_survive_sorting_and_can_be_the_users_own(model, clips):
    study = ragcn.study(model, clips[:24])
    by_subject = study.mean(by="subject").to_numpy()
    by_name = study.clips.set_index("clip")["subject"]
    study.clips = study.clips.sort_values("probability")
    study.clips["site"] = "site " + study.clips["subject"]
    for by in ("site", ["site"], by_name, study.clips["subject"].tolist()):
        np.testing.assert_allclose(study.mean(by=by), by_subject)
    study.clips = study.clips.reset_index(drop=True)
    with pytest.raises(RagcnError, match="keep its index"):
        study.mean()


def test_a_contrast_finds_the_limb_that_differs(model, clips):
    study = ragcn.study(model, clips.of_class("kick") + clips.of_class("wave"), "deeplift")
    table = study.contrast("label == 'kick'", over="part")
    assert table.loc[["right leg", "right arm"], "verdict"].tolist() == ["higher", "lower"]
    kicks = study.clips["label"] == "kick"
    for same in (kicks, kicks.to_numpy(), study.clips[kicks], clips.of_class("kick"), study.clips["clip"][kicks]):
        pd.testing.assert_frame_equal(study.contrast(same, ~kicks, over="part"), table)


def test_one_subject_is_too_few(study):
    table = study.contrast("subject == '11'")
    assert set(table["verdict"]) == {"too few subjects"} and table["low"].isna().all()
    assert "have 1 and 4" in table.attrs["note"]


@pytest.mark.parametrize("within_subjects", [True, False])
def test_intervals_cover_a_true_difference_of_zero_though_subjects_differ(within_subjects):
    """Each of 2,000 columns is one experiment. Intervals over clips would cover zero less than half the time."""
    random, subjects = np.random.default_rng(0), np.repeat(np.arange(8), 30)
    these = np.arange(240) % 2 == 0 if within_subjects else subjects < 4
    quirks = random.normal(size=(8, 2, 2000))[subjects, these.astype(int)]
    table = contrast(pd.DataFrame(quirks + random.normal(size=quirks.shape)), these, ~these, pd.Series(subjects))
    assert 0.935 < (table["verdict"] == "unclear").mean() < 0.995


def test_similar_clips_are_the_clip_itself_and_then_its_class(study, clips, demo):
    kick, train = clips.first("kick"), demo.train[:48]
    found = study.similar(kick, among=train + [kick], count=4)  # noqa: RUF005
    assert (found["clip"].iloc[0], found["similarity"].iloc[0]) == (kick.name, pytest.approx(1, abs=1e-4))
    assert set(found["label"]) == {"kick"}
    by_name = study.similar(kick.name, among=train, count=3)
    assert [train[int(place)].name for place in by_name.index] == by_name["clip"].tolist()
    assert kick.name not in study.similar(kick.name)["clip"].tolist()


def test_embeddings_are_what_the_last_layer_reads(model, clips):
    vectors, last = ragcn.embed(model, clips[:5]).to_numpy(), model.streams[0].classifier
    logits = vectors @ last.weight.detach().numpy().T + last.bias.detach().numpy()
    np.testing.assert_allclose(logits, ragcn.inference.logits(model, clips[:5])[:, 0], atol=1e-3)


@pytest.mark.parametrize("count", [1, 2, 20, 60])
def test_the_map_keeps_clusters_apart(count):
    random, cluster = np.random.default_rng(0), np.arange(count) % 2
    places = flatten(random.normal(size=(count, 8)) + 20 * cluster[:, None])
    assert places.shape == (count, 2) and np.isfinite(places).all()
    distances = np.linalg.norm(places[:, None] - places, axis=-1)
    assert (cluster[distances.argmax(axis=1)] != cluster).all() or count == 1


def test_a_saved_study_opens_whole_without_the_model(model, clips, tmp_path):
    unlabelled = ragcn.Clip(clips[0].positions, clips[0].skeleton, name="007")
    given = clips[:12] + [unlabelled]  # noqa: RUF005
    study = ragcn.study(model, given, target="wave", against="kick")
    study.clips["sure"] = pd.cut(study.clips["probability"], 2)
    study.clips["age"] = range(13)
    study.save(path := tmp_path / "study.safetensors")
    opened = ragcn.Study.load(path)
    assert repr(opened) == repr(study) and opened.clips["correct"].isna().tolist() == [False] * 12 + [True]
    assert opened.clips["clip"].tolist() == given.names and opened.clips["subject"][0] == "11"
    for by in ("sure", "age", "correct"):
        np.testing.assert_array_equal(opened.mean(by, "part and phase"), study.mean(by, "part and phase"))
    with pytest.raises(RagcnError, match="needs the model"):
        opened.similar("007", among=clips)
    assert ragcn.Study.load(path, model, given).similar("007", among=clips)["clip"].iloc[0] == clips[0].name
    with pytest.raises(RagcnError, match="not that same model"):
        ragcn.Study.load(path, ragcn.load_model("demo-2s"))
    with pytest.raises(RagcnError, match="not the 13 clips"):
        ragcn.Study.load(path, model, clips)

    with safe_open(path, "numpy") as file:
        later = {
            key: text.replace('"format_version": 1', '"format_version": 2') for key, text in file.metadata().items()
        }
    save_file(load_file(path), newer := tmp_path / "newer.safetensors", later)
    with pytest.raises(RagcnError, match="format version 2"):
        ragcn.Study.load(newer)
    newer.write_bytes(path.read_bytes()[:200])
    with pytest.raises(RagcnError, match="damaged"):
        ragcn.Study.load(newer)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.mean(by="subjet"), "Did you mean 'subject'"),
        (lambda study: study.mean(over="frame"), "Choose from: joint"),
        (lambda study: study.contrast("subject == 11"), "Subjects are text"),
        (lambda study: study.contrast("throw"), "not a query"),
        (lambda study: study.contrast([True, False]), "each of the study's 60 clips"),
        (lambda study: study.contrast(["nobody"]), "no clip named 'nobody'"),
        (lambda study: study.contrast("probability > 0"), "every clip"),
        (lambda study: study.contrast("label == 'kick'", "subject == '11'"), "must not overlap"),
        (lambda study: ragcn.study(study.model, []), "no clips"),
    ],
)
def test_a_bad_question_names_its_cause(call, message, study):
    with pytest.raises(RagcnError, match=message):
        call(study)
