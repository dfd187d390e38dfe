"""Measures the shipped models on their test clips, and writes figures/tables/shipped.csv."""

import pandas as pd

import ragcn
from ragcn.degrade import KINDS, NINE_CONDITIONS, Condition
from ragcn.experiments import robustness_summary, save_table
from tests.support.sharpness import right_arm_share

BLOCKS = [Condition("block", level) for level in KINDS["block"][1]]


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
