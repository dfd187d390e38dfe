import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from ragcn import Clip, RagcnError, Skeleton, read_clip
from ragcn.core.layouts import LAYOUTS
from ragcn.data import write_csv

LEG = Skeleton(["left hip", "left knee", "left foot"], [(0, 1), (1, 2)])
VALUES = np.arange(12).reshape(2, 1, 3, 2) + 0.5
ROWS = "0.5,1.5,2.5,3.5,4.5,5.5\n6.5,7.5,8.5,9.5,10.5,11.5\n"
WIDE = "left_hip_x,left_hip_y,left_knee_x,left_knee_y,left_foot_x,left_foot_y\n" + ROWS
NUMBERED = "".join(f"{frame},{row}\n" for frame, row in enumerate(ROWS.split()))
LONG = "frame,joint,x,y\n" + "".join(
    f"{frame},{joint},{x},{y}\n" for frame in (0, 1) for joint, (x, y) in zip(LEG.joints, VALUES[frame, 0], strict=True)
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, skeleton=LEG, **options):
        (tmp_path / "take.csv").write_bytes(text.encode())
        return read_clip(tmp_path / "take.csv", skeleton, **options)

    return write_and_read


@st.composite
def clips(draw):
    shape = draw(st.tuples(st.integers(1, 4), st.integers(1, 3), st.just(3), st.integers(2, 3)))
    values = draw(arrays("f4", shape, elements=st.floats(-(2.0**30), 2.0**30, width=32) | st.just(np.nan)))
    values[0, :, 1] = -1
    return Clip(values, LEG)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(clips(), st.sampled_from(",;\t"), st.sampled_from("CF"))
def test_round_trips(tmp_path_factory, clip, separator, order):
    folder = tmp_path_factory.mktemp("trip")
    write_csv(clip, folder / "wide.csv")
    index = pd.MultiIndex.from_product(
        [range(clip.frames), range(clip.bodies), LEG.joints], names=["frame", "person", "keypoint"]
    )
    coords = list("xyz"[: clip.positions.shape[-1]])
    long = pd.DataFrame(clip.positions.reshape(len(index), -1), index, coords).sort_index(level=2)
    long.to_csv(folder / "long.csv", sep=separator, decimal="," if separator == ";" else ".")
    np.save(folder / "array.npy", np.asarray(clip.positions, order=order))
    for path in folder.iterdir():
        assert_array_equal(read_clip(path, LEG).positions, clip.positions, path.name)


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        ROWS,
        NUMBERED,
        ROWS.replace(",", "  "),
        ",0,1,2,3,4,5\n" + NUMBERED,
        WIDE.upper().replace("\n", "\r\n"),
        WIDE.replace("\n", "\r"),
        WIDE.replace("\n", ",\n"),
        WIDE.replace(",", ", "),
        WIDE.replace(",", ";").replace(".", ","),
        "\ufeffsep=;\nSession 4, left leg;;\n\n" + LONG.replace(",", ";").replace("\n", "\n;;;\n"),
        WIDE.replace("\n", "\nmm,mm,mm,mm,mm,mm\n", 1),
        WIDE.replace("\n6.5", "\n" + WIDE.split()[0] + "\n6.5"),
        "HipLeft.X (m),HipLeft.Y (m),KneeLeft.X (m),KneeLeft.Y (m),FootLeft.X (m),FootLeft.Y (m)\n" + ROWS,
        "x_LHip,y_LHip,x_LKnee,y_LKnee,x_LFoot,y_LFoot\n" + ROWS,
        "x0,y0,x1,y1,x2,y2\n" + ROWS,
        "time,joint1_x,joint1_y,joint2_x,joint2_y,joint3_x,joint3_y\n" + NUMBERED,
        "Frame,left hip,,left knee,,left foot,\n,X,Y,X,Y,X,Y\n" + NUMBERED,
        "scorer,n,n,n,n,n,n\nbodyparts,LHip,LHip,LKnee,LKnee,LFoot,LFoot\ncoords,x,y,x,y,x,y\n" + NUMBERED,
        "\n".join([LONG.splitlines()[0], *reversed(LONG.splitlines()[1:])]),
        LONG.replace("left hip", "0").replace("left knee", "1").replace("left foot", "2"),
        LONG.replace("1,left hip", "1, Left Hip "),
    ],
)
def test_tables_as_people_save_them_give_the_same_clip(read, text):
    assert_array_equal(read(text).positions, VALUES)


def test_named_columns_find_their_layout_in_any_order_and_scores_are_not_depth(read):
    coco = LAYOUTS["coco17"]
    values = np.random.default_rng(0).uniform(0.5, 1, (3, 17, 3)).astype("f4")
    values[1, 9, 2] = 0.1
    columns = [f"{joint.replace(' ', '_')}.{axis}" for joint in coco.joints for axis in ("x", "y", "score")]
    table = pd.DataFrame(values.reshape(3, -1), columns=columns).assign(label="wave", bbox_x=1, bbox_y=2)
    clip = read(table[sorted(table)].to_csv(), None, min_confidence=0.2)
    values[1, 9] = np.nan
    assert_array_equal(clip.positions[:, 0], values[..., :2])
    assert (clip.skeleton, clip.label, clip.up, clip.notes) == (coco, "wave", "-y", ("joints ignored (bbox)",))


