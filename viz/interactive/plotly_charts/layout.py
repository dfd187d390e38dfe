"""What every chart shares."""

from typing import Any

from viz import theme


def layout(title: str, subtitle: str, **more: Any) -> dict[str, Any]:
    # Plotly's own subtitle is misplaced in a FigureWidget.
    heading = f'{theme.literal_plotly(title)}<br><span style="font-size:12px">{theme.literal_plotly(subtitle)}</span>'
    return {
        "template": "plotly_white",
        "font": {"size": 12, "color": theme.INK},
        "title": {"text": heading, "x": 0.01, "font": {"size": 15}},
        "modebar": {"remove": ["sendChartToCloud"]},  # here, since a figure cannot carry a config
        "margin": {"l": 10, "r": 10, "t": 70, "b": 10},
        **more,
    }
