"""Data sets and file readers."""

from ragcn.data.catalog import load_dataset
from ragcn.data.dataset import Clips, Dataset, describe

__all__ = ["Clips", "Dataset", "describe", "load_dataset"]
