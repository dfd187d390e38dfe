import pytest

import ragcn
from ragcn.degrade import NINE_CONDITIONS
from ragcn.experiments import load_table
from ragcn.models.checkpoint import SHIPPED, shipped_models
from tests.support.sharpness import right_arm_share


def stored(model, metric):
    return load_table("shipped").set_index(["model", "metric"]).loc[(model, metric), "value"]


def test_eight_models_fit_in_16_megabytes():
    assert shipped_models() == [f"{name}-{streams}s" for name in ("demo", "utd-mhad") for streams in (1, 2, 3, 4)]
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 16e6


@pytest.mark.parametrize("streams", [1, 2, 3, 4])
@pytest.mark.parametrize("fixture", ["demo", "utd"])
def test_accuracy_is_what_the_stored_table_says(request, fixture, streams):
    data = request.getfixturevalue(fixture)
    model = ragcn.load_model(f"{data.name}-{streams}s")
    accuracy = ragcn.evaluate(model, data.test).accuracy
    assert len(model.streams) == streams
    assert accuracy == pytest.approx(stored(model.name, "clean"), abs=0.01)
    assert accuracy >= (0.93 if fixture == "utd" else 0.9)


def test_the_first_stream_looks_at_the_arm_that_moves(utd):
    assert right_arm_share(ragcn.load_model("utd-mhad-3s"), utd.test) >= 0.5


def test_the_three_stream_model_withstands_the_nine_conditions(utd):
    table = ragcn.robustness(ragcn.load_model("utd-mhad-3s"), utd.test, NINE_CONDITIONS, progress=False)
    assert table["accuracy"][1:].mean() >= 0.89
