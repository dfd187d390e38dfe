import dataclasses
from pathlib import Path

import pytest

from ragcn import Config, RagcnError
from ragcn.training.optimizers import rate_factor


def test_the_paper_recipe_is_section_iv_b():
    config = Config.from_recipe("paper")
    assert (config.frames, config.resample, config.width, config.dropout, config.weight_decay) == (
        300,
        False,
        64,
        0.5,
        1e-4,
    )
    assert (config.epochs, config.finetune_epochs, config.max_distance, config.window, config.delta) == (
        60,
        60,
        2,
        5,
        0.3,
    )
    rates = [config.learning_rate * rate_factor(config.optimizer, (epoch + 0.5) / 60) for epoch in range(60)]
    assert rates == pytest.approx([0.1] * 20 + [0.01] * 20 + [0.001] * 20)


def test_toml_is_read_and_overridden(tmp_path):
    (tmp_path / "c.toml").write_text('recipe = "paper"\r\nstreams = 2\r\nfeatures = ["raw"]\r\ndelta = 1', "utf-8-sig")
    expected = Config.from_recipe("paper", streams=4, features=("raw",), delta=1.0)
    assert Config.from_toml(tmp_path / "c.toml", streams=4) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("streams = 5", "between 1 and 4"),
        ("stream = 2", "Did you mean 'streams'"),
        ('epochs = "ten"', "epochs must be"),
        ("epochs = true", "epochs must be"),
        ("delta = nan", "between 0 and 1"),
        ("window = 4", "odd"),
        ("frames = 30", "multiple of 4"),
        ("features = []", "relative"),
        ('recipe = "mine"', "paper"),
        ("streams 2", "line 1"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(RagcnError, match=rf"c\.toml.*{message}"):
        Config.from_toml(tmp_path / "c.toml")


def test_the_manual_lists_every_setting():
    page = (Path(__file__).parents[1] / "docs" / "training.md").read_text(encoding="utf-8")
    assert [field.name for field in dataclasses.fields(Config) if f"`{field.name}`" not in page] == []
