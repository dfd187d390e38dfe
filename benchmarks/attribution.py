"""Time for each attribution method beside a plain Captum call on the same network; or, with --memory, peak memory."""

import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from captum import attr

import ragcn
from ragcn.attribution import METHODS
from ragcn.attribution.baselines import baseline_clip
from ragcn.attribution.metrics.deletion import Deletion
from ragcn.attribution.probe import Probe
from ragcn.attribution.question import ask
from ragcn.inference import logits

# Memory depends on the batch, which is one sample here, and not on how many batches follow.
FEWEST_BATCHES: dict[str, dict[str, Any]] = {
    "integrated_gradients": {"steps": 4, "max_steps": 4},
    "gradient_shap": {"samples": 2},
    "grad_cam": {"layer": 1},
    "occlusion": {"window": 300},
    "feature_ablation": {"by": "part"},
    "shapley": {"samples": 1},
}


def plain_captum(model: ragcn.RAGCN, clip: ragcn.Clip, method: str) -> None:
    """Captum's defaults, with our baseline, groups, windows and number of GradientShap samples."""
    _, question = next(ask(model, [clip]))
    probe, deletion, still = Probe(question), Deletion(question), baseline_clip(question)
    joints, whole, window = probe.joints.requires_grad_(), deletion.whole, (-(-clip.frames // 5), 1, 1)

    def real(kept: torch.Tensor) -> torch.Tensor:
        clips = [
            still.with_positions(np.where(each[..., None], clip.upright, still.positions)) for each in kept.numpy()
        ]
        return logits(model, clips)[:, 0] @ question.direction

    calls: dict[str, Callable[[], object]] = {
        "integrated_gradients": lambda: attr.IntegratedGradients(probe).attribute(joints, probe.baseline()),
        "gradient_shap": lambda: attr.GradientShap(probe).attribute(joints, probe.baseline(), n_samples=24),
        "occlusion": lambda: attr.Occlusion(real).attribute(whole, window, window),
        "feature_ablation": lambda: attr.FeatureAblation(real).attribute(whole, feature_mask=deletion.groups("joint")),
        "shapley": lambda: attr.ShapleyValueSampling(real).attribute(whole, feature_mask=deletion.groups("part")),
    }
    calls[method]()


def median_ms(work: Callable[[ragcn.Clip], object], clips: list[ragcn.Clip]) -> float:
    """The first clip only warms up."""
    times = []
    for clip in clips:
        start = time.perf_counter()
        work(clip)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def speed() -> None:
    model, clips = ragcn.load_model("demo-3s"), list(ragcn.load_dataset("demo").test[:4])
    compared = ("integrated_gradients", "gradient_shap", "occlusion", "feature_ablation", "shapley")
    print(f"{model.name}, {torch.get_num_threads()} thread(s), ms a clip\n{'':22}{'ragcn':>8}{'Captum':>8}{'ratio':>7}")
    total = 0.0
    for method in METHODS:
        ours = median_ms(partial(ragcn.explain, model, method=method), clips)
        total += ours
        plain = median_ms(partial(plain_captum, model, method=method), clips) if method in compared else None
        print(f"{method:22}{ours:8.0f}" + (f"{plain:8.0f}{plain / ours:7.1f}" if plain else ""))
    print(f"{'all':22}{total:8.0f}")


def memory() -> None:
    model = ragcn.RAGCN(ragcn.Config.from_recipe("paper", body_slots=2), "ntu25", [str(n) for n in range(60)])
    clip = ragcn.Clip(np.random.default_rng(0).normal(size=(300, 2, 25, 3)), "ntu25")
    print(f"{model}\n300 frames, two bodies: the process's peak memory so far")
    for method in METHODS:
        ragcn.explain(model, clip, method, **FEWEST_BATCHES.get(method, {}))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{method:22}{peak / 1e9:6.2f} GB", flush=True)


if __name__ == "__main__":
    memory() if "--memory" in sys.argv else speed()
