"""What it takes to continue a run that release 0.1.0 started."""

from dataclasses import replace
from functools import partial
from typing import Any

from ragcn.core.clip import Clip, as_version_1
from ragcn.core.config import VERSION_1_SETTINGS, Config
from ragcn.data.dataset import Clips
from ragcn.data.entry import Entry

# The settings whose default has changed since version 1.
_NEW_DEFAULTS = (*VERSION_1_SETTINGS, "masks", "masked_share", "later_stream_weight", "optimizer")


def with_stored_defaults(config: Config, stored: dict[str, Any]) -> Config:
    """The call that started a version 1 run must still continue it, although some defaults have changed since."""
    unset = [name for name in _NEW_DEFAULTS if getattr(config, name) == getattr(Config, name)]
    return config.replace(**{name: stored[name] for name in unset})


def as_trained_on(clips: Clips, config: Config) -> Clips:
    """The clips, turned as release 0.1.0 turned them if the run is one of its."""
    if not config.version_1_axes:
        return clips
    entries = (replace(entry, load=partial(_load_as_version_1, entry)) for entry in clips.entries)
    return Clips(entries, clips.classes, clips.split)


def _load_as_version_1(entry: Entry) -> Clip:
    return as_version_1(entry.load())
