"""Small networks with each preset's axis order, against CAM computed by hand."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from captum import attr
from torch import nn

import ragcn
from ragcn import Clip, RagcnError, explain
from ragcn.attribution import METHODS, CustomModel, Ensemble, atlas, compare, methods_for
from ragcn.models.kinds import adapt

ARRAYS = dict(np.load(Path(__file__).parent / "presets" / "clips.npz"))
ONE, TWO = Clip(ARRAYS["one_body"], "ntu25", name="one"), Clip(ARRAYS["two_bodies"], "ntu25", name="two")


class Block(nn.Module):
    """Like ST-GCN's, it returns a pair and works in place."""

    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv, self.relu = nn.Conv2d(inputs, outputs, (3, 1), (2, 1), (1, 0)), nn.ReLU(inplace=True)

    def forward(self, x):
        return self.relu(self.conv(x)), "adjacency"


class Net(nn.Module):
    """Takes (n, channel, frame, joint, body). Its last feature map is no module's output, and is kept as `map`."""

    def __init__(self, inputs=3, width=25):  # as many channels as joints
        super().__init__()
        torch.manual_seed(inputs)
        self.l1, self.l2, self.fc = Block(inputs, 6), Block(6, width), nn.Linear(width, 3)

    def rows(self, x):
        n, channels, frames, joints, bodies = x.shape
        x = self.l2(self.l1(x.permute(0, 4, 1, 2, 3).reshape(-1, channels, frames, joints))[0])[0]
        x = x + F.gelu(x - 0.1)
        self.map = x.detach().unflatten(0, (n, bodies))
        return x

    def forward(self, x):
        rows = self.rows(x)
        return self.fc(rows.view(len(x), -1, rows.shape[1], rows[0, 0].numel()).mean(3).mean(1))


class StGcn(Net):
    def forward(self, x):
        rows = self.rows(x)
        pooled = F.avg_pool2d(rows, rows.shape[2:]).view(len(x), 2, -1, 1, 1).mean(dim=1)
        return F.conv2d(pooled, self.fc.weight[..., None, None], self.fc.bias).view(len(x), -1)


class Pyskl(Net):
    def forward(self, x):
        maps = self.rows(x.permute(0, 4, 2, 3, 1)).unflatten(0, (len(x), 2))
        return self.fc(maps.mean(dim=(1, 3, 4)))


class Efficient(Net):
    def forward(self, x):
        maps = self.rows(x.flatten(1, 2)).unflatten(0, (len(x), 2)).permute(0, 2, 3, 4, 1)
        return self.fc(F.adaptive_avg_pool3d(maps, 1).flatten(1)), maps


class BodiesSlowest(Net):
    def forward(self, x):
        rows = self.rows(x).unflatten(0, (len(x), -1)).transpose(0, 1).flatten(0, 1).permute(0, 3, 2, 1)
        return self.fc(rows.mean(dim=(1, 2)).unflatten(0, (-1, len(x))).mean(dim=0))


def as_st_gcn(joints):
    return joints.permute(0, 4, 1, 3, 2)


def wrap(network, to_input, **options):
    return CustomModel(network, "ntu25", "abc", to_input=to_input, **options)


