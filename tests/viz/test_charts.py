import numpy as np
import pytest

import ragcn
import viz
from ragcn import RagcnError
from viz.drawing.scene import scene

ODD = "</script><b>$x_1$"


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-3s")


@pytest.fixture(scope="module")
def cam(model, demo):
    return ragcn.explain(model, demo.test.first("handshake"))


def test_animate_plays_every_frame_of_both_bodies_unmirrored(cam):
    figure = viz.animate(cam)
    assert len(figure.frames) == len(figure.layout.sliders[0].steps) == cam.clip.frames
    joints = figure.frames[7].data[1]
    drawn, points = np.column_stack([joints.x, joints.y, joints.z]), scene(cam).points[7].reshape(-1, 3)
    turn = np.linalg.lstsq(points, drawn)[0]
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-4)
    assert np.linalg.det(turn) > 0
    np.testing.assert_array_equal(np.sign(joints.marker.color), np.sign(cam.score[7].data.ravel()))


def test_animate_lights_one_streams_activated_joints(cam):
    figure = viz.animate(cam, stream=2, mode="activated", delta=0.5)
    lit = np.array([frame.data[1].marker.color for frame in figure.frames]) > 0
    np.testing.assert_array_equal(lit, cam.activated(0.5)[1].data.reshape(lit.shape))
    with pytest.raises(RagcnError, match="Unknown stream 4"):
        viz.animate(cam, stream=4)


def test_animate_takes_a_long_flat_clip_with_odd_names():
    skeleton = ragcn.Skeleton(joints=[ODD, "b"], bones=[(0, 1)])
    figure = viz.animate(ragcn.Clip(np.random.default_rng(0).random((1300, 2, 2)), skeleton, ODD))
    assert len(figure.frames) <= 600
    for text in (figure.layout.title.text, figure.data[1].text[0]):
        assert "<b>" not in text and "$" not in text


def test_confusion_chart_shows_the_counts(model, demo):
    clips = [ragcn.Clip(clip.positions, clip.skeleton, "kick") for clip in demo.test[::25]]
    evaluation = ragcn.evaluate(model, clips)
    figure = viz.confusion_chart(evaluation)
    shown = [[int(count or 0) for count in row] for row in figure.data[0].text]
    assert shown == evaluation.confusion.to_numpy().tolist()
    assert figure.layout.yaxis.ticktext == model.classes


def test_atlas_chart_names_each_cell_after_sorting_joints_by_part(model, demo):
    shares = ragcn.attribution.atlas(model, demo.test[::25])
    figure = viz.atlas_chart(shares)
    assert len(figure.data) == 3 and "simulated" in figure.layout.title.text
    for value, text in zip(np.ravel(figure.data[1].z), np.ravel(figure.data[1].hovertext), strict=True):
        assert value == shares.loc[2, *text.split("<br>")]


@pytest.mark.parametrize("chart", ["animate", "confusion_chart", "atlas_chart"])
def test_a_chart_says_what_it_takes(chart, model):
    with pytest.raises(RagcnError, match="Expected"):
        getattr(viz, chart)(model)
