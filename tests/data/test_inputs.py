"""Small synthetic files, each with the structure of one that people have published."""

import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ragcn import Clip, RagcnError, load_dataset, read_clip
from ragcn.core.mapping import anatomical_keys
from ragcn.data import is_clip_file

INPUTS = Path(__file__).with_name("inputs")
# The right wrist of the first body in frame 1.
A, B, C = (0.388, 0.52, -0.012), (194, 260), (0.48, 0.15, 2.97)
pytestmark = pytest.mark.filterwarnings("error")


def spot(clip, joint="rightwrist"):
    return clip.positions[1, 0, anatomical_keys(clip.skeleton.joints).index(joint)]


@pytest.mark.parametrize(
    ("name", "options", "layout", "shape", "expected"),
    [
        ("timestamps_60fps.csv", {}, "coco17", (4, 1, 17, 2), B),
        ("S001C001P001R001A023.skeleton", {}, "ntu25", (10, 1, 25, 3), (0.48, 0.12, 2.97)),
        ("mediapipe_132_pandas_header.txt", {"channels": "xyzc"}, "mediapipe33", (4, 1, 33, 3), A),
        ("mediapipe_132_pandas_header.txt", {}, "mediapipe33", (4, 1, 33, 3), A),
        ("kinect20_time_xyzc.csv", {"channels": "xyzc"}, "kinect20", (4, 1, 20, 3), C),
        ("kinect20_repeated_frame_number.txt", {}, "kinect20", (5, 1, 20, 3), C),
        ("long_landmark_prefix.csv", {}, "mediapipe33", (4, 1, 33, 3), A),
        ("numbered_plus_centroid.csv", {}, "mediapipe33", (4, 1, 33, 2), A[:2]),
        ("mixed_case_joint.csv", {}, "openpose18", (4, 1, 18, 2), B),
        ("one_annotation.pkl", {}, "coco17", (4, 1, 17, 2), B),
        ("openpose_frames", {}, "body25", (4, 1, 25, 2), B),
        ("alphapose-results.json", {}, "coco17", (4, 2, 17, 2), B),
        ("sleap.analysis.h5", {}, "coco17", (4, 1, 17, 2), B),
        ("MP_Data_pose/wave/0", {}, "mediapipe33", (4, 1, 33, 3), A),
    ],
)
def test_a_clip_opens_and_needs_its_layout_only_if_nothing_shows_it(name, options, layout, shape, expected):
    if name.endswith(".h5"):
        pytest.importorskip("h5py")
    for skeleton in [layout] if layout == "kinect20" else [layout, None]:
        clip = read_clip(INPUTS / name, skeleton, **options)
        assert (clip.skeleton.name, clip.positions.shape) == (layout, shape)
        assert_allclose(spot(clip), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "layout", "shape", "absent", "expected"),
    [
        ("numbered_14_joints.csv", "openpose18", (4, 1, 18, 2), 4, B),
        ("long_numbered_subset.csv", "mediapipe33", (4, 1, 33, 2), 11, B),
        ("mediapipe_named_subset.csv", "mediapipe33", (4, 1, 33, 3), 24, A),
        ("walk.trc", "body25", (4, 1, 25, 3), 11, (-0.28, 0.95, 0.03)),
    ],
)
def test_a_subset_of_a_layout_says_what_is_absent(name, layout, shape, absent, expected):
    with pytest.warns(UserWarning, match=f"{name}: {absent} of {shape[2]} joints absent"):
        clip = read_clip(INPUTS / name, layout)
    assert (clip.positions.shape, (~clip.present[0, 0]).sum()) == (shape, absent)
    assert_allclose(spot(clip), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "skeleton", "labels", "shape", "expected"),
    [
        ("many_clips_label_runs.csv", None, ["squat", "wave", "wave"], (4, 1, 33, 3), A),
        ("many_clips_video_id.csv", None, ["kick", "wave", "wave"], (4, 1, 17, 2), B),
        ("many_clips_video_id_frame.csv", None, ["kick", "wave", "wave"], (4, 1, 17, 2), B),
        ("stgcn_examples.npy", "ntu25", [None, None], (4, 1, 25, 3), C),
        ("one_annotation.pkl", None, ["0"], (4, 1, 17, 2), B),
        ("MP_Data_pose", "mediapipe33", ["clap", "wave"], (4, 1, 33, 3), A),
        ("MP_Data_holistic", "mediapipe33", ["wave"], (2, 1, 33, 3), A),
    ],
)
@pytest.mark.filterwarnings("ignore")  # so few clips cannot be split well
def test_a_data_set_opens(name, skeleton, labels, shape, expected):
    data = load_dataset(INPUTS / name, skeleton=skeleton)
    clips = data.train + data.test
    assert not is_clip_file(INPUTS / name)
    assert sorted(clips.labels, key=str) == labels
    assert {clip.positions.shape for clip in clips} == {shape}
    assert_allclose(spot(clips.first("wave") if "wave" in labels else clips[0]), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "skeleton", "message"),
    [
        ("many_clips_label_runs.csv", None, "3 clips, cut by column 'class'.*load_dataset"),
        ("many_clips_video_id_frame.csv", None, "3 clips, cut by column 'video_id'.*load_dataset"),
        ("numbered_14_joints.csv", "coco17", "14 joints numbered 0 to 13 are not the first 14 of coco17"),
        ("kinect20_time_xyzc.csv", "kinect20", "channels='xyzc'"),
        ("stgcn_examples.npy", "ntu25", "load_dataset opens it"),
        ("MP_Data_pose", None, "load_dataset opens a folder of clips"),
        ("MP_Data_pose/wave/0/1.npy", None, "open their folder"),
    ],
)
def test_a_refusal_names_the_cause_and_the_way_out(name, skeleton, message):
    with pytest.raises(RagcnError, match=f"{name}.*{message}"):
        read_clip(INPUTS / name, skeleton)


