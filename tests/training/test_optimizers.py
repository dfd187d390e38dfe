import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ragcn import RAGCN, Config
from ragcn.devices import Hardware
from ragcn.training.muon import Muon, orthogonalize
from ragcn.training.optimizers import optimizers_for

CPU = Hardware(torch.device("cpu"), torch.float32)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 12), st.integers(12, 40), st.floats(1e-4, 1e4))
def test_orthogonalizing_keeps_the_singular_vectors_and_evens_their_values(rows, columns, size):
    generator = torch.Generator().manual_seed(rows * columns)
    left, _, right = torch.linalg.svd(torch.randn(rows, columns, generator=generator), full_matrices=False)
    matrix = left * torch.logspace(0, -1.5, rows) @ right * size
    values = left.T @ orthogonalize(matrix[None], torch.float32)[0] @ right.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)
    assert 0.6 < values.diag().min() <= values.diag().max() < 1.25


def test_a_zero_gradient_moves_nothing():
    assert not orthogonalize(torch.zeros(1, 4, 8), torch.float32).any()


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="PyTorch has its own Muon from 2.9")
def test_convolutions_move_as_their_matrices_do_under_pytorchs_muon():
    torch.manual_seed(0)
    shapes = [(8, 8, 5, 1), (8, 8, 5, 1), (16, 8, 3, 1)]
    ours = [torch.randn(shape).to(memory_format=torch.channels_last) for shape in shapes]
    theirs = [weight.flatten(1).clone() for weight in ours]
    optimizers = (
        Muon(ours, 0.5, 0.1, torch.float32),
        torch.optim.Muon(theirs, 0.5, 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(4):
        for weight, matrix in zip(ours, theirs, strict=True):
            weight.grad = torch.randn_like(weight)
            matrix.grad = weight.grad.flatten(1).clone()
        for optimizer in optimizers:
            optimizer.step()
    for weight, matrix in zip(ours, theirs, strict=True):
        torch.testing.assert_close(weight.flatten(1), matrix, atol=0.03, rtol=0)


@pytest.mark.parametrize(("optimizer", "under_muon"), [("muon", 2 * 19), ("adamw", 0), ("sgd", 0)])
def test_every_weight_has_one_optimizer(optimizer, under_muon):
    model = RAGCN(Config(streams=2, width=4, optimizer=optimizer), "ntu25", ["a", "b"])
    weights = {name: each.param_groups[0]["params"] for name, each in optimizers_for(model, 0.01, CPU).items()}
    assert sorted(id(weight) for group in weights.values() for weight in group) == sorted(map(id, model.parameters()))
    assert len(weights.get("muon", ())) == under_muon
