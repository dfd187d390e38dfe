import copy

import numpy as np
import pytest
import torch

import ragcn
from ragcn import Clip, RagcnError, degrade


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-3s").with_settings(masks="predicted")


def test_predict_names_its_rows_and_columns(model, few):
    table = ragcn.predict(model, few)
    assert (list(table.index), tuple(table.columns)) == (few.names, model.classes)
    np.testing.assert_allclose(table.sum(axis=1), 1, atol=1e-5)
    assert ragcn.predict(model, []).shape == (0, len(model.classes))


def test_labels_change_nothing(model, few):
    relabelled = [copy.copy(clip) for clip in few]
    for clip, label in zip(relabelled, [None, "kick", "unheard of"] * 8, strict=True):
        clip.label = label
    assert ragcn.predict(model, relabelled).equals(ragcn.predict(model, few))


def test_batch_mates_change_nothing(model, few):
    alone = np.concatenate([ragcn.predict(model, clip) for clip in few])
    np.testing.assert_allclose(ragcn.predict(model, few), alone, atol=1e-5)
    np.testing.assert_allclose(ragcn.predict(model, few[::-1]), alone[::-1], atol=1e-5)


def test_a_model_in_training_mode_is_run_in_eval_mode_and_left_as_it_was(model, few):
    training = copy.deepcopy(model).train()
    assert ragcn.predict(training, few).equals(ragcn.predict(model, few))
    assert all(module.training for module in training.modules())


def test_a_wholly_hidden_clip_gets_finite_probabilities(model, few):
    assert np.isfinite(ragcn.predict(model, [degrade.occlude_random(few[0], 1.0), few[10]])).all(axis=None)


def test_a_clip_that_does_not_fit_is_named(model, few):
    with pytest.raises(RagcnError, match=r"'utd20'.*'ntu25'.*clip\.to"):
        ragcn.predict(model, few[0].to("utd20"))
    with pytest.raises(RagcnError, match=r"'flat' is 2D.*3D"):
        ragcn.predict(model, Clip(few[0].positions[..., :2], "ntu25", name="flat"))


@pytest.mark.gpu
def test_a_gpu_gives_the_cpus_probabilities(few, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    on_cpu, on_gpu = (ragcn.load_model("demo-3s", device) for device in ("cpu", "auto"))
    np.testing.assert_allclose(ragcn.predict(on_gpu, few), ragcn.predict(on_cpu, few), atol=1e-2)
    np.testing.assert_allclose(
        ragcn.explain(on_gpu, few[0]).streams[0], ragcn.explain(on_cpu, few[0]).streams[0], atol=1e-2
    )


def test_a_clip_far_longer_than_the_training_clips_gets_no_silent_guess(model, few):
    model, clip = copy.copy(model), few[0]
    model.longest_clip, model.fps = clip.frames, clip.fps
    twice, thrice = (Clip(np.concatenate([clip.positions] * times), "ntu25", name="long") for times in (2, 3))
    assert len(ragcn.predict(model, twice)) == 1 and not ragcn.explain(model, twice).too_long
    with pytest.raises(RagcnError, match=r"'long' lasts.*ragcn\.scan"):
        ragcn.predict(model, thrice)
    assert "the prediction is a guess" in repr(ragcn.explain(model, thrice))
