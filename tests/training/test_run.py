import json
import signal
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
import torch

import ragcn
from ragcn import RagcnError
from ragcn.devices import choose_device
from ragcn.training.loop import Stage


def same_weights(a, b):
    return all(
        torch.equal(x.cpu(), y.cpu()) for x, y in zip(a.state_dict().values(), b.state_dict().values(), strict=True)
    )


def stop_after(epochs):
    def on_epoch(history):
        if len(history) == epochs:
            raise KeyboardInterrupt

    return on_epoch


@pytest.mark.parametrize("device", ["cpu", pytest.param("auto", marks=pytest.mark.gpu)])
def test_training_learns_and_records_its_run(tmp_path, demo, device):
    clips = [clip for clip in demo.train[:180] if clip.label in ("wave", "squat", "handshake")]
    kept, held = ragcn.hold_out(clips, [clips[0].subject])
    model = ragcn.train(
        kept, streams=2, width=8, frames=16, epochs=12, batch_size=8, validation=held, out=tmp_path, device=device
    )
    assert not set(kept.subjects) & set(held.subjects)
    assert ragcn.evaluate(model, held).accuracy >= 0.8
    history, record = ragcn.read_history(tmp_path), json.loads((tmp_path / "run.json").read_text())
    assert history["stage"].tolist() == ["calibration"] * 12 + ["stream 1"] * 12 + ["stream 2"] * 12
    assert history["validation_accuracy"].iloc[-1] == pytest.approx(ragcn.evaluate(model, held).accuracy)
    assert (record["format_version"], record["config"]["seed"], record["environment"]["torch"]) == (
        2,
        0,
        version("torch"),
    )
    assert same_weights(ragcn.load_model(tmp_path), model)


@pytest.mark.parametrize(
    "settings", [{}, {"optimizer": "sgd", "dropout": 0.5, "precision": "float32", "schedule": "together"}]
)
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, few, tiny, settings):
    settings = tiny | settings | {"streams": 2, "finetune_share": 1.0}
    for epochs in range(1, 7):  # within each stage, between them, and before the model is saved
        with pytest.raises(KeyboardInterrupt):
            ragcn.train(few, out=tmp_path, on_epoch=stop_after(epochs), **settings)
    assert same_weights(ragcn.train(few, out=tmp_path, **settings), ragcn.train(few, **settings))
    assert ragcn.read_history(tmp_path)["epoch"].tolist() == [1, 2, 3, 4, 5, 6]


def test_a_killed_run_resumes_and_imported_no_drawing_library(tmp_path, few, tiny):
    script = f"""
import os, signal, sys, torch, ragcn
torch.set_num_threads(1)
def die(history):
    print(*[name for name in ("captum", "matplotlib", "plotly", "viz") if name in sys.modules], end="", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
ragcn.train(ragcn.load_dataset("demo").train[:24], out=sys.argv[1], on_epoch=die, **{tiny})
"""
    killed = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert (killed.returncode, killed.stdout) == (-signal.SIGKILL, "")
    assert same_weights(ragcn.train(few, out=tmp_path, **tiny), ragcn.train(few, **tiny))


def test_a_finished_run_is_never_overwritten(tmp_path, few, tiny):
    model = ragcn.train(few, out=tmp_path, **tiny)
    files, shown = {path: path.read_bytes() for path in tmp_path.iterdir()}, []
    assert same_weights(ragcn.train(few, out=tmp_path, on_epoch=shown.append, **tiny), model)
    assert [len(history) for history in shown] == [len(ragcn.read_history(tmp_path))]
    with pytest.raises(RagcnError, match="seed is 0, not 1"):
        ragcn.train(few, out=tmp_path, seed=1, **tiny)
    with pytest.raises(RagcnError, match="its data is"):
        ragcn.train([clip.with_positions(clip.positions * 2) for clip in few], out=tmp_path, **tiny)
    assert files == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_shared_baseline_equals_pretraining_and_the_seed_matters(few, tiny):
    state, tiny = torch.get_rng_state(), tiny | {"schedule": "together", "calibrate": False}
    baseline = ragcn.train(few, streams=1, **tiny)
    assert torch.equal(torch.get_rng_state(), state)
    assert same_weights(ragcn.train(few, streams=2, baseline=baseline, **tiny), ragcn.train(few, streams=2, **tiny))
    assert not same_weights(ragcn.train(few, streams=1, seed=1, **tiny), baseline)
    with pytest.raises(RagcnError, match="window is 5, not 9"):
        ragcn.train(few, baseline=baseline, window=9, **tiny)


