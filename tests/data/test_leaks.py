"""No person and no recording reaches both splits by accident."""

import shutil
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragcn import RagcnError, hold_out, load_dataset
from ragcn.data.subjects import usual_spellings

CLASSES = ("kick", "wave")
SIDES = [f"{side}/{label}{number}.csv" for side in ("train", "test") for label in CLASSES for number in range(4)]


def write_table(path, header, rows):
    path.write_text("\n".join([header, *(",".join(row) for row in rows)]) + "\n", encoding="utf-8")


def left_out(data):
    return [note.name for note in data.notes if note.kind == "left out"]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("tables", ["beside", "inside", "named"])
def test_train_and_test_folders_hold_under_any_tables_of_labels(tree, tables, zipped):
    folder = tree(*SIDES)
    if tables == "beside":
        write_table(folder / "labels.csv", "file,label", [(path, path[-9:-5]) for path in SIDES])
    for side in ("train", "test") if tables != "beside" else ():
        rows = [(path[-9:], path[-9:-5]) for path in SIDES if path.startswith(side)]
        write_table(folder / (f"{side}/labels.csv" if tables == "inside" else f"{side}_labels.csv"), "file,label", rows)
    data = load_dataset(shutil.make_archive(folder, "zip", folder.parent, folder.name) if zipped else folder)
    assert (len(data.train), len(data.test), data.classes) == (8, 8, CLASSES)
    assert all("train/" in name for name in data.train.names) and all("test/" in name for name in data.test.names)
    assert data.split == "Split as the folders or the table say."


def test_a_table_in_a_folder_never_labels_another_folders_file(tree):
    folder = tree("train/a.csv", "test/a.csv", "test/b.csv")
    write_table(folder / "train/labels.csv", "file,label", [("a", "kick"), ("b", "kick")])
    write_table(folder / "test/labels.csv", "file,label", [("a", "wave"), ("b", "wave")])
    with pytest.warns(UserWarning, match="'b' was not found"):
        data = load_dataset(folder)
    assert (data.train.labels, data.test.labels) == (["kick"], ["wave", "wave"])


def test_a_file_outside_both_folders_does_not_train(tree):
    folder = tree("train/wave/a.csv", "train/kick/b.csv", "test/wave/c.csv", "spare/wave/d.csv")
    with pytest.warns(UserWarning, match="left out d .in neither"):
        data = load_dataset(folder)
    assert (data.train.names, data.test.names, data.classes) == (["b", "a"], ["c"], CLASSES)


def test_a_test_folder_beside_the_classes_is_the_test_split(tree):
    data = load_dataset(tree("wave/a.csv", "kick/b.csv", "Test set/wave/c.csv"))
    assert (data.train.names, data.test.names, data.classes) == (["b", "a"], ["c"], CLASSES)


def test_people_on_both_sides_of_a_given_split_are_stated(tree):
    data = load_dataset(tree("train/wave/s1.csv", "train/kick/s2.csv", "test/wave/s2.csv"))
    assert data.split.endswith("Subjects on both sides: 2.")


@pytest.mark.parametrize(
    "spellings",
    [
        ("9", "09"),
        ("9", "9.0"),
        ("S09", "9"),
        ("subject 9", "s9"),
        ("P9", "p_009"),
        ("Zed", "zed"),
        ("Zo\u00eb", "Zoe\u0308"),
        ("Zed Lee", "zed_lee"),
    ],
)
def test_one_person_typed_in_two_ways_stays_on_one_side(tree, spellings):
    folder = tree("a.csv", "b.csv", "c.csv", "d.csv")
    write_table(
        folder / "labels.csv", "file,label,subject", zip("abcd", CLASSES * 2, ("1", "1", *spellings), strict=True)
    )
    data = load_dataset(folder)
    assert data.test.names == ["c", "d"]
    assert [clip.subject for clip in data.test] == [spellings[0]] * 2
    for typed in spellings:
        assert load_dataset(folder, test_subjects=[typed]).test.names == ["c", "d"]
        assert hold_out(data.train + data.test, typed)[1].names == ["c", "d"]


