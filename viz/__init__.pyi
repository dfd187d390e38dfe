from . import theme as theme
