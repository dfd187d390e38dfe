import shutil

import numpy as np
import pandas as pd
import pytest

import ragcn
from ragcn import Config, RagcnError
from ragcn.core.config import RECIPES
from ragcn.experiments import (
    load_table,
    mean_over_seeds,
    overview,
    paired_difference,
    published,
    robustness_summary,
    save_table,
)
from ragcn.experiments.measures import top_fifth_share
from ragcn.experiments.sweeps import SWEEPS, variants
from ragcn.training.loop import Stage


@pytest.fixture(scope="module")
def ablate(demo, tiny):
    data = ragcn.Dataset("demo", demo.skeleton, demo.train[:6], demo.test[:3])
    return lambda sweep, out, **more: ragcn.ablate(sweep, data, out=out, **tiny | {"epochs": 1, "seeds": [0]} | more)


def test_runs_share_baselines_and_shards_add_up(ablate, tmp_path, monkeypatch):
    whole = ablate("delta", tmp_path / "whole")
    assert sorted(path.name[:2] for path in (tmp_path / "whole").iterdir()) == ["1s"] + ["2s"] * 5
    kept = whole.query("metric == 'kept'").pivot(index="delta", columns="stream", values="value")
    assert kept[2].is_monotonic_increasing
    assert (whole.attrs["source"], whole.attrs["config"]["width"]) == ("simulated", 4)

    for part in (1, 2):
        ablate("delta", tmp_path / f"machine{part}", shard=(part, 2))
        shutil.copytree(tmp_path / f"machine{part}", tmp_path / "gathered", dirs_exist_ok=True)
    monkeypatch.setattr(Stage, "run_epoch", lambda *_: pytest.fail("a finished run was trained again"))
    pd.testing.assert_frame_equal(ablate("delta", tmp_path / "gathered"), whole)


def test_the_control_trains_as_long_as_the_two_stream_model(ablate, tmp_path):
    assert len(overview(ablate("components", tmp_path))) == 10
    stages = {(run.name[:2], *ragcn.read_history(run)["stage"]) for run in tmp_path.iterdir()}
    assert stages == {("1s", "stream 1"), ("1s", "finetune"), ("2s", "finetune"), ("2s", "train")}


@pytest.mark.parametrize("sweep", ["robustness", "masking"])
@pytest.mark.parametrize("recipe", list(RECIPES))
def test_a_rows_recipe_is_the_one_that_was_trained(sweep, recipe):
    base = Config.from_recipe(recipe, width=4, epochs=3)
    found = variants(sweep, base)
    assert recipe in {variant.columns["recipe"] for variant in found}
    for variant in found:
        labelled = Config.from_recipe(variant.columns["recipe"], width=4, epochs=3)
        varied = {name for each in SWEEPS[sweep] for name in each.settings}
        assert set(base.replace(**variant.settings).differences(labelled)) <= varied
    with pytest.raises(RagcnError, match="train_degraded would no longer"):
        variants(sweep, Config(train_degraded=False))


def test_a_base_setting_cannot_change_what_a_label_says():
    base = Config(activation="none", training_masks="shuffled")
    ours = next(each for each in variants("masking", base) if each.columns["variant"] == "our masks")
    assert base.replace(**ours.settings) == Config()


def test_bad_requests_say_what_is_valid(ablate, tmp_path):
    with pytest.raises(RagcnError, match="delta"):
        ablate("threshold", tmp_path)
    with pytest.raises(RagcnError, match="Shard 3/2"):
        ablate("delta", tmp_path, shard=(3, 2))


def test_intervals_are_students_and_differences_are_paired():
    table = pd.DataFrame({"streams": [1] * 3 + [2] * 3, "seed": [0, 1, 2, 2, 1, 0], "value": [1, 2, 3, 3.5, 2.5, 1.5]})
    assert mean_over_seeds(table, "streams").iloc[0].tolist() == pytest.approx(
        [1, 2, 2 - 2.4841, 2 + 2.4841, 3], abs=1e-4
    )
    assert paired_difference(table, "streams", 1).iloc[0].tolist() == [2, 0.5, 0.5, 0.5, 3]


def test_the_nine_conditions_are_averaged_alone():
    rows = [
        (each.kind, str(each.level), float(each in ragcn.degrade.NINE_CONDITIONS))
        for each in ragcn.degrade.suite(ragcn.load_dataset().skeleton)
    ]
    table = pd.DataFrame([("clean", "none", 0.5), *rows], columns=["kind", "level", "accuracy"])
    assert robustness_summary(table).set_index("conditions")["accuracy"].to_dict() == {
        "clean": 0.5,
        "nine conditions": 1,
        "block": 0,
    }


def test_sharpness_runs_from_a_fifth_to_one():
    assert top_fifth_share(np.ones((4, 1, 20))) == pytest.approx(0.2)
    assert top_fifth_share(np.broadcast_to(np.arange(20) - 16.0, (4, 1, 20))) == 1


def test_tables_keep_their_text_types_and_provenance(tmp_path):
    table = pd.DataFrame({"level": ["0.10", "NA", "none"], "seed": [0, 1, 2], "value": [0.5, np.nan, 1]})
    save_table(table, tmp_path / "t.csv", dataset="mine")
    loaded = load_table(tmp_path / "t.csv")
    pd.testing.assert_frame_equal(loaded, table)
    assert (loaded.attrs["dataset"], loaded.attrs["format_version"]) == ("mine", 1)
    (tmp_path / "t.csv").write_text("level;seed;value\n0.1;0;0,5\n")
    with pytest.raises(RagcnError, match=r"t\.csv.*comma-separated"):
        load_table(tmp_path / "t.csv")


def test_published_numbers_are_marked_and_the_misprint_is_flagged():
    assert published().attrs["source"] == "published"
    assert published()["table"].unique().tolist() == ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X"]
    rows = [published(name).query("model == '1s RA-GCN' and benchmark == 'NTU 60 CS'") for name in ("VIII", "X")]
    assert rows[0]["accuracy"].tolist() == rows[1]["accuracy"].tolist()
    assert rows[1]["note"].iloc[1:].str.contains("repeats").all()
