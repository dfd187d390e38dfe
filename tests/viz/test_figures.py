from dataclasses import replace
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from IPython.core.formatters import DisplayFormatter
from matplotlib._pylab_helpers import Gcf
from matplotlib.colors import to_hex
from matplotlib.text import Text

import ragcn
import viz
from ragcn.experiments import load_table
from viz import theme

HOSTILE = "</script><b>$x_1$"
LONG = "put on a coat while reaching for the telephone and looking out of the window"


@pytest.fixture(scope="module")
def cams(demo):
    models = [ragcn.load_model(f"demo-{n}s").with_settings(masks="predicted") for n in (1, 2, 3)]
    return [ragcn.explain(model, demo.test.first("throw")) for model in models]


@pytest.fixture(scope="module")
def awkward(demo):
    """Two bodies, missing joints, and class names that are markup or too long."""
    cam = ragcn.explain(ragcn.load_model("demo-3s"), ragcn.degrade.occlude_random(demo.test.first("handshake"), 0.2))
    names = [f"{LONG} {name}" for name in cam.probabilities.columns]
    return replace(cam, target=HOSTILE, probabilities=cam.probabilities.set_axis(names, axis=1))


def artist(figure, gid):
    (found,) = figure.findobj(lambda each: each.get_gid() == gid)
    return found


def count(colors, color):
    return sum(to_hex(each) == color.lower() for each in colors)


def drawn_text(figure, monkeypatch):
    """Each string as the renderer gets it, with its box."""
    drawn, draw = [], Text.draw
    renderer = figure.canvas.get_renderer()
    mathtext = []
    monkeypatch.setattr(renderer, "draw_mathtext", lambda *arguments: mathtext.append(arguments))
    monkeypatch.setattr(Text, "draw", lambda text, renderer: (drawn.append(text), draw(text, renderer)))
    figure.draw(renderer)
    assert not mathtext
    return [text for text in drawn if text.get_visible() and text.get_text()]


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def counts(size):
    names = [HOSTILE, LONG, *(f"class {n}" for n in range(size - 2))]
    return pd.DataFrame(np.eye(size, dtype=int) * 120 + np.eye(size, k=1, dtype=int), names, names)


def shares(skeleton, parts, classes=6):
    coords = {"stream": [1, 2, 3, 4], "class": list(counts(classes)), "joint": list(skeleton.joints)}
    made = xr.DataArray(np.random.default_rng(0).random((4, classes, 25)), coords, list(coords))
    owner = {joint: part for part, members in skeleton.parts.items() for joint in members}
    return made.assign_coords(part=("joint", [owner[joint] for joint in range(25)])) if parts else made