def test_streams_without_masks_are_not_clones(few, tiny):
    first, second = ragcn.train(few, streams=2, activation="none", schedule="together", **tiny).streams
    assert not torch.allclose(first.classifier.weight, second.classifier.weight)


def test_the_paper_recipe_and_2d_clips_train(few, tiny):
    flat = [ragcn.Clip(clip.positions[..., :2], "ntu25", clip.label) for clip in few[:12]]
    for model in (ragcn.train(flat, recipe="paper", **tiny | {"frames": 120, "epochs": 1}), ragcn.train(flat, **tiny)):
        assert np.isfinite(ragcn.predict(model, flat)).all(axis=None)


def test_a_non_finite_loss_says_what_to_change(tmp_path, few, tiny):
    with pytest.raises(RagcnError, match="Lower learning_rate"):
        ragcn.train(few, optimizer="sgd", learning_rate=1e30, out=tmp_path, **tiny)
    assert not (tmp_path / "model.safetensors").exists()


def test_out_of_memory_says_what_to_change_and_the_folder_can_be_used_again(tmp_path, few, tiny, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Stage, "run_epoch", lambda *_: torch.empty(2**60, dtype=torch.uint8))
        with pytest.raises(RagcnError, match=r"Out of memory.*batch_size \(now 12\)"):
            ragcn.train(few, out=tmp_path, **tiny)
    assert ragcn.train(few, out=tmp_path, **tiny | {"batch_size": 8}).config.batch_size == 8


def test_unusable_clips_and_devices_are_refused(few, tiny):
    with pytest.raises(RagcnError, match="'bare' has no label"):
        ragcn.train([*few, ragcn.Clip(few[0].positions, "ntu25", name="bare")], **tiny)
    with pytest.raises(RagcnError, match="at least two classes"):
        ragcn.train(few[:1], **tiny)
    with pytest.raises(RagcnError, match="layout 'body25'"):
        ragcn.train([*few, ragcn.Clip(few[0].positions, "body25", "wave", channels="xyz")], **tiny)
    with pytest.raises(RagcnError, match=r"not available.*cpu"):
        choose_device("abacus")


def test_two_processes_under_torchrun_agree_and_resume(tmp_path, tiny):
    (tmp_path / "job.py").write_text(f"""
import os, sys, torch.distributed as dist, ragcn
from ragcn.training.fingerprint import model_fingerprint
from ragcn.training.folder import RunFolder
dist.init_process_group("gloo")
clips, settings = ragcn.load_dataset("demo").train[:24], dict(streams=2, **{tiny})
unbroken = ragcn.train(clips, **settings)
save = RunFolder.save_progress
def save_and_stop(*args):
    save(*args)
    raise KeyboardInterrupt
RunFolder.save_progress = save_and_stop
try:
    ragcn.train(clips, out="run", **settings)
except KeyboardInterrupt:
    RunFolder.save_progress = save
resumed = ragcn.train(clips, out="run", **settings)
open("rank" + os.environ["RANK"], "w").write(model_fingerprint(unbroken) + " " + model_fingerprint(resumed))
dist.destroy_process_group()
""")
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    subprocess.run(
        [*command, "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "job.py"],
        cwd=tmp_path,
        check=True,
        timeout=300,
    )
    assert len({word for rank in "01" for word in (tmp_path / f"rank{rank}").read_text().split()}) == 1
    assert json.loads((tmp_path / "run" / "run.json").read_text())["environment"]["processes"] == 2
    assert len(ragcn.read_history(tmp_path / "run")) == 6


def test_a_trained_model_is_named_apart_from_shipped_ones_and_other_runs(few, tiny, tmp_path):
    first, second = (ragcn.train(few, streams=1, seed=seed, out=tmp_path / str(seed), **tiny) for seed in (0, 1))
    tuned = ragcn.train(few, streams=2, baseline=tmp_path / "0", **tiny)
    assert ragcn.load_model(tmp_path / "0").name == first.name != second.name
    assert (first.name[:-4], tuned.name[:-4]) == ("demo-1s-", "demo-2s-")
