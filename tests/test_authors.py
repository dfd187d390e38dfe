import json
import pathlib
import runpy

import numpy as np
import pytest
import torch

import ragcn
from ragcn.inference import logits
from ragcn.models.torch_files import read_weights
from tests.support.dense import DenseRAGCN, pad


def save_as_the_authors_did(checkpoint, path):
    torch.save(checkpoint, path, _use_new_zipfile_serialization=False)
    return path


@pytest.mark.parametrize("case", ["baseline_L9_D3_120", "3s_L5_D2_60"])
def test_logits_match_those_of_the_authors_network(real_data, tmp_path, case):
    folder = real_data.parent / "released-checkpoint"
    if not folder.exists():
        pytest.skip("needs the logits of the authors' network")
    fixture, expected = runpy.run_path(folder / "fixture.py"), json.loads((folder / "expected.json").read_text())[case]
    model = ragcn.load_model(save_as_the_authors_did(fixture["checkpoint"](case), tmp_path / "m.pth.tar"))
    found = logits(model, [ragcn.Clip(positions, "ntu25") for positions in fixture["clips"]()])
    np.testing.assert_allclose(found, [[each["logits"], *each["streams"]] for each in expected], atol=1e-4, rtol=0)


def test_an_imported_model_equals_the_dense_network_and_can_be_explained_and_saved(tmp_path, demo):
    dense, clips = DenseRAGCN.seeded(streams=2, width=4), [demo.test.first("throw"), demo.test.first("handshake")]
    model = ragcn.load_model(save_as_the_authors_did({"model": dense.state_dict()}, tmp_path / "m.pth.tar"))
    assert (model.classes[6], model.config.masks) == ("throw", "stored")
    torch.testing.assert_close(logits(model, clips)[:, 0], dense(pad(clips))[0].detach(), atol=1e-4, rtol=0)

    cam = ragcn.explain(model, clips[0])
    assert float(cam.score.sum()) + cam.bias == pytest.approx(cam.logit, abs=1e-4)
    ragcn.save_model(model.with_settings(masks="none"), tmp_path / "m.safetensors")
    assert ragcn.predict(ragcn.load_model(tmp_path / "m.safetensors").with_settings(masks="stored"), clips).equals(
        ragcn.predict(model, clips)
    )


@pytest.mark.parametrize("zipped", [False, True])
def test_weights_are_read_as_they_were_saved(tmp_path, zipped):
    shared = torch.arange(24.0).view(2, 3, 4)
    weights = torch.nn.BatchNorm1d(3).state_dict() | {
        "turned": shared.permute(2, 0, 1),
        "slice": shared[1, :, ::2],
        "parameter": torch.nn.Parameter(torch.rand(2, 2).double()),
        "half": torch.rand(3).half(),
        "nothing": torch.zeros(0),
    }
    saved = {"optimizer": {"state": {1: torch.ones(5, dtype=torch.int32)}}, "model": weights, "epoch": 3}
    torch.save(saved, tmp_path / "m.pt", _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(read_weights(tmp_path / "m.pt", "model"), weights, atol=0, rtol=0)


def test_a_damaged_checkpoint_is_named(tmp_path):
    path = save_as_the_authors_did({"model": DenseRAGCN.seeded(streams=1, width=1).state_dict()}, tmp_path / "m.pth")
    content = path.read_bytes()
    for length in np.linspace(0, len(content) - 1, 25, dtype=int):
        path.write_bytes(content[:length])
        with pytest.raises(ragcn.RagcnError, match=r"m\.pth"):
            ragcn.load_model(path)


def test_a_small_file_cannot_claim_a_huge_tensor(tmp_path):
    path = save_as_the_authors_did({"model": {"A": torch.zeros(1).expand(10**6, 10**6)}}, tmp_path / "m.pth")
    with pytest.raises(ragcn.RagcnError, match="more values than the file holds"):
        ragcn.load_model(path)


@pytest.mark.parametrize("zipped", [False, True])
def test_a_checkpoint_cannot_run_code(tmp_path, zipped):
    class Touches:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "ran",)

    torch.save({"model": Touches()}, tmp_path / "m.pth.tar", _use_new_zipfile_serialization=zipped)
    with pytest.raises(ragcn.RagcnError, match=r"m\.pth\.tar.*not loaded"):
        ragcn.load_model(tmp_path / "m.pth.tar")
    assert not (tmp_path / "ran").exists()


def test_another_networks_checkpoint_is_named(tmp_path):
    with pytest.raises(ragcn.RagcnError, match=r"other\.pt is not one of the RA-GCN authors'"):
        ragcn.load_model(save_as_the_authors_did({"model": torch.nn.Linear(2, 2).state_dict()}, tmp_path / "other.pt"))
