"""Small ipywidgets, which explorer.css styles by their class names."""

import html
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import ipywidgets as widgets

from viz.interactive.player.page import numbered


def named(name: str, widget: Any) -> Any:
    return widget.add_class(f"ragcn-for-{name}")


def text(words: str) -> Any:
    # Not a Label, which would hand its text to MathJax.
    return named("text", widgets.HTML(html.escape(words)))


def button(name: str, words: str, hint: str, on_click: Callable[[], object]) -> Any:
    made = named(name, widgets.Button(description=words, tooltip=hint))
    made.on_click(lambda _: on_click())
    return made


def line(caption: str, *children: Any) -> Any:
    return named("line", widgets.HBox([named("caption", text(caption)), named("items", widgets.HBox(children))]))


class Menu(widgets.Dropdown):
    """A dropdown in which None is a choice like any other."""

    options: tuple[str, ...]

    def __init__(self, name: str, hint: str, on_choice: Callable[[Any], object]) -> None:
        super().__init__(tooltip=hint)
        named(name, self)
        self.choices: list[Any] = []
        self.observe(lambda change: on_choice(self.choices[change.new or 0]), "index")

    def offer(self, choices: Sequence[tuple[str, Any]], chosen: Any) -> None:
        """`choices` are (text, value)."""
        self.choices = [value for _, value in choices]
        texts = tuple(numbered([words for words, _ in choices]))  # a Dropdown confuses options that read the same
        with self.hold_sync():
            if texts != self.options:
                self.options = texts
            self.index = self.choices.index(chosen)


class Chips(widgets.HBox):
    """A button for each choice in force, which undoes it."""

    def __init__(self, ask: Callable[..., None]) -> None:
        super().__init__()
        named("chips", self)
        self._ask = ask
        self._undo: Mapping[str, Mapping[str, Any]] = {}
        self._made: dict[str, Any] = {}

    def offer(self, undo: Mapping[str, Mapping[str, Any]]) -> None:
        """For each chip's text: the changes that a click on it asks for."""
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
        listing = code and f"<pre>{html.escape(code)}</pre>"
        self.value = words and f'<div role="{"alert" if error else "status"}">{html.escape(words)}{listing}</div>'
