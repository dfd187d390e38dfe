"""What the paths of a user's files say about each clip's split, class and subject."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.names import folded, listed, natural_key
from ragcn.data.subjects import aliases, subject_key

SPLITS = (
    dict.fromkeys(("train", "training"), "train")
    | dict.fromkeys(("test", "testing"), "test")
    | dict.fromkeys(("val", "valid", "validation", "eval"), "val")
)
_SPLIT_NAME = re.compile(rf"({'|'.join(SPLITS)})[-_ ]?(?:set|data|split|clips)?", re.IGNORECASE)
_NUMBER = r"[-_ ]?0*(\d+)"
_PERSON = re.compile(rf"(?<![a-z])(?:subject|subj|sub|person|performer|participant|actor|user){_NUMBER}", re.IGNORECASE)
_LETTER = re.compile(rf"(?<![a-z])[sp]{_NUMBER}", re.IGNORECASE)
_TAKE = re.compile(rf"(?:take|trial|rep|session|day|cam|camera|view|run|clip|video|seq|sample){_NUMBER}", re.IGNORECASE)
# From the surest sign of a subject to the weakest: NTU's names, a word, and a letter that could also mean "session".
_SUBJECT_SIGNS = (re.compile(r"S\d{3}C\d{3}P0*(\d+)R\d{3}", re.IGNORECASE), _PERSON, _LETTER)


class Folder(NamedTuple):
    """One folder on a file's path. `depth` counts from the data set's root."""

    depth: int
    name: str


Route = list[Folder]
_Way = tuple[Folder, ...]  # a route as a key


def route(path: str) -> Route:
    """Return the folders that lead to a file."""
    return [Folder(depth, name) for depth, name in enumerate(path.split("/")[:-1])]


def split_named(name: str) -> str | None:
    """Return "train", "val" or "test" for a name such as `Training` or `test_set`, and None for any other."""
    match = _SPLIT_NAME.fullmatch(name)
    return SPLITS[match[1].lower()] if match else None


def split_within(stem: str) -> str | None:
    """Return the one split that a table's name mentions, as `poses_train` does, or None."""
    found = {SPLITS[word] for word in words(stem) if word in SPLITS}
    return found.pop() if len(found) == 1 else None


def find_splits(paths: Sequence[str], labels: Sequence[str | None] | None) -> list[Folder | None]:
    """Find the folder that gives each file's split.

    Args:
        paths: The files, from the data set's root.
        labels: Each file's class, if the folders are not needed to tell it.

    Returns:
        For each file its `train`, `val` or `test` folder, or None. A class that is named `training` is no split.
    """
    routes = [tuple(route(path)) for path in paths]
    children = _children(routes)
    labels_below = defaultdict(set)
    for folders, label in set(zip(routes, labels, strict=True)) if labels else ():
        for folder in folders:
            labels_below[folders[: folder.depth + 1]].add(folded(label or ""))

    def likeness(folders: _Way, folder: Folder) -> tuple[int, bool]:
        siblings = [split_named(name) for name in children[folders[: folder.depth]]]
        return len(set(siblings) - {None}), all(siblings)

    def split_folder(folders: _Way) -> Folder | None:
        named = [
            folder
            for folder in folders
            if split_named(folder.name) and labels_below[folders[: folder.depth + 1]] != {folded(folder.name)}
        ]
        return max(named, key=partial(likeness, folders), default=None)

    by_route = {folders: split_folder(folders) for folders in set(routes)}
    found = [by_route[folders] for folders in routes]
    return found if labels or _are_splits(routes, found, children) else [None] * len(paths)


def _are_splits(routes: list[_Way], found: list[Folder | None], children: dict[_Way, set[str]]) -> bool:
    """Folders of classes may be named `training` or `test` too. Splits hold most files, or repeat the classes."""
    inside = [(folders, folder) for folders, folder in zip(routes, found, strict=True) if folder]
    in_folders = sum(map(bool, routes))
    if len(inside) == in_folders:
        return True
    above = {folders[: folder.depth + 1] for folders, folder in inside}
    if any(children[key] & children[key[:-1]] - {key[-1].name} for key in above):
        return True
    both_sides = len({split_named(key[-1].name) for key in above}) > 1
    below = {inner.name for folders, folder in inside for inner in folders[folder.depth + 1 :]}
    classes_below = any(not (_is_person_or_take(name) or _LETTER.fullmatch(name)) for name in below)
    has_classes = classes_below or len({key[:-1] for key in above}) > 1
    return both_sides and has_classes and len(inside) > in_folders / 2