def test_people_side_by_side(read):
    header = ",".join(f"p{body}_{name}" for body in (1, 2) for name in WIDE.split()[0].split(","))
    assert_array_equal(read(f"{header}\n{','.join(ROWS.split())}").positions[0], VALUES[:, 0])


def test_blank_cells_and_skipped_frames_are_missing(read):
    first, second = ROWS.split()
    clip = read(f"frame,{WIDE.split()[0]}\n10,{first}\n12,{second.replace('8.5', '#N/A')}\n16,{first}")
    assert clip.present.sum((1, 2)).tolist() == [3, 2, 0, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        (WIDE.split()[0], "line 1: there are no rows"),
        (WIDE[:-12], "line 3: 4 values, where 6"),
        (WIDE + "1,2,3,4,5,6,7", "line 4: 7 values"),
        (WIDE.replace("8.5", "oops"), "line 3: 'oops' is not a number"),
        (WIDE.replace("8.5", '"8,500"'), "line 3: the comma in '8,500'"),
        (WIDE.replace("left_knee_y", "other"), "line 1: 'left knee' has no y"),
        (WIDE.replace("knee", "hip"), "line 1: two columns"),
        (WIDE.replace("left_", "fin_"), "line 1: the joints .* are not those of custom"),
        (LONG + "0,left hip,1,1", "line 8: the same frame as line 2"),
        (LONG + "999999999999,left hip,1,1", "line 8: .* past the limit"),
        ("<html>\n<body>Not found</body>", "line 1: no columns are named"),
    ],
)
def test_a_bad_table_is_named_with_its_line_and_cause(read, text, message):
    with pytest.raises(RagcnError, match=f"take.csv, {message}"):
        read(text)


def test_a_count_of_joints_picks_only_a_layout_that_is_alone(tmp_path):
    np.save(tmp_path / "a.npy", -np.ones((2, 33, 3)))
    assert read_clip(tmp_path / "a.npy", up="z").skeleton.name == "mediapipe33"
    np.save(tmp_path / "a.npy", np.ones((2, 25, 3)))
    with pytest.raises(RagcnError, match=r"a\.npy: 25 joints could be ntu25 or body25"):
        read_clip(tmp_path / "a.npy")


def test_arrays_that_lie_hold_objects_or_have_other_axes_are_refused(tmp_path):
    path, header = tmp_path / "a.npy", io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 3, 3)})
    path.write_bytes(header.getvalue())
    with pytest.raises(RagcnError, match="cut short"):
        read_clip(path, LEG)
    for array, cause in ((np.array([{}]), "Pickled objects"), (np.ones((1, 20, 3, 2)), "is neither")):
        np.save(path, array)
        with pytest.raises(RagcnError, match=cause):
            read_clip(path, LEG)


def test_a_joint_s_name_is_never_a_formula(tmp_path):
    clip = Clip(VALUES, Skeleton(["=a", "b", "c"], [(0, 1)]))
    write_csv(clip, tmp_path / "a.csv")
    assert ",'=a_x," in (tmp_path / "a.csv").read_text()
    assert_array_equal(read_clip(tmp_path / "a.csv", clip.skeleton).positions, VALUES)


@pytest.mark.parametrize("text", [WIDE, LONG, NUMBERED, None], ids=["wide", "long", "no header", "npy"])
@pytest.mark.filterwarnings("ignore:.*(joints absent|additional header parsing)")
def test_mutations(tmp_path, survives_mutation, text):
    path = tmp_path / ("take.csv" if text else "take.npy")
    path.write_text(text) if text else np.save(path, VALUES)
    survives_mutation(path, lambda path: read_clip(path, LEG), rounds=400)


def test_deeplabcut_s_table_of_several_animals(read):
    values = np.random.default_rng(0).uniform(0.5, 1, (4, 2, 3, 3)).astype("f4")
    columns = pd.MultiIndex.from_product(
        [["net"], ["mouse1", "mouse2"], LEG.joints, ["x", "y", "likelihood"]],
        names=["scorer", "individuals", "bodyparts", "coords"],
    )
    assert_array_equal(read(pd.DataFrame(values.reshape(4, -1), columns=columns).to_csv()).positions, values[..., :2])


def test_sleap_s_table_with_a_row_for_each_track(read):
    header = ",".join(f"{joint}.{axis}" for joint in LEG.joints for axis in ("x", "y", "score"))
    rows = [
        f"track_{track},{frame},0.9" + f",{10 + track},{20 + frame},0.8" * 3
        for frame, track in [(0, 0), (0, 1), (1, 1)]
    ]
    clip = read("\n".join([f"track,frame_idx,instance.score,{header}", *rows]), up="-y")
    assert_array_equal(clip.positions[:, :, 0], [[[10, 20], [11, 20]], [[np.nan] * 2, [11, 21]]])
