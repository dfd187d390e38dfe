"""A failed write loses nothing and names the user's file."""

import signal
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure

import ragcn
from ragcn import RagcnError
from ragcn.core.files import atomic_path, check_output, write_text

NOISE = np.random.default_rng(0).normal(size=(200, 200))


@contextmanager
def full_disk():
    """No file may grow past 4 kB, so a write fails half-way as it does on a full disk."""
    resource = pytest.importorskip("resource", reason="needs POSIX's limit on the size of files")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def draw(path):
    figure = Figure()
    figure.subplots().plot(NOISE[:, :20])
    figure.savefig(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", lambda path: path.write_text("x" * 10_000)),
        ("a.pt", lambda path: torch.save(torch.tensor(NOISE), path)),
        ("a.pdf", draw),
    ],
)
def test_a_full_disk_is_one_clear_error_whatever_writes(tmp_path, name, write):
    (path := tmp_path / name).write_text("earlier")
    with pytest.raises(RagcnError) as failure, full_disk(), atomic_path(path) as scratch:
        write(scratch)
    assert str(failure.value) == f"{path} could not be written: File too large."
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")


def test_a_full_cache_says_how_to_move_it(tmp_path):
    np.save(tmp_path / "a.npy", NOISE.ravel()[:4500].reshape(100, 15, 3))
    with pytest.raises(RagcnError, match=r"File too large\. Set RAGCN_CACHE"), full_disk():
        ragcn.load_dataset(tmp_path)


def test_no_error_names_the_scratch_file(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RagcnError, match="file is a file, not a folder"):
        write_text(tmp_path / "file" / "a.txt", "")
    with pytest.raises(RagcnError, match=r"^\S+a\.gif: too long$"), atomic_path(tmp_path / "a.gif") as scratch:
        raise RagcnError(f"{scratch}: too long")


def test_a_bug_in_the_writer_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(KeyError), atomic_path(tmp_path / "a.txt"):
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_an_input_is_recognised_under_another_name(tmp_path):
    (source := tmp_path / "a.csv").write_text("mine")
    (tmp_path / "link").symlink_to(tmp_path)
    check_output(source, ["demo", None, tmp_path / "b.csv"])
    with pytest.raises(RagcnError, match="is an input"):
        check_output(tmp_path / "link" / "a.csv", [source])
