import pytest
from typer.testing import CliRunner

import ragcn
from ragcn import RagcnError
from ragcn.cli.commands import app


def run(*arguments):
    return CliRunner().invoke(app, ["explain", *map(str, arguments)], catch_exceptions=False).output


def test_an_input_is_never_overwritten(tmp_path):
    model = tmp_path / "model.png"
    ragcn.save_model(ragcn.load_model("demo-1s"), model)
    (tmp_path / "link.pdf").symlink_to(model)
    before = model.read_bytes()
    with pytest.raises(RagcnError, match=r"link\.pdf is an input"):
        run("demo", "--clip", "wave", "-m", model, "-o", tmp_path / "a.png", "-o", tmp_path / "link.pdf")
    assert model.read_bytes() == before and not (tmp_path / "a.png").exists()


def test_the_device_is_the_one_that_was_asked_for(tmp_path):
    with pytest.raises(RagcnError, match="tpu"):
        run("demo", "--clip", "wave", "-m", "demo-1s", "--device", "tpu", "-o", tmp_path / "a.png")
