"""Runs a sweep: trains what is missing, measures it, and returns one tidy table."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ragcn.core.config import Config
from ragcn.core.errors import RagcnError, check_choice, check_type
from ragcn.core.files import PathLike
from ragcn.data.dataset import Dataset
from ragcn.evaluation import measured_on, robustness
from ragcn.experiments.measures import latency, profile
from ragcn.experiments.shared_runs import SharedRuns
from ragcn.experiments.sweeps import SWEEPS, variants
from ragcn.experiments.tables import load_table, save_table
from ragcn.training.validation import check_unseen


def ablate(
    sweep: str,
    data: Dataset,
    config: Config | None = None,
    *,
    out: PathLike = "runs/ablations",
    seeds: Sequence[int] = range(5),
    shard: tuple[int, int] = (1, 1),
    device: str = "auto",
    precision: str = "auto",
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Train each variant of an experiment with each seed, and measure it on the test clips.

    Runs and their measurements are kept under `out`. Finished runs are skipped, an interrupted one resumes, and all
    sweeps share the streams that they have in common.

    Args:
        sweep: "streams", "delta", "masking", "components", "graph", "robustness" or "full-width".
        data: A data set with training and test clips.
        config: The settings that the variants start from.
        out: The folder of runs.
        seeds: The seeds. Runs with one seed share their first stream, so they can be compared in pairs.
        shard: `(i, n)` does only the i-th of n parts. Once the parts' folders are in one place, a call without it
            gathers the table.
        device: As for `train`.
        precision: As for `train`.
        progress: Whether to show progress bars.
        **settings: `recipe` and any field of `Config`. The sweep overrides those that it varies.

    Returns:
        A table with a row for each variant, seed and measurement. Its `attrs` say how it was made.
    """
    check_choice("sweep", sweep, SWEEPS)
    check_type("data", data, Dataset, "a data set with train and test clips")
    check_type("seeds", seeds, Iterable, "a list, such as range(3)")
    base = Config.resolve(config, settings).replace(calibrate=False)  # it changes no prediction
    jobs = [(seed, variant) for seed in seeds for variant in variants(sweep, base)]
    part, parts = shard
    if not 1 <= part <= parts <= len(jobs):
        raise RagcnError(f"Shard {part}/{parts} does not exist: it needs 1 <= part <= parts <= {len(jobs)} runs.")
    check_unseen(data.test, data.train, role="test")
    runs = SharedRuns(data, out, device=device, precision=precision, progress=progress)
    tables, commits = [], set()
    # Shards are contiguous, so that runs with one baseline mostly stay on one machine.
    for seed, variant in tqdm(
        jobs[len(jobs) * (part - 1) // parts : len(jobs) * part // parts], sweep, disable=not progress
    ):
        model, folder = runs.get(base.replace(**variant.settings, seed=seed), variant.always_finetune)
        path = folder / f"{'robustness' if sweep == 'robustness' else 'profile'}-{runs.test_fingerprint}.csv"
        if not path.exists():
            measured = (
                robustness(model, data.test, seed=seed, progress=False)
                if sweep == "robustness"
                else profile(model, data.test, seed)
            )
            save_table(measured, path)
        table = load_table(path)
        commits.add(table.attrs["commit"])
        if sweep == "streams":  # never cached: latencies compare only within one call on one machine
            table = pd.concat([table, latency(model, data.test)])
        columns = variant.columns | {"seed": seed}
        tables.append(table.assign(**columns)[[*columns, *table.columns]])
    result = pd.concat(tables, ignore_index=True)
    result.attrs = {
        "sweep": sweep,
        **measured_on(data.test),
        "seeds": list(seeds),
        "config": base.to_dict(),
        "run_commits": sorted(filter(None, commits)),
    }
    return result
