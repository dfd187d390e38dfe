"""Measures the shipped models on their test clips, and writes figures/tables/shipped.csv."""

import numpy as np
import pandas as pd

import ragcn
from ragcn.degrade import KINDS, NINE_CONDITIONS, Condition
from ragcn.experiments import robustness_summary, save_table

RIGHT_ARM_ACTIONS = (1, 2, 3, 5, 8, 9, 10, 11, 19, 20)  # UTD-MHAD's numbers
BLOCKS = [Condition("block", level) for level in KINDS["block"][1]]


def right_arm_share(model: ragcn.RAGCN, clips: ragcn.Clips) -> float:
    """The mean share of stream 1's positive CAM on the right arm, in UTD-MHAD classes that move nothing else."""
    classes = [clips.classes[number - 1] for number in RIGHT_ARM_ACTIONS]
    chosen = clips.take(index for index, label in enumerate(clips.labels) if label in classes)
    by_joint = np.array([np.asarray(cam.streams)[0].clip(0).sum(axis=(0, 1)) for cam in ragcn.explain(model, chosen)])
    return float((by_joint[:, model.skeleton.indices("right arm")].sum(axis=1) / by_joint.sum(axis=1)).mean())


def main() -> None:
    rows = []
    for name in ("utd-mhad", "demo"):
        test = ragcn.load_dataset(name).test
        for streams in range(1, 5):
            model = ragcn.load_model(f"{name}-{streams}s")
            table = ragcn.robustness(model, test, [] if name == "demo" else [*NINE_CONDITIONS, *BLOCKS])
            source = table.attrs["source"]
            found = robustness_summary(table.assign(model=model.name)).set_index("conditions")["accuracy"].to_dict()
            found |= {f"{kind} {level}": accuracy for kind, level, accuracy in table[1:].itertuples(index=False)}
            if name == "utd-mhad":
                found["right-arm share"] = right_arm_share(model, test)
            rows += [(model.name, source, metric, value) for metric, value in found.items()]
    result = pd.DataFrame(rows, columns=["model", "source", "metric", "value"])
    save_table(result, "figures/tables/shipped.csv", command="python -m benchmarks.shipped")
    print((100 * result.pivot_table("value", "metric", "model", sort=False)).round(1).to_string())


if __name__ == "__main__":
    main()
