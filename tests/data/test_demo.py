import pickle
from collections import Counter

import numpy as np
import pytest

from ragcn.data.datasets.demo import load_demo
from ragcn.data.datasets.demo.actions import ACTIONS
from ragcn.data.datasets.demo.body import SIDES, SKELETON
from ragcn.data.datasets.demo.scene import SENSOR_HEIGHT, seeded, stage


@pytest.fixture(scope="module")
def data():
    return load_demo()


@pytest.fixture(scope="module")
def exact(data):
    """For each class, the noise-free (positions, truth) of all its clips, as (right, up, forward)."""
    scenes = {label: [] for label in ACTIONS}
    for entry in data.train.entries + data.test.entries:
        take = entry.load.__self__
        scenes[entry.label].append(stage(take.label, take.cast, seeded(entry.name)))
    return scenes


@pytest.fixture(params=ACTIONS)
def scenes(request, exact):
    return [positions for positions, _ in exact[request.param]]


def joint(positions, name):
    return positions[..., SKELETON.joints.index(name), :]


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def distance_to_segment(points, start, end):
    along = ((points - start) * (end - start)).sum(-1) / length(end - start) ** 2
    return length(points - start - along.clip(0, 1)[..., None] * (end - start))


def test_splits_are_balanced_interleaved_and_share_nobody(data):
    assert Counter(data.train.labels) == dict.fromkeys(data.classes, 30)
    assert Counter(data.test.labels) == dict.fromkeys(data.classes, 15)
    assert set(data.test[5:17].labels) == set(data.classes)
    assert len(set(data.train.names + data.test.names)) == 540
    train, test = ({who for e in clips.entries for who in e.load.__self__.cast} for clips in (data.train, data.test))
    assert (len(train), len(test), train & test) == (10, 5, set())


def test_clips_describe_themselves(data):
    for entry in data.test.entries:
        clip = entry.load()
        assert (clip.name, clip.label, clip.subject) == (entry.name, entry.label, entry.subject)
        assert clip.simulated and clip.source == "demo" and clip.present.all()
        assert clip.bodies == (2 if clip.label in ("handshake", "high five") else 1)
        assert 45 <= clip.frames <= 105
        assert clip.truth.shape == clip.present.shape
        assert {0, 1} <= set(np.unique(clip.truth)) <= {0, 0.5, 1}
        assert not clip.truth[[0, -1]].any()


def test_clips_are_cached_and_independent_of_order_and_pickling(data):
    assert data.test[3] is data.test[3]
    backwards = list(pickle.loads(pickle.dumps(load_demo())).test[11::-1])
    for clip, again in zip(data.test[:12], reversed(backwards), strict=True):
        np.testing.assert_array_equal(clip.positions, again.positions)


def test_the_data_is_what_the_shipped_models_were_trained_on(data):
    millimetres = [1000 * clip.positions.std(0).mean() for clip in data.test[:12]]
    trained_on = [92.37, 35.16, 47.15, 67.39, 33.4, 30.93, 40.58, 94.22, 75.47, 78.74, 28.96, 53.28]
    np.testing.assert_allclose(millimetres, trained_on, atol=0.01)


def test_people_stand_on_one_floor_and_face_the_sensor(data):
    first = np.array([clip.positions[0, 0] for clip in data.train if clip.bodies == 1])
    np.testing.assert_allclose(joint(first, "left foot")[:, 1], -SENSOR_HEIGHT, atol=0.04)
    np.testing.assert_allclose(joint(first, "spine base")[:, 2], 3, atol=0.5)
    assert (joint(first, "right foot") - joint(first, "right ankle"))[:, 2].max() < 0
    across = joint(first, "right shoulder") - joint(first, "left shoulder")
    viewpoints = np.degrees(np.arctan2(across[:, 2], across[:, 0]))
    assert -55 < viewpoints.min() < -35 and 35 < viewpoints.max() < 55
    assert np.ptp(joint(first, "head")[:, 1]) > 0.2


def test_bones_keep_their_length(scenes):
    start, end = np.transpose(SKELETON.bones)
    for positions in scenes:
        assert np.ptp(length(positions[:, :, start] - positions[:, :, end]), axis=0).max() < 1e-9


def test_nothing_sinks_and_planted_feet_stay_put(scenes):
    for positions in scenes:
        assert positions[..., 1].min() > 0
        for side in SIDES:
            toes = joint(positions, f"{side} foot")
            lift = toes[..., 1] - toes[0, :, 1]
            assert lift.min() > -1e-9
            planted = np.maximum(lift[1:], lift[:-1]) < 1e-3
            assert length(np.diff(toes, axis=0))[planted].max() < 3e-3


def test_knees_bend_forward_and_elbows_never_flip(scenes):
    for positions in scenes:
        rightward = joint(positions, "right hip") - joint(positions, "left hip")
        for side in SIDES:
            hip, knee, ankle, shoulder, elbow, wrist = (
                joint(positions, f"{side} {name}") for name in ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
            )
            assert (np.cross(knee - hip, ankle - knee) * rightward).sum(-1).min() > 0
            hinge = np.cross(elbow - shoulder, wrist - elbow)
            assert (hinge[0] * rightward[0]).sum(-1).max() < 0
            assert (hinge[1:] * hinge[:-1]).sum(-1).min() > 0


def test_arms_stay_out_of_the_trunk_and_head(scenes):
    arms = SKELETON.indices(["left arm", "right arm"])
    for positions in scenes:
        base, top, head = (joint(positions, name)[:, :, None] for name in ("spine base", "spine shoulder", "head"))
        assert distance_to_segment(positions[:, :, arms], base, top).min() > 0.12
        assert length(positions[:, :, arms] - head).min() > 0.06


def test_motion_starts_gently_and_never_jumps(scenes):
    for positions in scenes:
        assert length(positions[1] - positions[0]).max() < 0.05
        assert length(np.diff(positions, 2, axis=0)).max() < 0.2


@pytest.mark.parametrize(
    ("label", "other"), [("clap", "left hand"), ("handshake", "right hand"), ("high five", "right hand")]
)
def test_hands_meet(exact, label, other):
    for positions, _ in exact[label]:
        apart = length(joint(positions[:, 0], "right hand") - joint(positions[:, -1], other))
        assert apart[0] > 0.3 and 0.02 < apart.min() < 0.05


def test_a_throw_is_overarm_with_the_right_arm_first_and_a_step_second(exact):
    for positions, truth in exact["throw"]:
        assert joint(positions, "right hand")[..., 1].max() > joint(positions, "head")[..., 1].max()
        assert np.ptp(joint(positions, "left foot")[..., 2]) > 0.1
        peak = truth.max((0, 1))
        assert np.flatnonzero(peak == 1).tolist() == SKELETON.indices("right arm")
        assert (peak[SKELETON.indices("left leg")] == 0.5).all()
        assert not peak[SKELETON.indices("left arm")].any()


@pytest.mark.parametrize("label", ACTIONS)
def test_the_main_cue_is_where_the_motion_is(exact, label):
    for positions, truth in exact[label]:
        travel = length(positions - positions[0])
        assert travel[truth == 1].mean() > 2 * travel[truth == 0].mean()
