from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import ragcn
from ragcn import RAGCN, Config, RagcnError
from ragcn.nn.activation import activation_map, softmax_map
from ragcn.nn.model import loss
from ragcn.nn.prepare import Batch


def batch_of(model, clips):
    return Batch.collate([model.prepare(clip) for clip in clips])


def rows_of(batch, shape, cells):
    """(clip, frame, body, joint) flags, in the shape in which a stream's first layer takes its nine features."""
    return cells.transpose(1, 2).flatten(0, 1)[batch.rows].repeat_interleave(9, dim=-1).view(shape)


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-4s").with_settings(masks="predicted").requires_grad_(False)


@pytest.mark.parametrize(
    ("streams", "classes", "millions"), [(1, 60, 2.03), (2, 60, 4.13), (3, 60, 6.21), (1, 120, 2.07), (3, 120, 6.25)]
)
def test_parameter_counts_are_the_papers(streams, classes, millions):
    model = RAGCN(Config.from_recipe("paper", streams=streams), "ntu25", [str(n) for n in range(classes)])
    assert sum(parameter.numel() for parameter in model.parameters()) == pytest.approx(millions * 1e6, rel=0.015)


def test_cams_mean_plus_bias_is_the_logit(model, demo):
    output = model(batch_of(model, [demo.test.first("throw")]))
    for index, stream in enumerate(model.streams):
        for target in range(len(model.classes)):
            cam = output.feature_maps[index].class_scores(stream.classifier.weight[[target]])
            torch.testing.assert_close(
                cam.mean() + stream.classifier.bias[target], output.stream_logits[0, index, target]
            )


@pytest.mark.parametrize("by_label", [False, True])
def test_a_stream_receives_nothing_that_an_earlier_one_activated(model, few, by_label):
    batch, inputs = batch_of(model, few), []
    labels = torch.arange(len(few)) % 5 if by_label else None
    hooks = [
        each.input_norm.register_forward_pre_hook(lambda _, args: inputs.append(args[0])) for each in model.streams
    ]
    output = model(batch, labels=labels)
    for hook in hooks:
        hook.remove()
    as_rows = partial(rows_of, batch, inputs[0].shape)

    taken = torch.zeros_like(batch.present)
    for index, stream in enumerate(model.streams):
        assert (inputs[index][as_rows(taken)] == 0).all()
        assert torch.equal(inputs[index][as_rows(~taken)], inputs[0][as_rows(~taken)])
        weighted = output.stream_logits * torch.tensor(model.config.stream_weights)[:, None]
        classes = labels if by_label else weighted[:, : index + 1].sum(dim=1).argmax(dim=1)
        score = output.feature_maps[index].class_scores(stream.classifier.weight[classes])
        taken = taken | activation_map(score.repeat_interleave(4, dim=1), batch.present, model.config.delta)
        assert 0 < taken.sum() < batch.present.sum()


def test_only_the_chosen_training_clips_are_masked(model, few):
    masked = torch.arange(len(few)) % 2 == 0
    masks = model(batch_of(model, few), labels=torch.arange(len(few)) % 12, masked=masked).masks
    assert masks[~masked].all()
    assert not masks[masked].all()


def test_activation_ignores_missing_joints_and_needs_a_positive_score():
    score = torch.tensor([[100.0, 1.0, 0.5, 0.2], [5.0, -1.0, -0.1, -3.0]]).view(2, 1, 1, 4)
    present = torch.tensor([False, True, True, True]).expand(2, 1, 1, 4)
    assert activation_map(score, present, 0.3).view(2, 4).tolist() == [[False, True, True, False], [False] * 4]
    torch.testing.assert_close(
        softmax_map(score, present).view(2, 4), F.pad(score.view(2, 4)[:, 1:].softmax(1), (1, 0))
    )


def test_the_papers_output_layer_starts_as_the_mean_and_the_loss_is_equation_7(few):
    model = RAGCN(Config.from_recipe("paper", streams=3, width=4, frames=32), "ntu25", few.classes)
    labels = torch.arange(len(few)) % 12
    output = model(batch_of(model, few), labels=labels)
    torch.testing.assert_close(output.logits, output.stream_logits.mean(dim=1))
    every = torch.cat([output.logits[:, None], output.stream_logits], dim=1).log_softmax(dim=2)
    torch.testing.assert_close(loss(output, labels), -every[torch.arange(len(few)), :, labels].sum(dim=1).mean())


def test_with_settings_leaves_the_model_alone(model, demo):
    batch = batch_of(model, [demo.test[0]])
    kept = [model.with_settings(delta=delta)(batch).masks[0, 1].mean() for delta in (0.1, 0.9)]
    assert kept[0] < model(batch).masks[0, 1].mean() < kept[1]
    assert model.with_settings(masks="none")(batch).masks.all()
    with pytest.raises(RagcnError, match="no stored masks"):
        model.with_settings(masks="stored")


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize(("frames", "bodies", "coords"), [(1, 1, 3), (7, 2, 2), (1000, 3, 3)])
def test_any_skeleton_and_length(recipe, frames, bodies, coords):
    leg = ragcn.Skeleton(["hip", "knee", "foot"], [(0, 1), (1, 2)])
    clip = ragcn.Clip(np.random.default_rng(0).normal(size=(frames, bodies, 3, coords)), leg)
    model = RAGCN(Config.from_recipe(recipe, streams=2, width=4), leg, ["a", "b"], coords)
    cam = ragcn.explain(model, clip)
    assert cam.score.shape == (frames, bodies, 3)
    assert float(cam.score.sum()) + cam.bias == pytest.approx(cam.logit, abs=1e-5)


@pytest.mark.parametrize(
    "settings", [{}, {"activation": "softmax"}, {"resample": False, "frames": 120, "body_slots": 2}]
)
@pytest.mark.parametrize("training", [False, True])
def test_no_tensor_stays_on_the_cpu(few, settings, training):
    """The meta device, like a GPU, refuses to mix with CPU tensors."""
    meta = torch.device("meta")
    model = RAGCN(Config(streams=2, width=4, **settings), "ntu25", few.classes).to(meta).train(training)
    labels = torch.zeros(12, dtype=torch.long, device=meta)
    output = model(batch_of(model, few[:12]).to(meta), labels=labels if training else None)
    loss(output, labels).backward()
    assert {parameter.grad.device for parameter in model.parameters()} == {meta}
