"""Data sets and file readers."""

from ragcn.data.catalog import is_clip_file, load_dataset
from ragcn.data.dataset import Clips, Dataset, describe
from ragcn.data.datasets.named import DATASETS
from ragcn.data.formats.csv_writer import write_csv
from ragcn.data.formats.readers import read_clip
from ragcn.data.report import Report
from ragcn.data.training_record import TrainingRecord

__all__ = [
    "DATASETS",
    "Clips",
    "Dataset",
    "Report",
    "TrainingRecord",
    "describe",
    "is_clip_file",
    "load_dataset",
    "read_clip",
    "write_csv",
]