def test_the_call_that_the_error_about_lists_shows_works():
    path = INPUTS / "list_cells.csv"
    with pytest.raises(
        RagcnError, match=r"hold lists.*read_csv\(path\)\.map\(ast\.literal_eval\)\.to_numpy\(\)\.tolist"
    ):
        read_clip(path, "mediapipe33")
    assert_allclose(spot(Clip(pd.read_csv(path).map(ast.literal_eval).to_numpy().tolist(), "mediapipe33")), A[:2])


def test_what_the_files_state_is_used():
    assert read_clip(INPUTS / "timestamps_60fps.csv").fps == 60
    assert read_clip(INPUTS / "numbered_plus_centroid.csv").notes == ("joints ignored (centroid)",)
    assert read_clip(INPUTS / "openpose_frames").present.any(axis=(1, 2)).tolist() == [False, True, True, True]
    assert read_clip(INPUTS / "S001C001P001R001A023.skeleton").notes == ("ghost bodies dropped",)
    assert "repeated frame number" in read_clip(INPUTS / "kinect20_repeated_frame_number.txt", "kinect20").notes[0]


def test_mediapipe_s_hand():
    clip = read_clip(INPUTS / "hand21.csv")
    assert (clip.skeleton.name, clip.positions.shape) == ("hand21", (4, 1, 21, 2))
    assert_allclose([spot(clip, "thumbtip"), spot(clip, "indexfingertip")], [(0.378, 0.52), (0.444, 0.52)], atol=1e-6)


def test_mediapipe_s_image_landmarks_are_a_standing_person():
    clip = read_clip(INPUTS / "mediapipe_image_depth.csv")
    width, height, depth = np.ptp(clip.upright[0, 0], axis=0)
    assert height > 2.5 * max(width, depth)
    assert_allclose(spot(clip)[:2], A[:2])
    assert "depth scaled down" in clip.notes[0]


def test_bvh_brings_its_own_layout():
    clip = read_clip(INPUTS / "arm.bvh")
    assert (clip.skeleton.joints, clip.skeleton.bones) == (("Hips", "Chest", "LeftShoulder"), ((0, 1), (1, 2)))
    assert (clip.positions.shape, clip.up, clip.fps) == ((2, 1, 3, 3), "y", 50)
    assert_allclose(spot(clip, "leftshoulder"), (0, 150, 0), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "up", "fps", "expected"),
    [("markers.c3d", "z", 100, (-280, -30, 950)), ("walk.trc", "y", 60, (-0.28, 0.95, 0.03))],
)
def test_markers_get_a_body_s_bones_and_face_the_front(name, up, fps, expected):
    with pytest.warns(UserWarning, match="bones derived"):
        clip = read_clip(INPUTS / name)
    assert (clip.positions.shape, clip.up, clip.fps) == ((4, 1, 14, 3), up, fps)
    assert_allclose(spot(clip), expected, atol=1e-4)
    joints = clip.skeleton.joints
    chains = [("Neck", "midHip")]
    chains += [("Neck", f"{side}Shoulder", f"{side}Elbow", f"{side}Wrist") for side in "LR"]
    chains += [("midHip", f"{side}Hip", f"{side}Knee", f"{side}Ankle") for side in "LR"]
    assert set(clip.skeleton.bones) == {tuple(sorted(bone)) for bone in type(clip.skeleton)(joints, chains).bones}
    assert [joints[joint] for joint in clip.skeleton.parts["left arm"]] == ["LShoulder", "LElbow", "LWrist"]
    assert np.sign(clip.upright[1, 0, joints.index("RWrist")]).tolist() == [1, 1, -1]  # right, above and in front
