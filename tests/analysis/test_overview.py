import numpy as np
import pytest
from plotly.callbacks import Points

import ragcn
import viz
from tests.support.lab import CHROMIUM, chromium, expect, jupyterlab

ODD = "<b>$x_1$"


@pytest.fixture(scope="module")
def study(demo):
    clips = list(demo.test[:48])
    clips[0] = ragcn.Clip(clips[0].positions, clips[0].skeleton, ODD, name=ODD, subject="11")
    return ragcn.study(ragcn.load_model("demo-1s"), clips)


@pytest.fixture
def overview(study, demo):
    return viz.overview(study, among=demo.train[:48])


def test_a_selection_reaches_every_view(overview, study, demo):
    overview.select("label == 'kick'")
    _, chosen, _, _, _, ringed, these, those = overview.children[0].data
    kicks = study.clips.query("label == 'kick'")
    np.testing.assert_allclose(np.transpose([chosen.x, chosen.y]), study.map.loc[kicks.index], atol=1e-3)
    assert set(ringed.y) == {study.classes.index("kick")}
    table = study.contrast(kicks).loc[list(overview.children[0].layout.xaxis3.ticktext)]
    np.testing.assert_allclose([these.y, those.y], table[["these", "those"]].T)
    assert sorted(place for _, place in overview._table.rows.options) == list(kicks.index)
    assert overview.explorer.explanations[0].clip.label == "kick"

    overview._neighbours[0].click()
    neighbour = overview.explorer.explanations[0].clip
    assert neighbour.label == "kick" and neighbour.name in demo.train.names


def test_picking_rows_narrows_the_selection_and_keeps_the_list(overview):
    rows = overview._table.rows
    rows.index = (0, 2)
    assert sorted(overview.selected.index) == sorted(rows.value) and len(rows.options) == 48
    first = overview.explorer.explanations[0]
    assert first.clip.name == overview.selected["clip"].iloc[0] and first.predicted != first.clip.label


def test_a_bad_query_is_told_and_changes_nothing(overview):
    overview._query.value = "colour == 'red'"
    assert "alert" in overview._message.value and len(overview.selected) == 48


def test_a_study_reopened_alone_still_has_its_charts(study, tmp_path):
    study.save(tmp_path / "study.safetensors")
    overview = viz.overview(ragcn.Study.load(tmp_path / "study.safetensors"))
    overview._charts._picked(None, Points([1, 2]), None)
    assert overview.explorer is None and sorted(overview.selected.index) == [1, 2]
    assert not any("<b>" in text or "$" in text for text in overview.children[0].data[0].hovertext)


@pytest.mark.parametrize("columns", [1, 2])
def test_the_contrast_draws_the_tables_intervals(study, columns):
    figure = viz.contrast(study, "label == 'kick'", labels=(ODD, "others"), columns=columns)
    figure.canvas.draw()
    _, phases = (each for axes in figure.axes for each in axes.collections if each.get_gid() == "intervals")
    table = study.contrast("label == 'kick'", over="phase")
    np.testing.assert_allclose(np.array(phases.get_segments())[..., 0], table[["low", "high"]])


def test_the_contrast_says_when_subjects_are_too_few(study):
    texts = " ".join(text.get_text() for text in viz.contrast(study, "subject == '12'").axes[0].texts)
    assert "Too few subjects" in texts and "simulated" in texts


def test_mean_evidence_draws_the_table(study):
    means = study.mean(["subject", "correct"], "part")
    np.testing.assert_allclose(viz.mean_evidence(means).axes[1].collections[0].get_array(), means)


_PIXEL = """([x, y, axes]) => {
  const plot = document.querySelector(".js-plotly-plot"), box = plot.getBoundingClientRect();
  const [across, up] = [plot._fullLayout["xaxis" + axes], plot._fullLayout["yaxis" + axes]];
  return [box.left + across._offset + across.l2p(x), box.top + up._offset + up.l2p(y)];
}"""


@pytest.mark.browser
@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_a_lasso_and_a_click_select_clips_in_jupyterlab(study, tmp_path):
    study.save(tmp_path / "study.safetensors")
    with chromium() as browser, jupyterlab(browser, tmp_path) as lab:
        notebook = lab.open(
            ["import ragcn, viz\nview = viz.overview(ragcn.Study.load('study.safetensors'))\nview"], height=1400
        )
        notebook.run_all()
        page, places = notebook.page, study.map
        expect(page.locator(".ragcn-clips option")).to_have_count(48)
        page.wait_for_selector(".js-plotly-plot .scatterlayer .point")

        gaps = places["x"].sort_values()
        edge, (low, high) = gaps.rolling(2).mean()[gaps.diff().idxmax()], (places.min(), places.max())
        corners = [(edge, low.y), (edge, high.y), (high.x, high.y), (high.x, low.y)]
        for step, (corner, nudge) in enumerate(zip(corners, [(0, 6), (0, -6), (6, -6), (6, 6)], strict=True)):
            page.mouse.move(*np.add(page.evaluate(_PIXEL, [*map(float, corner), ""]), nudge), steps=4)
            if step == 0:
                page.mouse.down()
        page.mouse.up()
        expect(page.locator(".ragcn-clips option")).to_have_count(int((places["x"] > edge).sum()))

        kick = study.classes.index("kick")
        page.mouse.move(*page.evaluate(_PIXEL, [kick, kick, "2"]), steps=3)
        page.wait_for_selector(".hovertext")
        page.mouse.down()
        page.mouse.up()
        notebook.wait_for("set(view.selected['label']) == set(view.selected['predicted']) == {'kick'}")
        expect(page.locator(".selectionlayer path")).to_have_count(0)
        assert not notebook.errors
