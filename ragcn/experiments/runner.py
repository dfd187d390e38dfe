"""Runs a sweep: trains what is missing, measures it, and returns one tidy table."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ragcn.core.config import Config
from ragcn.core.errors import RagcnError, check_choice, check_type
from ragcn.core.files import PathLike
from ragcn.data.dataset import Dataset
from ragcn.evaluation import measured_on, robustness
from ragcn.experiments.measures import latency, profile
from ragcn.experiments.sweeps import SWEEPS
from ragcn.experiments.tables import load_table, save_table
from ragcn.models.checkpoint import RUN_MODEL, load_model
from ragcn.nn.model import RAGCN
from ragcn.training.fingerprint import data_fingerprint
from ragcn.training.run import train

# Pretraining ignores these, so runs that differ only in them share a baseline.
_AFTER_PRETRAINING = (
    "delta",
    "activation",
    "later_stream_weight",
    "masks",
    "pretrain",
    "finetune_share",
    "finetune_rate_share",
    "masked_share",
)


def ablate(
    sweep: str,
    data: Dataset,
    config: Config | None = None,
    *,
    out: PathLike = "runs/ablations",
    seeds: Sequence[int] = (0, 1, 2),
    shard: tuple[int, int] = (1, 1),
    device: str = "auto",
    precision: str = "auto",
    progress: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Train each variant of `sweep` with each seed on `data.train`, and measure it on `data.test`.

    `settings` are as for `train`. Runs and their measurements are kept under `out`, so finished ones are skipped, an
    interrupted one resumes, and all sweeps share them. `shard=(i, n)` does only the i-th of n parts; once the parts'
    folders are in one place, a call without it gathers the table.
    """
    check_choice("sweep", sweep, SWEEPS)
    check_type("data", data, Dataset, "a data set with train and test clips")
    check_type("seeds", seeds, Iterable, "a list, such as range(3)")
    base = Config.resolve(config, settings)
    jobs = [(seed, variant) for seed in seeds for variant in SWEEPS[sweep]]
    part, parts = shard
    if not 1 <= part <= parts <= len(jobs):
        raise RagcnError(f"Shard {part}/{parts} does not exist: it needs 1 <= part <= parts <= {len(jobs)} runs.")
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
                else profile(model, data.test)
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


class SharedRuns:
    """Run folders named by their configuration and data, so that equal runs are trained once."""

    def __init__(self, data: Dataset, out: PathLike, **options: Any) -> None:
        self.data, self.out, self.options = data, Path(out).expanduser(), options
        self.train_fingerprint, self.test_fingerprint = data_fingerprint(data.train), data_fingerprint(data.test)

    def get(self, config: Config, always_finetune: bool = False) -> tuple[RAGCN, Path]:
        pretraining = config.replace(streams=1, **{name: getattr(Config, name) for name in _AFTER_PRETRAINING})
        if config.streams == 1 and not always_finetune:
            return self._train(pretraining, None)
        return self._train(config, self._train(pretraining, None)[0] if config.pretrain else None)

    def _train(self, config: Config, baseline: RAGCN | None) -> tuple[RAGCN, Path]:
        key = hashlib.sha256(repr((config, baseline is None, self.train_fingerprint)).encode()).hexdigest()[:12]
        folder = self.out / f"{config.streams}s-seed{config.seed}-{key}"
        if (folder / RUN_MODEL).exists():
            return load_model(folder, self.options["device"]), folder
        return train(self.data, config, out=folder, baseline=baseline, **self.options), folder