HISTORY = pd.DataFrame({"stage": [HOSTILE, LONG], "loss": 1.0, "accuracy": 0.5, "validation_accuracy": 0.6})
FIGURES = {
    "streams": lambda cam, columns: viz.activated_joints(cam, columns=columns, delta=0.55),
    "heat": lambda cam, columns: viz.activated_joints(cam, columns=columns, mode="heat", frames=12),
    "list": lambda cam, columns: viz.activated_joints([cam, cam], columns=columns, labels=[HOSTILE, LONG]),
    "features": lambda cam, columns: viz.input_features(cam.clip, columns=columns),
    "degradations": lambda cam, columns: viz.degradations(cam.clip, columns=columns),
    "timeline": lambda cam, columns: viz.timeline(cam, columns=columns),
    "atlas": lambda cam, columns: viz.atlas(shares(cam.clip.skeleton, False), columns=columns),
    "skeleton": lambda cam, columns: viz.skeleton(cam, columns=columns),
    "whole clip": lambda cam, columns: viz.whole_clip(cam, each_stream=True, columns=columns),
    "methods": lambda cam, columns: viz.method_rows(
        [replace(cam, convergence_error=0.79)] * 11, columns=columns, frames=2
    ),
    "training": lambda cam, columns: viz.training_curves(HISTORY, columns=columns),
    "large atlas": lambda cam, columns: viz.atlas(shares(cam.clip.skeleton, True, 120), columns=columns),
    "confusion": lambda cam, columns: viz.confusion_matrix(counts(8), columns=columns),
    "large confusion": lambda cam, columns: viz.confusion_matrix(counts(120), columns=columns),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize("name", FIGURES)
def test_text_is_legible_whole_and_apart(name, columns, awkward, monkeypatch):
    check_text(lambda: FIGURES[name](awkward, columns), columns, monkeypatch)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(
    ("plot", "table"),
    [
        ("delta_ablation", "delta"),
        ("stream_ablation", "streams"),
        ("masking_ablation", "masking"),
        ("component_ablation", "components"),
        ("graph_ablation", "graph"),
        ("robustness_curves", "robustness"),
        ("published_robustness", None),
    ],
)
def test_so_is_the_text_of_the_sweeps(plot, table, columns, monkeypatch):
    tables = [ragcn.experiments.load_table(table)] if table else []
    check_text(lambda: getattr(viz, plot)(*tables, columns=columns), columns, monkeypatch)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(
    ("plot", "table"), [("scorecard", "scores"), ("agreement_matrix", "agreement"), ("faithfulness_curves", "curves")]
)
def test_so_is_the_text_of_the_comparisons(plot, table, columns, monkeypatch):
    check_text(lambda: getattr(viz, plot)(load_table(f"attribution_{table}"), columns=columns), columns, monkeypatch)


def check_text(make, columns, monkeypatch):
    with matplotlib.rc_context({"font.size": 3, "xtick.labelsize": 30}):  # the user's settings do not leak in
        figure = make()
        texts = drawn_text(figure, monkeypatch)
    assert figure.get_figwidth() == theme.WIDTHS[columns]
    assert figure.get_figheight() <= theme.PAGE_HEIGHT
    assert min(text.get_fontsize() for text in texts) >= 7
    boxes = [(text.get_text(), text.get_window_extent().padded(-0.5)) for text in texts]
    assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second)] == []


@pytest.mark.parametrize("delta", [0.1, 0.6])
def test_rows_light_exactly_the_joints_that_each_stream_activates(cams, delta):
    cam, frames = cams[2], [10, 25, 40]
    figure = viz.activated_joints(cam, delta=delta, frames=frames)
    joints = artist(figure, "joints")
    active, seen = cam.activated(delta).to_numpy()[:, frames], cam.seen.to_numpy()[:, frames]
    assert active.any()
    for stream in range(3):
        color = theme.STREAMS[stream + 1].color
        assert count(joints.get_facecolor(), color) == (active & seen)[stream].sum()
        assert count(joints.get_edgecolor(), color) == (active & ~seen)[stream].sum()
    assert count(joints.get_facecolor(), "#ffffff") == (~seen).sum()
    for phrase in ("within one model", "simulated", f"δ = {delta}", "frame 25", "activated by stream 3"):
        assert phrase in words(figure)


def test_models_as_rows_are_coloured_by_the_first_stream_to_activate(cams):
    figure = viz.activated_joints(cams, frames=[20, 30])
    colors = artist(figure, "joints").get_facecolor()
    maps = [cam.activated().to_numpy()[:, [20, 30]] for cam in cams]
    assert count(colors, theme.STREAMS[1].color) == sum(each[0].sum() for each in maps)
    assert count(colors, theme.STREAMS[2].color) == sum((each[1] & ~each[0]).sum() for each in maps[1:])
    assert "model by model" in words(figure)


def test_the_lit_joint_is_drawn_where_that_joint_is(cams):
    score = xr.zeros_like(cams[0].score)
    score.loc[{"joint": "head"}] = 1
    other = replace(cams[0], method="saliency", score=score, streams=None, seen=None)
    joints = artist(viz.activated_joints(other, frames=[0]), "joints")
    lit = [to_hex(color) == theme.INK for color in joints.get_facecolor()]
    assert np.flatnonzero(lit).tolist() == [joints.get_offsets()[:, 1].argmax()]
    with pytest.raises(ragcn.RagcnError, match="no masks"):
        viz.activated_joints(other, mode="seen")


@pytest.mark.parametrize("coords", [2, 3])
def test_missing_joints_and_their_bones_are_left_out(awkward, coords):
    clip = awkward.clip.with_positions(awkward.clip.positions[..., :coords])
    figure = viz.activated_joints([replace(awkward, clip=clip)], frames=[5])
    present = clip.present[5]
    assert len(artist(figure, "joints").get_offsets()) == present.sum() < present.size
    assert len(artist(figure, "bones").get_segments()) == present[:, clip.skeleton.bones].all(axis=-1).sum()


