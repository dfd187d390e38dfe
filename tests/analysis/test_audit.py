"""Faults are planted in simulated clips. The audit must name each, and none of them where they are not."""

import dataclasses
import re

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import ragcn
import viz
from ragcn import RagcnError, edit
from ragcn.attribution import CustomModel
from ragcn.cli.commands import app
from ragcn.core.motion import resampled

FAULTS = ["still pose", "idle part", "time order", "clip length", "label", "duplicate"]
CLASSES = ["drink", "phone call", "throw", "punch", "kick", "squat"]
RAISED = ["left wrist", "left hand", "left hand tip", "left thumb"]


def dataset(demo, train, test):
    return dataclasses.replace(demo, train=ragcn.Clips.of(train), test=ragcn.Clips.of(test))


def changed(data, change):
    return dataset(data, map(change, data.train), map(change, data.test))


def copied(clip, **facts):
    copy = clip.with_positions(clip.positions.copy())
    vars(copy).update(facts)
    return copy


def trained(data, **changes):
    settings = {"streams": 1, "calibrate": False, "width": 6, "frames": 12, "epochs": 14, "train_degraded": False}
    return ragcn.train(data, progress=False, device="cpu", **settings | changes)


def audited(model, data):
    return ragcn.audit(model, data, per_class=10, progress=False)


def flagged(audit, check):
    return audit.findings.query("flagged and check == @check")["where"].tolist()


def with_raised_hand(clip):
    raised = copied(clip)
    raised.positions[:, :, clip.skeleton.indices(RAISED), 1] += 0.2
    return raised


def with_shortcuts(clips):
    """Drinks, and the same drinks under two other labels, which only a raised hand and a tremor give away."""
    for drink in clips.of_class("drink"):
        raised, trembling = with_raised_hand(copied(drink, label="phone call")), copied(drink, label="punch")
        beat = 0.04 * np.sin(np.linspace(0, 6 * np.pi, drink.frames))
        trembling.positions[:, :, drink.skeleton.indices(["right ankle", "right foot"]), 1] += beat[:, None, None]
        yield from (drink, raised, trembling)


@pytest.fixture(scope="module")
def clean(demo):
    train, test = (
        [clip for label in CLASSES for clip in clips.of_class(label)[:20]] for clips in (demo.train, demo.test)
    )
    return dataset(demo, train, test)


@pytest.fixture(scope="module")
def honest(clean):
    return trained(clean)


@pytest.fixture(scope="module")
def honest_audit(honest, clean):
    return audited(honest, clean)


def test_an_honest_model_on_clean_data_has_no_fault(honest_audit):
    assert honest_audit.accuracy > 0.7
    assert set(honest_audit.findings["check"]) > set(FAULTS)
    assert honest_audit.findings.query("flagged and check in @FAULTS")["sentence"].tolist() == []


def test_learnt_shortcuts_are_named(clean):
    planted = dataset(clean, with_shortcuts(clean.train), with_shortcuts(clean.test))
    audit = audited(trained(planted, epochs=40, augment=False, width=8, batch_size=12), planted)
    assert audit.accuracy > 0.75, "the model must have learnt them"
    named = dict(where.split(": ") for where in flagged(audit, "still pose"))
    assert "phone call" in named and named.keys() <= {"opening pose", "phone call"}
    assert all(set(joints.split(", ")) == set(RAISED) for joints in named.values())
    assert audit.tables["still pose"].loc["phone call", "left hand"] == pytest.approx(20, abs=2)
    idle = " ".join(flagged(audit, "idle part"))
    assert re.search(r"right leg \(right (foot|ankle)", idle) and "left leg" not in idle


def test_a_shortcut_that_the_model_never_learnt_is_told_but_not_flagged(clean, honest):
    audit = audited(honest, changed(clean, lambda clip: with_raised_hand(clip) if clip.label == "kick" else clip))
    assert flagged(audit, "still pose") == flagged(audit, "idle part") == []
    assert audit.findings["where"].str.match("kick: left (wrist|hand|thumb)").any()


def test_a_wrapped_network_that_only_measures_travel_ignores_time_and_needs_the_limb(clean):
    def heap(joints):
        return 10 * joints[:, :, 0].std(dim=1)[..., 1]

    features = torch.cat([heap(torch.tensor(clip.positions)[None]) for clip in clean.train])
    labels = torch.tensor([clean.classes.index(label) for label in clean.train.labels])
    means = torch.stack([features[labels == label].mean(dim=0) for label in labels.unique()])
    nearest_mean = torch.nn.Linear(25, len(means))
    nearest_mean.load_state_dict({"weight": 2 * means, "bias": -means.square().sum(dim=1)})
    model = CustomModel(nearest_mean, "ntu25", clean.classes, to_input=heap)
    audit = audited(model, clean)
    assert flagged(audit, "time order") == ["shuffled frames"]
    assert "Hiding the right arm breaks “drink”" in " ".join(audit.findings["sentence"])


