"""Measures the attribution scorecard and writes its tables. Interrupt it at will: finished clips are kept.

python -m benchmarks.scorecard [--only methods|coverage|localisation] [--out figures/tables] [--work runs/scorecard]
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import torch
from tqdm.auto import tqdm

import ragcn
from ragcn.attribution import Verdict, compare, coverage, summarize
from ragcn.experiments import load_table, save_table
from ragcn.training.fingerprint import model_fingerprint

COMMAND = "python -m benchmarks.scorecard"
TABLES = ("scores", "curves", "agreement", "stream_agreement")
EVERY_CLIP = ("agreement", "faithfulness", "streams")
ONE_A_CLASS = (*EVERY_CLIP, "stability", "sanity")  # each of these two repeats every method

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
            comparison = compare(model, clip, evidence=evidence, jitters=1, progress=False)
            for name, path in paths.items():
                save_table(getattr(comparison, name), path)
        for name, path in paths.items():
            parts[name].append(load_table(path))
    tables = {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}
    for name, table in tables.items():
        table.attrs = parts[name][0].attrs | {"weights": model_fingerprint(model), "delta": model.config.delta}
    return tables


def method_jobs() -> list[Job]:
    """Two clips of each class, with the subjects taken in turn."""
    takes = first_takes(ragcn.load_dataset("utd-mhad").test).values()
    return [
        (clips[(number + offset) % len(clips)], evidence)
        for offset, evidence in ((0, ONE_A_CLASS), (2, EVERY_CLIP))
        for number, clips in enumerate(takes)
    ]


def method_tables(work: Path) -> dict[str, pd.DataFrame]:
    tables = measure(ragcn.load_model("utd-mhad-3s", "cpu"), method_jobs(), work)
    print(Verdict.of(tables["scores"]).text)
    return tables


def coverage_table(work: Path) -> dict[str, pd.DataFrame]:
    models = [ragcn.load_model(f"utd-mhad-{streams}s") for streams in range(1, 5)]
    table = coverage(models, ragcn.load_dataset("utd-mhad").test)
    table.attrs["weights"] = [model_fingerprint(model) for model in models]
    return {"coverage": table}


def localisation_table(work: Path) -> dict[str, pd.DataFrame]:
    takes = first_takes(ragcn.load_dataset("demo").test).values()
    jobs = [(clip, ["localisation"]) for clips in takes for clip in clips[:2]]
    return {"localisation": measure(ragcn.load_model("demo-3s", "cpu"), jobs, work)["scores"]}


PARTS = {"methods": method_tables, "coverage": coverage_table, "localisation": localisation_table}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="measure one part")
    parser.add_argument("--out", type=Path, default=Path("figures/tables"), help="where the summaries go")
    parser.add_argument("--work", type=Path, default=Path("runs/scorecard"), help="where each clip's results are kept")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for part in [arguments.only] if arguments.only else PARTS:
        for name, table in PARTS[part](arguments.work).items():
            path = arguments.out / f"attribution_{name}.csv"
            save_table(summarize(table), path, command=f"{COMMAND} --only {part}")
            print(path)


if __name__ == "__main__":
    main()
