import pickle
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ragcn import Clip, Clips, RagcnError, load_dataset, read_clip
from ragcn.data import describe, is_clip_file, write_csv

TAKES = [(label, subject) for label in ("kick", "wave") for subject in (1, 2, 10)]


def clip_of(label, subject):
    return Clip(np.random.default_rng([ord(label[0]), subject]).normal(size=(3 + subject, 15, 3)), "sbu15", label)


@pytest.fixture
def make(tmp_path):
    def write(pattern):
        for label, subject in TAKES:
            split = "test" if subject == 2 else "train"
            write_csv(clip_of(label, subject), tmp_path / "mine" / pattern.format(**locals()))
        return tmp_path / "mine"

    return write


@pytest.mark.parametrize(
    "pattern",
    [
        "{label}/s{subject:02}_take1.csv",
        "{label}/subject{subject}/1.CSV",
        "P{subject}/{label}/1.csv",
        "export/{label}/{label}-s{subject}.csv",
        "{label}/s7_subject{subject}.csv",
        "{label}/S007C001P{subject:03}R001.csv",
    ],
)
def test_a_folder_per_class_is_split_by_subject(make, pattern):
    data = load_dataset(make(pattern))
    assert (data.name, data.classes, data.skeleton.name) == ("mine", ("kick", "wave"), "sbu15")
    assert (set(data.train.subjects), set(data.test.subjects)) == ({"1", "2"}, {"10"})
    assert len(set(data.train.names + data.test.names)) == 6
    for clip in data.train + data.test:
        assert_array_equal(clip.positions, clip_of(clip.label, int(clip.subject)).positions)


def test_a_zip_of_the_folder_is_the_same(make):
    folder = make("{label}/s{subject}.csv")
    archive = shutil.make_archive(folder, "zip", folder.parent, folder.name)
    assert load_dataset(archive).test.labels == load_dataset(folder).test.labels == ["kick", "wave"]


def test_test_subjects_can_be_chosen(make):
    folder = make("{label}/take_of_{subject}.csv")
    assert "All clips train, because subjects are not known" in str(load_dataset(folder))
    with pytest.raises(RagcnError, match="6 clips have no subject"):
        load_dataset(folder, test_subjects=[1])
    assert load_dataset(folder, subject_pattern=r"of_(\d+)", test_subjects=["s01"]).test.subjects == ["1", "1"]
    assert len(load_dataset(folder, test_subjects=[]).train) == 6
    with pytest.raises(RagcnError, match="Choose from: 1, 2, 10"):
        load_dataset(folder, subject_pattern=r"of_(\d+)", test_subjects=[3])


def test_the_report_lists_clips_that_are_on_both_sides(make):
    data = load_dataset(make("{split}/{label}/{subject}.csv"))
    assert describe(replace(data, train=data.train + data.test[:1])).shared == [("test/kick/2", "test/kick/2")]


def test_a_table_of_labels(make):
    folder = make("clips/{label}{subject}.csv")
    table = folder / "index.csv"
    table.write_text(
        "My study\n\nFile name;Action;Participant\nclips\\kick1.csv;Kick;ann\nKICK2;kick ;bob\n"
        "C:/study/clips/wave1.csv;wave;ann\nwave2.csv;wave;bob\ngone.csv;wave;bob\nwave10.csv;;bob\n"
    )
    assert not is_clip_file(table) and is_clip_file(folder / "clips/kick1.csv")
    for arguments in ({"name": table}, {"name": folder, "labels": "index.csv"}):
        with pytest.warns(UserWarning, match="skipped 2 of 6.*line 8: 'gone.csv' was not found"):
            data = load_dataset(**arguments, test_subjects=["ann"])
        assert (data.test.names, data.train.labels) == (["kick1", "wave1"], ["Kick", "wave"])
        assert "clips/kick10.csv" in [note.name for note in data.notes if note.kind == "left out"]


def test_labels_csv_and_skeleton_toml_are_found(tmp_path):
    for name, value in (("a", -1.0), ("b", -2.0)):
        np.save(tmp_path / name, np.full((2, 2, 3), value))
    (tmp_path / "labels.csv").write_text("file,label,split\na,7,train\nb,7,Test\n")
    (tmp_path / "skeleton.toml").write_text('joints = ["nose", "tail"]\nbones = [[0, 1]]\nup = "z"')
    data = load_dataset(tmp_path)
    assert (data.train.names, data.test["b"].up, data.skeleton.joints) == (["a"], "z", ("nose", "tail"))
    assert load_dataset(tmp_path, up="-y").test["b"].up == "-y"


