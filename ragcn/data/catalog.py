"""Data sets by name."""

import io
import os
import zipfile
from pathlib import Path

from scipy.io import loadmat

from ragcn.clip import Clip
from ragcn.data.dataset import Clips, Dataset, Entry
from ragcn.layouts import layout

CLASSES = "swipe left, swipe right, wave, clap, throw, arm cross, basketball shoot, draw x, draw circle clockwise, draw circle counter-clockwise, draw triangle, bowling, boxing, baseball swing, tennis swing, arm curl, tennis serve, push, knock, catch, pick up and throw, jog, walk, sit to stand, stand to sit, lunge, squat".split(
    ", "
)


def load_dataset(name: str = "demo") -> Dataset:
    splits: list[list[Entry]] = [[], []]
    with zipfile.ZipFile(Path(os.environ["RAGCN_DATA"]) / f"{name}.zip") as archive:
        for a in range(1, 28):
            for s in range(1, 9):
                for t in range(1, 5):
                    stem = f"a{a}_s{s}_t{t}"
                    if f"Skeleton/{stem}_skeleton.mat" in archive.NameToInfo:
                        values = loadmat(io.BytesIO(archive.read(f"Skeleton/{stem}_skeleton.mat")))["d_skel"]
                        clip = Clip(
                            values.transpose(2, 0, 1), "utd20", CLASSES[a - 1], name=stem, subject=str(s), source=name
                        )
                        splits[s % 2 == 0].append(Entry(stem, clip.label, clip.subject, lambda clip=clip: clip))
    return Dataset(name, layout("utd20"), Clips(splits[0], CLASSES), Clips(splits[1], CLASSES))
