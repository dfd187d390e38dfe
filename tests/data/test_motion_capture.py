import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from ragcn import Clip, RagcnError, Skeleton, load_dataset, read_clip
from ragcn.core.layouts import layout, write_skeleton
from ragcn.data import write_csv

INPUTS = Path(__file__).with_name("inputs")
pytestmark = pytest.mark.filterwarnings("ignore:.*bones derived", "ignore:No analog")


def write_trc(path, positions, names):
    rows = [
        f"{frame + 1}\t{frame / 120}\t" + "\t".join("" if np.isnan(value) else str(value) for value in pose.ravel())
        for frame, pose in enumerate(positions)
    ]
    header = ["PathFileType\t4\t(X/Y/Z)\ta.trc", "DataRate\tNumFrames", f"120.00\t  {len(positions)}"]
    header += ["Frame#\tTime\t" + "\t\t\t".join(names), "\t\tX1\tY1\tZ1", ""]
    path.write_text("\r\n".join(header + [row.rstrip() for row in rows]))
    return path


def write_c3d(path, positions, names, angles=()):
    c3d = pytest.importorskip("c3d")
    writer = c3d.Writer(point_rate=200)
    for pose in positions:
        residuals = np.where(np.isnan(pose[:, :1]), -1, 0)
        writer.add_frames([(np.hstack([np.nan_to_num(pose, nan=7), residuals, residuals]), np.empty((0, 0)))])
    writer.set_point_labels(names)
    for name in angles:
        writer.point_group.add_str("ANGLES", "", name, len(name), 1)
    with path.open("wb") as file:
        writer.write(file)
    return path


@pytest.fixture
def person(demo):
    clip = demo.test.first("throw")
    on_the_floor = clip.positions[:, 0] - [0, np.nanmin(clip.positions[..., 1]), 0]
    return Clip(on_the_floor, clip.skeleton)


@pytest.mark.parametrize("write", [write_trc, write_c3d])
@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_a_person_is_upright_and_faces_the_front_in_any_room_s_axes(tmp_path, person, write, up, quarter_turns):
    turn = Rotation.from_euler("yx", [90 * quarter_turns, 90 * (up == "z")], degrees=True).as_matrix().round()
    path = write(tmp_path / f"a.{write.__name__[-3:]}", person.positions[:, 0] @ turn.T, person.skeleton.joints)
    clip = read_clip(path)
    assert (clip.up, clip.skeleton) == (up, person.skeleton)
    assert_allclose(clip.upright, person.upright, atol=1e-5)
    write_csv(clip, tmp_path / "again.csv")
    assert_array_equal(read_clip(tmp_path / "again.csv").upright, clip.upright)


@pytest.mark.parametrize(("write", "fps"), [(write_trc, 120), (write_c3d, 200)])
def test_gaps_are_missing_and_two_subjects_are_two_bodies(tmp_path, write, fps):
    positions = np.arange(1, 37, dtype="f4").reshape(3, 4, 3)
    positions[1, 1] = positions[2, 3] = np.nan
    clip = read_clip(write(tmp_path / f"a.{write.__name__[-3:]}", positions, ["Ann:a", "Ann:b", "Bob:a", "Bob:b"]))
    assert (clip.skeleton.joints, clip.fps) == (("a", "b"), fps)
    assert_array_equal(clip.positions, positions.reshape(3, 2, 2, 3))


def test_a_gait_model_s_angles_and_unlabelled_points_are_not_joints(tmp_path):
    names = ["LSHO", "LKneeAngles", "LELB", "*12"]
    clip = read_clip(write_c3d(tmp_path / "a.c3d", np.arange(1.0, 25).reshape(2, 4, 3), names, names[1:2]))
    assert clip.skeleton.joints == ("LSHO", "LELB")
    assert_array_equal(clip.to("coco17").positions[0, 0, [5, 7]], [[1, 2, 3], [7, 8, 9]])


def test_bones_between_unknown_markers_follow_the_movement_and_can_be_corrected(tmp_path):
    angles = np.random.default_rng(0).uniform(-1, 1, (30, 5)).cumsum(axis=1)
    chain = np.stack([np.cos(angles), np.sin(angles), np.ones_like(angles)], axis=-1).cumsum(axis=1)
    order = [3, 0, 4, 1, 2]
    path = write_trc(tmp_path / "a.trc", chain[:, order], [f'M"{link}' for link in order])
    with pytest.warns(UserWarning, match="bones derived.*write_skeleton"):
        skeleton = read_clip(path).skeleton
    assert sorted(sorted([order[a], order[b]]) for a, b in skeleton.bones) == [[0, 1], [1, 2], [2, 3], [3, 4]]
    write_skeleton(skeleton, toml := tmp_path / "mine.toml")
    assert layout(toml).to_dict() == skeleton.to_dict() | {"name": "mine"}
    toml.write_text(toml.read_text().replace("bones = [", "bones = [[0, 1],"))
    corrected = read_clip(path, toml)
    assert (corrected.skeleton.bones, corrected.notes) == (((0, 1), *skeleton.bones), ())


