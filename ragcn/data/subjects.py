"""When two spellings name one person."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from ragcn.core.errors import check_choice
from ragcn.data.names import natural_key

_PREFIXES = dict.fromkeys(("s", "sub", "subj", "subject"), "s") | dict.fromkeys(
    ("p", "person", "performer", "participant"), "p"
)
_NUMBERED = re.compile(r"([sp]?)(\d+)")
_UNKNOWN = {"", "-", "--", "?", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "None", "null", "NULL", "unknown", "Unknown"}

Subjects = Iterable[str | int] | str | int


def subject_key(subject: str) -> str:
    """Reduce a subject's name to one spelling.

    Args:
        subject: The name as someone typed it.

    Returns:
        The name without differences of case, spacing, leading zeros or Unicode form.

    Examples:
        >>> [subject_key(name) for name in ("Gus ", "01", "1.0", "Subject_01")]
        ['gus', '1', '1', 's1']
    """
    text = unicodedata.normalize("NFKC", subject).casefold().strip()
    text = re.sub(r"^(\d+)[.,]0$", r"\1", text)  # how pandas writes a column of whole numbers that has a gap
    text = re.sub(r"(?<!\d)0+(?=\d)", "", text)
    text = re.sub(r"(?<=\d)[\s_.#-]+(?=\d)", "/", text)
    text = re.sub(r"[\s_.#-]+", "", text)
    return re.sub(r"^[a-z]+(?=\d+$)", lambda word: _PREFIXES.get(word[0], word[0]), text)


def aliases(subject: str) -> set[str]:
    """List the keys under which a subject may appear elsewhere.

    Args:
        subject: The name as someone typed it.

    Returns:
        Its key and, for a numbered subject, the other forms: `3` may be `s3` or `p3`, but `s3` is not `p3`.
    """
    key = subject_key(subject)
    if not (match := _NUMBERED.fullmatch(key)):
        return {key}
    return {key, match[2]} if match[1] else {key, f"s{key}", f"p{key}"}


def usual_spellings(subjects: Iterable[str | None]) -> dict[str | None, str | None]:
    """Choose one spelling for each person.

    Args:
        subjects: Each clip's subject, as typed.

    Returns:
        For each spelling, that person's most frequent one. A mark such as `N/A` maps to None.
    """
    counts = Counter(subjects)
    keys = {name: subject_key(name) for name, _ in counts.most_common() if name and name.strip() not in _UNKNOWN}
    present = set(keys.values())
    people = defaultdict(list)
    for name, key in keys.items():
        prefixed = (aliases(name) - {key}) & present if key.isdigit() else set()
        people[prefixed.pop() if len(prefixed) == 1 else key].append(name)
    usual = {name: names[0] for names in people.values() for name in names}
    return {name: usual.get(name or "") for name in counts}


def find_subjects(wanted: Subjects, subjects: Iterable[str | None]) -> list[str]:
    """Look up the subjects that a user asked for.

    Args:
        wanted: One subject or several, in any spelling.
        subjects: The subjects of the clips to choose from.

    Returns:
        Every spelling among `subjects` that names one of the wanted people.
    """
    known = sorted({subject for subject in subjects if subject is not None}, key=natural_key)
    found: set[str] = set()
    for subject in map(str, wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]):
        alike = {other for other in known if subject_key(other) in aliases(subject)}
        if not alike and (match := _NUMBERED.fullmatch(subject_key(subject))):
            alike = {other for other in known if match[2] in aliases(other)}
        if not alike:
            check_choice("subject", subject, known)
        found |= alike
    return sorted(found, key=natural_key)
