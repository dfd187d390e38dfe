"""What every chart shares."""

from typing import Any

from viz import theme

# No font has the first name: static/charts.css knows our charts by it, and turns them dark with the notebook.
_FONT = 'ragcn, "Open Sans", verdana, arial, sans-serif'


def layout(title: str, subtitle: str, **more: Any) -> dict[str, Any]:
    """Make the layout of a chart, drawn for a white page.

    Args:
        title: The heading. It is shown as typed.
        subtitle: The smaller line under it.
        **more: Further keys of a plotly layout.

    Returns:
        The layout.
    """
    # Plotly's own subtitle is misplaced in a FigureWidget.
    heading = f'{theme.literal_plotly(title)}<br><span style="font-size:12px">{theme.literal_plotly(subtitle)}</span>'
    return {
        "template": "plotly_white",
        "font": {"family": _FONT, "size": 12, "color": theme.INK},
        "title": {"text": heading, "x": 0.01, "font": {"size": 15}},
        "modebar": {"remove": ["sendChartToCloud"]},  # here, since a figure cannot carry a config
        "margin": {"l": 10, "r": 10, "t": 70, "b": 10},
        **more,
    }
