"""`ragcn ablate` never replaces a file of the user's, and finds that out before it trains."""

import pytest
from typer.testing import CliRunner

import ragcn
from ragcn import RagcnError
from ragcn.cli.commands import app


@pytest.mark.parametrize(
    ("mine", "flags"),
    [
        ("results.json", "--table results.csv"),
        ("out/delta.csv", ""),
        ("out/delta.json", ""),
        ("clips/labels.csv", "--table clips/labels.csv"),
    ],
)
def test_a_file_of_the_users_survives(tmp_path, monkeypatch, few, mine, flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out").mkdir()
    for clip in few:
        ragcn.data.write_csv(clip, tmp_path / "clips" / f"{clip.name}.csv")
    labels = "file,label,subject\n" + "".join(f"{clip.name}.csv,{clip.label},{clip.subject}\n" for clip in few)
    for name in {mine, "clips/labels.csv"}:
        (tmp_path / name).write_text(labels)
    with pytest.raises(RagcnError, match="overwritten"):
        CliRunner().invoke(app, f"ablate delta clips -o out {flags}".split(), catch_exceptions=False)
    assert (tmp_path / mine).read_text() == labels
    assert not list(tmp_path.glob("out/*seed*"))
