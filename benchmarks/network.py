"""The full-size 3s model against the plain dense network, with the same weights and outputs checked equal.

python -m benchmarks.network [--device auto] [--threads N]

To hold a newer processor to AVX2, set ONEDNN_MAX_CPU_ISA=AVX2, ATEN_CPU_CAPABILITY=avx2 and
MKL_ENABLE_INSTRUCTIONS=AVX2, and pass --float32.
"""

import argparse
import copy
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from captum.attr import IntegratedGradients
from torch import Tensor

import ragcn
from ragcn.devices import Hardware, choose_device, choose_precision
from ragcn.inference import logits
from ragcn.nn.prepare import Batch
from tests.support.dense import FRAMES, DenseRAGCN, pad

STEPS = 8
TRAINING_FRAMES = 64


def random_clip(frames: int, bodies: int) -> ragcn.Clip:
    generator = np.random.default_rng([frames, bodies])
    drift = generator.normal(0, 0.02, (frames, bodies, 25, 3)).cumsum(axis=0)
    return ragcn.Clip(generator.normal((0, 0, 3), 0.4, (bodies, 25, 3)) + drift, "ntu25")


class Race:
    def __init__(self, device: torch.device) -> None:
        self.device, self.dense = device, DenseRAGCN.seeded()
        with tempfile.TemporaryDirectory() as folder:
            torch.save({"model": self.dense.state_dict()}, path := Path(folder) / "dense.pth.tar")
            self.model = ragcn.load_model(path, str(device))
        self.dense.to(device).requires_grad_(False)

    def seconds(self, *works: Callable[[], object], rounds: int = 3) -> list[float]:
        """Each one's best time. They take turns, so that a busy spell of the machine slows them alike."""
        best = [math.inf] * len(works)
        for _ in range(rounds):
            for index, work in enumerate(works):
                started = time.perf_counter()
                work()
                torch.zeros(1, device=self.device).item()  # waits for a GPU
                best[index] = min(best[index], time.perf_counter() - started)
        return best

    def report(self, name: str, dense: float, ours: float, count: int = 1) -> None:
        print(f"{name:44} {1000 * dense / count:9.0f} {1000 * ours / count:9.1f} {dense / ours:8.1f}x", flush=True)

    @torch.no_grad()
    def dense_inference(self, clips: Sequence[ragcn.Clip]) -> tuple[Tensor, Tensor]:
        """Logits and stream CAMs. On a CPU the dense network is fastest one clip at a time."""
        scores, maps = [], []
        for batch in pad(clips).to(self.device).split(1 if self.device.type == "cpu" else len(clips)):
            fused, _, features = self.dense(batch)
            weights = [stream.fcn.weight[fused.argmax(dim=1), :, 0, 0] for stream in self.dense.streams]
            maps.append(
                torch.stack([torch.einsum("nmctv,nc->ntmv", *pair) for pair in zip(features, weights, strict=True)], 1)
            )
            scores.append(fused)
        return torch.cat(scores).cpu(), torch.cat(maps).cpu()

    def inference(self, name: str, clips: Sequence[ragcn.Clip], half: Hardware | None) -> None:
        scores, maps = self.dense_inference(clips)
        cams = ragcn.explain(self.model, clips)
        torch.testing.assert_close(logits(self.model, clips)[:, 0], scores, atol=1e-3, rtol=0)
        for clip, cam, expected in zip(clips, cams, maps.repeat_interleave(4, dim=2), strict=True):
            cells = expected[0].numel()  # the dense network's maps average to the logit, and ours add up to it
            np.testing.assert_allclose(
                cells * np.asarray(cam.streams), expected[:, : clip.frames, : clip.bodies], atol=1e-3
            )
        some = clips[:2] if self.device.type == "cpu" else clips  # every clip costs the dense network the same

        def calls(model: ragcn.RAGCN) -> dict[str, Callable[[], object]]:
            return {
                "dense": lambda: self.dense_inference(some),
                "predict": lambda: ragcn.predict(model, clips),
                "CAM": lambda: ragcn.explain(model, clips),
            }

        works = {(call, "float32"): work for call, work in calls(self.model).items()}
        if half:  # on a copy, since a model keeps its empty clip for one precision at a time
            works |= {(call, "bfloat16"): half.autocast()(f) for call, f in calls(copy.deepcopy(self.model)).items()}
        times = dict(zip(works, self.seconds(*works.values()), strict=True))
        dense = times.pop(("dense", "float32")) / len(some)
        for (call, precision), seconds in times.items():
            self.report(f"{call}, {name}, {precision}", dense, seconds / len(some if call == "dense" else clips))
        if half:
            with half.autocast():
                rough = logits(self.model, clips)[:, 0]
                rough_maps: Any = [ragcn.explain(self.model, each.clip, target=each.target).streams for each in cams]
            drift = max(
                float(abs(a - cam.streams).max() / np.abs(np.asarray(cam.streams)).max())
                for a, cam in zip(rough_maps, cams, strict=True)
            )
            print(f"  bfloat16 moves logits by up to {(rough - scores).abs().max():.3f}", end=" ")
            print(f"(largest logit {scores.abs().max():.2f}), and maps by up to {drift:.1%} of their peak")

    def integrated_gradients(self, clip: ragcn.Clip) -> None:
        """As many points on the same path. The maps differ, since ours scores the input features."""
        x, errors = pad([clip]).to(self.device), []
        method = IntegratedGradients(lambda x: self.dense(x)[0])
        change = float(self.dense(x)[0][0, 0] - self.dense(0 * x)[0][0, 0])

        def dense() -> None:
            scores = method.attribute(x, target=0, n_steps=STEPS, internal_batch_size=1 if x.is_cpu else 4)
            errors.append(abs(float(scores.sum()) / change - 1))

        def ours() -> None:
            options: Any = {"target": self.model.classes[0], "baseline": "zeros", "steps": STEPS, "max_steps": STEPS}
            found: Any = ragcn.explain(self.model, clip, "integrated_gradients", **options)
            np.testing.assert_allclose(found.logit - found.baseline_logit, change, atol=1e-3)
            errors.append(found.convergence_error)

        baseline, fast = self.seconds(dense, ours, rounds=1)
        self.report(f"Integrated Gradients, {STEPS} steps", baseline, fast)
        print(f"  the scores miss the change in the logit by {errors[0]:.1%} (dense) and {errors[1]:.1%} (this)")

    def training(self, half: Hardware | None) -> None:
        """Both networks compute every cell: 4 clips of two bodies, with no padding to skip."""
        clips = [random_clip(TRAINING_FRAMES + index, 2) for index in range(4)]
        clips = [clip.with_positions(clip.positions[:TRAINING_FRAMES]) for clip in clips]
        labels, inputs = torch.arange(len(clips), device=self.device), pad(clips, TRAINING_FRAMES).to(self.device)
        dense, model = copy.deepcopy(self.dense).train(), copy.deepcopy(self.model).train()
        dense.stgcn_stream.requires_grad_()
        model.config = model.config.replace(frames=TRAINING_FRAMES)
        masks = model.stored_masks[None, :, :TRAINING_FRAMES]
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0  # the dense network has none
        batch = Batch.collate([model.prepare(clip) for clip in clips]).to(self.device)
        torch.testing.assert_close(model(batch, masks=masks).logits, dense(inputs)[0], atol=1e-3, rtol=0)

        def step(network: torch.nn.Module, forward: Callable[[], Tensor], hardware: Hardware) -> Callable[[], None]:
            optimizer = torch.optim.SGD(network.parameters(), 1e-3, momentum=0.9)

            def work() -> None:
                optimizer.zero_grad()
                with hardware.autocast():
                    scores = forward()
                F.cross_entropy(scores, labels).backward()
                optimizer.step()

            return work

        precisions = [Hardware(self.device, torch.float32), *([half] if half else [])]
        steps = [step(model, lambda: model(batch, masks=masks).logits, hardware) for hardware in precisions]
        baseline, *times = self.seconds(step(dense, lambda: dense(inputs)[0], precisions[0]), *steps)
        for hardware, ours in zip(precisions, times, strict=True):
            self.report(f"Training step, {str(hardware.dtype).removeprefix('torch.')}", baseline, ours, len(clips))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--float32", action="store_true", help="leave out bfloat16")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.backends.cudnn.allow_tf32 = False  # float32 means float32, for both networks
    device = choose_device(arguments.device)
    precision = choose_precision("float32" if arguments.float32 else "auto", device)
    half = Hardware(device, precision) if precision == torch.bfloat16 else None
    lengths = np.random.default_rng(0).permutation(np.arange(50, 111, 2)).tolist()
    clips = [random_clip(frames, 2 if index % 5 == 4 else 1) for index, frames in enumerate(lengths)]

    race = Race(device)
    print(f"PyTorch's CPU kernels: {torch.backends.cpu.get_cpu_capability()}")
    print(f"{device}, {arguments.threads} thread(s). Milliseconds a clip; the dense network runs in float32.")
    print(f"{'':44} {'dense':>9} {'this':>9} {'speed-up':>9}")
    race.inference("NTU-like clips", clips, half)
    race.inference("300 frames, two bodies", [random_clip(FRAMES, 2)], None)
    race.integrated_gradients(random_clip(80, 1))
    race.training(half)


if __name__ == "__main__":
    main()