def test_a_hand_that_hangs_beside_a_hip_is_not_attached_to_it(tmp_path):
    markers = {"Sternum": (0, 135), "V.Sacral": (0, 100), "R.ASIS": (15, 100), "R.Acromium": (22, 145)}
    markers |= {"R.Bicep": (26, 128), "R.Wrist.Med": (20, 95)}
    positions = np.array([[(x, y, 1.0) for x, y in markers.values()]])
    bones = read_clip(write_trc(tmp_path / "a.trc", positions, list(markers))).skeleton.bones
    assert bones == ((0, 1), (0, 3), (1, 2), (3, 4), (4, 5))


def test_a_folder_of_captures_is_a_data_set_that_keeps_their_facing(tmp_path):
    for label in ("walk", "run"):
        (tmp_path / label).mkdir()
    shutil.copy(INPUTS / "walk.trc", tmp_path / "walk")
    (tmp_path / "run" / "run.trc").write_text((INPUTS / "walk.trc").read_text().replace("1.48", "1.5"))
    data = load_dataset(tmp_path, test_subjects=[])
    assert_array_equal(data.train.first("walk").upright, read_clip(INPUTS / "walk.trc").upright)
    assert "bones derived" in str(data)


@pytest.mark.parametrize("order", ["ZXY", "ZYX", "XYZ"])
def test_bvh_rotations_compose_in_their_listed_order_and_translations_replace_offsets(tmp_path, order):
    rng = np.random.default_rng(0)
    turns, shifts = rng.uniform(-170, 170, (4, 2, 3)), rng.uniform(1, 9, (4, 2, 3))
    channels = "CHANNELS 6 Xposition Yposition Zposition " + " ".join(f"{axis}rotation" for axis in order)
    motion = "\n".join(" ".join(map(str, frame)) for frame in np.concatenate([shifts, turns], axis=-1).reshape(4, -1))
    (path := tmp_path / "a.bvh").write_text(
        f"HIERARCHY\nROOT rig:a {{\nOFFSET 5 5 5\n{channels}\nJOINT rig:b\n{{\nOFFSET 1 1 1\n{channels}\n"
        f"JOINT rig:c\n{{\nOFFSET 1 2 3\nCHANNELS 0\n}}\n}}\n}}\nMOTION\nFrames:\t4\nFrame Time: .0083333\n{motion}"
    )
    root, child = (Rotation.from_euler(order, turns[:, joint], degrees=True) for joint in (0, 1))
    steps = np.stack([shifts[:, 0], root.apply(shifts[:, 1]), (root * child).apply([1, 2, 3])], axis=1)
    clip = read_clip(path)
    assert (clip.skeleton.joints, clip.fps) == (("a", "b", "c"), 120)
    assert_allclose(clip.positions[:, 0], steps.cumsum(axis=1), atol=1e-5)


@pytest.mark.parametrize(
    "arm",
    [
        ["LeftShoulder", "LeftArm", "LeftForeArm", "LeftHand"],
        ["lCollar", "lShldr", "lForeArm", "lHand"],
        ["LClavicle", "LShoulder", "LForearm", "LHand"],
        ["Shoulder_L", "UpperArm_L", "LowerArm_L", "Hand_L"],
        ["LeftCollar", "LeftShoulder", "LeftElbow", "LeftWrist"],
    ],
)
def test_a_rig_s_joints_map_by_where_they_are(arm):
    clip = Clip(np.arange(1, 13).reshape(1, 4, 3), Skeleton(arm, [arm]))
    assert_array_equal(clip.to("coco17").positions[:, :, [5, 7, 9]], clip.positions[:, :, 1:])


@pytest.mark.parametrize(("name", "package"), [("markers.c3d", "c3d"), ("sleap.analysis.h5", "h5py")])
def test_a_missing_library_says_what_to_install(monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=f"pip install {package}"):
        read_clip(INPUTS / name)


@pytest.mark.parametrize(("name", "kept"), [("markers.c3d", 2900), ("walk.trc", 1138), ("arm.bvh", 395)])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name, kept):
    (tmp_path / name).write_bytes((INPUTS / name).read_bytes()[:kept])
    with pytest.raises(RagcnError, match=f"{name}.*(cut short|part-way|are expected)"):
        read_clip(tmp_path / name)


@pytest.mark.parametrize("name", ["markers.c3d", "walk.trc", "arm.bvh"])
@pytest.mark.filterwarnings("ignore")
def test_mutations(tmp_path, survives_mutation, name):
    survives_mutation(Path(shutil.copy(INPUTS / name, tmp_path)), read_clip, rounds=100)
