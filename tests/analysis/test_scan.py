import copy

import numpy as np
import pytest

import ragcn
import viz
from ragcn import RagcnError, edit

ACTIONS = ["wave", "kick", "clap", "squat"]


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-1s")


@pytest.fixture(scope="module")
def pieces(demo):
    wave, kick, *others = map(demo.test.first, ACTIONS)
    return [wave, kick, edit.take_frames(kick, [-1] * 150), *others]


@pytest.fixture(scope="module")
def recording(pieces):
    return edit.join(pieces)


@pytest.fixture(scope="module")
def scanned(model, recording):
    return ragcn.scan(model, recording)


def test_a_scan_finds_each_action_in_its_place_and_none_in_the_wait(scanned, recording, pieces, model):
    assert scanned.shape == (recording.frames, len(model.classes))
    np.testing.assert_allclose(scanned.sum(axis=1), 1, atol=1e-5)
    found, edges = ragcn.segments(scanned), np.cumsum([0, *(piece.frames for piece in pieces)])
    assert found["predicted"].tolist() == ACTIONS
    np.testing.assert_allclose(found[["start", "stop"]], np.delete([edges[:-1], edges[1:]], 2, axis=1).T, atol=25)


def test_stretches_are_explained_as_what_the_scan_found(scanned, recording, model):
    assert [each.predicted for each in ragcn.explain(model, ragcn.stretches(scanned, recording))] == ACTIONS
    with pytest.raises(RagcnError, match="not of"):
        ragcn.stretches(scanned, edit.cut(recording, 0, 9))


def test_a_clip_shorter_than_the_window_gets_its_prediction(model, demo):
    clip = demo.test[0]
    np.testing.assert_allclose(ragcn.scan(model, clip, window=500).iloc[[-1]], ragcn.predict(model, clip), atol=1e-5)


def test_the_plot_outlines_the_segments_of_any_rows(scanned):
    for rows in (scanned, scanned[250:]):
        axes = viz.classes_over_time(rows).axes[1]
        boxes = [patch.get_x() * 30 for patch in axes.patches if patch.get_gid() == "segment"]
        np.testing.assert_allclose(boxes, ragcn.segments(rows)["start"])


@pytest.mark.filterwarnings("ignore:.*repaired")
def test_predict_refuses_many_actions_but_not_a_wait_or_a_high_frame_rate(model, demo):
    model, kick = copy.copy(model), demo.test.first("kick")
    model.config, model.longest_clip, model.fps = model.config.replace(repair=True), 100, 30.0
    with pytest.raises(RagcnError, match=r"would be a guess\. Use ragcn\.scan"):
        ragcn.predict(model, edit.join([kick] * 10))
    waiting = edit.take_frames(kick, [0] * 400 + list(range(kick.frames)) + [-1] * 400)
    filmed_fast = ragcn.Clip(edit.change_speed(kick, 1 / 8).positions, kick.skeleton, fps=240)
    assert ragcn.predict(model, [waiting, filmed_fast]).idxmax(axis=1).tolist() == ["kick", "kick"]
