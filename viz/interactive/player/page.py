"""Standalone HTML, which plays with no kernel and no network."""

import base64
import html
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from ragcn.attribution.explanation import Explanation
from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.panels import Explanations, listed
from viz.drawing.picture import Picture
from viz.interactive.assets import script, stylesheet
from viz.interactive.player.look import Look
from viz.interactive.player.payload import payload

FORMAT_VERSION = 2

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


def page(picture: Picture, look: Look, code: str = "") -> str:
    """Put the player in a page of its own.

    Args:
        picture: What it shows.
        look: The settings that it opens with.
        code: Python to list under it.

    Returns:
        The page's HTML.
    """
    shown = payload(picture)
    values = {"format_version": FORMAT_VERSION, "payload": shown, **asdict(look)}
    data = json.dumps(values, default=lambda array: {"base64": base64.b64encode(array).decode()})
    return _PAGE.format(
        provenance=html.escape(theme.stamp(theme.provenance(*picture.explanations))),
        title=html.escape(shown["title"]),
        style=stylesheet("player"),
        code=code and f"<details><summary>Python for this view</summary><pre>{html.escape(code)}</pre></details>",
        data=data.replace("<", r"\u003c"),  # so that no name can close the script element
        script=script("page"),
    )


def page_of(explanations: Explanations) -> str:
    """Make a page that plays explanations.

    Args:
        explanations: Explanations of one clip, or of degraded copies of it.

    Returns:
        The page's HTML.
    """
    found = listed(explanations)
    clip = max((each.clip for each in found), key=lambda each: each.present.sum())
    if any((each.clip.name, each.clip.positions.shape) != (clip.name, clip.positions.shape) for each in found):
        raise RagcnError("A page plays one clip, and these explanations are of several. Save one for each.")
    picture = Picture.of_runs(_rows(found), whole=clip)
    return page(picture, Look(threshold=found[0].threshold, frame=picture.strongest_frame()))


def _rows(found: Sequence[Explanation]) -> dict[str, list[Explanation]]:
    """Explanations share a row if they differ only in method or stream."""
    runs: dict[tuple[object, ...], list[Explanation]] = {}
    for each in found:
        run = (each.model, each.clip.positions.tobytes(), each.target, each.against, each.delta, each.masks)
        runs.setdefault(run, []).append(each)
    return dict(zip(numbered([row[0].model for row in runs.values()]), runs.values(), strict=True))


def numbered(names: Sequence[str]) -> list[str]:
    """Tell equal names apart.

    Args:
        names: Names, some of which may repeat.

    Returns:
        The names, with a number after each repeat.
    """
    counts: Counter[str] = Counter()
    distinct = []
    for name in names:
        counts[name] += 1
        distinct.append(f"{name} ({counts[name]})" if counts[name] > 1 else name)
    return distinct
