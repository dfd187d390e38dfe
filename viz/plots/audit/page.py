"""The audit's page: a question, its answer in sentences and a picture, for each check."""

import base64
from dataclasses import dataclass
from html import escape

import pandas as pd

from ragcn.analysis.audit import Audit
from ragcn.core.errors import check_type
from viz import theme
from viz.plots.audit.pictures import picture

_OPEN = 5  # sentences of each check that show without a click

# For each check: its question, and how it is answered.
_QUESTIONS = {
    "still pose": (
        "Does a still pose give the class away?",
        "We look for joints that a class's training clips hold in an unusual place both as they open and as they "
        "close. We then move that posture onto clips of other classes, and off the class's own. Explanations that "
        "start from the opening pose, as the default baseline does, score such a posture as zero.",
    ),
    "idle part": (
        "Does a body part that does not move give the class away?",
        "Where a part hardly moves in several classes, we replace it with the same part from a training clip of "
        "another of them. That should not matter.",
    ),
    "time order": (
        "Does the model use the order of time?",
        "We shuffle each clip's frames, and play each clip backwards. Many actions look the same backwards, so only "
        "the shuffle can raise a flag.",
    ),
    "clip length": (
        "Does clip length alone give the class?",
        "We guess each test clip's class from its number of frames. If that works, the data is at fault, whether or "
        "not this model takes advantage of it.",
    ),
    "subject": (
        "Which subjects does it fail on?",
        "A subject is flagged if their accuracy is at least 15 points below the others', by more than luck explains.",
    ),
    "class": ("Which classes does it fail on?", "A class is flagged by the same rule as a subject."),
    "hidden part": (
        "Which single part, when hidden, breaks each class?",
        "A class is broken if it loses more than half its accuracy. Needing the limb that acts is no fault, so this "
        "check describes the model and flags nothing.",
    ),
    "label": (
        "Which training labels look wrong?",
        "We compare the training clips' movements directly, since a model can learn a wrong label by heart. Watch a "
        "flagged clip before you change its label: it may only be badly tracked.",
    ),
    "duplicate": (
        "Which test clips nearly duplicate training clips?",
        "We compare clips pose by pose, whatever their place, facing, size and speed. Duplicates make the test "
        "accuracy look better than it is.",
    ),
}
_STYLE = """
.ragcn-audit { max-width: 900px; margin: 0 auto; padding: 8px 24px 32px; background: #fff; color: #222;
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
.ragcn-audit h1 { font-size: 26px; margin: 20px 0 4px; }
.ragcn-audit h2 { font-size: 19px; margin: 28px 0 4px; padding-top: 16px; border-top: 1px solid #e3e5e8; }
.ragcn-audit a { color: #0b5c94; }
.ragcn-audit img { display: block; max-width: 100%; height: auto; margin: 12px 0; }
.ragcn-audit summary { cursor: pointer; color: #0b5c94; }
.ragcn-audit .how { color: #595959; font-size: 14px; }
.ragcn-audit .flag { color: #a63d00; }
.ragcn-audit .verdicts { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; }
"""


@dataclass(frozen=True, repr=False)
class AuditPage:
    """An audit's page. It shows as a notebook cell's value, and `viz.save` writes it as HTML.

    Attributes:
        body: The HTML, which needs no script and no other file.
        provenance: What was audited.
    """

    body: str
    provenance: dict[str, str]

    def _repr_html_(self) -> str:
        return self.body

    def __repr__(self) -> str:
        return f"<AuditPage of {self.provenance['model']}>"


def audit_page(audit: Audit) -> AuditPage:
    """Lay an audit out as a page of questions, answers and pictures.

    Args:
        audit: What `ragcn.audit` returns.

    Returns:
        The page. `viz.save(audit, "audit.html")` makes and writes it in one step.
    """
    check_type("The argument", audit, Audit, "what ragcn.audit returns")
    facts = audit.findings.attrs
    checks = {str(check): findings for check, findings in audit.findings.groupby("check", sort=False)}
    verdicts = "".join(
        f'<span>{_verdict(check, findings)}</span><a href="#{_anchor(check)}">{_QUESTIONS[check][0]}</a>'
        for check, findings in checks.items()
    )
    scope = (
        f"Checks that edit clips use {facts['edited_clips']:,} of the test clips, and {facts['train_clips']:,} "
        "training clips were read. An audit finds only the faults that it looks for."
    )
    body = (
        f'<style>{_STYLE}</style><div class="ragcn-audit tex2jax_ignore mathjax_ignore">'
        f"<h1>Can I trust {escape(facts['model'])}?</h1><p>{escape(audit.headline)}</p>"
        f'<div class="verdicts">{verdicts}</div><p class="how">{scope}</p>'
        f"{''.join(_section(audit, check, findings) for check, findings in checks.items())}</div>"
    )
    return AuditPage(body, theme.recorded(audit.findings))


def _verdict(check: str, findings: pd.DataFrame) -> str:
    if flagged := findings["flagged"].sum():
        return f'<b class="flag">{flagged:,} flagged</b>'
    if findings["value"].isna().all():
        return "not checked"
    return "described" if check == "hidden part" else "nothing flagged"


def _section(audit: Audit, check: str, findings: pd.DataFrame) -> str:
    question, how = _QUESTIONS[check]
    flagged, others = (findings.loc[findings["flagged"] == flag, "sentence"].map(escape) for flag in (True, False))
    items = [f'<b class="flag">Flagged.</b> {sentence}' for sentence in flagged]
    shown = min(len(items), _OPEN) or _OPEN
    items += list(others)
    text = _list(items[:shown])
    if rest := items[shown:]:
        text += f"<details><summary>{len(rest):,} more</summary>{_list(rest)}</details>"
    if (figure := picture(audit, check)) is not None:
        png, size = figure._repr_png_()
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        text += f'<img alt="A chart of the numbers above" width="{size["width"]}" src="{source}">'
    return f'<h2 id="{_anchor(check)}">{question}</h2><p class="how">{how}</p>{text}'


def _list(items: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"


def _anchor(check: str) -> str:
    return f"audit-{check.replace(' ', '-')}"
