"""The authors' code computes a clip's features first, and then zeroes all nine for each hidden joint."""

import numpy as np
import pytest
import torch

import ragcn
from ragcn import degrade
from ragcn.core.config import stored_settings
from ragcn.inference import logits
from ragcn.nn.features import input_features
from ragcn.nn.prepare import Batch
from tests.support.dense import DenseRAGCN, pad


@pytest.fixture(scope="module")
def dense():
    return DenseRAGCN.seeded(streams=2, width=4).requires_grad_(False)


@pytest.fixture(scope="module")
def model(dense, tmp_path_factory):
    torch.save({"model": dense.state_dict()}, path := tmp_path_factory.mktemp("authors") / "m.pth.tar")
    return ragcn.load_model(path, "cpu")


def visible(clip, occluded):
    hidden = (clip.present & ~occluded.present)[..., None].repeat(3, axis=-1)
    return 1 - pad([clip.with_positions(hidden.astype(np.float32))])[:, :1]


@pytest.mark.parametrize(
    "conditions",
    [
        *([("part", part)] for part in degrade.PARTS),
        [("frame", 0.3)],
        [("block", 3)],
        [("random", 0.4)],
        [("part", "trunk"), ("frame", 0.2), ("jitter 0.1", 0)],
    ],
    ids=str,
)
def test_occluded_clips_get_the_logits_of_the_authors_code(demo, dense, model, conditions):
    clip = demo.test.first("handshake")
    clip = occluded = clip.with_positions(clip.positions.copy())
    clip.positions[:9, 1] = np.nan  # someone who comes in late is not hidden
    for condition in conditions:
        occluded = degrade.Condition(*condition)(occluded)
    expected = dense(pad([clip]), visible(clip, occluded))[0]
    torch.testing.assert_close(logits(model, [occluded])[:, 0], expected, atol=1e-4, rtol=0)
    prepared = model.prepare(occluded)
    torch.testing.assert_close(prepared.transform(prepared.raw[None]), Batch.collate([prepared]).positions)


@pytest.mark.parametrize("where", [np.s_[:, :, 6], np.s_[:, :, 1], np.s_[20:25, :, 1:9]], ids=str)
def test_a_joint_that_the_recording_lacks_is_never_taken_to_be_at_the_camera(demo, model, where):
    clip = demo.test.first("throw")
    lacking = clip.with_positions(clip.positions + np.float32([0, 0, 30]))
    lacking.positions[where] = np.nan
    features = input_features(Batch.collate([model.prepare(lacking)]), 1, model.config)[0, : clip.frames - 1, :1]
    assert not features[where].any()
    assert features[..., 3:].abs().max() < 2


def test_a_model_imported_and_saved_in_version_1_computes_what_it_did(demo, dense, model):
    settings = {name: value for name, value in model.config.to_dict().items() if name != "occlude_features"}
    stored = model.with_settings()
    stored.config = ragcn.Config(**stored_settings(settings))
    occluded = degrade.occlude_part(demo.test.first("throw"), "left arm")
    torch.testing.assert_close(logits(stored, [occluded])[:, 0], dense(pad([occluded]))[0], atol=1e-4, rtol=0)


def test_other_models_learn_nothing_about_what_is_hidden(demo):
    model, occluded = ragcn.load_model("demo-1s"), degrade.occlude_part(demo.test.first("throw"), "trunk")
    assert torch.equal(logits(model, [occluded]), logits(model, [occluded.with_positions(occluded.positions)]))
