"""Streams trained in turn: their masks, what a model holds of smaller ones, and calibration."""

import numpy as np
import pytest
import torch

import ragcn
from ragcn import RagcnError
from ragcn.nn.activation import exchange
from ragcn.nn.prepare import Batch
from ragcn.nn.stream import Stream
from ragcn.training.batches import Step
from ragcn.training.calibration import calibration_split, fit_scale
from ragcn.training.masks import TrainingMasks


@pytest.fixture(scope="module")
def three(few, tiny):
    return ragcn.train(few, streams=3, **tiny)


def test_a_model_holds_the_smaller_models_that_the_same_seed_gives(three, few, tiny, demo):
    two, clips = ragcn.train(few, streams=2, **tiny), demo.test[:4]
    np.testing.assert_array_equal(ragcn.predict(three.first_streams(2), clips), ragcn.predict(two, clips))
    grown = ragcn.train(few, streams=3, baseline=two, **tiny)
    np.testing.assert_allclose(ragcn.predict(grown, clips), ragcn.predict(three, clips), atol=1e-5)
    assert (len(three.streams), three.first_streams(1).fusion) == (3, None)


def test_what_cannot_be_split_or_grown_is_refused(three, few, tiny):
    together = ragcn.train(few, streams=2, schedule="together", calibrate=False, **tiny)
    with pytest.raises(RagcnError, match="trained together"):
        together.first_streams(1)
    with pytest.raises(RagcnError, match="output layer"):
        ragcn.train(few, streams=3, baseline=together, **tiny)
    with pytest.raises(RagcnError, match="nothing would train"):
        ragcn.train(few, streams=3, baseline=three, **tiny)


@pytest.mark.parametrize(("settings", "masked"), [({}, True), ({"activation": "none"}, False)])
def test_only_a_later_stream_trains_under_masks(few, tiny, monkeypatch, settings, masked):
    forward, hidden = Stream.forward, {}

    def watched(stream, features, batch, mask):
        if stream.training:
            hidden[stream] = hidden.get(stream, 0) + int((mask == 0).sum())
        return forward(stream, features, batch, mask)

    monkeypatch.setattr(Stream, "forward", watched)
    ragcn.train(few, streams=2, calibrate=False, **tiny | settings)
    assert [count > 0 for count in hidden.values()] == [False, masked]


def masked_step(earlier, clips, masked):
    """The masks and the labels that the stream after `earlier` gets, if the clips are of class 1."""
    labels, indices = torch.ones(len(clips), dtype=torch.long), torch.arange(len(clips))
    step = Step(Batch.collate([earlier.prepare(clip) for clip in clips]), labels, masked, indices)
    masks = TrainingMasks(earlier, clips, labels)
    masks.draw()
    return step, *masks.of(step)


@pytest.mark.parametrize(("earlier", "smoothing"), [(1, 0.0), (2, 0.6)])
def test_own_masks_are_the_papers_and_from_stream_3_on_they_smooth_the_label(few, earlier, smoothing):
    model = ragcn.load_model("demo-3s", "cpu")
    model.config = model.config.replace(training_masks="own")
    masked = torch.arange(len(few)) % 2 == 0
    step, masks, labels = masked_step(model.first_streams(earlier), few, masked)
    papers = model(step.batch, labels=step.labels).masks[:, earlier]
    torch.testing.assert_close(masks[masked, 0], papers[masked])
    assert masks[~masked].all()
    lost = (masks == 0).flatten(1).any(dim=1)
    assert lost.any()
    torch.testing.assert_close(labels[:, 1], 1 - lost * smoothing * (1 - 1 / len(model.classes)))
    torch.testing.assert_close(labels.sum(dim=1), torch.ones(len(few)))


def test_a_mask_that_spares_some_evidence_smooths_the_label_less(few):
    model = ragcn.load_model("demo-2s", "cpu")
    model.config = model.config.replace(training_masks="shuffled")
    torch.manual_seed(0)
    step, masks, labels = masked_step(model, few, torch.ones(len(few), dtype=torch.bool))
    evidence = 1 - model.left_over(step.batch, step.labels)
    spared = (evidence * masks[:, 0]).sum(dim=(1, 2, 3)) / evidence.sum(dim=(1, 2, 3))
    found = spared.isfinite()
    assert 0 < spared[found].mean() < 1
    torch.testing.assert_close(labels[found, 0], 0.6 * (1 - spared[found]) / len(model.classes))


def test_a_hidden_cell_scores_zero_and_cam_still_sums_to_the_logit(three, few):
    model = three.with_settings(masks="predicted")
    with torch.no_grad():
        output = model(Batch.collate([model.prepare(clip) for clip in few]))
        for index, stream in list(enumerate(model.streams))[1:]:
            cam = output.feature_maps[index].class_scores(stream.classifier.weight[[0] * len(few)])
            hidden = output.masks[:, index, ::4] == 0
            assert hidden.any()
            assert not cam[hidden].any()
            mean = cam.mean(dim=(1, 3)).sum(dim=1) / output.feature_maps[index].pooled.sum(dim=1)
            torch.testing.assert_close(mean + stream.classifier.bias[0], output.stream_logits[:, index, 0])


def test_exchanged_masks_no_longer_give_the_class_away():
    labels = torch.arange(2000) % 10
    own = torch.eye(10)[labels].view(-1, 1, 1, 10)
    torch.manual_seed(0)
    told = {kind: (exchange(own, kind) == own).all(dim=3).float().mean() for kind in ("own", "mixed", "shuffled")}
    assert told["own"] == 1
    assert told["shuffled"] == pytest.approx(0.1, abs=0.03)
    assert told["shuffled"] + 0.1 < told["mixed"] < 0.5
    assert (exchange(own, "mixed").sum(dim=3) == 1).all()


def test_calibration_finds_a_planted_scale_and_is_never_certain():
    generator = torch.Generator().manual_seed(0)
    logits = 2 * torch.randn(4000, 6, generator=generator)
    labels = torch.multinomial(logits.softmax(dim=1), 1, generator=generator)[:, 0]
    assert fit_scale(logits / 1.7, labels) == pytest.approx(1.7, rel=0.05)
    sure = 3 * torch.eye(2)
    assert (sure * fit_scale(sure, torch.arange(2))).softmax(dim=1).max() < 0.9


def test_calibration_holds_out_whole_subjects_and_keeps_every_class(demo, few):
    kept, held = (demo.train.take(side) for side in calibration_split(demo.train, 0))
    assert not set(kept.subjects) & set(held.subjects)
    assert 0.2 <= len(held) / len(demo.train) <= 0.35
    nameless = ragcn.Clips.of([ragcn.Clip(clip.positions, "ntu25", clip.label) for clip in few])
    kept, held = (nameless.take(side) for side in calibration_split(nameless, 0))
    assert set(kept.labels) == set(held.labels) == set(few.labels)


def test_calibration_only_scales_the_logits(three, few, tiny):
    plain = ragcn.train(few, streams=1, calibrate=False, **tiny).streams[0].classifier
    torch.testing.assert_close(three.streams[0].classifier.weight, plain.weight * three.logit_scale)
    assert three.logit_scale != 1
