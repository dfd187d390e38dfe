"""Joint layouts by name: the built-in ones, and users' own from TOML files."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike, check_format_version, write_text
from ragcn.core.skeleton import Skeleton

FORMAT_VERSION = 1
SkeletonLike = Skeleton | PathLike

LAYOUTS = {
    name: Skeleton(name=name, **fields)
    for name, fields in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).items()
}


def layout(skeleton: SkeletonLike) -> Skeleton:
    """Look up a joint layout.

    Args:
        skeleton: A `Skeleton`, the name of a built-in one, or the path of a `.toml` file.

    Returns:
        The layout.
    """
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


def parse_layout(text: str, name: str) -> Skeleton:
    """The layout in the text of a `.toml` file. It is called `name` unless the text names it."""
    try:
        fields = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise RagcnError(str(error)) from error
    check_format_version("the layout", fields.pop("format_version", FORMAT_VERSION), FORMAT_VERSION)
    for key in fields:
        check_choice("key", key, Skeleton.__dataclass_fields__)
    if not {"joints", "bones"} <= fields.keys():
        raise RagcnError("a skeleton needs `joints` and `bones`.")
    return Skeleton(**{"name": name, **fields})


def write_skeleton(skeleton: SkeletonLike, path: PathLike) -> None:
    """Write a layout as a `.toml` file, in which you can correct its bones by hand.

    Args:
        skeleton: The layout, such as `clip.skeleton`.
        path: The file to write. Pass it as `skeleton` afterwards, or keep it in the data's folder as `skeleton.toml`.
    """
    found = layout(skeleton)

    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)  # JSON's strings, lists and booleans are valid TOML

    def names(joints: Iterable[int]) -> str:
        return toml([found.joints[joint] for joint in joints])

    lines = [f"format_version = {FORMAT_VERSION}", f"joints = {toml(found.joints)}"]
    lines += ["bones = [", *(f"    {names(bone)}," for bone in found.bones), "]"]
    lines += [f"center = {toml(found.joints[found.center])}", f"hands = {names(found.hands)}"]
    lines += [f"up = {toml(found.up)}", f"planar = {toml(found.planar)}"]
    if list(found.parts) != list(found.joints):
        lines += [f"parts.{toml(part)} = {names(joints)}" for part, joints in found.parts.items()]
    write_text(path, "\n".join(lines) + "\n")


def _read_toml(path: Path) -> Skeleton:
    name = path.resolve().parent.name if path.stem == "skeleton" else path.stem
    try:
        return parse_layout(path.read_text(encoding="utf-8-sig"), name)
    except (OSError, ValueError) as error:
        raise RagcnError(f"{path}: {error}") from error
