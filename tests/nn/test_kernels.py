from unittest.mock import patch

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ragcn.nn import kernels


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(1, 6), st.integers(1, 4), st.sampled_from([0, 0.3, 1]))
def test_the_sparse_product_and_its_gradients_are_the_dense_ones(poses, joints, channels, share):
    torch.manual_seed(0)
    edges = (torch.randn(2 * joints, joints) * (torch.rand(2 * joints, joints) < share)).double().requires_grad_()
    x = torch.randn(poses, joints, channels).double().requires_grad_()
    with patch.object(kernels, "_SPARSE_FROM", 0):
        torch.testing.assert_close(kernels.mix_joints(edges, x), edges @ x)
        assert torch.autograd.gradcheck(kernels.mix_joints, (edges, x), fast_mode=True)
        assert torch.autograd.gradgradcheck(kernels.mix_joints, (edges, x), fast_mode=True)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from([1, 2, 17]), st.integers(1, 20), st.integers(1, 20), st.sampled_from([1, 9, 200]))
def test_channels_mix_alike_on_either_kernel(rows, inputs, outputs, frames):
    torch.manual_seed(0)
    given = torch.randn(rows, frames, 5, inputs).permute(0, 3, 1, 2), torch.randn(outputs, inputs), torch.randn(outputs)
    found = []
    for dtype in (torch.float32, torch.float64):
        tensors = [each.to(dtype, copy=True).requires_grad_() for each in given]
        with patch.object(kernels, "_ONEDNN_FROM", 0):
            mixed = kernels.mix_channels(*tensors)
        found.append([mixed, *torch.autograd.grad(mixed.square().mean(), tensors)])
    torch.testing.assert_close(*found, check_dtype=False, atol=1e-4, rtol=1e-4)
