import json
import shutil

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import ragcn
from ragcn import RAGCN, Config, RagcnError
from ragcn.models.checkpoint import SHIPPED


@pytest.mark.parametrize(
    "settings", [{"streams": 1}, {"streams": 4, "delta": 0.6}, {"recipe": "paper", "masks": "stored", "body_slots": 2}]
)
def test_save_and_load_give_equal_outputs(tmp_path, few, settings):
    reference = ragcn.load_model("demo-1s").reference
    model = RAGCN(
        Config.from_recipe(width=4, **settings), "ntu25", ["</b>$x$", "é", "c"], reference=reference, name="mine"
    )
    ragcn.save_model(model, tmp_path / "m.safetensors")
    loaded = ragcn.load_model(tmp_path / "m.safetensors")
    assert (loaded.config, loaded.name, loaded.skeleton.to_dict()) == (model.config, "mine", model.skeleton.to_dict())
    assert ragcn.predict(loaded, few).equals(ragcn.predict(model, few))


def test_loading_leaves_the_random_state_alone():
    state = torch.get_rng_state()
    ragcn.load_model("demo-1s")
    assert torch.equal(torch.get_rng_state(), state)


def test_the_file_can_be_replaced_while_its_model_is_in_use(tmp_path, few):
    path = shutil.copy(SHIPPED / "demo.safetensors", tmp_path / "m.safetensors")
    model = ragcn.load_model(path)
    before = ragcn.predict(model, few)
    path.write_bytes(bytes(path.stat().st_size))
    assert ragcn.predict(model, few).equals(before)


@pytest.mark.parametrize("name", ["m.safetensors", "m.pth.tar"])
@pytest.mark.parametrize("content", [b"", b"hello", (SHIPPED / "demo.safetensors").read_bytes()[:50_000]], ids=len)
def test_a_damaged_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RagcnError, match=f"{name}.*damaged"):
        ragcn.load_model(tmp_path / name)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with safe_open(SHIPPED / "demo.safetensors", "pt") as file:
        header = json.loads(file.metadata()["ragcn"]) | {"format_version": 99}
    save_file(load_file(SHIPPED / "demo.safetensors"), tmp_path / "m.safetensors", {"ragcn": json.dumps(header)})
    with pytest.raises(RagcnError, match=r"version 99.*Upgrade"):
        ragcn.load_model(tmp_path / "m.safetensors")


def test_an_unknown_name_lists_the_shipped_models(tmp_path):
    with pytest.raises(RagcnError, match="utd-mhad-3s"):
        ragcn.load_model("utd-3s")
    with pytest.raises(RagcnError, match="interrupted"):
        ragcn.load_model(tmp_path)


@pytest.mark.parametrize("name", ["m.pt", "m.pth", "m.pth.tar", "m"])
def test_a_saved_model_opens_under_any_name(tmp_path, few, name):
    ragcn.save_model(model := ragcn.load_model("demo-1s"), tmp_path / name)
    assert ragcn.predict(ragcn.load_model(tmp_path / name), few).equals(ragcn.predict(model, few))
