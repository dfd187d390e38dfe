import os
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from ragcn import RagcnError, load_dataset
from ragcn.data.formats.pickles import load_plain
from tests.support.ntu_files import person

NAMES = ["S001C001P001R001A007", "S001C002P003R001A058"]
LABELS = [6, 57]
quick = settings(derandomize=True, deadline=None, max_examples=12)
sizes = st.lists(st.tuples(st.integers(1, 6), st.integers(1, 2)), min_size=2, max_size=2)


def two_clips(shapes=((3, 1), (4, 2))):
    return [np.stack([person(frames, b, seed=b + frames) for b in range(bodies)], 1) for frames, bodies in shapes]


def padded(clip):
    return np.pad(clip, [(0, 8 - len(clip)), (0, 2 - clip.shape[1]), (0, 0), (0, 0)])


def dump(path, content, protocol=4):
    path.write_bytes(pickle.dumps(content, protocol))
    return path


def write_pyskl(folder, clips):
    annotations = [
        {"frame_dir": name, "label": np.int64(label), "total_frames": len(clip), "keypoint": clip.swapaxes(0, 1)}
        for name, label, clip in zip(NAMES, LABELS, clips, strict=True)
    ]
    split = {"xview_train": NAMES[1:], "xview_val": NAMES[:1], "xsub_train": NAMES[:1], "xsub_val": NAMES[1:]}
    return dump(folder / "ntu60_3danno.pkl", {"split": split, "annotations": annotations})


def write_stgcn(folder, clips, kind=""):
    for part, name, label, clip in zip(("train", "val"), NAMES, LABELS, clips, strict=True):
        np.save(folder / f"{part}_data{kind}.npy", padded(clip).transpose(3, 0, 2, 1)[None].copy())
        dump(folder / f"{part}_label.pkl", ([f"{name}.skeleton"], [label]), protocol=2)
    return folder / f"train_data{kind}.npy"


def write_ctrgcn(folder, clips, save=np.savez):
    x, y = [padded(clip).reshape(1, 8, 150) for clip in clips], np.eye(60)[LABELS, None]
    save(folder / "NTU60_CS.npz", x_train=x[0], y_train=y[0], x_test=x[1], y_test=y[1])
    return folder / "NTU60_CS.npz"


@pytest.mark.parametrize("write", [write_pyskl, write_stgcn, write_ctrgcn])
@quick
@given(sizes)
def test_round_trips(tmp_path_factory, write, shapes):
    clips = two_clips(shapes)
    data = load_dataset(write(tmp_path_factory.mktemp("trip"), clips))
    assert (data.skeleton.name, len(data.classes)) == ("ntu25", 60)
    assert data.train.labels + data.test.labels == ["throw", "handshaking"]
    assert data.test.subjects == [None if write is write_ctrgcn else "3"]
    for read, written in zip(data.train + data.test, clips, strict=True):
        assert_array_equal(read.positions, written)


@settings(quick, max_examples=80)
@given(
    arrays(st.sampled_from(["<f2", ">f4", "<f8", "i8", "?"]), array_shapes(min_side=0)),
    st.integers(0, 5),
    st.sampled_from([np.asarray, np.transpose, lambda array: array.swapaxes(0, min(1, array.ndim - 1))]),
)
def test_pickled_arrays_round_trip(tmp_path_factory, array, protocol, view):
    path = dump(tmp_path_factory.mktemp("trip") / "a.pkl", {"a": [view(array)], "b": np.float32(2)}, protocol)
    content = load_plain(path)
    assert_array_equal(np.asarray(content["a"][0]), view(array))
    assert content["b"] == 2


