"""A model remembers what it trained on, and no score silently includes it."""

import copy
import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import ragcn
from ragcn import Clip, Clips, RagcnError
from ragcn.cli.commands import app
from ragcn.data import TrainingRecord, write_csv
from ragcn.degrade import Condition

QUICK = {"streams": 1, "width": 2, "frames": 8, "epochs": 1, "calibrate": False, "progress": False, "device": "cpu"}


def take(label, subject, number=0):
    positions = np.random.default_rng([ord(label[0]), subject, number]).normal(size=(8, 15, 3))
    return Clip(positions, "sbu15", label, name=f"{label}_s{subject}_{number}", subject=str(subject))


def record(folder, subjects):
    for subject in subjects:
        for label in ("kick", "wave"):
            write_csv(clip := take(label, subject), folder / label / f"{clip.name}.csv")
    return ragcn.load_dataset(folder)


def run(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A folder with the clips of subjects 1 to 7 and a run on them. Subjects 3 and 7 test."""
    folder = tmp_path_factory.mktemp("study")
    ragcn.train(record(folder / "clips", range(1, 8)), out=folder / "run", **QUICK)
    return folder


@pytest.fixture(scope="module")
def model(study):
    return ragcn.load_model(study / "run")


def test_adding_a_subject_does_not_score_one_who_trained(study, tmp_path):
    shutil.copytree(study / "clips", tmp_path / "more")
    record(tmp_path / "more", [8])
    with pytest.raises(RagcnError, match=r"trained on 2 of these 4 clips \(subject 4\).*--allow-trained"):
        run("evaluate", study / "run", tmp_path / "more")
    printed = run("evaluate", study / "run", tmp_path / "more", "--allow-trained")
    assert "Test subjects: 4, 8." in printed and "trained on 2 of these clips" in printed
    printed = run("evaluate", study / "run", tmp_path / "more", "--test-subjects", 8)
    assert "none of these clips and none of their subjects" in printed


def test_train_says_how_the_data_was_split(study, tmp_path):
    flags = ("--streams", 1, "--width", 2, "--epochs", 1, "--no-calibrate", "--hold-out", "s01", "--device", "cpu")
    printed = run("train", study / "clips", "-o", tmp_path, *flags)
    assert "Split by subject. Test subjects: 3, 7. Held out for validation: 1." in printed


@pytest.mark.parametrize(
    "disguise",
    [
        lambda clip: Clip(clip.positions, "sbu15", clip.label, name="new", subject="new"),
        lambda clip: Condition("random", 0.3)(clip, 0),
        lambda clip: Condition("random", 0.3)(clip.to("ntu25"), 0).to("sbu15"),
    ],
    ids=["renamed", "degraded", "mapped"],
)
def test_a_training_clip_is_known_in_disguise(study, model, disguise):
    for clip in (take("wave", 1), ragcn.load_dataset(study / "clips").train[0]):
        for score in (ragcn.evaluate, ragcn.robustness):
            with pytest.raises(RagcnError, match="trained on 1 of these 1"):
                score(model, [disguise(clip)])


def test_a_new_take_of_a_training_subject_is_scored_and_stated(model):
    clips = [take("wave", 1, 5), take("wave", 3)]
    clips[0].subject = "S01"
    result = ragcn.evaluate(model, clips)
    assert (result.overlap.clips, result.overlap.subjects) == ((), ("S01",))
    assert "also trained on, going by name: S01" in repr(result)
    assert result.confusion.attrs["shared_subjects"] == 1


def test_a_model_without_a_record_says_so(model):
    old = copy.copy(model)
    old.trained_on = None
    result = ragcn.evaluate(old, [take("wave", 1)])
    assert "cannot be ruled out" in repr(result) and result.per_class.attrs["trained_clips"] == "unknown"
    assert not TrainingRecord.of(Clips.of(take("wave", 2)), baseline=old).complete


def test_a_baseline_must_not_have_seen_the_validation_subject(model):
    fit = [take(label, 3) for label in ("kick", "wave")]
    settings = QUICK | {"streams": 2, "baseline": model}
    with pytest.raises(RagcnError, match="was trained on validation subject 1"):
        ragcn.train(fit, validation=[take("wave", 1, 5)], **settings)
    with pytest.raises(RagcnError, match="was trained on 1 validation clips"):
        ragcn.train(fit, validation=[Clip(take("wave", 1).positions, "sbu15", "wave")], **settings)
    tuned = ragcn.train(fit, validation=[take("wave", 7)], **settings)
    assert tuned.trained_on.seen_subjects(Clips.of(take("wave", subject) for subject in (1, 3, 7))) == ["1", "3"]


def test_a_renamed_training_clip_cannot_validate():
    clips = [take("kick", 1), take("wave", 1)]
    twin = Clip(clips[0].positions, "sbu15", "kick", name="twin", subject="2")
    with pytest.raises(RagcnError, match="also training clips, such as 'twin'"):
        ragcn.train(clips, validation=[twin], **QUICK)
    assert ragcn.hold_out([*clips, twin], 2)[0].names == ["wave_s1_0"]


def test_the_record_holds_no_name_and_survives_storage():
    clip = Clip(take("wave", 1).positions, "sbu15", "wave", name="Gustav-waving", subject="Gustav")
    kept = TrainingRecord.of(Clips.of([clip, take("kick", 1)]))
    stored = json.dumps(kept.to_dict())
    assert "gustav" not in stored.lower()
    assert TrainingRecord.from_dict(json.loads(stored)) == kept


def test_a_finished_run_does_not_survive_an_edit_of_the_bones(tmp_path):
    for number, label in enumerate(("groom", "rear")):
        (tmp_path / "mice" / label).mkdir(parents=True)
        np.save(tmp_path / "mice" / label / "1.npy", np.random.default_rng(number).normal(size=(8, 3, 3)))
    layout = tmp_path / "mice/skeleton.toml"
    layout.write_text('joints = ["nose", "back", "tail"]\nbones = [[0, 1], [1, 2]]')
    ragcn.train(ragcn.load_dataset(tmp_path / "mice"), out=tmp_path / "run", **QUICK)
    layout.write_text(layout.read_text().replace("[1, 2]", "[0, 2]"))
    with pytest.raises(RagcnError, match=r"holds another run.*skeleton"):
        ragcn.train(ragcn.load_dataset(tmp_path / "mice"), out=tmp_path / "run", **QUICK)


@pytest.mark.parametrize("header", ["file,label", "clip,label,predicted,probability,correct"])
def test_evaluate_never_overwrites_its_input(study, tmp_path, header):
    write_csv(take("wave", 9), tmp_path / "a.csv")
    (table := tmp_path / "clips.csv").write_text(text := f"{header}\na,wave\n")
    with pytest.raises(RagcnError, match=r"clips\.csv is an input"):
        run("evaluate", study / "run", table, "-o", tmp_path)
    assert table.read_text() == text


def test_evaluate_replaces_its_own_results_and_nothing_else(study, tmp_path):
    for _ in range(2):
        run("evaluate", study / "run", study / "clips", "-o", tmp_path)
    (tmp_path / "confusion.pdf").write_text("my own figure")
    with pytest.raises(RagcnError, match=r"confusion\.pdf would be overwritten"):
        run("evaluate", study / "run", study / "clips", "-o", tmp_path)
    assert (tmp_path / "confusion.pdf").read_text() == "my own figure"
