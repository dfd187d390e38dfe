"""`ragcn info`."""

import ragcn
from ragcn.cli import flags
from ragcn.cli.flags import Data, Given, with_flags
from ragcn.cli.reading import read


@with_flags(reading=flags.DATASET)
def info(data: Data, *, reading: Given) -> None:
    """Describe a data set or a clip. Lists classes, lengths, missing joints, repairs, and train-test overlap."""
    print(ragcn.data.describe(read(data, reading)))
