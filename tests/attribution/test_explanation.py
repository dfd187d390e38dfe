from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ragcn
from ragcn import Explanation, RagcnError, explain
from ragcn.attribution import storage


def test_ranking_totals_what_is_present(model, make_clip):
    found = explain(model, make_clip(bodies=2, gaps=True))
    joints, parts = found.ranking(), found.ranking("part")
    assert joints.is_monotonic_decreasing and parts.is_monotonic_decreasing
    assert parts["leg"] == pytest.approx(joints["knee"] + joints["foot"])
    assert joints["foot"] == pytest.approx(float(found.score.sel(body=0, joint="foot").sum()))
    assert found.ranking(body=1)["foot"] == 0


@pytest.mark.parametrize("method", ["cam", "deeplift", "occlusion"])
def test_round_trip(tmp_path, model, make_clip, method):
    truth = np.ones((11, 2, 5), np.float32)
    clip = make_clip(bodies=2, gaps=True, label="é", up="z", fps=np.float32(25), simulated=True, truth=truth)
    saved = explain(model, clip, method, target="a", against="b", stream=np.int64(2))
    saved.save(tmp_path / "new" / "map.safetensors")
    loaded = Explanation.load(tmp_path / "new" / "map.safetensors")
    for field in fields(Explanation):
        before, after = getattr(saved, field.name), getattr(loaded, field.name)
        if isinstance(before, xr.DataArray | pd.DataFrame | pd.Series):
            assert before.equals(after)
        elif field.name == "clip":
            np.testing.assert_equal(vars(after), vars(before) | {"facing": None})
        else:
            np.testing.assert_equal(after, before)


def test_files_that_are_not_explanations(tmp_path, model, make_clip, monkeypatch):
    explain(model, make_clip()).save(tmp_path / "good")
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-9])
    ragcn.save_model(model, tmp_path / "model")
    for name in ("cut", "model", "absent"):
        with pytest.raises(RagcnError, match=f"{name} is not a saved explanation"):
            Explanation.load(tmp_path / name)
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(RagcnError, match="format version 2"):
        Explanation.load(tmp_path / "good")


def test_the_notebook_view_shows_names_as_typed(model, make_clip):
    found = replace(explain(model, make_clip(simulated=True), "deeplift"), target="<b>x")
    assert "&lt;b&gt;x" in found._repr_html_() and "(simulated)" in found._repr_html_()
    assert "baseline: still" in repr(found)
