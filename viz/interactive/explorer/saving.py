"""The line of controls that takes a view away: as a file, and as the Python that makes it again."""

import os
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

import ipywidgets as widgets

from ragcn.core.clip import Clip
from viz.interactive.explorer.parts import Message, button, line, named

_KINDS = {
    "figure (PDF)": ".pdf",
    "figure (SVG)": ".svg",
    "figure (PNG)": ".png",
    "video (MP4)": ".mp4",
    "video (GIF)": ".gif",
    "web page (HTML)": ".html",
}
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{1,3}", re.IGNORECASE)  # unlike the end of "delta_0.5"


class SaveLine:
    """A file name, a kind of file, the buttons, and the message under them.

    Args:
        on_save: Called when Save is clicked.
        python: Returns the view's code, ending in a line that saves it if it is given a path.
    """

    def __init__(self, on_save: Callable[[], object], python: Callable[[Path | None], str]) -> None:
        self._python = python
        self._showing_code = False
        self.name = named("file", widgets.Text(tooltip="A path on the kernel's machine"))
        self.kind = named("kind", widgets.Dropdown(options=_KINDS))
        self.save = button("save", "Save", "Write this view to the file, and show its Python", on_save)
        self.code = button("code", "Show Python", "The code that opens this view", self._toggle_code)
        self.line = line("Save", self.name, self.kind, self.save, self.code)
        self.message = Message()

    def suggest(self, clip: Clip) -> None:
        """Offer a file name.

        Args:
            clip: The clip to name it after.
        """
        self.name.placeholder = "out/" + (re.sub(r"[^\w-]+", "_", clip.name)[:100] or "clip")

    def free_path(self) -> Path:
        """Work out where to save. A typed extension wins over the menu, even one that `viz.save` will refuse.

        Returns:
            The file that was asked for, numbered if it exists, since a click never overwrites.
        """
        text = self.name.value.strip() or self.name.placeholder
        typed = Path(text).expanduser()
        if text.endswith(("/", os.sep)) or typed.is_dir():
            typed /= Path(self.name.placeholder).name
        path = typed if _EXTENSION.fullmatch(typed.suffix) else Path(f"{typed}{self.kind.value}")
        candidates = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
        return next(candidate for candidate in candidates if not candidate.exists())

    def report(self, path: Path) -> None:
        """Say that the view was saved, and show the code that saves it again.

        Args:
            path: The file that was written.
        """
        self._set_showing_code(True)
        self.message.say(f"Saved {path.resolve()}. To make it again:", code=self._python(path))

    def follow_view(self) -> None:
        """Bring any code on show up to date, and drop any note about an earlier view."""
        if self._showing_code:
            self.message.say("This view:", code=self._python(None))
        else:
            self.message.say()

    def _toggle_code(self) -> None:
        self._set_showing_code(not self._showing_code)
        self.follow_view()

    def _set_showing_code(self, showing: bool) -> None:
        self._showing_code = showing
        self.code.description = "Hide Python" if showing else "Show Python"
