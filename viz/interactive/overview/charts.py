"""The overview's three charts. They share one figure, since each live figure ships all of plotly to the browser."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ragcn.analysis.study import Study
from viz import theme
from viz.drawing.captions import table_caption
from viz.interactive.plotly_charts.dataset_charts import confusion_cells
from viz.interactive.plotly_charts.figures import LiveChart
from viz.interactive.plotly_charts.layout import layout

_MOST_NAMED = 40  # classes, on the map and the matrix; with more, hovering names them
_MOST_JOINTS = 40
_MOST_FOR_SVG = 2000  # points; WebGL is quicker beyond that, but a browser allows only a few such charts
_UPPER, _LOWER = (0.47, 1.0), (0.0, 0.17)
_COLOURS = [to_hex(colour) for name in ("tab10", "Dark2") for colour in colormaps[name](np.arange(colormaps[name].N))]
_GREYS = ["#D4D7DB"] * 2


class Charts:
    """A map of the clips, their confusion matrix, and the selection's mean evidence. Masks follow `clips`."""

    def __init__(self, study: Study, clips: pd.DataFrame, on_select: Callable[[np.ndarray | None], None]) -> None:
        self._on_select = on_select
        classes = list(dict.fromkeys([*study.classes, *clips["label"].dropna()]))
        self._true, self._predicted = (
            pd.Index(classes).get_indexer(pd.Index(clips[name])) for name in ("label", "predicted")
        )
        self._shown = np.where(self._true >= 0, self._true, self._predicted)  # the class that colours a clip
        self._places = study.map.loc[clips.index].to_numpy(float).round(3)
        skeleton = study.pose.skeleton
        self.over = "joint" if len(skeleton.joints) <= _MOST_JOINTS else "part"
        by_part = [skeleton.joints[joint] for joints in skeleton.parts.values() for joint in joints]
        self._bars = by_part if self.over == "joint" else list(skeleton.parts)

        counts = np.zeros((len(classes),) * 2, int)
        np.add.at(counts, (self._true[self._true >= 0], self._predicted[self._true >= 0]), 1)
        matrix, matrix_axes = confusion_cells(counts, classes)
        matrix.update(xaxis="x2", yaxis="y2", showscale=False, textfont_size=9)
        ring = {"symbol": "square-open", "size": max(5, 330 / len(classes)), "color": theme.PALETTE[1], "line_width": 2}
        ringed = go.Scatter(x=[], y=[], mode="markers", marker=ring, hoverinfo="skip", xaxis="x2", yaxis="y2")
        bars = [
            go.Bar(name=name, marker_color=colour, xaxis="x3", yaxis="y3", hovertemplate="%{y:.3g}", showlegend=True)
            for name, colour in (("selection", theme.PALETTE[1]), ("the rest", theme.GREY))
        ]
        traces = [*self._map(clips, classes), matrix, ringed.update(showlegend=False), *bars]
        for trace in traces:
            # Plotly's own fading follows its lasso, in every chart, so the selection is a trace of its own instead.
            if trace is not matrix:
                trace.unselected = {"marker": {"opacity": 1}, "textfont": {"color": theme.INK}}
        self.figure = LiveChart(traces, self._layout(study, matrix_axes, len(classes)))
        self._points, self._chosen, _, _, cells, self._ringed, self._these, self._those = self.figure.data
        self._points.on_selection(self._picked)
        self._points.on_click(self._picked)
        self._points.on_deselect(lambda *_: on_select(None))
        cells.on_click(self._clicked_cell)

    def show(self, mask: np.ndarray, these: pd.Series, those: pd.Series | None) -> None:
        """Mark the selected clips, and draw their mean evidence beside that of the rest."""
        some = not mask.all()
        cells = np.unique(np.column_stack([self._predicted, self._true])[mask & (self._true >= 0) & some], axis=0)
        (x, y), colours = self._places[mask & some].T, self._shown[mask & some] % len(_COLOURS)
        # A lasso's outline would go on selecting what lies inside it, whatever was picked next.
        self.figure.plotly_relayout({"selections": []})
        with self.figure.batch_update():
            self._points.marker.colorscale = _GREYS if some else _COLOURS  # faint points would add up in a crowd
            self._chosen.update(x=x.tolist(), y=y.tolist(), marker_color=colours.tolist())
            self._ringed.update(x=cells[:, 0].tolist(), y=cells[:, 1].tolist())
            self._these.update(y=these[self._bars].tolist(), name="selection" if some else "all clips")
            self._those.update(y=[] if those is None else those[self._bars].tolist())

    def _map(self, clips: pd.DataFrame, classes: list[str]) -> list[Any]:
        kind = go.Scatter if len(clips) <= _MOST_FOR_SVG else go.Scattergl
        shown, wrong = self._shown, self._shown != self._predicted
        hover = [
            "<br>".join(
                map(theme.literal_plotly, [name, f"{label if pd.notna(label) else 'unlabelled'} → {predicted}"])
            )
            for name, label, predicted in zip(clips["clip"], clips["label"], clips["predicted"], strict=True)
        ]
        size = 7 if len(clips) <= _MOST_FOR_SVG else 4
        colours = {"color": shown % len(_COLOURS), "colorscale": _COLOURS, "cmin": 0, "cmax": len(_COLOURS) - 1}
        common = {"mode": "markers", "showlegend": False}
        x, y = self._places.T
        points = kind(x=x, y=y, marker=colours | {"size": size}, hovertext=hover, hoverinfo="text", **common)
        chosen = kind(x=[], y=[], marker=colours | {"size": size + 1, "color": []}, hoverinfo="skip", **common)
        ring = {"symbol": "circle-open", "size": size + 4, "color": theme.MUTED}
        mistakes = kind(x=x[wrong], y=y[wrong], marker=ring, hoverinfo="skip", **common)
        named = pd.DataFrame(self._places).groupby(shown).median()[: _MOST_NAMED * (len(classes) <= _MOST_NAMED)]
        names = go.Scatter(
            x=named[0].tolist(),
            y=(named[1] + 0.03 * np.ptp(y)).tolist(),
            text=[theme.literal_plotly(classes[label]) for label in named.index],
            mode="text",
            textposition="top center",
            textfont_size=9,
            hoverinfo="skip",
            showlegend=False,
            cliponaxis=False,
        )
        return [points, chosen, mistakes, names]

    def _layout(self, study: Study, matrix_axes: dict[str, Any], classes: int) -> dict[str, Any]:
        small = {"tickfont": {"size": 9}, "fixedrange": True}
        matrix = small | {"showticklabels": classes <= _MOST_NAMED, "title": None}
        bars = {"tickvals": list(range(len(self._bars))), "ticktext": list(map(theme.literal_plotly, self._bars))}
        headings = {
            "Clips as the model sees them (mistakes are ringed)": (0, _UPPER[1]),
            "True class down, predicted across": (0.64, _UPPER[1]),
            f"Mean evidence for {study.facts['question']}": (0, _LOWER[1] + 0.01),
        }
        place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
        return layout(
            f"Overview of {len(self._places):,} clips",
            f"{table_caption(study.facts)}. Draw round some clips, or click a cell of the matrix.",
            height=760,
            margin={"l": 10, "r": 10, "t": 90, "b": 10},
            dragmode="lasso",
            hovermode="closest",
            xaxis={"domain": (0, 0.48), "visible": False},
            yaxis={"domain": (_LOWER[1] + 0.09, 1), "visible": False},
            xaxis2=matrix_axes["xaxis"]
            | matrix
            | {"domain": (0.64, 1), "anchor": "y2", "range": (-0.5, classes - 0.5)},
            yaxis2=matrix_axes["yaxis"]
            | matrix
            | {"domain": _UPPER, "anchor": "x2", "autorange": False, "range": (classes - 0.5, -0.5)},
            xaxis3=small | bars | {"domain": (0, 1), "anchor": "y3"},
            yaxis3=small
            | {"domain": _LOWER, "anchor": "x3", "title": {"text": study.facts.get("unit", "score"), "font_size": 11}},
            legend={"orientation": "h", "x": 1, "xanchor": "right", "y": _LOWER[1], "yanchor": "bottom"},
            annotations=[
                {"text": theme.literal_plotly(text), "x": x, "y": y, **place} for text, (x, y) in headings.items()
            ],
        )

    def _picked(self, _: Any, points: Any, __: Any) -> None:
        if points.point_inds:  # every trace hears of every event
            mask = np.zeros(len(self._places), bool)
            mask[points.point_inds] = True
            self._on_select(mask)

    def _clicked_cell(self, _: Any, points: Any, __: Any) -> None:
        if points.xs and (mask := (self._true == points.ys[0]) & (self._predicted == points.xs[0])).any():
            self._on_select(mask)
