import multiprocessing
import shutil
import subprocess
import sys
import zipfile

import pytest
from numpy.testing import assert_array_equal

from ragcn import RagcnError, load_dataset, read_clip
from ragcn.data.datasets import ntu
from ragcn.data.storage import cache
from tests.support.ntu_files import frames_of, person, skeleton_text

pytestmark = pytest.mark.filterwarnings("ignore:.*Found .* of the data set's")

NAMES = [
    "S001C001P001R001A001",
    "S001C002P003R001A007",
    "S002C003P002R002A060",
    "S018C001P045R001A061",
    "S019C002P041R001A120",
]
LISTED = "S001C002P005R002A008"


def write(folder, name, seed):
    (folder / f"{name}.skeleton").write_text(skeleton_text(frames_of(person(4 + seed, seed=seed))))


@pytest.fixture
def folder(tmp_path, cache):
    folder = tmp_path / "nturgb+d_skeletons"
    folder.mkdir()
    for seed, name in enumerate([*NAMES, LISTED]):
        write(folder, name, seed)
    (tmp_path / ntu.MISSING_LIST).write_text(f"Two lines\nof English.\n\n{LISTED}\n")
    return folder


@pytest.fixture
def zips(folder):
    for archive, first in zip(ntu.ARCHIVES, (True, False), strict=True):
        with zipfile.ZipFile(folder.parent / archive, "w", zipfile.ZIP_DEFLATED) as packed:
            for file in folder.iterdir():
                if (file.name < "S018") == first:
                    packed.write(file, f"{folder.name}/{file.name}")
    shutil.move(folder, folder.parent / ".unpacked")
    return folder.parent


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are parsed."""
    names, read = [], ntu.read
    monkeypatch.setattr(ntu, "read", lambda file, options: names.append(file.stem) or read(file, options))
    return names


@pytest.mark.parametrize(
    ("name", "train", "test", "classes"),
    [
        ("ntu60-xsub", [0, 2], [1], 60),
        ("ntu60-xview", [1, 2], [0], 60),
        ("ntu120-xsub", [0, 2, 3], [1, 4], 120),
        ("ntu120-xset", [2, 3], [0, 1, 4], 120),
    ],
)
def test_the_four_benchmarks_from_the_official_zips(zips, name, train, test, classes):
    data = load_dataset(name, root=zips)
    assert (data.train.names, data.test.names) == ([NAMES[i] for i in train], [NAMES[i] for i in test])
    assert len(data.classes) == classes
    assert [note.name for note in data.notes if note.kind == "left out"] == [LISTED]
    for clip in data.train + data.test:
        original = read_clip(zips / ".unpacked" / f"{clip.name}.skeleton")
        assert_array_equal(clip.positions, original.positions)
        assert (clip.label, clip.subject, clip.source) == (original.label, original.subject, name)


def test_the_published_constants():
    assert (len(ntu.TRAINING_PERFORMERS), sum(p <= 40 for p in ntu.TRAINING_PERFORMERS)) == (53, 20)
    assert (len(set(ntu.CLASSES)), ntu.CLASSES[6], ntu.CLASSES[111]) == (120, "throw", "high-five")


def test_a_path_or_ragcn_data_is_enough(zips, monkeypatch):
    assert load_dataset(zips).name == "ntu120-xsub"
    assert load_dataset(zips / ntu.ARCHIVES[0], split="xview").test.names == NAMES[:1]
    with pytest.raises(RagcnError, match=f"Get {ntu.ARCHIVES[0]}"):
        load_dataset("ntu60-xsub")
    monkeypatch.setenv("RAGCN_DATA", str(zips))
    assert load_dataset("ntu60-xsub").test.names == NAMES[1:2]


def test_without_the_official_list_the_clips_stay_and_the_user_is_told(folder):
    (folder.parent / ntu.MISSING_LIST).unlink()
    with pytest.warns(UserWarning, match=f"Save .*{ntu.MISSING_LIST}"):
        assert LISTED in load_dataset("ntu60-xsub", folder).train.names


def test_a_bad_file_is_skipped_and_announced_every_time(folder):
    (folder / f"{NAMES[0]}.skeleton").write_text("3\n1\n")
    for _ in range(2):
        with pytest.warns(UserWarning, match=f"skipped 1 of 3.*{NAMES[0]}.skeleton, line 2: the file is cut short"):
            data = load_dataset("ntu60-xsub", folder)
        assert data.train.names == [NAMES[2]]
        assert "cut short" in str(data)


def test_only_changed_files_are_read_again(folder, reads):
    load_dataset("ntu120-xsub", folder)
    load_dataset("ntu60-xview", folder)
    assert reads == NAMES
    write(folder, NAMES[1], seed=9)
    (folder / f"{NAMES[4]}.skeleton").unlink()
    assert [clip.frames for clip in load_dataset("ntu120-xsub", folder).test] == [13]
    assert reads == [*NAMES, NAMES[1]]


def test_an_interrupted_conversion_resumes(folder, reads, monkeypatch):
    monkeypatch.setattr(cache, "SHARD_CLIPS", 2)
    read = ntu.read

    def interrupted(file, options):
        if file.stem == NAMES[3]:
            raise KeyboardInterrupt
        return read(file, options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ntu, "read", interrupted)
        load_dataset("ntu120-xsub", folder)
    reads.clear()
    assert len(load_dataset("ntu120-xsub", folder).test) == 2
    assert reads == NAMES[2:]


def test_the_cache_has_no_padding_and_mends_itself(folder, cache):
    data = load_dataset("ntu120-xsub", folder)
    clips = list(data.train + data.test)
    (shard,) = cache.rglob("*.f32")
    assert shard.stat().st_size == sum(clip.positions.nbytes for clip in clips)
    shard.write_bytes(b"cut")
    with pytest.raises(RagcnError, match="Load the data set again"):
        data.test[0]
    assert_array_equal(load_dataset("ntu120-xsub", folder).test[-1].positions, clips[-1].positions)


def test_workers_read_one_zip_and_get_the_same_clips(zips):
    for clip in load_dataset("ntu120-xsub", zips, workers=2).train:
        assert_array_equal(clip.positions, read_clip(zips / ".unpacked" / f"{clip.name}.skeleton").positions)


def test_clips_go_to_other_processes_and_changing_one_changes_no_other(folder):
    clips = load_dataset("ntu60-xsub", folder).train.to("utd20")
    expected = clips[0].positions.copy()
    clips[0].positions[:] = 7
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_array_equal(pool.apply(list, [clips])[0].positions, expected)


def test_mutated_zips(zips, survives_mutation):
    with pytest.warns(UserWarning):
        survives_mutation(zips / ntu.ARCHIVES[0], lambda path: load_dataset("ntu60-xsub", path), rounds=80)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need the guard")
def test_a_script_without_a_main_guard_converts_in_parallel(folder, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import sys, ragcn\nprint(len(ragcn.load_dataset('ntu60-xsub', sys.argv[1], workers=2).train))")
    done = subprocess.run([sys.executable, script, folder], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2"]
