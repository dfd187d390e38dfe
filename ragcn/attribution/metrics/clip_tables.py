"""Per-clip measurements as tidy tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from ragcn.attribution.metrics.agreement import Record
from ragcn.core.clip import Clip


def of_clip(clip: Clip, records: Iterable[Record]) -> list[Record]:
    return [{"clip": clip.name, "label": clip.label, **record} for record in records]


def source_of(clips: Iterable[Clip]) -> str:
    return "simulated" if any(clip.simulated for clip in clips) else "measured"


def tidy(records: list[Record], keys: Sequence[str], clips: Sequence[Clip], **facts: Any) -> pd.DataFrame:
    """Columns clip, label, `keys` and value. `attrs` say where the numbers come from."""
    table = pd.DataFrame(records, columns=["clip", "label", *keys, "value"])
    origin = {
        "source": source_of(clips),
        "dataset": ", ".join(dict.fromkeys(clip.source for clip in clips if clip.source)),
    }
    table.attrs.update(origin, **facts)
    return table