def test_figure_3_links_each_joint_to_the_centre_and_to_its_next_position(cams):
    figure = viz.input_features(cams[0].clip)
    relative, displacement = (np.array(artist(figure, gid).get_segments()) for gid in ("relative", "displacement"))
    assert len(relative) == len(displacement) == 25
    assert (relative[:, 0] == relative[cams[0].clip.skeleton.center, 1]).all()


def test_figure_5_shows_every_degradation(demo):
    figure = viz.degradations(demo.test.first("handshake"), view="front")
    assert all(word in words(figure) for word in ("Frame", "Part", "Block", "Random", "Jitter", "missing"))
    heights = artist(figure, "joints").get_offsets()[:, 1]
    edge = figure.findobj(lambda each: each.get_gid() == "edge")[0].get_ydata()[0]
    assert ((heights > edge) & (heights < edge + 0.2)).any()
    assert not ((heights < edge - 0.01) & (heights > edge - 0.4)).any()
    assert count(artist(figure, "joints").get_facecolor(), "#D7191C") > 0


def test_the_timeline_shows_the_scores_grouped_by_part(cams):
    axes = viz.timeline(cams[2]).axes[3]
    order = [label.get_text() for label in viz.timeline(cams[2]).axes[1].get_yticklabels()]
    expected = cams[2].streams.sel(stream=2, body=0, joint=order).T
    limit = np.percentile(abs(expected.data[expected.data != 0]), 99)
    np.testing.assert_allclose(axes.collections[0].get_array(), (expected / limit).clip(-1, 1), atol=1e-6)
    assert order[0] == "head"


def test_the_atlas_keeps_joints_with_their_values(cams):
    table = shares(cams[0].clip.skeleton, True).sel(stream=[2])
    axes = viz.atlas(table.transpose("joint", "stream", "class")).axes[1]
    order = [label.get_text() for label in axes.get_xticklabels()]
    np.testing.assert_allclose(axes.collections[0].get_array(), table.sel(stream=2, joint=order))


def test_the_confusion_matrix_matches_columns_to_rows_by_name():
    figure = viz.confusion_matrix(pd.DataFrame([[1, 3], [4, 0]], ["a", "b"], ["b", "a"]))
    np.testing.assert_allclose(figure.axes[1].collections[0].get_array(), [[0.75, 0.25], [0, 1]])
    assert "87.5% of 8 clips" in words(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frames": [999]}, "no frame 999"),
        ({"frames": [1.5]}, "no frame 1.5"),
        ({"frames": 500}, "1 to 12"),
        ({"delta": 30}, "between 0 and 1"),
        ({"delta": 30, "mode": "heat"}, "between 0 and 1"),
        ({"columns": 3}, "1, 2"),
        ({"mode": "hot"}, "heat"),
        ({"labels": ["a", "b"]}, "list of 1"),
    ],
)
def test_bad_options_are_named(cams, options, message):
    with pytest.raises(ragcn.RagcnError, match=message):
        viz.activated_joints(cams[0], **options)


def test_the_wrong_things_are_refused(cams):
    for plot, thing in [
        (viz.activated_joints, cams[0].clip),
        (viz.activated_joints, []),
        (viz.timeline, cams),
        (viz.degradations, cams[0]),
        (viz.atlas, cams[0].score),
        (viz.confusion_matrix, counts(3) / 7),
    ]:
        with pytest.raises(ragcn.RagcnError):
            plot(thing)


def test_a_figure_shows_as_a_cell_value_and_pyplot_never_holds_it(cams):
    before = Gcf.get_num_fig_managers()
    shown, _ = DisplayFormatter().format(viz.activated_joints(cams[0]))
    assert "image/png" in shown and Gcf.get_num_fig_managers() == before


def test_streams_differ_without_colour_and_the_sequential_scale_darkens():
    marks = [theme.STREAMS[stream] for stream in (1, 2, 3, 4)]
    assert len({mark.marker for mark in marks}) == len({mark.dashes for mark in marks}) == 4
    assert (np.diff(theme.SEQUENTIAL(np.linspace(0, 1, 20))[:, :3] @ [0.299, 0.587, 0.114]) < 0).all()
