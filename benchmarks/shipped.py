"""Measures the shipped models on their test clips, and writes figures/tables/shipped.csv."""

import pandas as pd

import ragcn
from ragcn.degrade import KINDS, NINE_CONDITIONS, Condition
from ragcn.experiments import robustness_summary, save_table
from tests.support.sharpness import right_arm_share

BLOCKS = [Condition("block", level) for level in KINDS["block"][1]]


def measure(model: ragcn.RAGCN, test: ragcn.Clips) -> dict[str, float]:
    real = not test[0].simulated
    table = ragcn.robustness(model, test, [*NINE_CONDITIONS, *BLOCKS] if real else [], progress=False)
    found = robustness_summary(table.assign(model=model.name)).set_index("conditions")["accuracy"].to_dict()
    found |= {f"{kind} {level}": accuracy for kind, level, accuracy in table[1:].itertuples(index=False)}
    evaluation = ragcn.evaluate(model, test)
    found["mean probability"] = evaluation.clips["probability"].mean()
    found["last stream alone"] = evaluation.stream_accuracy[-1]
    found["clean, the paper's view"] = ragcn.evaluate(model.with_settings(masks="predicted"), test).accuracy
    last = ragcn.attribution.coverage(model, test).query(f"method == 'cam' and stream == {len(model.streams)}")
    found |= last.groupby("metric")["value"].mean().to_dict()
    if real:
        found["right-arm share"] = right_arm_share(model, test)
    return {str(metric): value for metric, value in found.items()}


def main() -> None:
    rows = []
    for name, source in (("utd-mhad", "measured"), ("demo", "simulated")):
        test = ragcn.load_dataset(name).test
        for streams in range(1, 5):
            model = ragcn.load_model(f"{name}-{streams}s")
            rows += [(model.name, source, metric, value) for metric, value in measure(model, test).items()]
    result = pd.DataFrame(rows, columns=["model", "source", "metric", "value"])
    save_table(result, "figures/tables/shipped.csv", command="python -m benchmarks.shipped")
    print((100 * result.pivot_table("value", "metric", "model", sort=False)).round(1).to_string())


if __name__ == "__main__":
    main()
