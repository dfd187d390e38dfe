"""Times the attribution methods.

python -m benchmarks.attribution [batched] [wrapped] [skeletons] [memory] [--data demo]

Times are processor time on one thread, and the best of several runs. Without a part, all but `memory` are run.
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from captum import attr
from torch import Tensor, nn

import ragcn
from ragcn.attribution import METHODS, CustomModel
from ragcn.nn.graph import normalized_adjacency

# Memory depends on the batch, which is one sample here, and not on how many batches follow.
FEWEST_BATCHES: dict[str, dict[str, Any]] = {
    "integrated_gradients": {"steps": 2, "max_steps": 2},
    "gradient_shap": {"samples": 2},
    "grad_cam": {"layer": 1},
    "occlusion": {"window": 300, "by": "part"},
    "feature_ablation": {"by": "part"},
    "shapley": {"samples": 1},
}

explain = partial(ragcn.explain, progress=False)


def seconds(work: Callable[[], object], runs: int = 2) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def batched(data: str) -> None:
    model, test = ragcn.load_model(f"{data}-3s", "cpu"), ragcn.load_dataset(data).test
    clips = list(test[:: len(test) // 33][:33])
    unit = seconds(partial(ragcn.predict, model, clips), 5)
    print(f"{model.name}, 33 clips; one predict takes {1000 * unit:.0f} ms")
    print(f"{'':22}{'predicts':>9}{'ms a clip':>11}{'left after a sum over time':>28}{'worst miss':>12}")
    for method, runs in {"cam": 3, "saliency": 3, "deeplift": 3, "integrated_gradients": 1}.items():
        found = ragcn.explain(model, clips, method, progress=False)
        taken = seconds(partial(explain, model, clips, method), runs)
        left = np.mean([abs(each.score.sum("frame")).sum() / abs(each.score).sum() for each in found])
        miss = max(each.convergence_error or 0 for each in found)
        print(f"{method:22}{taken / unit:9.1f}{1000 * taken / len(clips):11.1f}{left:28.0%}{miss:12.2%}")


class GraphLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.edges = nn.Parameter(normalized_adjacency(ragcn.load_dataset("demo").skeleton, 1).sum(dim=0))
        self.mix = nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.BatchNorm2d(outputs, momentum=1), nn.ReLU())
        self.time = nn.Conv2d(outputs, outputs, (9, 1), (stride, 1), (4, 0))
        self.rest = nn.Sequential(nn.BatchNorm2d(outputs, momentum=1), nn.ReLU())

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.rest(self.time(self.mix(x @ self.edges)))
        return output


class SmallStGcn(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        shapes = [(3, 16, 1), (16, 16, 1), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1)]
        self.layers, self.fc = nn.Sequential(*(GraphLayer(*shape) for shape in shapes)), nn.Linear(64, classes)

    def forward(self, x: Tensor) -> Tensor:
        rows = self.layers(x.permute(0, 4, 1, 2, 3).flatten(0, 1))
        logits: Tensor = self.fc(rows.unflatten(0, (len(x), -1)).mean(dim=(1, 3, 4)))
        return logits


def wrapped(_: str) -> None:
    """Plain Captum is given the same preset's input, one pass to find the predicted classes, and batches of 8."""
    torch.manual_seed(0)
    demo = ragcn.load_dataset("demo")
    network, clips = SmallStGcn(len(demo.classes)), list(demo.test[:8])
    model = CustomModel(network, "ntu25", demo.classes, to_input="ctr-gcn")
    network(model.network_input([model.joints(clip) for clip in clips]))  # fits the batch norms
    network.eval()

    def asked(joints: list[Tensor]) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            given = model.network_input(joints)
            return given, network(given).argmax(dim=1)

    def captum_cam() -> None:
        given, targets = asked([model.joints(clip) for clip in clips])
        attr.LayerGradCam(network, network.layers).attribute(given, target=targets)

    def captum_integrated_gradients() -> None:
        joints = [model.joints(clip) for clip in clips[:4]]
        (given, targets), still = asked(joints), model.network_input([each[:1].expand_as(each) for each in joints])
        attr.IntegratedGradients(network).attribute(given, still, targets, internal_batch_size=8)

    print(f"A wrapped six-layer ST-GCN, untrained\n{'':22}{'ragcn s':>9}{'Captum s':>10}{'ratio':>7}")
    for method, some, plain, runs in [
        ("cam", clips, captum_cam, 5),
        ("integrated_gradients", clips[:4], captum_integrated_gradients, 1),
    ]:
        ours, theirs = seconds(partial(explain, model, some, method), runs), seconds(plain, runs)
        print(f"{method:22}{ours:9.2f}{theirs:10.2f}{theirs / ours:7.1f}")


def skeletons(_: str) -> None:
    print("Occlusion of one clip by an untrained one-stream RA-GCN\njoints  seconds")
    for joints in (20, 133, 543):
        skeleton = ragcn.Skeleton([str(n) for n in range(joints)], [(n // 2, n) for n in range(1, joints)])
        model = ragcn.RAGCN(ragcn.Config(streams=1, repair=False), skeleton, "ab")
        clip = ragcn.Clip(np.random.default_rng(0).normal(size=(60, joints, 3)), skeleton)
        print(f"{joints:6}{seconds(partial(explain, model, clip, 'occlusion'), 1):9.2f}")


def memory(_: str) -> None:
    model = ragcn.RAGCN(ragcn.Config.from_recipe("paper", body_slots=2), "ntu25", [str(n) for n in range(60)])
    clip = ragcn.Clip(np.random.default_rng(0).normal(size=(300, 2, 25, 3)), "ntu25")
    print(f"{model}\n300 frames, two bodies: the process's peak memory so far")
    for method in METHODS:
        explain(model, clip, method, **FEWEST_BATCHES.get(method, {}))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{method:22}{peak / 1e9:6.2f} GB", flush=True)


PARTS = {part.__name__: part for part in (batched, wrapped, skeletons, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["batched", "wrapped", "skeletons"], help=", ".join(PARTS))
    parser.add_argument("--data", choices=["utd-mhad", "demo"], default="utd-mhad", help="for the batched part")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.parts:
        PARTS[name](arguments.data)
