"""RA-GCN for skeleton action recognition, and the attributions that show why it decides as it does."""

import lazy_loader

# Names load on first use (see __init__.pyi): the command starts fast, and training never imports Captum.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
