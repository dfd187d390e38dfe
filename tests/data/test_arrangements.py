"""However people arrange their files, each clip gets the right class and subject, or the error says what to set."""

import re
import shutil
import unicodedata
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ragcn import Clip, RagcnError, load_dataset
from ragcn.data import is_clip_file, write_csv

MOUSE = 'joints = ["nose", "tail"]\nbones = [[0, 1]]\n'


def paths(pattern, classes=("kick", "wave"), people=("ann", "bob")):
    return [pattern.format(label=label, who=who) for label, who in product(classes, people)]


def zipped(folder):
    return shutil.make_archive(folder, "zip", folder.parent, folder.name)


def known(data):
    clips = data.train + data.test
    assert [(clip.name, clip.label, clip.subject) for clip in clips] == list(
        zip(clips.names, clips.labels, clips.subjects, strict=True)
    )
    return sorted(zip(clips.labels, clips.subjects, strict=True))


EVERYONE = list(product(("kick", "wave"), ("ann", "bob")))


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("{who}/{label}/1.csv", {"subject_pattern": "(ann|bob)"}),
        ("{who}/{label}/1.csv", {"subject_pattern": "^([^/]+)/"}),
        ("{who}/{label}/{who}_1.csv", {"subject_pattern": r"(\w+)_1"}),
        ("export/{label}/{who}/1.csv", {"subject_pattern": "(ann|bob)"}),
        ("day1/{who}/{label}/take2/1.csv", {"subject_pattern": "(ann|bob)"}),
        ("{label}-{who}.CSV", {"subject_pattern": r"-(\w+)", "label_pattern": r"(\w+)-"}),
    ],
)
def test_patterns_say_what_a_path_means(tree, pattern, options):
    assert known(load_dataset(tree(*paths(pattern)), **options)) == EVERYONE


@pytest.mark.parametrize(("pattern", "advice"), [("x/{who}/{label}/1.csv", 0), ("{label}/{who}/1.csv", 1)])
def test_people_are_not_guessed_to_be_classes_and_the_advice_works(tree, pattern, advice):
    folder = tree(*paths(pattern))
    with pytest.raises(RagcnError, match="its class could be") as refusal:
        load_dataset(folder)
    advised = re.findall("subject_pattern='(.*?)'", str(refusal.value))[advice]
    assert known(load_dataset(folder, subject_pattern=advised)) == EVERYONE


@pytest.mark.parametrize(
    "classes", [("rest", "training"), ("P1", "rest"), ("run1", "walk1"), ("rest", "test", "train"), ("S1", "s2", "x")]
)
@pytest.mark.parametrize("pattern", ["{label}/s{who}.csv", "all/{label}/subject{who}/1.csv", "{label}/s{who}/1.csv"])
def test_a_class_may_be_named_like_a_split_or_a_person(tree, classes, pattern):
    data = load_dataset(tree(*paths(pattern, classes, ("7", "8"))))
    assert known(data) == list(product(classes, "78"))
    assert set(data.test.subjects) == {"8"}


@pytest.mark.parametrize("pattern", ["{who}/{label}/1.csv", "{label}/{who}/1.csv"])
def test_a_class_named_training_is_told_from_the_training_split(tree, pattern):
    data = load_dataset(tree(*paths(pattern, ("rest", "training"), ("train", "test"))))
    assert data.train.labels == data.test.labels == ["rest", "training"]


def test_folders_p1_and_p2_alone_are_classes_with_a_warning(tree):
    folder = tree(*paths("{label}/{label}_{who}.csv", ("P1", "P2")))
    with pytest.warns(UserWarning, match="P1, P2 were taken as classes"):
        assert (load_dataset(folder).classes, set(load_dataset(folder).train.subjects)) == (("P1", "P2"), {None})
    assert load_dataset(folder, subject_pattern="P([0-9]+)/").test.subjects == ["1", "1", "2", "2"]


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_decomposed_file_names_find_their_rows(tree, on_disk, typed):
    folder = tree(unicodedata.normalize(on_disk, "clips/José.csv"))
    (folder / "labels.csv").write_text(unicodedata.normalize(typed, "file,label\nJosé.csv,plié\n"), encoding="utf-8")
    assert load_dataset(folder).train["José"].label == "plié"


def test_a_rows_class_tells_files_of_one_name_apart(tree):
    folder = tree("kick/1.csv", "wave/1.csv")
    (folder / "labels.csv").write_text("file,label,subject\n1.csv,wave,bob\n1.csv,kick,ann\n")
    assert load_dataset(folder).test.names == ["wave/1"]


@pytest.mark.parametrize("wrapper", ["", "export/"])
@pytest.mark.parametrize("opened", [str, zipped])
def test_skeleton_toml_is_found_in_zips_and_under_wrappers(tmp_path, wrapper, opened):
    folder = tmp_path / "mine" / wrapper
    (folder / "groom").mkdir(parents=True)
    np.save(folder / "groom/1.npy", np.full((2, 2, 3), -1.0))
    (folder / "skeleton.toml").write_text(MOUSE)
    data = load_dataset(opened(tmp_path / "mine"))
    assert (data.skeleton.joints, data.classes) == (("nose", "tail"), ("groom",))
    (folder / "skeleton.toml").write_text("joints = [")
    with pytest.raises(RagcnError, match=r"skeleton\.toml"):
        load_dataset(opened(tmp_path / "mine"))


