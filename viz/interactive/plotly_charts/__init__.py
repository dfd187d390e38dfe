"""Interactive plotly charts."""

from viz.interactive.plotly_charts.animation import animate
from viz.interactive.plotly_charts.dataset_charts import atlas_chart, confusion_chart

__all__ = ["animate", "atlas_chart", "confusion_chart"]