def test_the_report_shows_what_was_repaired_and_skipped_with_names_as_text(make):
    folder = make("<b>{label}/s{subject}.csv")
    (folder / "<b>kick/s3.csv").write_text("")
    write_csv(Clip(np.ones((2, 15, 2)), "sbu15"), folder / "<b>kick/s4.csv")
    gappy = folder / "<b>wave/s1.csv"
    gappy.write_text("".join(line for line in gappy.read_text().splitlines(True) if not line.startswith("2,")))
    with pytest.warns(UserWarning, match="skipped 2 of 8"):
        data = load_dataset(folder)
    report = describe(data)
    assert report.repaired == {"skipped frame numbers kept as missing": ["<b>wave/s1"]}
    assert report.splits["train"]["frames (least, median, most)"] == "4, 4.5, 5"
    assert report.splits["train"]["missing joints"] == f"{1 / 18:.2%}"
    assert report.classes["test"] == {"<b>kick": 1, "<b>wave": 1}
    assert "s3.csv, line 1: the file is empty" in repr(data) and "it is 2D" in repr(data)
    assert "<b>kick" not in data._repr_html_() and "&lt;b&gt;kick" in data._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "utd_mhad"}, "Did you mean 'utd-mhad'"),
        ({"name": "no/such/folder"}, "does not exist"),
        ({"name": "demo", "up": "z"}, "up does not apply"),
        ({"name": "nw-ucla"}, "RAGCN_DATA"),
    ],
)
def test_mistakes_say_what_to_do(arguments, message):
    with pytest.raises(RagcnError, match=message):
        load_dataset(**arguments)


def test_clips_in_memory(demo):
    clips = pickle.loads(pickle.dumps(Clips.of(clip_of(*take) for take in TAKES)))
    assert (clips.classes, clips.first("wave").frames, len(clips[1:3])) == (("kick", "wave"), 4, 2)
    assert "(simulated)" in str(describe(demo.test[:3]))
    with pytest.raises(RagcnError, match="No clip here is named"):
        clips["nothing"]
    with pytest.raises(RagcnError, match="found ndarray"):
        Clips.of(np.ones((2, 3, 3)))


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_mutated_label_tables(make, survives_mutation):
    table = make("{label}{subject}.csv") / "index.csv"
    table.write_text("file,label,subject,split\nkick1,kick,1,train\nwave2.csv,wave,2,test\n")
    survives_mutation(table, lambda path: str(load_dataset(path, skeleton="sbu15")))


def test_simulated_clips_stay_simulated_through_csv_files(demo, tmp_path):
    write_csv(demo.test[0], tmp_path / "a.csv")
    write_csv(Clip(demo.test[0].positions, "ntu25"), tmp_path / "b.csv")
    assert [clip.simulated for clip in load_dataset(tmp_path).test] == [True, False]


def test_two_candidates_for_the_subject_are_not_guessed_between(make):
    folder = make("{label}/s7_p{subject}.csv")
    with pytest.raises(RagcnError, match=r"s7_p1\.csv: its subject could be 1 or 7.*subject_pattern"):
        load_dataset(folder)
    assert set(load_dataset(folder, subject_pattern=r"p(\d+)").test.subjects) == {"10"}


@pytest.mark.parametrize("form", [list, np.array, pd.Series, iter])
def test_clips_are_picked_by_mask_or_by_position(form):
    clips = Clips.of(clip_of(*take) for take in TAKES)
    waves = clips.of_class("wave").entries
    assert waves == clips.entries[3:]
    assert clips[form([label == "wave" for label in clips.labels])].entries == waves
    assert clips.take(form([3, 4, -1])).entries == waves
    assert not clips.take(form([]))
    for wrong in ([True, False], [0.5], ["wave"]):
        with pytest.raises(RagcnError, match="mask of 6"):
            clips.take(form(wrong))


@pytest.mark.parametrize("up", ["y", "-y", "z", "-z", "x", "-x"])
@pytest.mark.parametrize("skeleton", ["sbu15", "h36m17"])
def test_a_written_clip_keeps_its_up_axis_and_frame_rate(tmp_path, skeleton, up):
    clip = Clip(np.random.default_rng(0).normal(size=(3, int(skeleton[-2:]), 3)), skeleton, up=up, fps=29.97)
    write_csv(clip, tmp_path / "a.csv")
    again = read_clip(tmp_path / "a.csv", skeleton)
    assert_array_equal(again.upright, clip.upright)
    assert again.fps == 29.97
    assert read_clip(tmp_path / "a.csv", skeleton, up="x").up == "x"


def test_two_up_axes_in_one_file_are_refused(tmp_path):
    write_csv(Clip(clip_of("wave", 1).positions, "sbu15", up="-z"), path := tmp_path / "a.csv")
    path.write_text(path.read_text().replace("minus z", "x", 1))
    with pytest.raises(RagcnError, match="both 'x' and 'minus z'"):
        read_clip(path)


def test_a_misspelt_joint_of_a_lone_clip_is_reported(tmp_path):
    write_csv(clip_of("wave", 1), path := tmp_path / "a.csv")
    path.write_text(path.read_text().replace("left knee", "left kene"))
    with pytest.warns(UserWarning, match=r"a\.csv.*missing \(left knee\).*ignored \(left kene\)"):
        read_clip(path, "sbu15")
