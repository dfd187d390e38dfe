"""What a data set holds, as text and as HTML."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from statistics import median

from ragcn.data.entry import Entry, Facts, Note
from ragcn.data.names import listed, shortened

_LISTED = 10  # lines of a list that the text shows; the report's attributes hold them all
_LISTED_IN_HTML = 200
_RIGHT = 'style="text-align:right;padding-left:2em"'
_LEFT = 'style="text-align:left"'


@dataclass(frozen=True, repr=False)
class Report:
    """What `describe` found. It shows as text in a terminal and as tables in a notebook.

    Attributes:
        title: The data's name, layout and up axis.
        splits: For each split, its numbers of clips, classes, subjects, frames and missing joints, as text.
        classes: For each split, the number of clips in each class.
        repaired: For each kind of repair that a reader made, the names of the clips.
        notes: The files that were skipped or left out, and remarks on how the data was read and split.
        shared: Pairs of a training clip and its copy in the test split, or None if there are not two splits.
    """

    title: str
    splits: dict[str, dict[str, str]]
    classes: dict[str, dict[str, int]]
    repaired: dict[str, list[str]]
    notes: tuple[Note, ...]
    shared: list[tuple[str, str]] | None

    @classmethod
    def of(
        cls, title: str, splits: Mapping[str, Sequence[Entry]], classes: Sequence[str], notes: Iterable[Note] = ()
    ) -> "Report":
        """Summarise some clips. `describe` is the usual way to get a report.

        Args:
            title: The report's first line.
            splits: The clips of each split.
            classes: The class names, in order.
            notes: The notes of their data set.

        Returns:
            The report.
        """
        repaired = defaultdict(list)
        summaries, counts = {}, {}
        for name, entries in splits.items():
            facts = list(map(_facts, entries))
            summaries[name] = _summary(entries, facts)
            labels = Counter(entry.label for entry in entries)
            counts[name] = {label: labels[label] for label in classes}
            for entry, known in zip(entries, facts, strict=True):
                for repair in known.repairs:
                    repaired[repair].append(entry.name)
        shared = shared_clips(*splits.values()) if len(splits) == 2 else None
        return cls(title, summaries, counts, dict(repaired), tuple(notes), shared)

    def _tables(self) -> list[list[list[str]]]:
        tables: dict[str, Mapping[str, Mapping[str, object]]] = {"": self.splits, "class": self.classes}
        return [
            [[corner, *columns], *([row, *(str(column[row]) for column in columns.values())] for row in rows)]
            for corner, columns in tables.items()
            if (rows := next(iter(columns.values())))
        ]

    def _lists(self) -> dict[str, list[str]]:
        left_out = defaultdict(list)
        for note in self.notes:
            if note.kind == "left out":
                left_out[note.reason].append(note.name)
        skipped = [note.reason for note in self.notes if note.kind == "skipped"]
        repaired = {name for names in self.repaired.values() for name in names}
        lists = {
            f"Repaired: {len(repaired):,}": _grouped(self.repaired),
            f"Skipped: {len(skipped):,}": skipped,
        }
        if left_out:
            lists[f"Left out: {sum(map(len, left_out.values())):,}"] = _grouped(left_out)
        if self.shared is not None:
            lists[f"In both train and test: {len(self.shared):,}"] = [f"{a} = {b}" for a, b in self.shared]
        return lists

    def _remarks(self) -> list[str]:
        return shortened(list(dict.fromkeys(note.reason for note in self.notes if note.kind == "remark")), _LISTED)

    def __repr__(self) -> str:
        lines = [self.title, *self._remarks(), ""]
        for table in self._tables():
            first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
            lines += ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)]) for row in table]
            lines.append("")
        for heading, items in self._lists().items():
            lines += [heading, *(f"  {item}" for item in shortened(items, _LISTED))]
        # Names come from files, and must not reach a terminal as control codes.
        return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)

    def _repr_html_(self) -> str:
        summary, *classes = map(_html_table, self._tables())
        parts = [
            f"<p><b>{escape(self.title)}</b></p>",
            *(f"<p>{escape(text)}</p>" for text in self._remarks()),
            summary,
        ]
        parts += [f"<details><summary>Clips in each class</summary>{table}</details>" for table in classes]
        for heading, items in self._lists().items():
            points = "".join(f"<li>{escape(item)}</li>" for item in shortened(items, _LISTED_IN_HTML))
            opened = " open" if len(items) <= _LISTED else ""
            parts.append(
                f"<details{opened}><summary>{heading}</summary><ul>{points}</ul></details>"
                if items
                else f"<div>{heading}</div>"
            )
        # The classes keep MathJax away from dollar signs in names.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def shared_clips(train: Sequence[Entry], test: Sequence[Entry]) -> list[tuple[str, str]]:
    """Return the names of training clips, each with that of a test clip that is a copy of it."""
    tested = {entry.digest: entry.name for entry in test}
    return [(entry.name, tested[digest]) for entry in train if (digest := entry.digest) in tested]


def _facts(entry: Entry) -> Facts:
    return entry.facts or Facts.of(entry.load())


def _summary(entries: Sequence[Entry], facts: Sequence[Facts]) -> dict[str, str]:
    lengths = [known.frames for known in facts] or [0]
    poses = sum(known.frames * known.bodies for known in facts) or 1
    missing = sum(known.missing * known.frames * known.bodies for known in facts) / poses
    return {
        "clips": f"{len(entries):,}",
        "classes": str(len({entry.label for entry in entries} - {None})),
        "subjects": str(len({entry.subject for entry in entries} - {None}) or "unknown"),
        "coordinates": ", ".join(sorted({f"{known.coords}D" for known in facts})),
        "frames (least, median, most)": f"{min(lengths)}, {median(lengths):g}, {max(lengths)}",
        "clips with several bodies": f"{sum(known.bodies > 1 for known in facts):,}",
        "clips with missing joints": f"{sum(known.missing > 0 for known in facts):,}",
        "missing joints": "<0.01%" if 0 < missing < 1e-4 else f"{missing:.2%}",
    }


def _grouped(names_by_reason: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{reason}: {listed(names, 3)}" for reason, names in names_by_reason.items()]


def _html_table(table: list[list[str]]) -> str:
    def row(cells: list[str], tag: str) -> str:
        values = "".join(f"<{tag} {_RIGHT}>{escape(cell)}</{tag}>" for cell in cells[1:])
        return f"<tr><th {_LEFT}>{escape(cells[0])}</th>{values}</tr>"

    body = "".join(row(cells, "td") for cells in table[1:])
    return f'<table style="margin-left:0"><thead>{row(table[0], "th")}</thead><tbody>{body}</tbody></table>'
