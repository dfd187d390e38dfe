"""Tables that hold several clips, DataFrames, and the option `columns`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ragcn import RagcnError, Skeleton, read_clip
from ragcn.core.layouts import LAYOUTS
from ragcn.data.formats.readers import read_contents
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File

LEG = Skeleton(["left hip", "left knee", "left foot"], [(0, 1), (1, 2)])
NAMES = [f"{joint}_{axis}" for joint in LEG.joints for axis in "xy"]
pytestmark = pytest.mark.filterwarnings("error")


def moving(rows):
    """(row, joint, coord): a leg that drifts, so that each row can be told from the others."""
    return (np.array([[10, 100], [12, 50], [10, 1]]) + np.arange(rows)[:, None, None] / 2).astype("f4")


def table_of(rows, **columns):
    return pd.DataFrame(moving(rows).reshape(rows, -1), columns=NAMES).assign(**columns)


@pytest.fixture(params=["file", "DataFrame"])
def contents(request, tmp_path):
    def read(table, columns=None, skeleton=LEG):
        table.to_csv(tmp_path / "table.csv", index=False)
        source = File.at(tmp_path / "table.csv") if request.param == "file" else table
        return read_contents(source, ReadOptions.checked(skeleton, None, None, 0, None, columns))

    return read


def summary(found):
    """Each clip's name, label and subject, and the rows that it was made from."""
    rows = [(2 * (clip.positions[..., 0, 0] - 10)).ravel() for clip in found.clips]
    return [(c.name, c.label, c.subject, r[~np.isnan(r)].tolist()) for c, r in zip(found.clips, rows, strict=True)]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(2, 4)), min_size=2, max_size=4), st.booleans(), st.randoms()
)
def test_clips_with_ids_and_frame_numbers_come_back_from_rows_in_any_order(clips, long, random):
    facts = [(f"v{at}", label, frame) for at, (label, frames) in enumerate(clips) for frame in range(frames)]
    table = table_of(len(facts), **dict(zip(["video", "label", "frame"], zip(*facts, strict=True), strict=True)))
    if long:
        table.columns = [*(f"{name[-1]}_{name[:-2]}" for name in NAMES), *table.columns[6:]]
        table = pd.wide_to_long(table, ["x", "y"], ["video", "frame"], "joint", "_", ".+")
    found = read_contents(table.iloc[random.sample(range(len(table)), len(table))], ReadOptions(LEG))
    in_order = sorted(found.clips, key=lambda clip: clip.name)
    assert [(clip.label, clip.frames) for clip in in_order] == clips
    assert_array_equal(np.concatenate([clip.positions[:, 0] for clip in in_order]), moving(len(facts)))


FIRST, SECOND = [0, 1, 2], [3, 4, 5]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Label": list("aAabbb")}, [("a_1", "a", None, FIRST), ("b_1", "b", None, SECOND)]),
        ({"label": ["a", None, None, "b", None, None]}, [("a_1", "a", None, FIRST), ("b_1", "b", None, SECOND)]),
        ({"label": ["é", "e\u0301", "é.", *"bbb"]}, [("é_1", "é", None, FIRST), ("b_1", "b", None, SECOND)]),
        ({"label": "a", "subject": [1, 1, 1, 2, 2, 2]}, [("1_1", "a", "1", FIRST), ("2_1", "a", "2", SECOND)]),
        ({"label": "a", "frame": FIRST * 2}, [("table_1", "a", None, FIRST), ("table_2", "a", None, SECOND)]),
        ({"time": [0, 0.1, 0.2] * 2}, [("table_1", None, None, FIRST), ("table_2", None, None, SECOND)]),
        ({"take": 1, "class": list("aaabbb")}, [("a_1", "a", None, FIRST), ("b_1", "b", None, SECOND)]),
        ({"file": list("uvwxyz"), "label": "a"}, [("table", "a", None, FIRST + SECOND)]),
        ({"movement": np.arange(6) / 7}, [("table", None, None, FIRST + SECOND)]),
        ({"label": ["a", *[None] * 5]}, [("table", "a", None, FIRST + SECOND)]),
        (
            {"frame": [0, 0, 1, 1, 2, 2], "person": [1, 2] * 3, "label": list("ababab")},
            [("a_1", "a", None, [0, 2, 4]), ("b_1", "b", None, [1, 3, 5])],
        ),
        ({"frame": [0, 0, 1, 1, 2, 2], "person": [1, 2] * 3, "label": "a"}, [("table", "a", None, FIRST + SECOND)]),
    ],
)
def test_where_a_table_is_cut(contents, columns, expected):
    assert summary(contents(table_of(6, **columns))) == expected


def test_a_split_column_is_passed_on_and_a_bad_clip_does_not_sink_the_others(contents):
    table = table_of(9, clip=list("aaabbbccc"), split=["train"] * 6 + ["test"] * 3)
    table.loc[3:5, NAMES] = 0
    found = contents(table)
    assert ([clip.name for clip in found.clips], found.splits["c"]) == (["a", "c"], "test")
    assert "no joint is present" in found.skipped["b"]


@pytest.mark.parametrize("labels", ["a" * 20 + "b" * 20, "abbab" * 8], ids=["sorted", "shuffled"])
def test_stills_are_told_from_frames(contents, labels):
    table = table_of(40, label=list(labels))
    table[NAMES] = np.random.default_rng(0).uniform(1, 100, (40, 6))
    with pytest.warns(UserWarning, match="stills rather than frames"):
        found = contents(table)
    assert [(clip.label, clip.frames) for clip in found.clips] == [(label, 1) for label in labels]
    assert len({clip.digest for clip in found.clips}) == len({clip.name for clip in found.clips}) == 40


