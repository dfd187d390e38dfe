import os
from pathlib import Path

import pytest
import torch

import ragcn

torch.set_num_threads(1)
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session", autouse=True)
def scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAGCN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which are not part of the project."""
    folder = Path(os.environ.get("RAGCN_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "utd-mhad.zip").exists():
        pytest.skip("needs real data: point RAGCN_DATA at a folder with utd-mhad.zip")
    return folder


@pytest.fixture(scope="session")
def utd(real_data):
    return ragcn.load_dataset("utd-mhad", root=real_data / "utd-mhad.zip")


@pytest.fixture(scope="session")
def demo():
    return ragcn.load_dataset("demo")


@pytest.fixture(scope="session")
def few(demo):
    """Two clips of each simulated class, some with two bodies."""
    return demo.train[:24]


@pytest.fixture(scope="session")
def tiny():
    """Settings under which a run takes a fraction of a second."""
    return {"width": 4, "frames": 8, "epochs": 2, "batch_size": 12, "progress": False, "device": "cpu"}


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        pytest.skip("needs a GPU")
