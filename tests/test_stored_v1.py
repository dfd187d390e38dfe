"""Files that release 0.1.0 wrote from simulated clips. Every later release must open them whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import ragcn
import viz
from ragcn.experiments import load_table

STORED = Path(__file__).parent / "stored-v1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture(scope="module")
def data():
    return ragcn.load_dataset(STORED / "clips")


def test_the_clips_split_as_they_did(data):
    assert (len(data.train), len(data.test)) == (6, 2)


@pytest.mark.parametrize("name", ["finished-run", "paper-2s.safetensors"])
def test_a_model_computes_what_it_did_also_after_saving_it_again(name, tmp_path):
    clip = ragcn.read_clip(STORED / "clips" / "throw" / "s04.csv")
    clips = [clip, ragcn.degrade.occlude_part(clip, "left arm")]
    model = ragcn.load_model(STORED / name)
    ragcn.save_model(model, tmp_path / "again")
    for each in (model, ragcn.load_model(tmp_path / "again")):
        np.testing.assert_allclose(np.log(ragcn.predict(each, clips)), EXPECTED[name], atol=1e-4)


@pytest.mark.parametrize("every_setting", [False, True])
def test_the_unfinished_run_continues_under_its_stored_settings(data, tmp_path, every_setting):
    run = shutil.copytree(STORED / "unfinished-run", tmp_path / "run")
    stored, before = json.loads((run / "run.json").read_text())["config"], ragcn.read_history(run)
    chosen = ("streams", "width", "frames", "epochs", "batch_size", "finetune_share")
    settings = stored if every_setting else {name: stored[name] for name in chosen}
    model = ragcn.train(data, out=run, progress=False, **settings)
    assert json.loads(json.dumps(model.config.to_dict())).items() >= stored.items()
    assert (model.config.schedule, model.config.pooling, model.logit_scale) == ("together", "all", None)
    assert (model.config.trim, model.config.time_warp, model.config.part_share) == (0.12, 0.12, 0.4)
    history = ragcn.read_history(run)
    assert len(history) == 4
    np.testing.assert_allclose(history["loss"][:2], before["loss"])
    assert ragcn.train(data, out=run, **settings).name == model.name


@pytest.mark.parametrize("name", ["cam.safetensors", "deeplift.safetensors"])
def test_an_explanation_loads_and_draws(name, tmp_path):
    found, expected = ragcn.Explanation.load(STORED / name), EXPECTED[name]
    assert (found.target, found.ranking().index[0]) == (expected["target"], expected["top joint"])
    assert (found.logit, list(found.score.shape)) == (pytest.approx(expected["logit"]), expected["shape"])
    assert viz.save(found, tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_a_result_table_loads_and_draws():
    table = load_table(STORED / "streams.csv")
    assert (len(table), table["value"].sum()) == pytest.approx(tuple(EXPECTED["streams.csv"].values()))
    assert any(axes.lines for axes in viz.stream_ablation(table).axes)
