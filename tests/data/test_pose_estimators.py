import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ragcn import Clip, RagcnError, load_dataset, read_clip
from ragcn.data import write_csv
from ragcn.data.formats.readers import gather_frames, read_file
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import list_files

INPUTS = Path(__file__).with_name("inputs")
pytestmark = pytest.mark.filterwarnings("ignore:.*bones derived")


def walker(frames, joints, x, size=100):
    """(frame, joint, xyc) in pixels."""
    pose = np.random.default_rng(0).uniform(1, size, (joints, 2)) + np.array([x, 0])
    return np.dstack([pose + np.arange(frames)[:, None, None], np.ones((frames, joints))]).astype("f4")


def test_openpose_s_people_are_followed_whatever_their_order_and_the_largest_is_first(tmp_path):
    passer, actor = walker(12, 25, 400, size=30), walker(12, 25, 100)
    passer[7:9] = np.nan
    for frame in range(12):
        poses = [each[frame] for each in (passer, actor)[:: 1 if frame % 3 == 0 else -1] if each[frame, 0, 0] > 0]
        people = [{"person_id": [-1], "pose_keypoints_2d": pose.ravel().tolist()} for pose in poses]
        (tmp_path / f"take_{frame}_keypoints.json").write_text(json.dumps({"people": people}))
    clip = read_clip(tmp_path)
    assert_array_equal(clip.positions, np.stack([actor, passer], axis=1)[..., :2])
    assert_array_equal(read_clip(tmp_path, "ntu25").positions, clip.to("ntu25").positions)


@pytest.mark.parametrize(("joints", "layout"), [(17, "coco17"), (26, "halpe26"), (136, "halpe26")])
def test_alphapose_without_tracking_and_with_images_that_show_nobody(tmp_path, joints, layout):
    people = np.stack([walker(12, joints, 100), walker(12, joints, 400, size=50)], axis=1)
    entries = [
        {"image_id": f"{frame}.jpg", "keypoints": people[frame, body].ravel().tolist(), "idx": [0.0]}
        for frame in sorted({*range(12)} - {4}, key=str)
        for body in (frame % 2, 1 - frame % 2)
    ]
    (tmp_path / "a.json").write_text(json.dumps(entries))
    clip, people[4] = read_clip(tmp_path / "a.json"), np.nan
    assert clip.skeleton.name == layout
    assert_array_equal(clip.positions, people[:, :, : int(layout[-2:]), :2])


def test_mediapipe_s_landmarks_as_json(tmp_path):
    values = np.stack([np.load(INPUTS / f"MP_Data_pose/wave/0/{frame}.npy").reshape(33, 4) for frame in range(4)])
    for frame, pose in enumerate(values.tolist()):
        landmarks = [dict(zip(["x", "y", "z", "visibility"], point, strict=True)) for point in pose]
        (tmp_path / f"frame_{frame}.json").write_text(json.dumps({"pose_landmarks": landmarks}))
    assert_array_equal(read_clip(tmp_path).positions, read_clip(INPUTS / "MP_Data_pose/wave/0").positions)


def test_frames_are_gathered_in_numeric_order_and_whole_clips_stay_apart(tmp_path):
    frames = walker(12, 17, 0)[..., :2]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for number in range(12):
            for name, values in (
                ("wave/1/{}", frames[number]),
                ("kick/a_{}", frames[number].ravel()),
                ("sit/{}", frames),
            ):
                with archive.open(f"{name.format(number)}.npy", "w") as member:
                    np.save(member, values)
    files = {file.member: file for file in gather_frames(list_files(tmp_path / "a.zip"))}
    assert files.keys() == {"wave/1.frames", "kick/a.frames", *(f"sit/{number}.npy" for number in range(12))}
    for file in files.values():
        clip = read_file(pickle.loads(pickle.dumps(file)), ReadOptions.checked("coco17", None, None, 0, None))
        assert_array_equal(clip.positions[:, 0], frames)


@pytest.mark.filterwarnings("ignore")
def test_an_edit_of_one_frame_reaches_a_cached_data_set_and_a_bad_frame_is_named(tmp_path):
    root = Path(shutil.copytree(INPUTS / "MP_Data_pose", tmp_path / "data"))
    assert load_dataset(root, test_subjects=[]).train.first("wave").present[2].all()
    np.save(root / "wave/0/2.npy", np.zeros(132))
    assert not load_dataset(root, test_subjects=[]).train.first("wave").present[2].any()
    (root / "wave/0/2.npy").write_text("oops")
    with pytest.raises(RagcnError, match=r"0\.npy to 3\.npy: 2\.npy: not a \.npy array"):
        read_clip(root / "wave/0")


