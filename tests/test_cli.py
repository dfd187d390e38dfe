import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import ragcn
from ragcn import RagcnError
from ragcn.cli.commands import app
from ragcn.cli.lab import copy_notebooks


def run(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def clips(tmp_path, monkeypatch, demo):
    """The working folder holds clips/, with a folder of CSV files for each class."""
    monkeypatch.chdir(tmp_path)
    for clip in (*demo.train[:96], *demo.test[:12]):
        if clip.label in ("wave", "squat"):
            ragcn.data.write_csv(clip, tmp_path / "clips" / clip.label / f"{clip.name}.csv")
    return f"clips --skeleton ntu25 --subject-pattern _s(\\d+)_ --test-subjects {demo.test[0].subject}"


def test_help_loads_no_large_library_and_errors_are_one_line():
    script = "import sys, ragcn.cli; print(list({'torch', 'numpy', 'pandas'} & set(sys.modules))); ragcn.cli.main()"
    result = subprocess.run(
        [sys.executable, "-c", script, "train", "demo", "-o", "x", "--streams", "9"], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (
        1,
        "[]\n",
        "ragcn: streams must be between 1 and 4, not 9.\n",
    )


def test_from_a_folder_to_a_model_its_scores_and_a_figure(clips, tmp_path):
    assert "squat" in run(f"info {clips}")
    (tmp_path / "small.toml").write_text("width = 4\nframes = 8\nepochs = 5\nstreams = 2")
    run(f"train {clips} --config small.toml --epochs 2 --no-fill-gaps --features raw --hold-out 01 -o run")
    expected = ragcn.Config(width=4, frames=8, epochs=2, streams=2, fill_gaps=False, features=["raw"])
    assert ragcn.load_model("run").config == expected
    assert "validation_accuracy" in ragcn.read_history("run")

    printed = run(f"evaluate run {clips} --robustness -o scores")
    assert "of 2 simulated clips correct" in printed
    assert "jitter 0.05" in printed
    assert len(list((tmp_path / "scores").glob("*.csv"))) == 4
    with pytest.raises(RagcnError, match=r"robustness\.csv would pass for"):
        run(f"evaluate demo-1s {clips} -o scores")

    file = next((tmp_path / "clips" / "wave").iterdir())
    run(f"explain {file} --skeleton ntu25 -m run --target squat --frame 3 --frame 9 --columns 1 -o a.svg -o a.html")
    assert all("squat" in (tmp_path / name).read_text(encoding="utf-8") for name in ("a.svg", "a.html"))


def test_shards_of_a_sweep_are_gathered(clips):
    command = f"ablate streams {clips} --width 2 --frames 4 --epochs 1 --seeds 1"
    assert "Part 2/2 is done" in run(f"{command} --shard 2/2")
    assert "latency" in run(command)
    assert ragcn.experiments.load_table("runs/ablations/streams.csv")["streams"].unique().tolist() == [1, 2, 3, 4]


def test_explain_maps_a_clip_only_when_asked(tmp_path):
    command = f"explain demo --clip throw -m utd-mhad-1s -o {tmp_path}/a.png"
    with pytest.raises(RagcnError, match=r"'ntu25'.*'utd20'.*--map"):
        run(command)
    run(f"{command} --map")
    assert (tmp_path / "a.png").exists()


def test_lab_copies_the_notebooks_and_keeps_edited_ones(tmp_path):
    quickstart = copy_notebooks(tmp_path)
    copies = sorted(tmp_path.iterdir())
    quickstart.write_text("edited")
    copies[-1].unlink()
    assert copy_notebooks(tmp_path).name == "01_quickstart.ipynb"
    assert (quickstart.read_text(), sorted(tmp_path.iterdir())) == ("edited", copies)


def test_explain_reads_a_file_on_the_models_own_layout(tmp_path):
    mouse = ragcn.Skeleton(["snout", "back", "tail"], [(0, 1), (1, 2)])
    ragcn.save_model(ragcn.RAGCN(ragcn.Config(width=2), mouse, ["groom", "rear"]), tmp_path / "model")
    ragcn.data.write_csv(ragcn.Clip(np.random.default_rng(0).normal(size=(9, 3, 3)), mouse), tmp_path / "a.csv")
    run(f"explain {tmp_path}/a.csv -m {tmp_path}/model -o {tmp_path}/a.html")
    assert "snout" in (tmp_path / "a.html").read_text(encoding="utf-8")
