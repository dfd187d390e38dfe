"""Data sets and file readers."""

from ragcn.core.layouts import write_skeleton
from ragcn.data.catalog import is_clip_file, load_dataset
from ragcn.data.dataset import Clips, Dataset, describe
from ragcn.data.datasets.named import DATASETS
from ragcn.data.formats.csv_writer import write_csv
from ragcn.data.formats.readers import read_clip, register_reader
from ragcn.data.options import ReadOptions
from ragcn.data.report import Report
from ragcn.data.storage.sources import File
from ragcn.data.training_record import TrainingRecord

__all__ = [
    "DATASETS",
    "Clips",
    "Dataset",
    "File",
    "ReadOptions",
    "Report",
    "TrainingRecord",
    "describe",
    "is_clip_file",
    "load_dataset",
    "read_clip",
    "register_reader",
    "write_csv",
    "write_skeleton",
]
