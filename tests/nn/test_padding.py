import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ragcn import RAGCN, Clip, Config, Skeleton
from ragcn.inference import logits
from ragcn.nn.prepare import Batch

LEG = Skeleton(["hip", "knee", "foot"], [(0, 1), (1, 2)])


def padded_model(**settings):
    torch.manual_seed(0)
    config = Config.from_recipe("paper", streams=2, width=4, frames=120, dropout=0.0, **settings)
    model = RAGCN(config, LEG, list("abc")).eval()
    for name, tensor in model.state_dict().items():
        if name.endswith(("bias", "running_mean")):
            tensor.normal_(0, 0.3)
    return model


def in_full(model, batch):
    """The path that training takes, which computes every cell, with the layers still in eval mode."""
    for stream in model.streams:
        stream.training = True
    output = model(batch)
    model.eval()
    return output


def clip_of(frames, bodies):
    return Clip(np.random.default_rng(frames).normal(size=(frames, bodies, 3, 3)), LEG)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 120), st.integers(1, 2)), min_size=1, max_size=3),
    st.sampled_from([1, 3, 5, 9]),
    st.sampled_from([0, 2]),
    st.booleans(),
)
def test_skipping_padding_changes_neither_logits_nor_maps_nor_gradients(shapes, window, body_slots, missing_aware):
    model = padded_model(window=window, body_slots=body_slots, missing_aware=missing_aware)
    batch = Batch.collate([model.prepare(clip_of(*shape)) for shape in shapes])
    batch.positions.requires_grad_()
    fast, full = model(batch), in_full(model, batch)
    torch.testing.assert_close(fast.logits, full.logits)
    weights = torch.randn(len(shapes), 16)
    torch.testing.assert_close(*([each.class_scores(weights) for each in run.feature_maps] for run in (fast, full)))
    gradients = [torch.autograd.grad(each.logits.sum(), batch.positions)[0][batch.present] for each in (fast, full)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("change", ["in place", "data", "load", "train"])
def test_the_empty_clip_follows_the_weights(change):
    model, clip = padded_model(), clip_of(10, 1)
    batch = Batch.collate([model.prepare(clip)])
    before = logits(model, [clip])
    if change == "in place":
        torch.nn.init.normal_(model.streams[0].layers[8].temporal.weight)
    elif change == "data":
        model.streams[0].layers[8].temporal.weight.data[0] = 1
    elif change == "load":
        model.load_state_dict(RAGCN(model.config, LEG, model.classes).state_dict())
    else:
        model.train()(batch)
        model.eval()
    assert not torch.allclose(logits(model, [clip]), before)
    torch.testing.assert_close(logits(model, [clip])[:, 0], in_full(model, batch).logits)
