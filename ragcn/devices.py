"""Where, at what precision and with how many processes a model runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist

from ragcn.core.errors import RagcnError, check_choice

PRECISIONS = ("auto", "float32", "bfloat16", "float16")
_MOST_WORKERS = 4


def choose_device(name: str = "auto") -> torch.device:
    """CUDA, else MPS, else the CPU. Under torchrun, each process takes its own GPU."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind in available if available[kind]]
    kind, _, index = (usable[0] if name == "auto" else name).partition(":")
    if kind not in usable or not (index or "0").isdigit():
        raise RagcnError(f"Device {name!r} is not available here. Choose from: auto, {', '.join(usable)}.")
    return torch.device(kind, int(index or os.environ.get("LOCAL_RANK", "0"))) if kind == "cuda" else torch.device(kind)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """Half precision only where the hardware computes in it natively; emulation is slower than float32."""
    check_choice("precision", name, PRECISIONS)
    if name != "auto":
        return getattr(torch, name)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """Copy a tensor to a device, without waiting for the copy where that is safe.

    Only CUDA keeps the source alive until the copy is done. On MPS, it could be freed first.

    Args:
        tensor: The tensor to copy.
        device: Where to.

    Returns:
        The tensor on that device.
    """
    return tensor.to(device, non_blocking=device.type == "cuda")


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    rank: int = 0
    processes: int = 1

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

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
    """Joins torchrun's process group, if there is one, for the length of the block."""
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
