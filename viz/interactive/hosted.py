"""Widgets with JavaScript of their own that keep working in a slow browser.

If an anywidget's module takes over two seconds to load, anywidget drops every later message to that widget. So the
state lives in a plain box, which loses nothing, and anywidget only starts the script inside it.
"""

import anywidget
import ipywidgets as widgets
import traitlets

from viz.interactive.assets import script, stylesheet


class _Host(anywidget.AnyWidget):
    """Runs its owner's module on its owner's state. The kernel never sends it anything."""

    _esm = script("host")
    _css = stylesheet("player", "dashboard", "charts")

    owner = traitlets.Unicode().tag(sync=True)


def _as_in_a_box(name: str) -> traitlets.Unicode:
    return traitlets.Unicode(widgets.VBox.class_traits()[name].default()).tag(sync=True)


class Hosted(traitlets.HasTraits):
    """A mixin for a widget whose `_esm` trait is an anywidget module. Call `_host` once it is constructed."""

    _model_name = _as_in_a_box("_model_name")
    _model_module = _as_in_a_box("_model_module")
    _model_module_version = _as_in_a_box("_model_module_version")
    _view_name = _as_in_a_box("_view_name")
    _view_module = _as_in_a_box("_view_module")
    _view_module_version = _as_in_a_box("_view_module_version")

    children = traitlets.Tuple().tag(sync=True, **widgets.widget_serialization)
    model_id: str

    def _host(self) -> None:
        self.children = (_Host(owner=self.model_id),)
