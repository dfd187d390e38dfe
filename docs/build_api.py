"""Writes docs/api.md from the docstrings, with griffe2md. Run it with `make api`."""

import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe
import griffe2md

from ragcn.core.config import Config
from ragcn.core.files import write_text

PAGE = Path(__file__).with_name("api.md")
MODULES = ("ragcn", "ragcn.attribution", "ragcn.data", "ragcn.degrade", "ragcn.edit", "ragcn.experiments", "viz")

_INTRODUCTION = """# API reference

This page lists every public name with its arguments and its result. `make api` generates it from the docstrings, so
`help(name)` shows the same text. The [glossary](glossary.md) explains the terms.
"""
_STYLE: Any = {
    "heading_level": 3,
    "summary": False,
    "show_bases": False,
    "show_if_no_docstring": False,
    "inherited_members": False,
    "members_order": "source",
    "line_length": 100_000,  # so that the page does not depend on which formatter is installed
}


def public_names() -> dict[str, list[str]]:
    """For each public module, its names. One that two modules offer is listed under the first."""
    names: dict[str, list[str]] = {}
    listed: set[int] = set()
    for path in MODULES:
        module = import_module(path)
        offered = getattr(module, "__all__", None) or _defined_in(module)
        things = {name: getattr(module, name) for name in sorted(offered, key=str.lower)}
        new = [name for name, thing in things.items() if id(thing) not in listed and not inspect.ismodule(thing)]
        names[path] = [f"{path}.{name}" for name in new]
        listed |= set(map(id, things.values()))
    return names


def reference() -> str:
    """The text of the page."""
    loader = griffe.GriffeLoader(search_paths=[PAGE.parents[1]], docstring_parser="google")
    for package in ("ragcn", "viz"):
        loader.load(package)
    parts = [_INTRODUCTION]
    for module, names in public_names().items():
        parts.append(f"## {module}\n\n{inspect.getdoc(import_module(module))}\n")
        for name in names:
            thing = pkgutil.resolve_name(name)
            if inspect.isclass(thing) or inspect.isfunction(thing):
                source = f"{thing.__module__}.{thing.__qualname__}"
                text = griffe2md.render_object_docs(loader.modules_collection[source], _STYLE, format_md=True)
                parts.append(_plain_defaults(_without_links(text.replace(source, name))))
    return "\n".join(parts)


def _defined_in(module: Any) -> list[str]:
    return [
        name
        for name, thing in vars(module).items()
        if not name.startswith("_") and getattr(thing, "__module__", None) == module.__name__
    ]


def _without_links(text: str) -> str:
    """griffe2md links every type to an anchor, and most types have none on this page."""
    return re.sub(r"\[([\w.*]+)\]\(#[\w.]+\)", r"\1", text)


def _plain_defaults(text: str) -> str:
    """The source of `Config` wraps each default in a call that describes it."""
    return re.sub(r"^Config\(.*_setting.*$", lambda _: repr(Config()), text, flags=re.MULTILINE)


if __name__ == "__main__":
    write_text(PAGE, reference())
