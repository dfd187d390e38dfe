"""Joint layouts by name: the built-in ones, and users' own from TOML files."""

import tomllib
from pathlib import Path

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike, check_format_version
from ragcn.core.skeleton import Skeleton

FORMAT_VERSION = 1
SkeletonLike = Skeleton | PathLike

LAYOUTS = {
    name: Skeleton(name=name, **fields)
    for name, fields in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
}


def layout(skeleton: SkeletonLike) -> Skeleton:
    """The layout itself, the built-in one of that name, or the one in that `.toml` file."""
    if isinstance(skeleton, Skeleton):
        return skeleton
    name = str(skeleton).lower()
    if name.endswith(".toml"):
        return _read_toml(Path(skeleton).expanduser())
    check_choice("skeleton", name, LAYOUTS)
    return LAYOUTS[name]


def layout_of_size(joints: int) -> Skeleton:
    """The only built-in layout with this many joints. A count that two layouts share picks neither."""
    names = [name for name, skeleton in LAYOUTS.items() if len(skeleton.joints) == joints]
    if len(names) == 1:
        return LAYOUTS[names[0]]
    fits = f"could be {' or '.join(names)}, whose orders differ" if names else "fit no built-in layout"
    raise RagcnError(f"{joints} joints {fits}. Set skeleton to a built-in name or to a .toml file of your own.")


def _read_toml(path: Path) -> Skeleton:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        version = fields.pop("format_version", FORMAT_VERSION)
        for key in fields:
            check_choice("key", key, Skeleton.__dataclass_fields__)
        if not {"joints", "bones"} <= fields.keys():
            raise RagcnError("a skeleton needs `joints` and `bones`.")
        skeleton = Skeleton(**{"name": path.resolve().parent.name if path.stem == "skeleton" else path.stem, **fields})
    except (OSError, ValueError) as error:
        raise RagcnError(f"{path}: {error}") from error
    check_format_version(path, version, FORMAT_VERSION)
    return skeleton
