import numpy as np
import pandas as pd
import pytest
from IPython.display import DisplayHandle
from matplotlib.collections import LineCollection
from scipy import stats

import ragcn
import viz
from ragcn.experiments import load_table


def drawn(axes, line=0, across=False):
    """The means of one series, and the ends of their intervals."""
    means = [each for each in axes.lines if each.get_marker() not in ("None", "")][line]
    bars = [each for each in axes.collections if isinstance(each, LineCollection)][line]
    ends = np.array([segment[:, int(not across)] for segment in bars.get_segments() if len(segment)])
    return (means.get_xdata() if across else means.get_ydata()), ends


def by_hand(rows, by, reference, order):
    """The mean paired differences in points, and the ends of their 95% t intervals."""
    wide = 100 * rows.pivot(index="seed", columns=by, values="value")
    gains = wide[list(order)].sub(wide[reference], axis=0)
    half = stats.t.ppf(0.975, len(gains) - 1) * gains.sem()
    return gains.mean(), np.stack([gains.mean() - half, gains.mean() + half], axis=1)


def assert_drawn(found, expected):
    for values, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(values, wanted, atol=1e-6)


def whole(table, metric):
    return table[(table["metric"] == metric) & (table["stream"] == 0)]


def test_the_streams_chart_draws_paired_gains_apart_from_the_papers():
    table = load_table("streams")
    _, *ours, theirs, _, _ = viz.stream_ablation(table).axes
    for axes, metric in zip(ours, ("accuracy", "nine conditions", "blocks 3 and 4"), strict=True):
        assert_drawn(drawn(axes), by_hand(whole(table, metric), "streams", 1, [1, 2, 3, 4]))
    np.testing.assert_allclose(drawn(theirs)[0], np.array([85.8, 86.7, 87.3, 87.2]) - 85.8, atol=1e-6)
    assert ours[0].get_ylim() == theirs.get_ylim()


def test_the_delta_chart_draws_differences_from_the_papers_threshold():
    table = load_table("delta")
    _, *ours, theirs, _, _ = viz.delta_ablation(table).axes
    for axes, metric in zip(ours, ("accuracy", "nine conditions", "blocks 3 and 4", "worst part hidden"), strict=True):
        assert_drawn(drawn(axes), by_hand(whole(table, metric), "delta", 0.3, [0.1, 0.3, 0.5, 0.7, 0.9]))
    np.testing.assert_allclose(drawn(theirs)[0], np.array([86.5, 86.7, 86.3]) - 86.7, atol=1e-6)


def test_the_masking_chart_keeps_the_recipes_apart():
    table = load_table("masking")
    panels = viz.masking_ablation(table).axes[1:]
    for recipe, axes in (("default", panels[1]), ("paper-protocol", panels[5])):
        rows = whole(table[table["recipe"] == recipe], "nine conditions")
        order = [label.get_text() for label in panels[0].get_yticklabels()]
        assert_drawn(drawn(axes, across=True), by_hand(rows, "variant", "one stream", order))


def test_the_components_chart_puts_each_value_beside_its_name():
    table = load_table("components")
    _, ours, theirs = viz.component_ablation(table).axes
    order = [label.get_text() for label in ours.get_yticklabels()]
    assert_drawn(drawn(ours, across=True), by_hand(whole(table, "accuracy"), "variant", "2s RA-GCN", order))
    printed = dict(zip(theirs.lines[0].get_ydata(), theirs.lines[0].get_xdata(), strict=True))
    assert printed[order.index("no activation module")] == pytest.approx(85.5 - 86.7)
    assert printed[order.index("1s")] == pytest.approx(85.8 - 86.7)


def test_the_graph_chart_has_a_series_for_each_window():
    table = load_table("graph")
    table["graph"] = table["max_distance"].astype(str) + "/" + table["window"].astype(str)
    _, sharp, ours, theirs = viz.graph_ablation(table.drop(columns="graph")).axes
    for line, (window, printed) in enumerate({5: [85.2, 85.8, 85.8], 9: [85.4, 85.4, 85.0]}.items()):
        order = [f"{reach}/{window}" for reach in (1, 2, 3)]
        assert_drawn(drawn(ours, line), by_hand(whole(table, "accuracy"), "graph", "1/5", order))
        sharpness = table[table["metric"] == "sharpness"].groupby("graph")["value"].mean()
        np.testing.assert_allclose(drawn(sharp, line)[0], 100 * sharpness[order])
        np.testing.assert_allclose(drawn(theirs, line)[0], np.array(printed) - 85.2, atol=1e-6)


def test_no_interval_passes_100_percent():
    runs = [("clean", "none", 0, 1.0), ("clean", "none", 1, 0.9), ("random", "0.5", 0, 0.0), ("random", "0.5", 1, 0.1)]
    _, axes = viz.robustness_curves(pd.DataFrame(runs, columns=["kind", "level", "seed", "accuracy"])).axes
    ends = drawn(axes)[1]
    assert (ends.min(), ends.max()) == (0, 100)


def test_one_models_robustness_is_drawn_and_called_simulated(demo):
    conditions = [ragcn.degrade.Condition("random", level) for level in (0.5, 1.0)]
    table = ragcn.robustness(ragcn.load_model("demo-1s"), demo.test[:24], conditions, progress=False)
    sheet, chart = viz.robustness_curves(table).axes
    np.testing.assert_allclose(chart.lines[0].get_ydata(), 100 * table["accuracy"])
    assert any("simulated" in text.get_text() for text in sheet.texts)


@pytest.mark.parametrize(("benchmark", "flagged"), [("NTU 60 CS", True), ("NTU 120 CSet", False)])
def test_the_misprinted_row_is_flagged_where_it_is_plotted(benchmark, flagged):
    assert any("repeats" in text.get_text() for text in viz.published_robustness(benchmark).axes[0].texts) == flagged


def test_the_wrong_table_is_refused():
    with pytest.raises(ragcn.RagcnError, match=r'ablate\("delta"'):
        viz.delta_ablation(load_table("streams"))


def test_live_curves_show_once_and_end_on_the_last_epoch(few, tiny, tmp_path, monkeypatch):
    shown = []
    for call in ("display", "update"):
        monkeypatch.setattr(DisplayHandle, call, lambda _, figure, call=call: shown.append((call, figure)))
    ragcn.train(few, streams=1, calibrate=False, out=tmp_path, on_epoch=viz.LiveCurves(), **tiny)
    assert [call for call, _ in shown] == ["display", "update"]
    np.testing.assert_allclose(shown[-1][1].axes[1].lines[0].get_ydata(), pd.read_csv(tmp_path / "history.csv")["loss"])


def test_the_gallery_is_the_same_each_time_and_charts_need_no_data(tmp_path):
    first, second = (list(viz.gallery.build(tmp_path / name, ["delta"], root=tmp_path / "none")) for name in "ab")
    assert [path.name for path in first] == ["delta.pdf", "delta.png"]
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
