"""Where, at what precision and with how many processes a model runs."""

import os
import subprocess
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import torch
import torch.distributed as dist

from ragcn.core.errors import RagcnError, check_choice

PRECISIONS = ("auto", "float32", "bfloat16", "float16")
_MOST_WORKERS = 4
_INDEX = "https://download.pytorch.org/whl"
_OLDER = (
    "For a driver before 580, or a GPU older than Turing (GTX 16 and RTX 20), run pip uninstall -y torch, then "
    f"pip install torch --index-url {_INDEX}/cu126. That build needs Python 3.14."
)


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """Find the device to run on. An NVIDIA GPU that cannot be used gets a warning that says how to mend that.

    Args:
        name: "cpu", "cuda", "cuda:1" or "mps". "auto" takes CUDA, else Apple's MPS, else the CPU. Under torchrun,
            each process takes its own GPU.

    Returns:
        The device.

    Examples:
        >>> choose_device("cpu")
        device(type='cpu')
    """
    kind, _, index = str(name).partition(":")
    if kind in ("auto", "cuda") and (index or "0").isdigit():
        gpu = torch.device("cuda", int(index or os.environ.get("LOCAL_RANK", "0")))
        obstacle = _obstacle(gpu)
        if obstacle and kind == "cuda":
            raise RagcnError(obstacle)
        if obstacle:
            warnings.warn(f"Running on the CPU. {obstacle}", stacklevel=1)
        elif torch.cuda.is_available():
            return gpu
    others = ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name == "auto":
        return torch.device(others[0])
    if kind not in others or index not in ("", "0"):
        usable = ["auto", "cuda", *others] if torch.cuda.is_available() else ["auto", *others]
        raise RagcnError(f"Device {str(name)!r} is not available here. Choose from: {', '.join(usable)}.")
    return torch.device(kind)


def _obstacle(gpu: torch.device) -> str | None:
    """Why an NVIDIA GPU that is present cannot be used, with the cure."""
    if not torch.cuda.is_available():
        hidden_on_purpose = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        card = None if hidden_on_purpose else _nvidia_card()
        if card is None:
            return None
        if torch.version.cuda is None:
            return (
                f"This machine has a GPU ({card}), but this build of PyTorch has no CUDA, like PyPI's for Windows. Run "
                f"pip uninstall -y torch, then pip install torch --index-url {_INDEX}/cu132. {_OLDER}"
            )
        return (
            f"This machine has a GPU ({card}), but PyTorch, built for CUDA {torch.version.cuda}, cannot start it. "
            f"CUDA 13 needs driver 580 or newer, so update the driver if you can. {_OLDER}"
        )
    if gpu.index >= torch.cuda.device_count():
        raise RagcnError(f"There is no {gpu}: PyTorch sees {torch.cuda.device_count()} GPU(s), counted from 0.")
    try:
        torch.ones(1, device=gpu).item()
    except RuntimeError as error:
        cure = _OLDER if "no kernel image" in str(error) else "See in nvidia-smi whether another program holds it."
        return f"{gpu} fails with: {str(error).splitlines()[0]}. {cure}"
    return None


@cache
def _nvidia_card() -> str | None:
    """The first GPU's name and driver, whether or not PyTorch can use it."""
    command = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        cards = subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout
    except OSError, subprocess.SubprocessError:
        return None
    name, _, driver = cards.partition("\n")[0].rpartition(", ")
    return f"{name}, driver {driver}" if name else None


def describe_device(device: str | torch.device = "auto") -> str:
    """Say which device is in use.

    Args:
        device: A model's `.device`. By default, the one that `load_model` and `train` choose.

    Returns:
        A sentence, such as "Running on the GPU cuda:0 (NVIDIA L4)."

    Examples:
        >>> describe_device("cpu").startswith("Running on the CPU")
        True
    """
    chosen = choose_device(device)
    if chosen.type == "cuda":
        return f"Running on the GPU {chosen} ({torch.cuda.get_device_name(chosen)})."
    if chosen.type == "mps":
        return "Running on Apple's GPU (mps)."
    threads = torch.get_num_threads()
    return "Running on the CPU, with 1 thread." if threads == 1 else f"Running on the CPU, with {threads} threads."


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """Find the precision to train in.

    Args:
        name: One of `PRECISIONS`. "auto" takes half precision only where the hardware computes in it natively, since
            emulation is slower than float32.
        device: The device to train on.

    Returns:
        The type that convolutions and products run in.
    """
    check_choice("precision", name, PRECISIONS)
    if name != "auto":
        return getattr(torch, name)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


@dataclass(frozen=True)
class Hardware:
    """Where one process of a training run computes, and which of how many `processes` it is."""

    device: torch.device
    dtype: torch.dtype
    rank: int = 0
    processes: int = 1

    def autocast(self) -> torch.autocast:
        """A context in which the network runs at this precision."""
        half = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if half else None, enabled=half)

    @property
    def loader_workers(self) -> int:
        """A GPU outruns one core's augmentation. On a CPU, workers would only compete with the network."""
        if self.device.type != "cuda":
            return 0
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        on_this_machine = int(os.environ.get("LOCAL_WORLD_SIZE", self.processes))
        return max(0, min(_MOST_WORKERS, cores // on_this_machine - 1))


@contextmanager
def hardware(device: str, precision: str) -> Iterator[Hardware]:
    """Set up a training run, and join torchrun's process group, if there is one, for the length of the block.

    Args:
        device: As for `choose_device`.
        precision: As for `choose_precision`.

    Yields:
        This process's hardware.
    """
    chosen = choose_device(device)
    dtype = choose_precision(precision, chosen)
    joins = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized()
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    if joins:
        dist.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    # Only deterministic kernels let a resumed run reach the weights of an unbroken one.
    deterministic, torch.backends.cudnn.deterministic = torch.backends.cudnn.deterministic, True
    try:
        if dist.is_available() and dist.is_initialized():
            yield Hardware(chosen, dtype, dist.get_rank(), dist.get_world_size())
        else:
            yield Hardware(chosen, dtype)
    finally:
        torch.backends.cudnn.deterministic = deterministic
        if joins:
            dist.destroy_process_group()
