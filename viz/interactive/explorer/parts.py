"""Small ipywidgets for any dashboard. static/dashboard.css styles them by their class names."""

import html
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import ipywidgets as widgets

from viz.interactive.player.page import numbered

_LISTED = 1000  # clips in a menu at once


def named(name: str, widget: Any) -> Any:
    """Give a widget the class by which stylesheets and tests find it.

    Args:
        name: The class is `ragcn-for-` and this.
        widget: Any widget.

    Returns:
        The same widget.
    """
    return widget.add_class(f"ragcn-for-{name}")


def text(words: str) -> Any:
    """Make a piece of quiet text. Unlike a `Label`, it is not handed to MathJax.

    Args:
        words: The text, which is shown as typed.

    Returns:
        The widget.
    """
    return named("text", widgets.HTML(html.escape(words)))


def button(name: str, words: str, hint: str, on_click: Callable[[], object]) -> Any:
    """Make a button.

    Args:
        name: As for `named`.
        words: Its text.
        hint: Its tooltip.
        on_click: Called with no arguments.

    Returns:
        The widget.
    """
    made = named(name, widgets.Button(description=words, tooltip=hint))
    made.on_click(lambda _: on_click())
    return made


def line(caption: str, *children: Any) -> Any:
    """Make a line of controls, which wraps when it is narrow.

    Args:
        caption: The bold word at its start.
        *children: The controls.

    Returns:
        The widget.
    """
    return named("line", widgets.HBox([named("caption", text(caption)), named("items", widgets.HBox(children))]))


def reveal(wanted: Mapping[Any, object]) -> None:
    """Show or hide widgets.

    Args:
        wanted: For each widget, a value that is true if it is to be shown.
    """
    for widget, shown in wanted.items():
        (widget.remove_class if shown else widget.add_class)("ragcn-hidden")


def nearby(places: Sequence[int], chosen: int) -> list[int]:
    """Cut a long list of clips down to what a menu can hold.

    Args:
        places: The clips' places, in order.
        chosen: The place that must be among those returned.

    Returns:
        That place and the thousand round it.
    """
    start = bisect_left(places, chosen) // _LISTED * _LISTED
    return sorted({chosen, *places[start : start + _LISTED]})


def without(names: Sequence[str], dropped: str) -> list[str]:
    """Drop one name from a list.

    Args:
        names: The names.
        dropped: The one to leave out.

    Returns:
        The others.
    """
    return [name for name in names if name != dropped]


class Menu(widgets.Dropdown):
    """A dropdown in which None is a choice like any other.

    Args:
        name: As for `named`.
        hint: Its tooltip.
        on_choice: Called with the value that was chosen.
    """

    options: tuple[str, ...]

    def __init__(self, name: str, hint: str, on_choice: Callable[[Any], object]) -> None:
        super().__init__(tooltip=hint)
        named(name, self)
        self.choices: list[Any] = []
        self.observe(lambda change: on_choice(self.choices[change.new or 0]), "index")

    def offer(self, choices: Sequence[tuple[str, Any]], chosen: Any) -> None:
        """Replace the choices.

        Args:
            choices: Each one's text and value.
            chosen: The value to select.
        """
        self.choices = [value for _, value in choices]
        texts = tuple(numbered([words for words, _ in choices]))  # a Dropdown confuses options that read the same
        with self.hold_sync():
            if texts != self.options:
                self.options = texts
            self.index = self.choices.index(chosen)


class Chips(widgets.HBox):
    """A button for each choice in force, which undoes it.

    Args:
        ask: Called with the settings that a chip changes.
    """

    def __init__(self, ask: Callable[..., None]) -> None:
        super().__init__()
        named("chips", self)
        self._ask = ask
        self._undo: Mapping[str, Mapping[str, Any]] = {}
        self._made: dict[str, Any] = {}

    def offer(self, undo: Mapping[str, Mapping[str, Any]]) -> None:
        """Replace the chips.

        Args:
            undo: For each chip's text, the changes that a click on it asks for.
        """
        self._undo = undo
        for words in undo.keys() - self._made.keys():
            self._made[words] = button("chip", words, "Remove", partial(self._remove, words))
        self.children = [self._made[words] for words in undo]

    def _remove(self, words: str) -> None:
        self._ask(**self._undo.get(words, {}))  # a double click finds it gone


class Message(widgets.HTML):
    """A note or an error, with any Python that goes with it. It takes no room while it is empty."""

    def __init__(self) -> None:
        super().__init__()
        named("message", self)

    def say(self, words: str = "", *, code: str = "", error: bool = False) -> None:
        """Replace the message.

        Args:
            words: The text, which is shown as typed. None at all clears the message.
            code: A listing to show under it.
            error: Whether to show it as an alert.
        """
        listing = code and f"<pre>{html.escape(code)}</pre>"
        self.value = words and f'<div role="{"alert" if error else "status"}">{html.escape(words)}{listing}</div>'
