"""No GPU is needed: these tests show what a stand-in can, and nothing about real kernels."""

import os
import sys
import warnings

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import ragcn
from ragcn import RAGCN, Config, RagcnError, devices
from ragcn.devices import Hardware, choose_device, describe_device
from ragcn.nn.model import loss
from ragcn.nn.prepare import Batch
from ragcn.training.batches import Feed
from ragcn.training.optimizers import optimizers_for
from tests.support import faults

META = torch.device("meta")
needs_no_gpu = pytest.mark.skipif(
    torch.cuda.is_available() or torch.backends.mps.is_available() or sys.platform == "win32",
    reason="pretends to have a GPU, with a shell script",
)


class Recorded(TorchDispatchMode):
    """Lists the kernels that run. On the meta device, which holds no values, all tensors are equal."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        self.calls.append((str(kernel), args))
        return True if kernel is torch.ops.aten.equal.default and args[0].is_meta else kernel(*args, **kwargs or {})

    def of(self, name):
        return [args for kernel, args in self.calls if name in kernel]


@pytest.fixture
def idle_gpu(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA RTX A4000, 535.104'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_nvidia_card", devices._nvidia_card.__wrapped__)


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "NVIDIA L4")
    monkeypatch.setattr(torch, "ones", lambda *_, device: torch.zeros(1))


@needs_no_gpu
@pytest.mark.parametrize(("build", "cure"), [(None, "has no CUDA.*whl/cu132"), ("13.0", "driver 580.*whl/cu126")])
def test_a_gpu_that_pytorch_cannot_see_gets_its_cure(idle_gpu, monkeypatch, build, cure):
    monkeypatch.setattr(torch.version, "cuda", build)
    with pytest.warns(UserWarning, match=f"Running on the CPU.*RTX A4000, driver 535.104.*{cure}"):
        assert choose_device().type == "cpu"
    with pytest.raises(RagcnError, match=cure):
        choose_device("cuda")


@needs_no_gpu
def test_whoever_chooses_the_cpu_is_not_warned(idle_gpu, monkeypatch):
    with warnings.catch_warnings(action="error"):
        assert choose_device("cpu").type == "cpu"
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        assert describe_device().startswith("Running on the CPU, with")


@needs_no_gpu
def test_a_gpu_that_is_too_old_gets_its_cure(two_gpus, monkeypatch):
    def launch(*_, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nFor debugging...")

    monkeypatch.setattr(torch, "ones", launch)
    with pytest.warns(UserWarning, match="no kernel image.*older than Turing.*whl/cu126"):
        assert choose_device().type == "cpu"


def test_a_usable_gpu_comes_first_and_each_process_takes_its_own(two_gpus, monkeypatch):
    assert describe_device() == "Running on the GPU cuda:0 (NVIDIA L4)."
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert choose_device() == choose_device(torch.device("cuda", 1)) == torch.device("cuda", 1)
    with pytest.raises(RagcnError, match="no cuda:2: PyTorch sees 2"):
        choose_device("cuda:2")


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cpu:3", ""])
def test_an_unknown_device_is_refused(name):
    with pytest.raises(RagcnError, match=r"not available.*auto.*cpu"):
        choose_device(name)


@pytest.mark.parametrize(("device", "waits"), [("cuda", False), ("mps", True)])
def test_only_copies_to_cuda_skip_the_wait(monkeypatch, device, waits):
    batch = Batch.of(torch.zeros(1, 4, 1, 1, 3), torch.ones(1, 4, 1, 1, dtype=torch.bool), 4)
    monkeypatch.setattr(torch.Tensor, "to", lambda _, device, non_blocking: not non_blocking, raising=False)
    sent = batch.to(torch.device(device))
    assert [sent.positions, sent.present, sent.rows] == [waits] * 3


@pytest.mark.parametrize("training", [False, True])
def test_on_mps_batch_norm_gets_contiguous_input_and_gives_the_same_gradients(few, monkeypatch, training):
    torch.manual_seed(0)
    model = RAGCN(Config(streams=1, width=4), "ntu25", few.classes).double().train(training)
    batch = Batch.collate([model.prepare(clip) for clip in few[:4]])
    batch = Batch.of(batch.positions.double(), batch.present, batch.extent)

    def gradients():
        with Recorded() as kernels:
            found = torch.autograd.grad(loss(model(batch), torch.arange(4)), list(model.parameters()))
        return found, [args[1].is_contiguous() for args in kernels.of("batch_norm_backward")]

    expected, contiguous = gradients()
    assert not all(contiguous)
    monkeypatch.setattr(torch.Tensor, "is_mps", True, raising=False)
    found, contiguous = gradients()
    assert all(contiguous)
    torch.testing.assert_close(found, expected)


def test_gradients_reach_the_joints_on_a_device_with_no_kernel_that_mps_lacks(demo):
    model = ragcn.load_model("demo-1s", "cpu")
    model.config = model.config.replace(repair=True)
    prepared = model.prepare(faults.FAULTS["all at once"](demo.test.first("wave")))
    raw = prepared.raw[None].to(META).requires_grad_()
    with Recorded() as kernels:
        prepared.transform(raw).sum().backward()
    assert raw.grad.device == META
    assert not kernels.of("upsample")
    assert not [args for _, args in kernels.calls if any(getattr(arg, "dtype", 0) == torch.float64 for arg in args)]


def test_a_padded_model_waits_for_its_device_once_a_stream(few):
    model = RAGCN(Config.from_recipe("paper", streams=2, width=4), "ntu25", few.classes).to(META).eval()
    batch = Batch.collate([model.prepare(few[0])]).to(META)
    with torch.no_grad():
        model(batch)
        with Recorded() as kernels:
            model(batch)
    assert len(kernels.of("aten.equal")) == 2


def test_a_training_step_reads_nothing_back_from_its_device(few):
    """Any read of a value on the meta device raises an error."""
    model = RAGCN(Config(streams=2, width=4), "ntu25", few.classes).to(META).train()
    feed = Feed(few, torch.zeros(len(few), dtype=torch.long), model.prepare, Hardware(META, torch.float32))
    step = next(feed.epoch([0]))
    with Recorded() as kernels:
        loss(model(step.batch, labels=step.labels, masked=step.masked), step.labels).backward()
        optimizers_for(model, 0.01, Hardware(META, torch.float32))["muon"].step()
    assert step.indices.is_meta
    assert not kernels.of("aten.equal")
