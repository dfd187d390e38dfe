"""Measures the attribution scorecard and writes its tables. Interrupt it at will: finished clips are kept.

python -m benchmarks.scorecard [--out figures/tables] [--work runs/scorecard]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch
from tqdm.auto import tqdm

import ragcn
from ragcn.attribution import compare, coverage, summarize
from ragcn.experiments import load_table, save_table
from ragcn.training.fingerprint import model_fingerprint

COMMAND = "python -m benchmarks.scorecard"
TABLES = ("scores", "curves", "agreement", "stream_agreement")
EVERY_CLIP = ("agreement", "faithfulness", "streams")
ONE_A_CLASS = (*EVERY_CLIP, "stability", "sanity")  # these two repeat every method four times

Job = tuple[ragcn.Clip, Sequence[str]]


def first_takes(clips: ragcn.Clips) -> dict[str | None, list[ragcn.Clip]]:
    """For each class, each subject's first clip."""
    found: dict[str | None, dict[str | None, int]] = {}
    for index, (label, subject) in enumerate(zip(clips.labels, clips.subjects, strict=True)):
        found.setdefault(label, {}).setdefault(subject, index)
    return {label: list(clips.take(indices.values())) for label, indices in found.items()}


def measure(model: ragcn.RAGCN, jobs: Sequence[Job], work: Path) -> dict[str, pd.DataFrame]:
    folder = work / f"{model.name}-{model.config.masks}-{model.config.delta}-{model_fingerprint(model)}"
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLES}
    for clip, evidence in tqdm(jobs, model.name, unit="clip"):
        paths = {name: folder / f"{clip.name}-{name}.csv" for name in TABLES}
        if not all(path.exists() for path in paths.values()):
            comparison = compare(model, clip, evidence=evidence, progress=False)
            for name, path in paths.items():
                save_table(getattr(comparison, name), path)
        for name, path in paths.items():
            parts[name].append(load_table(path))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    for name, table in tables.items():
        table.attrs = parts[name][0].attrs | {"weights": model_fingerprint(model), "delta": model.config.delta}
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("figures/tables"), help="where the summaries go")
    parser.add_argument("--work", type=Path, default=Path("runs/scorecard"), help="where each clip's results are kept")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    test = ragcn.load_dataset("utd-mhad").test
    jobs: list[Job] = [
        (clip, ONE_A_CLASS if subject == number % len(clips) else EVERY_CLIP)
        for number, clips in enumerate(first_takes(test).values())
        for subject, clip in enumerate(clips)
    ]
    tables = measure(ragcn.load_model("utd-mhad-3s"), jobs, arguments.work)
    tables["coverage"] = coverage([ragcn.load_model(f"utd-mhad-{streams}s") for streams in range(1, 5)], test)
    jobs = [
        (clip, ["localisation"])
        for clips in first_takes(ragcn.load_dataset("demo").test).values()
        for clip in clips[:2]
    ]
    tables["localisation"] = measure(ragcn.load_model("demo-3s"), jobs, arguments.work)["scores"]
    for name, table in tables.items():
        save_table(summarize(table), arguments.out / f"attribution_{name}.csv", command=COMMAND)
    print(summarize(tables["scores"]).pivot_table("mean", "method", "metric", sort=False).round(2).to_string())


if __name__ == "__main__":
    main()
