"""Taking a view away: the file, and the Python that makes it again."""

import os
import re
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import ipywidgets as widgets

import viz
from ragcn.core.clip import Clip
from ragcn.core.files import write_text
from viz import theme
from viz.drawing.colouring import method_name
from viz.drawing.keyframes import key_frames
from viz.export import PAGE, PRINT, VIDEO
from viz.interactive.explorer.parts import button, line, named
from viz.interactive.player.look import Look
from viz.interactive.player.page import page
from viz.interactive.player.payload import Rows, payload

_KINDS = {
    "figure (PDF)": ".pdf",
    "figure (SVG)": ".svg",
    "video (MP4)": ".mp4",
    "video (GIF)": ".gif",
    "web page (HTML)": ".html",
}


def write_view(path: Path, clip: Clip, rows: Rows, look: Look, code: str) -> None:
    suffix = path.suffix.lower()
    found = [each for row in rows.values() for each in row]
    if suffix in PAGE:
        return write_text(path, page(payload(clip, rows), look, theme.provenance(*found), code))
    several = len(found) > len(rows)
    labels = [
        f"{title}, {method_name(each.method)}" if several else title for title, row in rows.items() for each in row
    ]
    shown: dict[str, Any] = {"mode": look.mode, "delta": look.threshold, "view": look.view, "each_stream": not several}
    shown["labels"] = labels if found[1:] else None
    if suffix in VIDEO:
        viz.save(viz.movie(found, speed=look.speed, **shown), path)
    else:
        frames = key_frames(clip, None)
        nearest = min(frames, key=lambda frame: abs(frame - look.frame))
        frames = [look.frame if frame == nearest else frame for frame in frames]
        viz.save(viz.activated_joints(found, frames=frames, **shown), path)


def python_for(models: list[str], settings: Mapping[str, Any], path: Path | None = None) -> str:
    """Code that opens an explorer with these settings, given the same models and clips."""
    variable = "models" if models[1:] else "model"
    lines = [
        f"# {variable}: {', '.join(map(repr, models))}; clips: those that this explorer was opened on",
        "explorer = viz.explorer(",
        f"    {variable},",
        "    clips,",
        *(f"    {name}={value!r}," for name, value in settings.items()),
        ")",
    ]
    return "\n".join([*lines, f"viz.save(explorer, {str(path)!r})" if path else "explorer"])


class SaveLine:
    """A file name, a kind of file, and the buttons."""

    def __init__(self, on_save: Callable[[], object], on_code: Callable[[], object]) -> None:
        self.name = named("file", widgets.Text(tooltip="A path on the kernel's machine"))
        self.kind = named("kind", widgets.Dropdown(options=_KINDS))
        self.save = button("save", "Save", "Write this view to the file, and show its Python", on_save)
        self.code = button("code", "Show Python", "The code that opens this view", on_code)
        self.line = line("Save", self.name, self.kind, self.save, self.code)

    def suggest(self, clip: Clip) -> None:
        self.name.placeholder = "out/" + (re.sub(r"[^\w-]+", "_", clip.name)[:100] or "clip")

    def free_path(self) -> Path:
        """The file asked for, numbered if it exists: a click never overwrites. A typed suffix wins over the menu."""
        text = self.name.value.strip() or self.name.placeholder
        typed = Path(text).expanduser()
        if text.endswith(("/", os.sep)) or typed.is_dir():
            typed /= Path(self.name.placeholder).name
        path = typed if typed.suffix.lower() in PRINT + VIDEO + PAGE else Path(f"{typed}{self.kind.value}")
        candidates = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
        return next(candidate for candidate in candidates if not candidate.exists())