@pytest.fixture(scope="module")
def spoilt(clean, honest):
    """Faults of the data: slow kicks, three wrong labels, a subject who is upside down, and three disguised copies."""
    train, test = list(clean.train), list(clean.test)
    for place, label in ((3, "squat"), (45, "kick"), (105, "throw")):
        train[place] = copied(train[place], label=label, name=f"wrong {place}")
    test = [copied(clip, up="-y") if clip.subject == "12" else clip for clip in test]
    noise = np.random.default_rng(0).normal(0, 0.003, train[62].positions.shape).astype(np.float32)
    copies = {
        "moved, turned and in millimetres": train[25].positions[..., [2, 1, 0]] * np.float32([1000, 1000, -1000]) + 50,
        "noisy": train[62].positions + noise,
        "trimmed and resampled": resampled(train[110].positions[3:-2], 50),
    }
    for (name, positions), place in zip(copies.items(), (25, 62, 110), strict=True):
        test.append(copied(train[place], name=name, positions=positions, truth=None, subject="11"))
    data = changed(
        dataset(clean, train, test), lambda clip: edit.change_speed(clip, 0.4 if clip.label == "kick" else 1)
    )
    return audited(honest, data)


def test_faults_of_the_data_are_named(spoilt):
    assert sorted(flagged(spoilt, "label")) == ["wrong 105", "wrong 3", "wrong 45"]
    assert sorted(flagged(spoilt, "duplicate")) == [
        "moved, turned and in millimetres",
        "noisy",
        "trimmed and resampled",
    ]
    assert flagged(spoilt, "clip length") == ["all classes", "kick"]
    assert flagged(spoilt, "subject") == ["subject 12"]


def test_a_model_that_trained_on_the_test_clips_is_caught_with_the_splits_swapped(clean, honest):
    swapped = dataset(clean, clean.test[::5], clean.train[::10])
    assert flagged(audited(honest, swapped), "duplicate") == ["clips that the model trained on"]


def test_nw_ucla_has_95_duplicates(real_data):
    data = ragcn.load_dataset("nw-ucla-standard", root=real_data / "nw-ucla.zip")
    model = ragcn.RAGCN(ragcn.Config(streams=1, width=1, frames=4), data.skeleton, data.classes)
    found = flagged(ragcn.audit(model, data, per_class=3, progress=False), "duplicate")
    assert sorted(found) == sorted(twin for _, twin in ragcn.data.describe(data).shared)
    assert len(found) == 95


def test_the_page_is_offline_and_keeps_text_as_text(spoilt, tmp_path):
    findings = spoilt.findings.copy()
    findings.loc[0, "sentence"] = "<script>$x$</script>"
    page = viz.save(dataclasses.replace(spoilt, findings=findings), tmp_path / "audit.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("<h2") == 9
    assert "<script" not in page and "://" not in page and "simulated" in page
    assert all(name in page for name in ("wrong 105", "noisy", "3 flagged"))


def test_the_command_refuses_to_replace_a_page_of_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "audit.html").write_text("mine")
    for arguments, message in (([], "would be overwritten"), (["-o", "audit.pdf"], "must end in .html")):
        assert message in str(CliRunner().invoke(app, ["audit", "demo-1s", "demo", *arguments]).exception)


def test_an_audit_says_what_it_needs(honest, clean, demo):
    for data, message in (
        (clean.test, "a whole data set"),
        (demo, "Unknown class for model"),
        (dataclasses.replace(clean, test=clean.test[:3]), "test clips of at least two classes"),
        (dataset(clean, clean.train, [copied(clean.test[0], label=None)]), "has no label"),
    ):
        with pytest.raises(RagcnError, match=message):
            ragcn.audit(honest, data)


def test_the_smallest_flat_data_set_gets_a_page():
    skeleton = ragcn.Skeleton(["a", "$b"], [(0, 1)])
    clips = [ragcn.Clip(np.random.default_rng(n).random((n + 1, 2, 2)), skeleton, "xy"[n % 2]) for n in range(4)]
    data = ragcn.Dataset("tiny", skeleton, ragcn.Clips.of(clips[:2]), ragcn.Clips.of(clips[2:]))
    model = ragcn.RAGCN(ragcn.Config(streams=1, width=1, frames=4), skeleton, "xy", coords=2)
    assert "not checked" in viz.audit_page(ragcn.audit(model, data, progress=False))._repr_html_()