def test_only_image_depth_that_is_too_large_is_scaled_and_only_once(tmp_path):
    path = INPUTS / "mediapipe_image_depth.csv"
    raw = pd.read_csv(path).to_numpy("f4")[:, 1:].reshape(-1, 1, 33, 4)
    clip = read_clip(path)
    assert_array_equal(Clip(raw, "mediapipe33").positions, clip.positions)
    assert_allclose(clip.positions[..., 2], raw[..., 2] * clip.positions[0, 0, 0, 2] / raw[0, 0, 0, 2], rtol=1e-5)
    assert_array_equal(read_clip(path, channels="xyz").positions, raw[..., :3])
    write_csv(clip, tmp_path / "a.csv")
    assert_array_equal(read_clip(tmp_path / "a.csv").positions, clip.positions)
    lying_in_metres = raw[..., :3] - raw[:, :, 23:25, :3].mean(axis=2, keepdims=True)
    assert_array_equal(Clip(lying_in_metres, "mediapipe33").positions, lying_in_metres)


def write_sleap(path, tracks, **more):
    with pytest.importorskip("h5py").File(path, "w") as store:
        store.update({"tracks": tracks.transpose(1, 3, 2, 0), "node_names": [b"head", b"thorax", b"tail"], **more})
    return path


def test_sleap_s_edges_and_scores_are_used(tmp_path):
    tracks = np.stack([walker(5, 3, 0), walker(5, 3, 300)], axis=1)[..., :2]
    scores = np.full((2, 3, 5), np.nan)  # as for points that a person placed
    scores[1, 2, 4] = 0.1
    path = write_sleap(tmp_path / "a.h5", tracks, edge_inds=[[2, 0], [2, 1]], point_scores=scores)
    clip, tracks[4, 1, 2] = read_clip(path, min_confidence=0.2), np.nan
    assert (clip.skeleton.bones, clip.up, clip.notes) == (((2, 0), (2, 1)), "-y", ())
    assert_array_equal(clip.positions, tracks)


def test_one_animal_under_many_short_tracks_is_one_body(tmp_path):
    animal, tracks = walker(40, 3, 0)[..., :2], np.full((40, 40, 3, 2), np.nan)
    tracks[range(40), range(40)] = animal
    assert_array_equal(read_clip(write_sleap(tmp_path / "a.h5", tracks)).positions, animal[:, None])


@pytest.mark.parametrize(("name", "bodies"), [("one_table.h5", 1), ("two_table.h5", 2), ("two_fixed.h5", 2)])
def test_deeplabcut_s_tables_as_pandas_writes_them(name, bodies):
    pytest.importorskip("h5py")
    file = next(file for file in list_files(INPUTS / "deeplabcut.zip") if file.member == name)
    clip = read_file(file, ReadOptions())
    assert clip.skeleton.joints == ("snout", "neck", "tail base")
    assert_array_equal(clip.positions, np.arange(1, 73).reshape(4, 2, 3, 3)[:, :bodies, :, :2])


def test_deeplabcut_s_metadata_is_never_run(tmp_path):
    path = zipfile.ZipFile(INPUTS / "deeplabcut.zip").extract("one_table.h5", tmp_path)
    with pytest.importorskip("h5py").File(path, "r+") as store:
        store["df_with_missing"].attrs["info"] = np.bytes_(f"cos\nmkdir\n(V{tmp_path / 'made'}\ntR.".encode())
    with pytest.raises(RagcnError, match=r"asks for os\.mkdir"):
        read_clip(path)
    assert not (tmp_path / "made").exists()


def test_a_huge_array_in_a_small_hdf5_file_is_refused(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as store:
        store.create_dataset("tracks", (1, 2, 2, 10**11), "f8", chunks=True)
        store["node_names"] = [b"a", b"b"]
    with pytest.raises(RagcnError, match="past the limit"):
        read_clip(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["alphapose-results.json", "openpose_frames/take_000000000001_keypoints.json"])
def test_mutations(tmp_path, survives_mutation, name):
    survives_mutation(Path(shutil.copy(INPUTS / name, tmp_path)), read_clip)