def test_real_movement_and_a_held_pose_are_not_stills(demo):
    clips = [clip.to("coco17").positions[:, 0, :, :2] for clip in demo.test[::10]]
    clips.append(clips[0][0] + np.random.default_rng(0).normal(0, 0.005, (300, 17, 2)))
    for some in (clips[:-1], clips[-2:]):
        table = pd.DataFrame(np.concatenate(some).reshape(-1, 34))
        table["label"] = np.repeat(range(len(some)), list(map(len, some)))
        found = read_contents(table, ReadOptions.checked("coco17", None, None, 0, None))
        assert [clip.frames for clip in found.clips] == list(map(len, some))


def test_the_call_that_a_refusal_shows_reads_the_table_as_one_clip():
    table = table_of(6, video=list("uuuvvv"), label=list("aaabbb"))
    with pytest.raises(RagcnError, match=r"DataFrame: .* columns=\{'clip': None, 'label': None\}"):
        read_clip(table, LEG)
    assert_array_equal(read_clip(table, LEG, columns={"clip": None, "label": None}).positions[:, 0], moving(6))


def test_a_changing_column_of_unknown_meaning_is_pointed_out(contents):
    table = table_of(6, Schlag=list("aaabbb"))
    with pytest.warns(UserWarning, match=r"columns=\{'label': 'Schlag'\}"):
        read_clip(table, LEG)
    assert [clip.label for clip in contents(table, {"label": "Schlag"}).clips] == ["a", "b"]


def test_columns_names_what_odd_tables_hold(contents):
    wide = table_of(6, wer=list("ssstt" + "t")).set_axis([*"abcdef", "wer"], axis=1)
    with pytest.raises(RagcnError, match=r"the meaning of 'a' is not known.*'positions'"):
        contents(wide)
    for positions in (list("abcdef"), slice(6), range(6), wide.columns[:6]):
        found = contents(wide, {"subject": -1, "positions": positions})
        assert summary(found) == [("s_1", None, "s", FIRST), ("t_1", None, "t", SECOND)]
    long = pd.DataFrame(moving(2).reshape(-1, 2), columns=["u", "w"]).assign(
        Punkt=LEG.joints * 2, Bild=[0] * 3 + [1] * 3
    )
    found = contents(long, {"x": "u", "y": "w", "joint": "Punkt", "frame": "Bild"})
    assert_array_equal(found.clips[0].positions[:, 0], moving(2))


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"lable": "a"}, "Did you mean 'label'"), ({"label": "mvoe"}, "Did you mean 'move'"), ({"label": 9}, "last is 6")],
)
def test_a_mistake_in_columns_is_named(contents, columns, message):
    with pytest.raises(RagcnError, match=message):
        contents(table_of(3, move="a"), columns)


@pytest.mark.parametrize("labels", [list("aaabbb"), [0, 0, 0, 1, 1, 1]])
@pytest.mark.parametrize("place", [0, 6])
def test_labels_without_a_header_are_found_and_never_taken_for_frame_numbers(tmp_path, labels, place):
    table = table_of(6).iloc[[0, 1, 2, 5, 4, 3]]
    table.insert(place, "label", labels)
    table.to_csv(path := tmp_path / "a.csv", header=False, index=False)
    with pytest.raises(RagcnError, match=rf"columns=\{{'label': {place}\}}"):
        read_clip(path, LEG)
    found = read_contents(File.at(path), ReadOptions(LEG, columns={"label": place}))
    assert [rows for *_, rows in summary(found)] == [FIRST, SECOND[::-1]]


@pytest.mark.parametrize(
    ("times", "fps"),
    [
        (np.arange(7) / 25, 25),
        (1.7e12 + np.round(np.arange(7) * 1000 / 60), 60),
        (np.arange(7) * 10_000, 100),
        ([0, 0.02, 0.04, 5, 5.02, 5.04, 5.06], 50),
        (pd.date_range("2024-05-01", periods=7, freq="40ms"), 25),
        (pd.to_timedelta(np.arange(7) * 20, "ms"), 50),
        (np.arange(7), 30),
    ],
)
def test_times_in_any_unit_give_the_frame_rate(times, fps):
    assert read_clip(table_of(7, timestamp=times), LEG).fps == fps


@pytest.mark.parametrize("style", ["PoseLandmark.{joint}_{axis}", "pose_{joint}_{axis}", "{number}_{joint}_{axis}"])
def test_what_all_names_start_with_does_not_hide_their_layout(style):
    names = [style.format(number=n, joint=j, axis=a) for n, j in enumerate(LAYOUTS["coco17"].joints) for a in "xy"]
    values = np.arange(1.0, 69).reshape(2, 34)
    clip = read_clip(pd.DataFrame(values, columns=names).iloc[:, ::-1])
    assert clip.skeleton.name == "coco17"
    assert_array_equal(clip.positions.reshape(2, 34), values)


def test_a_row_of_totals_is_no_frame(tmp_path):
    (path := tmp_path / "a.csv").write_text(table_of(3).to_csv() + "Total,1,2,3,4,5,6\n")
    assert_array_equal(read_clip(path, LEG).positions[:, 0], moving(3))


@pytest.mark.filterwarnings("ignore")
def test_mutations(tmp_path, survives_mutation):
    table_of(6, video=list("uuuvvv"), label="a", frame=FIRST * 2, time=FIRST * 2).to_csv(path := tmp_path / "a.csv")
    survives_mutation(path, lambda path: read_contents(File.at(path), ReadOptions()), rounds=200)
