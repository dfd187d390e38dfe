"""How worker processes start."""

import multiprocessing
import sys

# Python's other ways import the user's script again in each worker, which needs a `__main__` guard and takes seconds.
# Only Linux can fork safely.
WORKERS = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
