import socket
import zlib

import numpy as np
import pytest

from ragcn import Clip, RagcnError
from ragcn.data import write_csv
from ragcn.data.datasets import ntu, utd_mhad


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Downloads go to a port of ours that refuses them, and no data set is found by accident."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        monkeypatch.setattr(utd_mhad, "MIRROR", address)
        monkeypatch.setattr(ntu, "MISSING_LIST_URL", address)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("RAGCN_DATA", raising=False)
        yield


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("RAGCN_CACHE", str(folder))
    return folder


@pytest.fixture
def tree(tmp_path):
    """Write a different clip at each path, and return the folder that holds them."""

    def write(*paths):
        for path in paths:
            positions = np.random.default_rng(zlib.crc32(path.encode())).normal(size=(3, 15, 3))
            write_csv(Clip(positions, "sbu15"), tmp_path / "mine" / path)
        return tmp_path / "mine"

    return write


@pytest.fixture
def survives_mutation():
    """Damage a valid file in seeded ways. Each must end in a result or in our error, which names the file."""
    splices = [b"\n", b" ", b",", b'"', b"-", b"\0", b"\xff", b"nan", b"1e999", b"9" * 12, b"\xff" * 8, b"[", b"0"]

    def check(path, read, rounds=150):
        original, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
        read(path)
        for _ in range(rounds):
            at = int(len(original) * rng.random() ** 2)  # headers get more than their share
            end = at + int(rng.choice([0, 1, 1, 4, 60, len(original)]))
            kind = rng.integers(4)
            insert = [b"", rng.bytes(min(end - at, 4)), splices[rng.integers(len(splices))], original[at:end] * 2][kind]
            path.write_bytes(original[:at] + insert + original[end:])
            try:
                read(path)
            except RagcnError as error:
                assert path.stem in str(error) or path.parent.name in str(error)
                refused += 1
        assert refused > rounds / 10

    return check
