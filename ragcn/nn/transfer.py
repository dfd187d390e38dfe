"""Copies from the CPU to a device."""

import torch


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
