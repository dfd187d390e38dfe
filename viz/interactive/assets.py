"""The JavaScript and CSS in `static/` as single texts, since neither a widget nor a lone page can fetch files."""

import re
from functools import cache
from pathlib import Path

_STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{.*\} from "\./(\w+)\.js";\n', re.MULTILINE)


@cache
def script(entry: str) -> str:
    """Join a module and all that it imports. They share one scope, so their top-level names must differ.

    Args:
        entry: The module's file name, without `.js`.

    Returns:
        One ES module with no imports.
    """
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        source = (_STATIC / f"{name}.js").read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            add(imported)
        modules.setdefault(name, _IMPORT.sub("", source))

    add(entry)
    return "\n".join(modules.values())


def stylesheet(*names: str) -> str:
    """Join stylesheets.

    Args:
        *names: Their file names, without `.css`.

    Returns:
        Their rules, in that order.
    """
    return "".join((_STATIC / f"{name}.css").read_text(encoding="utf-8") for name in names)
