"""Using an explorer without a browser."""

import ragcn


def relabelled(clip, label, name=None):
    return ragcn.Clip(clip.positions, clip.skeleton, label, name=name or clip.name)


def choose(menu, text):
    menu.label = text


def titles(explorer):
    return [[panel["title"] for panel in row["panels"]] for row in explorer.player.payload["rows"]]