def by_hand(model, clip, sources):
    """`sources(frame, slot)` lists the (own frame, own body, weight) behind a frame of the network's input."""
    ragcn.predict(model, clip)
    maps = model.network.map[0]
    steps = torch.einsum("c,mctv->tmv", model.network.fc.weight[1].detach(), maps).numpy() / maps[:, 0].numel()
    score = np.zeros(clip.present.shape)
    for frame, slot in np.ndindex(4 * len(steps), len(maps)):
        for own_frame, body, weight in sources(frame, slot):
            if body < clip.bodies and own_frame < clip.frames:
                score[own_frame, body] += weight * steps[frame // 4, slot] / 4
    return score * clip.present


def padding(frame, slot):
    return [(frame, slot, 1)]


def resizing(frames, cut=0):
    def sources(frame, slot):
        at = cut + np.clip((frame + 0.5) * (frames - 2 * cut) / 64 - 0.5, 0, frames - 2 * cut - 1)
        return [(int(at), slot, 1 - at % 1), (int(at) + 1, slot, at % 1)]

    return sources


CASES = {
    "st-gcn": (StGcn, padding),
    "2s-agcn": (Net, lambda frame, slot: [(frame % (52, 43)[slot], slot, 1)]),
    "ctr-gcn": (Net, resizing(52, cut=1)),
    "pyskl": (Pyskl, lambda frame, slot: [(frame % 52, slot, 1)]),
    "efficientgcn": (lambda: Efficient(18), padding),
}


@pytest.mark.parametrize("preset", CASES)
def test_cam_is_the_one_computed_by_hand(preset):
    build, sources = CASES[preset]
    model = wrap(build(), preset)
    expected = by_hand(model, TWO, sources)
    for method in ("cam", "grad_cam"):
        np.testing.assert_allclose(explain(model, [ONE, TWO], method, target="b")[1].score, expected, atol=1e-7)
    if preset != "st-gcn":  # the others rank the bodies, so the scores must follow each body back
        swapped = Clip(ARRAYS["two_bodies"][:, ::-1], "ntu25")
        np.testing.assert_allclose(explain(model, swapped, target="b").score, expected[:, ::-1], atol=1e-7)
    np.testing.assert_allclose(adapt(model).embeddings([TWO]), model.network.map.mean(dim=(1, 3, 4)), atol=1e-6)


def two_bodies(joints):
    return F.pad(joints, (0, 0, 0, 0, 0, 2 - joints.shape[2]))


def resized(joints):
    return F.interpolate(as_st_gcn(joints), (64, *joints.shape[3:1:-1]), mode="trilinear")


FUNCTIONS = {
    "padded": (lambda x: as_st_gcn(F.pad(two_bodies(x), (0,) * 7 + (100 - x.shape[1],))), padding),
    "looped from the first pose": (
        lambda x: as_st_gcn((x - x[:, :1])[:, torch.arange(120) % 37]),
        lambda frame, slot: [(frame % 37, slot, frame % 37 > 0)],  # the first pose is now all zeros, like padding
    ),
    "centred, scaled and resized": (lambda x: resized((x - x.mean(1, keepdim=True)) / x.std()), resizing(37)),
    "reversed, in the second slot": (
        lambda x: as_st_gcn(two_bodies(x - x[..., 1:2, :])[:, :36].flip(1, 2)),
        lambda frame, slot: [(35 - frame, 1 - slot, 1)],
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_cam_follows_a_users_own_function(name):
    function, sources = FUNCTIONS[name]
    model = wrap(Net(), function)
    expected = by_hand(model, ONE, sources)
    slack = 0.05 if "resized" in name else 1e-4  # the faintest links of an interpolation are dropped
    np.testing.assert_allclose(explain(model, ONE, target="b").score, expected, atol=slack * abs(expected).max())


@pytest.mark.parametrize("build", [Net, BodiesSlowest])
def test_clips_of_any_length_and_their_bodies_keep_apart_in_a_batch(build):
    model = wrap(build(), as_st_gcn)
    other = TWO.with_positions(TWO.positions[::-1].copy())
    found = explain(model, [TWO, ONE, other], target="b")
    for clip, each in zip([TWO, other], found[::2], strict=True):
        np.testing.assert_allclose(each.score, by_hand(model, clip, padding), atol=1e-7)
    assert found[1].bias == pytest.approx(model.network.fc.bias[1].item(), abs=1e-5)
    assert (found[1].delta, found[1].streams, found[1].shares, found[1].seen) == (None,) * 4


def test_a_named_layer_gives_captums_scores():
    model = wrap(Net(), as_st_gcn)
    given = as_st_gcn(model.joints(ONE)[None])[:, :, :36]
    clip = Clip(ARRAYS["one_body"][:36], "ntu25")
    for method, kind in (("cam", attr.LayerGradientXActivation), ("grad_cam", attr.LayerGradCam)):
        steps = kind(model.network, model.network.l1.relu).attribute(given, target=1)[0].sum(dim=0).detach()
        for asked in (method, kind):
            found = explain(model, clip, asked, layer="l1", target="b").score[:, 0]
            np.testing.assert_allclose(found, steps.repeat_interleave(2, dim=0) / 2, atol=1e-7)


class PadsInside(Net):
    def forward(self, x):
        return super().forward(F.pad(x, (0, 0, 0, 0, 0, 148 - x.shape[2])))


class ResizesInside(Net):
    def forward(self, x):
        return super().forward(F.interpolate(x, (64, *x.shape[3:]), mode="trilinear"))


class MixesJointsEarly(Net):
    def forward(self, x):
        x = self.l1(x[..., 0])[0].mean(dim=3, keepdim=True)
        return self.fc(self.l2(x)[0].mean(dim=(2, 3)))


def test_what_cannot_be_known_is_asked():
    for model, options, message in [
        (wrap(PadsInside(), as_st_gcn), {}, "fixed length.*do that in to_input"),
        (wrap(ResizesInside(), as_st_gcn), {}, "name its axes"),
        (wrap(MixesJointsEarly(), as_st_gcn), {}, "name an earlier one with layer="),
        (wrap(Net(), lambda x: as_st_gcn(x.roll(1, 3))), {}, "order of the joints"),
        (wrap(Net(), "ctr-gcn"), {"layer": "l3"}, "Choose from: l1, l1.conv"),
        (wrap(Net(), "ctr-gcn"), {"layer": "fc"}, r"'fc' gives \(2, 3\)"),
    ]:
        with pytest.raises(RagcnError, match=message):
            explain(model, ONE, **options)
    told = wrap(ResizesInside(), as_st_gcn, axes="clip*body channel frame joint")
    assert explain(told, ONE, target="b").bias == pytest.approx(told.network.fc.bias[1].item(), abs=1e-5)
    assert "cam" not in methods_for(wrap(MixesJointsEarly(), as_st_gcn))


@pytest.fixture(scope="module")
def ensemble():
    members = [wrap(Net(width=4), "ctr-gcn", modality=modality) for modality in ("joint", "bone", "joint_motion")]
    return Ensemble(members, [0.6, 0.6, 0.4])


def test_an_ensembles_members_are_its_streams(ensemble):
    whole = explain(ensemble, TWO, target="b")
    own = [explain(member, TWO, target="b") for member in ensemble.members]
    assert whole.members == ("joint", "bone", "joint_motion") and whole.delta is None
    assert whole.logit == pytest.approx(np.dot(ensemble.weights, [each.logit for each in own]), abs=1e-6)
    np.testing.assert_allclose(whole.streams, [each.score for each in own], atol=1e-8)
    np.testing.assert_allclose(whole.score, np.tensordot(ensemble.weights, whole.streams, 1), atol=1e-8)
    np.testing.assert_allclose(explain(ensemble, TWO, target="b", stream=2).score, own[1].score, atol=1e-8)
    assert atlas(ensemble, [ONE]).shape == (3, 1, 25) and adapt(ensemble).embeddings([ONE]).shape == (1, 12)
    assert len(compare(ensemble, ONE, "cam", evidence=["streams", "sanity"]).coverage) == 12
    with pytest.raises(RagcnError, match="3 numbers"):
        Ensemble(list(ensemble.members), [1, 2])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_leaves_a_wrapped_network_as_it_was(method):
    model = wrap(Net(width=4), "ctr-gcn", modality="bone").train()
    weights = copy.deepcopy(model.state_dict())
    with torch.inference_mode():
        found = explain(model, ONE, method)
    assert found.score.std() > 0 and model.training
    assert all(each.grad is None and each.requires_grad for each in model.parameters())
    assert all(torch.equal(value, weights[name]) for name, value in model.state_dict().items())
    assert not any(module._forward_hooks for module in model.modules())


@pytest.mark.parametrize("preset", CASES)
def test_integrated_gradients_adds_up_through_every_preset(preset):
    found = explain(wrap(CASES[preset][0](), preset), TWO, "integrated_gradients")
    assert float(found.score.sum()) == pytest.approx(found.logit - found.baseline_logit, rel=0.011, abs=1e-5)