def find_classes(
    paths: Sequence[str], routes: Sequence[Route], subjects: Sequence[str | None]
) -> tuple[list[str | None], str]:
    """Find the folder that gives each file's class.

    Args:
        paths: The files, from the data set's root.
        routes: Each file's folders, without those that are known to mean something else.
        subjects: Each file's subject, where it is known. A folder of that name is no class.

    Returns:
        Each file's class or None, and a doubt that the user should hear of or "".

    Raises:
        RagcnError: If two levels of folders could each be the classes.
    """
    numbered = _people_and_takes(routes)
    routes = [
        [folder for folder in folders if folder not in numbered and not _names_subject(folder.name, subject)]
        for folders, subject in zip(routes, subjects, strict=True)
    ]
    routes, wrappers = _unwrapped(routes)
    routes, inner = _unwrapped(_without_lettered_people(routes))
    names = sorted({folders[0].name for folders in routes if folders}, key=natural_key)
    classes = [folders[0].name if folders else None for folders in routes]
    if not names or not all(map(_LETTER.fullmatch, names)):
        _refuse_crossed(paths, routes)
        return classes, ""
    if all(subjects):
        return classes, ""
    if all(name[0] in "pP" for name in names) or all(map(subjects_in, paths, classes, strict=True)):
        return classes, (
            f"The folders {listed(names, 4)} were taken as classes. If they are people, set "
            f"subject_pattern='{names[0][0]}([0-9]+)/', and give the classes with label_pattern or a table of labels."
        )
    return [(wrappers + inner or [None])[-1]] * len(paths), ""


def _names_subject(name: str, subject: str | None) -> bool:
    return subject is not None and not name.isdigit() and subject_key(name) == subject_key(subject)


def _is_person_or_take(name: str) -> bool:
    return bool(_PERSON.fullmatch(name) or _TAKE.fullmatch(name))


def _people_and_takes(routes: Sequence[Route]) -> set[Folder]:
    """Folders such as `subject3` and `take2`, on the levels that they dominate. Beside `walk1`, `run1` is a class."""
    folders = {folder for folders in routes for folder in folders}
    numbered = {folder for folder in folders if _is_person_or_take(folder.name)}
    all_at, numbered_at = (Counter(folder.depth for folder in each) for each in (folders, numbered))
    return {folder for folder in numbered if numbered_at[folder.depth] > all_at[folder.depth] / 2}


def _unwrapped(routes: Sequence[Route]) -> tuple[list[Route], list[str | None]]:
    """The routes without the folders that are around everything, and the names of those."""
    routes, wrappers = list(routes), list[str | None]()
    while len(outer := {folders[0].name for folders in routes if folders}) == 1 and max(map(len, routes)) > 1:
        wrappers.append(outer.pop())
        routes = [folders[1:] for folders in routes]
    return routes, wrappers


def _without_lettered_people(routes: list[Route]) -> list[Route]:
    """`P1` is a person in `P1/wave` and `wave/P1`, but a class in `P1/ann` when that lies beside `wave/ann`."""
    outer_are_named = any(len(folders) > 1 and not _LETTER.fullmatch(folders[0].name) for folders in routes)
    kept = []
    for folders in routes:
        inner = [folder for folder in folders[1:] if not _LETTER.fullmatch(folder.name)]
        is_person = inner and not outer_are_named and _LETTER.fullmatch(folders[0].name)
        kept.append(inner if is_person else folders[:1] + inner)
    return kept


