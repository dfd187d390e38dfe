"""Figures, animations and widgets for what `ragcn` computes."""

import lazy_loader

# Names load on first use (see __init__.pyi): a print figure does not wait for plotly, nor a widget for seaborn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
