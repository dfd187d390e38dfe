"""The manual's recipes run as they are printed."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(("page", "section"), [("your-model.md", "Add a model"), ("attribution.md", "Add a method")])
def test_a_recipe_runs(page, section):
    text = (DOCS / page).read_text(encoding="utf-8").split(f"\n## {section}\n")[1]
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], names)
    assert names["found"].score.std() > 0
