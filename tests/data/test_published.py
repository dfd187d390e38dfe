import hashlib
import json
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from ragcn import RagcnError, load_dataset, read_clip
from ragcn.data import describe
from ragcn.data.datasets import ntu, sbu, utd_mhad
from ragcn.data.storage import download

pytestmark = pytest.mark.filterwarnings("ignore:.*Found .* of the data set's")


def write_utd(folder, seed=0, frames=3, name="a5_s2_t1"):
    values = np.random.default_rng(seed).normal(size=(frames, 1, 20, 3))
    savemat(folder / f"{name}_skeleton.mat", {"d_skel": values[:, 0].transpose(1, 2, 0)}, do_compression=seed % 2)
    return folder / f"{name}_skeleton.mat", values, "throw"


def write_ucla(folder, seed=0, frames=3):
    values = np.random.default_rng(seed).normal(size=(frames, 1, 20, 3)).round(4)
    (folder / "a11_s02_e00_v03.json").write_text(json.dumps({"label": 9, "skeletons": values[:, 0].tolist()}))
    return folder / "a11_s02_e00_v03.json", values, "throw"


def write_sbu(folder, seed=0, frames=3):
    stored = np.random.default_rng(seed).uniform(0.1, 1, (frames, 2, 15, 3))
    path = folder / "s01s02/03/001/skeleton_pos.txt"
    path.parent.mkdir(parents=True)
    np.savetxt(path, np.column_stack([range(frames), stored.reshape(frames, 90)]), "%.9g", ",")
    x, y, z = np.moveaxis(stored, -1, 0)
    return path, np.stack([1280 - 2560 * x, 960 - 1920 * y, 1280 * z], -1) / 1000, "kicking"


@pytest.mark.parametrize("write", [write_utd, write_ucla, write_sbu])
@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(0, 99), st.integers(1, 5))
def test_round_trips(tmp_path_factory, write, seed, frames):
    folder = tmp_path_factory.mktemp("trip")
    path, values, label = write(folder, seed, frames)
    for clip in (read_clip(path), load_dataset(folder).test[0]):
        assert_allclose(clip.positions, values, atol=1e-6)
        assert clip.label == label


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("write", [write_utd, partial(write_utd, seed=1), write_ucla, write_sbu])
def test_mutations(tmp_path, survives_mutation, write):
    survives_mutation(write(tmp_path)[0], read_clip, rounds=300)


@pytest.fixture
def mirror(tmp_path, cache, monkeypatch):
    """Three clips on a loopback server, which answers with each of `server.refusals` first."""
    files = [write_utd(tmp_path, subject, name=f"a1_s{subject}_t1")[0] for subject in (1, 2, 3)]
    registry = tmp_path / "registry"
    registry.write_text("".join(f"{f.name} {hashlib.sha256(f.read_bytes()).hexdigest()}\n" for f in files))

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_error(server.refusals.pop()) if server.refusals else super().do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.requests, server.refusals, server.files = [], [], files
        monkeypatch.setattr(utd_mhad, "MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(utd_mhad, "REGISTRY", registry)
        monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_utd_mhad_is_downloaded_once_even_from_a_busy_server(mirror):
    mirror.refusals += [429, 429]
    for _ in range(2):
        data = load_dataset("utd-mhad")
        assert (data.train.subjects, data.test.subjects, len(mirror.requests)) == (["1", "3"], ["2"], 5)
    assert_array_equal(data.test[0].positions, read_clip(mirror.files[1]).positions)


def test_a_wrong_download_is_not_kept_and_a_second_try_resumes(mirror):
    original = mirror.files[2].read_bytes()
    mirror.files[2].write_bytes(b"something else")
    with pytest.raises(RagcnError, match="checksum is wrong"):
        load_dataset("utd-mhad")
    mirror.files[2].write_bytes(original)
    assert len(load_dataset("utd-mhad").train) == 2
    assert mirror.requests[3:] == ["/a1_s3_t1_skeleton.mat"]


def test_with_no_network_the_error_says_what_to_get_and_where_to_put_it(cache):
    with pytest.raises(RagcnError, match=r"Skeleton\.zip, save it as utd-mhad\.zip .* RAGCN_DATA"):
        load_dataset("utd-mhad")


def test_ragcn_data_comes_before_any_download(tmp_path, monkeypatch):
    (tmp_path / "utd-mhad").mkdir()
    write_utd(tmp_path / "utd-mhad")
    monkeypatch.setenv("RAGCN_DATA", str(tmp_path))
    with pytest.warns(UserWarning, match="Found 1 of the data set's 861"):
        assert load_dataset("utd-mhad").test.names == ["a5_s2_t1"]


def test_the_checksums_are_those_of_the_real_files(real_data):
    with zipfile.ZipFile(real_data / "utd-mhad.zip") as archive:
        names = [name for name in archive.namelist() if name.endswith(".mat")]
        actual = {f"{name.split('/')[-1]} {hashlib.sha256(archive.read(name)).hexdigest()}" for name in names}
    assert actual == set(utd_mhad.REGISTRY.read_text().splitlines())
    assert hashlib.sha256(need(real_data / ntu.MISSING_LIST).read_bytes()).hexdigest() == ntu.MISSING_LIST_SHA256


def test_real_utd_mhad(utd):
    assert (len(utd.train), len(utd.test), len(utd.classes), set(utd.test.subjects)) == (431, 430, 27, set("2468"))
    assert (utd.test.first("throw").name, describe(utd).shared, utd.notes) == ("a5_s2_t1", [], ())


def test_real_nw_ucla_leaks_only_in_its_standard_split(real_data):
    clean, standard = (load_dataset(name, need(real_data / "nw-ucla.zip")) for name in ("nw-ucla", "nw-ucla-standard"))
    assert (len(standard.train), len(standard.test), len(describe(standard).shared)) == (1020, 464, 95)
    assert (len(clean.train), clean.test.names, describe(clean).shared) == (925, standard.test.names, [])


def test_real_sbu_folds_test_each_clip_once(real_data):
    tests = [load_dataset(fold, need(real_data / "sbu.zip")).test for fold in sbu.FOLDS]
    names = [name for test in tests for name in test.names]
    assert len(names) == len(set(names)) == 282
    heights = np.concatenate([clip.positions[:, :, 0, 1] - clip.positions[:, :, 11, 1] for clip in tests[0]])
    assert heights.shape[1] == 2 and 1.2 < np.median(heights) < 1.8


def need(path):
    if not path.exists():
        pytest.skip(f"needs {path.name} in RAGCN_DATA")
    return path
