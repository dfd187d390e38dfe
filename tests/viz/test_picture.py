"""Pictures tell the truth: the view is described once, and no evidence is lost or overstated in drawing it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.display import DisplayHandle
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import ragcn
import viz
from tests.viz.test_figures import artist, count, counts, shares, words
from viz import theme
from viz.drawing.colouring import HEAT
from viz.drawing.keyframes import key_frames, stretches
from viz.drawing.painting import averaged
from viz.drawing.picture import Picture
from viz.drawing.scene import scene
from viz.plots.grid import picture_grid
from viz.video import Movie

GREY, RED, BLUE = (to_hex(HEAT(at)) for at in (0.5, 1.0, 0.0))


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-3s").with_settings(masks="none")


@pytest.fixture(scope="module")
def clip(demo):
    return demo.test.first("throw")


@pytest.fixture(scope="module")
def cam(model, clip):
    return ragcn.explain(model, clip)


@pytest.fixture(scope="module")
def deeplift(model, clip):
    return ragcn.explain(model, clip, "deeplift")


def scoring(explanation, cells):
    """The explanation with these (frame, joint) scores, and zero elsewhere."""
    score = xr.zeros_like(explanation.score)
    for (frame, joint), value in cells.items():
        score.loc[{"frame": frame, "joint": joint}] = value
    return replace(explanation, score=score)


def colours(figure):
    return artist(figure, "joints").get_facecolor()


@pytest.mark.parametrize("threshold", [0.3, 0.8])
def test_print_lights_the_joints_that_the_screen_does(cam, clip, threshold):
    picture = replace(Picture.of_runs({"model": [cam]}, clip), threshold=threshold)
    frames = picture.telling_frames(including=7)
    assert 7 in frames
    lit = sum((np.abs(np.rint(127 * heat[frames]) / 127) > threshold).sum() for heat in picture.heats())
    drawn = colours(picture_grid(picture, frames=frames))
    assert 0 < lit == len(drawn) - count(drawn, GREY)


def test_a_movie_follows_the_threshold_of_heat_mode(cam):
    frame = Picture.of(cam).strongest_frame()
    images = [next(viz.movie(cam, mode="heat", delta=delta).images([frame], dpi=50)) for delta in (0.3, 0.8)]
    loose, strict = ((image[..., 0].astype(int) - image[..., 2] > 40).sum() for image in images)
    assert strict < loose


@pytest.mark.parametrize("mode", ["activated", "heat", "seen"])
def test_panels_are_the_same_in_every_mode(cam, deeplift, mode):
    alone, both = (replace(Picture.of_runs({cam.model: found}), mode=mode) for found in ([cam], [cam, deeplift]))
    assert [row.label for row in alone.rows()] == ["Fused", "Stream 1", "Stream 2", "Stream 3"]
    assert [row.label for row in both.rows()] == ["CAM", "DeepLift"]
    assert [row.label for row in alone.only(2).rows()] == ["Stream 2"]


def test_cam_beside_another_method_shows_the_fused_map(cam, deeplift):
    fused = cam.score.data > 0.5 * cam.score.data.max()
    for picture in (Picture.of([cam, deeplift]), Picture.of_runs({"model": [cam, deeplift]})):
        row = replace(picture, mode="activated", threshold=0.5).rows()[0]
        np.testing.assert_array_equal(row.paint.marks > 0, fused)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(frames=st.integers(1, 60), wanted=st.integers(1, 12), seed=st.integers(0, 99))
def test_key_frames_share_out_every_frame_and_all_the_evidence(frames, wanted, seed):
    random = np.random.default_rng(seed)
    clip, score = ragcn.Clip(random.normal(size=(frames, 25, 3)), "ntu25"), random.normal(size=(frames, 1, 25))
    shown = stretches(clip, wanted)
    assert [frame for each in shown for frame in range(each.start, each.stop)] == list(range(frames))
    assert all(each.start <= each.frame < each.stop for each in shown)
    means = averaged(score, clip.present, shown)
    np.testing.assert_allclose(sum(means[each.frame] * each.frames for each in shown), score.sum(axis=0))


def test_a_long_stretch_looks_no_stronger_than_a_short_one(deeplift, clip):
    assert len({each.frames for each in stretches(clip)}) > 1
    steady = scoring(deeplift, {(frame, "head"): 1 for frame in range(clip.frames)})
    assert count(colours(viz.activated_joints(steady, mode="heat")), RED) == 5
    positions = clip.positions.copy()
    positions[::2] = np.nan  # nor do missing frames weaken it
    (row,) = Picture.of(replace(steady, clip=clip.with_positions(positions))).rows([stretches(clip)])
    assert row.paint.limit == 1


def test_an_added_stream_leaves_the_marks_of_the_earlier_ones_as_they_were(model, demo):
    for clip in demo.test[::30]:
        cams = [ragcn.explain(model.first_streams(streams), clip) for streams in (1, 2, 3)]
        rows = Picture.of(cams, mode="activated").rows([stretches(clip)] * 3)
        for fewer, more in pairwise(row.paint for row in rows):
            lit = fewer.marks > 0
            np.testing.assert_array_equal(more.marks[lit], fewer.marks[lit])
            np.testing.assert_allclose(more.weight[lit], fewer.weight[lit])


def test_evidence_between_key_frames_is_drawn_with_the_sign_of_its_total(deeplift, clip):
    keys = key_frames(clip)
    assert keys[0] >= 2
    spiky = scoring(deeplift, {(0, "right hand"): 3, (1, "right hand"): -1, (0, "head"): -2})
    drawn = colours(viz.activated_joints(spiky, mode="heat"))
    assert (count(drawn, RED), count(drawn, BLUE), count(drawn, GREY)) == (1, 1, len(drawn) - 2)
    assert count(colours(viz.activated_joints(spiky)), theme.INK) == 1
    assert count(colours(viz.activated_joints(spiky, frames=keys)), theme.INK) == 0  # listed frames are exact


def test_evidence_on_a_joint_that_the_key_frame_lacks_is_still_drawn(deeplift, clip):
    positions = clip.positions.copy()
    positions[1:, :, clip.skeleton.joints.index("left foot")] = np.nan
    found = replace(scoring(deeplift, {(0, "left foot"): 1}), clip=clip.with_positions(positions))
    assert count(colours(viz.activated_joints(found, mode="heat")), RED) == 1


def test_rows_share_a_scale_only_on_request_and_only_in_one_unit(deeplift):
    strong, weak = (scoring(deeplift, {(0, "head"): value, (0, "neck"): value}) for value in (4, 1))
    own, shared = (viz.method_rows([strong, weak], shared_scale=each, frames=[0]) for each in (False, True))
    assert (count(colours(own), RED), count(colours(shared), RED)) == (4, 2)
    assert "scale ±4 logit" in words(own) and "scale ±1 logit" in words(own) and "score (logit)" in words(shared)
    for plot in (viz.method_rows, viz.whole_clip):
        with pytest.raises(ragcn.RagcnError, match="different units"):
            plot([strong, replace(weak, method="saliency", unit="logit per cm")], shared_scale=True)


@pytest.mark.parametrize("plot", ["activated_joints", "timeline", "skeleton", "whole_clip", "input_kinds"])
def test_a_map_that_misses_its_sum_is_marked(deeplift, plot):
    figure = getattr(viz, plot)(replace(deeplift, convergence_error=0.79))
    assert "sum by 79%" in words(figure) and "79%" in theme.recorded(figure)["caveats"]


def test_a_movie_and_a_users_axes_carry_that_mark(deeplift):
    missed = replace(deeplift, convergence_error=0.79)
    assert "sum by 79%" in words(viz.whole_clip(missed, ax=Figure().subplots()))
    marked, plain = (viz.movie(each) for each in (missed, replace(deeplift, convergence_error=0.0)))
    assert len(next(marked.images([0], dpi=40))) > len(next(plain.images([0], dpi=40)))
    assert "79%" in marked.provenance["caveats"] and "caveats" not in plain.provenance


def test_a_model_without_a_threshold_gets_no_delta(deeplift):
    wrapped = replace(deeplift, delta=None, seen=None, masks=None, shares=None)
    for options in ({}, {"threshold": 0.5}):
        picture = Picture.of(wrapped, mode="activated", **options)
        assert "δ" not in picture.facts and "of the map’s peak" in picture.facts and "delta" not in picture.provenance


def test_captions_say_which_run_is_shown_and_each_streams_share(model, clip, cam):
    decided = Picture.of(cam)
    assert "the run that made the decision" in decided.facts and "paper" not in decided.facts
    for row, share in zip(decided.rows()[1:], cam.shares, strict=True):
        assert f"{round(100 * share)}% of the decision".replace("-", "−") in row.note
    masked = model.with_settings(masks="predicted")
    for target in ("throw", "wave"):
        facts = Picture.of(ragcn.explain(masked, clip, target=target)).facts
        assert "the paper’s view" in facts and ("not the class shown" in facts) == (target == "wave")


def test_different_clips_share_a_figure_and_a_movie(model, demo, cam):
    other = ragcn.explain(model, demo.test.first("handshake"))
    figure = viz.activated_joints([cam, other], frames=3)
    assert len(colours(figure)) == 3 * (25 + 50)
    assert theme.recorded(figure)["frames"] == f"{key_frames(cam.clip, 3)}, {key_frames(other.clip, 3)}"
    movie = viz.movie([cam, other])
    assert movie.frames == max(cam.clip.frames, other.clip.frames)
    assert next(movie.images([movie.frames - 1], dpi=30)).any()


def test_copies_of_a_clip_line_up_but_namesakes_do_not(cam, clip):
    jittered = replace(cam, clip=ragcn.degrade.jitter(clip, 1.0, 0.02))
    namesake = replace(cam, clip=clip.with_positions(clip.positions[::-1] + 5))
    own, copy, other = Picture.of([cam, jittered, namesake]).key_frames()
    assert own == copy != other


def test_hidden_joints_stay_as_ghosts_and_other_speeds_keep_in_step(model, clip):
    hidden = ragcn.explain(model, ragcn.degrade.occlude_part(clip, "left arm"))
    figure = picture_grid(Picture.of_runs({"what if": [hidden]}, clip).only(0), frames=[9])
    assert count(colours(figure), "#ffffff") == len(clip.skeleton.parts["left arm"])
    fast = ragcn.explain(model, clip.with_positions(clip.positions[::2]))
    picture = replace(Picture.of_runs({"fast": [fast]}, clip), trails=True).only(0)
    assert picture.key_frames([clip.frames - 1])[0][0].frame == fast.clip.frames - 1
    assert len(list(Movie(picture).images([0, clip.frames - 1], dpi=30))) == 2


@pytest.mark.parametrize("joints", [slice(7, 8), slice(None)])
def test_a_stray_position_moves_neither_the_camera_nor_the_key_frames(clip, joints):
    positions = clip.positions.copy()
    positions[3, :, joints] = -9999
    wild = clip.with_positions(positions)
    np.testing.assert_allclose(scene(wild).limits, scene(clip).limits, atol=0.02)
    assert np.abs(np.subtract(key_frames(wild), key_frames(clip))).max() <= 2
    assert np.isnan(scene(wild).points[..., 0]).sum() == (positions[..., 0] == -9999).sum()


def test_the_whole_clip_shows_each_joints_total_and_path(deeplift, clip):
    found = scoring(deeplift, {(0, "head"): 1, (9, "head"): 1, (5, "left foot"): -2})
    figure = viz.whole_clip(found)
    joints = artist(figure, "joints")
    by_height = [to_hex(joints.get_facecolor()[at]) for at in joints.get_offsets()[:, 1].argsort()]
    assert by_height.index(BLUE) < 4 and by_height.index(RED) > 18 and by_height.count(GREY) == 23
    assert [len(path.vertices) for path in artist(figure, "paths").get_paths()] == [clip.frames] * 25
    assert "top joint: head" in words(figure)


def test_kinds_of_input_are_drawn_on_one_scale(deeplift, cam):
    only_movement = deeplift.inputs * (deeplift.inputs["input"] == "movement")
    figure = viz.input_kinds(replace(deeplift, inputs=only_movement))
    grey = [count(each.get_facecolor(), GREY) for each in figure.findobj(lambda each: each.get_gid() == "joints")]
    assert grey[:2] == [25, 25] and grey[2] < 25
    with pytest.raises(ragcn.RagcnError, match="not split by kind"):
        viz.input_kinds(cam)


def test_one_panel_plots_draw_on_the_users_axes(cam, deeplift, clip):
    figure = Figure((9, 6), layout="constrained")
    axes = [*figure.subfigures(1, 2)[0].subplots(3, 2).flat]
    atlas = shares(clip.skeleton, True)
    plots = [viz.skeleton, viz.skeleton, viz.whole_clip, viz.timeline, viz.atlas, viz.confusion_matrix]
    for plot, thing, ax in zip(plots, [clip, cam, deeplift, cam, atlas.sel(stream=[2]), counts(4)], axes, strict=True):
        assert plot(thing, ax=ax) is figure and ax.collections
    assert theme.recorded(figure)["method"] == "cam; deeplift" and "(simulated)" in axes[1].get_title()
    for plot, thing in [(viz.atlas, atlas), (viz.whole_clip, [cam, deeplift])]:
        with pytest.raises(ragcn.RagcnError, match="holds one panel"):
            plot(thing, ax=axes[0])
    with pytest.raises(ragcn.RagcnError, match="one matplotlib Axes"):
        viz.skeleton(clip, ax=axes)


def test_too_many_rows_for_a_page_are_refused(cam):
    with pytest.raises(ragcn.RagcnError, match="do not fit on a page"):
        viz.activated_joints([cam] * 30, frames=1)


def test_a_stage_of_one_epoch_is_visible():
    history = pd.DataFrame({"stage": ["pretrain", "pretrain", "finetune"], "loss": [3, 2, 1], "accuracy": 0.5})
    loss = viz.training_curves(history).axes[1]
    assert [line.get_ydata().tolist() for line in loss.lines] == [[3, 2], [1]]
    assert all(line.get_marker() != "None" for line in loss.lines)


def test_live_curves_appear_afresh_for_each_run(monkeypatch):
    calls = []
    for call in ("display", "update"):
        monkeypatch.setattr(DisplayHandle, call, lambda *_, call=call: calls.append(call))
    history = pd.DataFrame({"stage": "stream 1", "loss": [2, 1]})
    history.attrs["stage_finished"] = True
    curves = viz.LiveCurves()
    for rows in (history[:1], history, history):
        curves(rows)
    assert calls == ["display", "update", "display"]