def _refuse_crossed(paths: Sequence[str], routes: Sequence[Route]) -> None:
    """Nothing but the meaning of the words tells `ann/wave` from `wave/ann`."""
    deep = [
        (path, folders[0], folders[1])
        for path, folders in zip(paths, routes, strict=True)
        if len(folders) > 1 and not folders[1].name.isdigit()
    ]
    parents = defaultdict(set)
    for _, outer, inner in deep:
        parents[folded(inner.name)].add(folded(outer.name))
    if len(parents) < 2 or max(map(len, parents.values())) < 2:
        return
    path, outer, inner = deep[0]
    first, second = ("([^/]+)" + "/[^/]+" * (path.count("/") - folder.depth) + "$" for folder in (outer, inner))
    raise RagcnError(
        f"{path}: its class could be {outer.name!r} or {inner.name!r}. "
        f"If {outer.name!r} is a person, set subject_pattern='{first}'. "
        f"If {inner.name!r} is, set subject_pattern='{second}'. "
        "If neither is, give the class's pattern as label_pattern."
    )


def _children(routes: Sequence[_Way]) -> dict[_Way, set[str]]:
    children = defaultdict(set)
    for folders in set(routes):
        for index, folder in enumerate(folders):
            children[folders[:index]].add(folder.name)
    return children


def search(option: str, pattern: str | None, paths: Sequence[str]) -> list[tuple[str | None, int | None]]:
    """Apply one of the user's patterns to every path.

    Args:
        option: The pattern's name, for messages.
        pattern: A regular expression. Its first group is what it finds, or its whole match if it has no group.
        paths: The files, from the data set's root.

    Returns:
        For each path, what was found and at which depth, or two Nones.
    """
    if pattern is None:
        return [(None, None)] * len(paths)
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise RagcnError(f"{option} {pattern!r} is not a regular expression: {error}.") from error
    group = min(expression.groups, 1)
    matches = [match if (match := expression.search(path)) and match[group] else None for path in paths]
    if not any(matches):
        raise RagcnError(f"{option} {pattern!r} matches no path, such as {paths[0]!r}.")
    return [
        (match[group], match.string.count("/", 0, match.start(group))) if match else (None, None) for match in matches
    ]


def subjects_in(path: str, label: str | None) -> list[str]:
    """Return the subjects that a path could name. A class such as `P1` names none."""
    if label and _LETTER.search(label):
        path = re.sub(rf"(?<![a-z]){re.escape(label)}(?!\d)", "", path, flags=re.IGNORECASE)
    return next((sorted(set(found)) for sign in _SUBJECT_SIGNS if (found := sign.findall(path))), [])


def complete_subjects(
    paths: Sequence[str], labels: Sequence[str | None], subjects: Sequence[str | None], needed: bool
) -> list[str | None]:
    """Fill in the subjects that are not stated from signs in the paths, such as `s01`.

    Args:
        paths: Each clip's path.
        labels: Each clip's class.
        subjects: The subjects that a table, a pattern or the file itself states.
        needed: Whether the split depends on the subjects. A path with two candidates is then an error.

    Returns:
        Each clip's subject, or None.
    """
    if all(subjects):
        return list(subjects)
    signs = list(map(subjects_in, paths, labels, strict=True))
    # With classes named s and p, as in a finger alphabet, `s_3` is a take of that class.
    others = [found for label, found in zip(labels, signs, strict=True) if folded(label or "") not in ("s", "p")]
    if others and not any(others):
        return list(subjects)
    stated = [(subject, found) for subject, found in zip(subjects, signs, strict=True) if subject]
    # Where a table calls `s2_take1` "ann", the 2 may be a session, and a clip with a blank cell could be anyone's.
    if len(stated) >= len(paths) / 2 and not all(found and aliases(name) >= set(found) for name, found in stated):
        return list(subjects)
    for path, label, subject, found in zip(paths, labels, subjects, signs, strict=True):
        if needed and label and not subject and len(found) > 1:
            raise RagcnError(
                rf"{path}: its subject could be {' or '.join(found)}. Say which with subject_pattern, such as 'p(\d+)'."
            )
    return [subject or (found[0] if len(found) == 1 else None) for subject, found in zip(subjects, signs, strict=True)]
