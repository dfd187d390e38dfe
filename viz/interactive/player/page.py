"""Standalone HTML, which plays with no kernel and no network."""

import base64
import html
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ragcn.attribution.explanation import Explanation
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike, write_text
from viz import theme
from viz.drawing import colouring
from viz.interactive.player.assets import script, stylesheet
from viz.interactive.player.look import Look
from viz.interactive.player.payload import Rows, payload, telling_frame

FORMAT_VERSION = 1

_PAGE = """<!doctype html>
<html lang="en" style="color-scheme: light dark">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="provenance" content="{provenance}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body class="ragcn-page">
<main></main>
{code}
<script id="ragcn-data" type="application/json">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def page(shown: Mapping[str, Any], look: Look, provenance: dict[str, str], code: str = "") -> str:
    """A whole page for a payload."""
    values = {"format_version": FORMAT_VERSION, "payload": shown, **asdict(look)}
    data = json.dumps(values, default=lambda array: {"base64": base64.b64encode(array).decode()})
    return _PAGE.format(
        provenance=html.escape(theme.stamp(provenance)),
        title=html.escape(shown["title"]),
        style=stylesheet("player"),
        code=code and f"<details><summary>Python for this view</summary><pre>{html.escape(code)}</pre></details>",
        data=data.replace("<", r"\u003c"),  # so that no name can close the script element
        script=script("page"),
    )


def write_page(explanations: colouring.Explanations, path: PathLike) -> None:
    """Write the player for explanations of one clip, or of degraded copies of it."""
    found = colouring.listed(explanations)
    clip = max((each.clip for each in found), key=lambda each: each.present.sum())
    if any((each.clip.name, each.clip.positions.shape) != (clip.name, clip.positions.shape) for each in found):
        raise RagcnError(f"{path}: a page plays one clip, and these explanations are of several. Save one for each.")
    look = Look(threshold=found[0].delta, frame=telling_frame(found))
    write_text(path, page(payload(clip, _rows(found)), look, theme.provenance(*found)))


def _rows(found: Sequence[Explanation]) -> Rows:
    """Explanations share a row if they differ only in method or stream."""
    runs: dict[tuple[object, ...], list[Explanation]] = {}
    for each in found:
        run = (each.model, each.clip.positions.tobytes(), each.target, each.against, each.delta)
        runs.setdefault(run, []).append(each)
    return dict(zip(numbered([row[0].model for row in runs.values()]), runs.values(), strict=True))


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with a number after each repeat."""
    counts: Counter[str] = Counter()
    distinct = []
    for name in names:
        counts[name] += 1
        distinct.append(f"{name} ({counts[name]})" if counts[name] > 1 else name)
    return distinct
