"""What a file holds."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ragcn.core.clip import Clip


class Contents(NamedTuple):
    """The clips in one file. They have distinct names, which are the keys of the two mappings."""

    clips: Sequence[Clip]
    splits: Mapping[str, str] = MappingProxyType({})  # the text of a column such as `split`
    remarks: Sequence[str] = ()  # the first says how the file was cut into clips
    skipped: Mapping[str, str] = MappingProxyType({})  # why a clip could not be read
