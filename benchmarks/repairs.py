"""Accuracy on clips with the faults of real recordings, with and without repairs.

python -m benchmarks.repairs [MODEL] [DATASET] [SPLIT] [EVERY]
"""

import copy
import sys
import warnings
from typing import Any

import numpy as np

import ragcn
from ragcn import degrade
from ragcn.nn.repair import find_repair
from tests.support.faults import FAULTS


def main(model_name: str = "utd-mhad-3s", dataset: str = "utd-mhad", split: str = "test", every: str = "1") -> None:
    warnings.filterwarnings("ignore", ".*repaired")
    model = ragcn.load_model(model_name)
    clips = list(getattr(ragcn.load_dataset(dataset), split)[:: int(every)])
    labels = np.array([clip.label for clip in clips])
    conditions: dict[str, Any] = {"clean": lambda clip: clip, **FAULTS}
    for kind, level in (("jitter 0.1", 0.1), ("random", 0.6), ("frame", 0.5), ("part", "right arm"), ("block", 4)):
        conditions[f"{kind} {level}"] = degrade.Condition(kind, level)
    print(f"{model.name} on {len(clips)} {split} clips of {dataset}")
    print(f"{'':32}{'as given':>10}{'repaired':>10}{'clips changed':>15}")
    for name, condition in conditions.items():
        faulty = [condition(clip) for clip in clips]
        accuracies = ""
        for repair in (False, True):
            variant = copy.copy(model)
            variant.config = model.config.replace(repair=repair)
            variant.longest_clip = None  # or it would refuse a clip with its waits left in
            accuracies += f"{np.mean(ragcn.predict(variant, faulty).idxmax(axis=1).to_numpy() == labels):>10.1%}"
        print(f"{name:32}{accuracies}{sum(find_repair(clip) is not None for clip in faulty):>15}")


if __name__ == "__main__":
    main(*sys.argv[1:])