def test_different_people_stay_different():
    people = ["S1", "P1", "11", "1-1", "10", "100", "ann", "anna", "किरण", "करण"]
    assert list(usual_spellings(people).values()) == people


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["1", "01", "s1", "S 01", "P1", "p2", "2", "Ann", "ann"]), min_size=1))
def test_joining_spellings_twice_changes_nothing(typed):
    once = list(usual_spellings(typed).values())
    assert all(name == usual for name, usual in usual_spellings(once).items())


@pytest.mark.parametrize("blank", ["", "N/A", "?"])
@pytest.mark.parametrize("options", [{}, {"test_subjects": ["bob"]}])
def test_a_blank_subject_costs_one_clip_and_not_the_split(tree, blank, options):
    names = [f"s{session}_{letter}.csv" for session, letter in zip("12123", "abcde", strict=True)]
    folder = tree(*names)
    rows = zip(names, (*CLASSES, *CLASSES, "wave"), ("ann", "ann", "bob", "bob", blank), strict=True)
    write_table(folder / "labels.csv", "file,label,subject", rows)
    with pytest.warns(UserWarning, match="left out s3_e .without a subject"):
        data = load_dataset(folder, **options)
    assert (data.train.subjects, data.test.subjects, left_out(data)) == (["ann"] * 2, ["bob"] * 2, ["s3_e"])


def test_a_stray_file_costs_one_clip_and_not_the_split(tree):
    folder = tree(*(f"{label}/{label}_s{subject}.csv" for label, subject in product(CLASSES, (1, 2))), "wave/try.csv")
    (folder / "summary.csv").write_text("class,count\nwave,2\n")
    with pytest.warns(UserWarning, match="left out try"):
        data = load_dataset(folder)
    assert (data.split, left_out(data)) == ("Split by subject. Test subjects: 2.", ["summary.csv", "try"])
    assert len(load_dataset(folder, test_subjects=[]).train) == 5


def test_the_few_known_subjects_stay_whole_in_a_split_by_clip(tree):
    folder = tree(*(f"wave/a{n}.csv" for n in range(10)), *(f"wave/s{s}_{n}.csv" for s in (1, 2) for n in range(4)))
    data = load_dataset(folder)
    assert (set(data.train.subjects), set(data.test.subjects)) == ({None, "1"}, {None, "2"})


@pytest.mark.parametrize("original", range(4))
@pytest.mark.parametrize("name", ["take{} - Copy.csv", "Copy of take{}.csv", "other.csv"])
def test_a_copy_goes_with_its_original(tree, name, original):
    folder = tree(*(f"wave/take{number}.csv" for number in range(4)))
    shutil.copy(folder / f"wave/take{original}.csv", folder / "wave" / name.format(original))
    data = load_dataset(folder)
    assert "accuracy will be too high" in str(data) and len(data.train + data.test) == 5
    assert set(data.train.digests).isdisjoint(data.test.digests)


def test_a_copy_that_was_saved_again_goes_with_its_original(tree):
    data = load_dataset(tree(*(f"wave/{name}.csv" for name in ("a", "b", "c", "take", "take - Copy (2)"))))
    assert sorted(data.test.names) == ["take", "take - Copy (2)"]


@pytest.mark.parametrize(
    ("paths", "copy"),
    [
        (("train/wave/a.csv", "test/wave/b.csv"), "train/wave/copied.csv"),
        (("wave/s1.csv", "wave/s2.csv"), "kick/copied_s1.csv"),
    ],
)
def test_a_copy_of_a_test_clip_never_trains(tree, paths, copy):
    folder = tree(*paths, copy)
    shutil.copy(folder / paths[1], folder / copy)
    with pytest.warns(UserWarning, match="left out copied.*a copy of a test clip"):
        data = load_dataset(folder)
    assert (len(data.train), len(data.test)) == (1, 1)


def test_a_file_with_two_labels_is_refused(tree):
    folder = tree("train/a.csv")
    write_table(folder / "labels.csv", "file,label", [("a", "wave")])
    write_table(folder / "train/labels.csv", "file,label", [("a", "kick")])
    with pytest.raises(RagcnError, match=r"labels\.csv, line 2: 'a' is listed twice"):
        load_dataset(folder)