def test_two_different_layouts_are_refused(tree):
    folder = tree("train/wave/1.csv", "test/wave/2.csv")
    (folder / "train/skeleton.toml").write_text(MOUSE)
    (folder / "test/skeleton.toml").write_text(MOUSE.replace("tail", "hips"))
    with pytest.raises(RagcnError, match="different layouts"):
        load_dataset(folder)


@pytest.fixture
def poses(tmp_path):
    """A row a frame of eight clips: two takes of two classes by two people."""
    tables = []
    for number, (who, label, take) in enumerate(product(("ann", "bob"), ("kick", "wave"), (1, 2))):
        write_csv(Clip(positions_of(number), "sbu15"), tmp_path / ".clip.csv")
        table = pd.read_csv(tmp_path / ".clip.csv").drop(columns="body")
        tables.append(table.assign(video_id=f"{who}-{label}-{take}", label=label, subject=who))
    return pd.concat(tables, ignore_index=True)


def positions_of(number):
    walk = np.random.default_rng(number).normal(size=(4, 15, 3)).cumsum(axis=0) / 50
    return (walk + np.random.default_rng(0).normal(size=(15, 3))).astype(np.float32)


def test_one_table_is_a_data_set_as_a_file_or_a_dataframe(poses, tmp_path):
    poses.to_csv(path := tmp_path / "poses.csv", index=False)
    assert not is_clip_file(path)
    for data in (load_dataset(path), load_dataset(poses), load_dataset(tmp_path), load_dataset(tmp_path)):
        assert known(data) == sorted(EVERYONE * 2)
        assert data.split == "Split by subject. Test subjects: bob."
        assert_array_equal(data.test["bob-wave-1"].positions[:, 0], positions_of(6))


def test_patterns_read_a_clips_id(poses):
    bare = poses.drop(columns=["label", "subject"])
    assert known(load_dataset(bare, label_pattern="-(.*)-", subject_pattern=r"\w+")) == sorted(EVERYONE * 2)


def test_a_split_column_is_obeyed(poses):
    data = load_dataset(poses.assign(split=np.where(poses.video_id.str.endswith("2"), "Test", "train")))
    assert {name[-1] for name in data.test.names} == {"2"} and len(data.test) == 4
    with pytest.raises(RagcnError, match="the split is 'A'"):
        load_dataset(poses.assign(split="A"))


def test_train_csv_and_test_csv_are_the_split(poses, tmp_path):
    poses[poses.subject == "bob"].to_csv(tmp_path / "poses_train.csv", index=False)
    poses[poses.subject == "ann"].to_csv(tmp_path / "poses_test.csv", index=False)
    assert load_dataset(tmp_path).test.subjects == ["ann"] * 4


@pytest.mark.parametrize("opened", [str, zipped])
@pytest.mark.parametrize("pattern", ["{video}.csv", "{who}/{video}.csv"])
def test_folders_do_not_replace_the_classes_that_files_state(poses, tmp_path, pattern, opened):
    for video, table in poses.drop(columns="subject").groupby("video_id"):
        path = tmp_path / "mine" / pattern.format(video=video, who=video[:3])
        path.parent.mkdir(parents=True, exist_ok=True)
        table.to_csv(path, index=False)
    assert load_dataset(opened(tmp_path / "mine")).classes == ("kick", "wave")


def test_a_table_of_one_clip_points_to_read_clip(tree):
    with pytest.raises(RagcnError, match="is one clip, which read_clip opens"):
        load_dataset(tree("a.csv") / "a.csv")


def test_a_file_that_a_table_labels_is_not_cut_by_its_own_label_column(tree):
    folder = tree("a.csv")
    pd.read_csv(folder / "a.csv").assign(label=["down", "down", "up"]).to_csv(folder / "a.csv", index=False)
    (folder / "labels.csv").write_text("file,label\na,squat\n")
    assert [(clip.label, clip.frames) for clip in load_dataset(folder).train] == [("squat", 3)]


def test_classes_named_s_and_p_are_not_subjects(tree):
    data = load_dataset(tree(*paths("{label}/{label}_{who}.csv", "prs", "12")))
    assert data.train.subjects == [None] * 6


def test_folders_of_frames_are_clips(tmp_path):
    frames = np.random.default_rng(0).normal(size=(2, 11, 15, 3)).astype(np.float32)
    for label, clip in zip(("kick", "wave"), frames, strict=True):
        (tmp_path / label / "0").mkdir(parents=True)
        for number, frame in enumerate(clip):
            np.save(tmp_path / label / "0" / f"{number}.npy", frame)
    data = load_dataset(tmp_path, skeleton="sbu15")
    assert data.train.names == ["kick/0", "wave/0"]
    assert_array_equal([clip.positions[:, 0] for clip in data.train], frames)


def test_a_number_that_lost_its_zeros_in_a_spreadsheet_finds_its_file(tree):
    folder = tree("0007.csv", "0070.csv")
    (folder / "labels.csv").write_text("file,label\n7,wave\n")
    assert load_dataset(folder).train.names == ["0007"]