def test_a_pickle_runs_nothing(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(RagcnError, match=r"a\.pkl: the pickle asks for .*mkdir"):
        load_dataset(dump(tmp_path / "a.pkl", [MakesAFolder()]))
    assert not (tmp_path / "made").exists()
    with pytest.raises(RagcnError, match="only numbers and text"):
        load_plain(dump(tmp_path / "a.pkl", np.array([{}])))


@pytest.mark.parametrize(
    "claim", [b"\x8e" + b"\xff" * 5 + b"\0" * 3, b"Nr\xff\xff\xff\x7f", b"\x96" + b"\xff" * 4 + b"\0" * 4]
)
def test_a_pickle_that_claims_absurd_sizes_is_refused(tmp_path, claim):
    (tmp_path / "a.pkl").write_bytes(b"\x80\x05" + claim + b".")
    with pytest.raises(RagcnError, match="cut short"):
        load_plain(tmp_path / "a.pkl")


def test_pyskl_splits(tmp_path):
    path = write_pyskl(tmp_path, two_clips())
    assert load_dataset(path, split="xview").test.names == NAMES[:1]
    with pytest.raises(RagcnError, match="Choose from: xview, xsub"):
        load_dataset(path, split="xset")


def test_mmaction2_lists_with_confidence(tmp_path):
    points, scores = np.random.default_rng(0).uniform(9, 99, (1, 4, 17, 2)).astype("f2"), np.ones((1, 4, 17), "f2")
    scores[0, 2, 5] = 0
    for label, part in enumerate(["train", "val"]):
        annotation = {"frame_dir": part, "label": label, "keypoint": points, "keypoint_score": scores}
        path = dump(tmp_path / f"gym_{part}.pkl", [annotation])
    data = load_dataset(path, classes=["vault", "beam"])
    clip, points[0, 2, 5] = data.test[0], np.nan
    assert (data.name, data.train.labels, clip.label, clip.skeleton.name) == ("gym", ["vault"], "beam", "coco17")
    assert_array_equal(clip.positions, points.swapaxes(0, 1))


def test_2s_agcn_is_unlooped_with_z_up_and_its_root_present(tmp_path):
    clips = [clip - clip[:, :1, 1:2] for clip in two_clips()]
    (tmp_path / "xsub").mkdir()
    write_stgcn(tmp_path / "xsub", [np.resize(clip, (8, *clip.shape[1:])) for clip in clips], "_joint")
    clip = load_dataset(tmp_path).train[0]
    assert_array_equal(clip.positions, clips[0])
    assert clip.up == "z"


@pytest.mark.parametrize("lengths", [(3, 2), (2, 3), (8, 3)])
def test_each_of_2s_agcn_s_bodies_is_unlooped_with_its_own_period(tmp_path, lengths):
    looped = np.stack([np.resize(person(frames, body, body), (8, 25, 3)) for body, frames in enumerate(lengths)], 1)
    looped -= looped[:, :1, 1:2].copy()
    clip = load_dataset(write_stgcn(tmp_path, [looped, looped + 0], "_joint")).test[0]
    for body, frames in enumerate(lengths):
        looped[frames:, body] = np.nan
    assert_array_equal(clip.positions, looped[: max(lengths)])


def test_kinetics_is_upright_from_either_converter(tmp_path):
    values = np.random.default_rng(0).uniform(0.1, 0.4, (1, 3, 5, 18, 1))
    dump(tmp_path / "val_label.pkl", (["a.json"], [3]))
    np.save(tmp_path / "val_data.npy", values)
    np.save(tmp_path / "val_data_joint.npy", values * np.reshape([1, -1, 1], (3, 1, 1, 1)))
    st_gcn, agcn = (load_dataset(tmp_path / name).test[0] for name in ("val_data.npy", "val_data_joint.npy"))
    assert_array_equal(agcn.upright, st_gcn.upright)


def test_stgcn_kinetics_has_confidence_for_its_third_channel(tmp_path):
    values = np.random.default_rng(0).uniform(0.1, 1, (2, 3, 5, 18, 1)) - np.reshape([0.5, 0.5, 0], (3, 1, 1, 1))
    values[1] = 0
    np.save(tmp_path / "val_data.npy", values)
    dump(tmp_path / "val_label.pkl", (["a.json", "b.json"], [3, 12]))
    with pytest.warns(UserWarning, match="val_data.npy, clip b: no joint is present"):
        data = load_dataset(tmp_path)
    assert (data.skeleton.name, data.classes, data.test["a"].positions.shape) == (
        "openpose18",
        ("3", "12"),
        (5, 1, 18, 2),
    )


def test_ctrgcn_keeps_its_origin_and_drops_the_copied_body(tmp_path):
    clips = [clip - clip[0, 0, 1] for clip in two_clips()]
    data = load_dataset(write_ctrgcn(tmp_path, [clips[0].repeat(2, axis=1), clips[1]], np.savez_compressed))
    for read, written in zip(data.train + data.test, clips, strict=True):
        assert_array_equal(read.positions, written)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("write", "other"), [(write_pyskl, None), (write_stgcn, None), (write_stgcn, "val_label.pkl"), (write_ctrgcn, None)]
)
def test_mutations(tmp_path, survives_mutation, write, other):
    path = write(tmp_path, two_clips([(1, 1), (1, 1)]))
    survives_mutation(tmp_path / other if other else path, lambda _: str(load_dataset(path)))
