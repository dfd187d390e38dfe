import numpy as np
import pandas as pd
import pytest
from IPython.display import DisplayHandle
from matplotlib.collections import LineCollection

import ragcn
import viz
from ragcn.experiments import load_table, mean_over_seeds


def test_the_streams_chart_draws_the_tables_means_and_intervals_apart_from_the_papers():
    table = load_table("streams")
    expected = mean_over_seeds(table.query("metric == 'accuracy' and stream == 0"), "streams")
    _, _, ours, theirs, *_ = viz.stream_ablation(table).axes
    means = [line.get_ydata() for line in ours.lines if line.get_marker() == viz.theme.STREAMS["fused"].marker]
    bars = [each for each in ours.collections if isinstance(each, LineCollection)][-1]
    np.testing.assert_allclose(means[0], 100 * expected["mean"])
    np.testing.assert_allclose(np.array(bars.get_segments())[:, :, 1], 100 * expected[["low", "high"]])
    np.testing.assert_allclose(theirs.lines[0].get_ydata(), [85.8, 86.7, 87.3, 87.2])
    assert np.ptp(ours.get_ylim()) == pytest.approx(np.ptp(theirs.get_ylim()))


def test_one_models_robustness_is_drawn_and_called_simulated(few):
    conditions = [ragcn.degrade.Condition("random", level) for level in (0.5, 1.0)]
    table = ragcn.robustness(ragcn.load_model("demo-1s"), few, conditions, progress=False)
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
    ragcn.train(few, streams=1, out=tmp_path, on_epoch=viz.LiveCurves(), **tiny)
    assert [call for call, _ in shown] == ["display", "update"]
    np.testing.assert_allclose(shown[-1][1].axes[1].lines[0].get_ydata(), pd.read_csv(tmp_path / "history.csv")["loss"])


def test_the_gallery_is_the_same_each_time_and_charts_need_no_data(tmp_path):
    first, second = (list(viz.gallery.build(tmp_path / name, ["delta"], root=tmp_path / "none")) for name in "ab")
    assert [path.name for path in first] == ["delta.pdf", "delta.png"]
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
