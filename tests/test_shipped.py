"""The shipped models are what the manual says they are."""

import pytest

import ragcn
from ragcn.degrade import Condition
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
def test_accuracy_is_what_the_stored_table_says_and_what_the_probabilities_say(request, fixture, streams):
    data = request.getfixturevalue(fixture)
    model = ragcn.load_model(f"{data.name}-{streams}s")
    result = ragcn.evaluate(model, data.test)
    assert len(model.streams) == streams
    assert result.accuracy == pytest.approx(stored(model.name, "clean"), abs=0.01)
    assert result.accuracy >= 0.96
    assert result.clips["probability"].mean() == pytest.approx(result.accuracy, abs=0.03)


@pytest.mark.parametrize("fixture", ["demo", "utd"])
def test_a_model_remembers_its_training_clips_and_no_others(request, fixture):
    data = request.getfixturevalue(fixture)
    record = ragcn.load_model(f"{data.name}-2s").trained_on
    assert (record.seen_clips(data.train), record.seen_clips(data.test)) == (list(data.train.names), [])


def test_the_first_stream_looks_at_the_arm_that_moves_and_the_second_finds_more(utd):
    assert right_arm_share(ragcn.load_model("utd-mhad-1s"), utd.test) >= 0.5
    shares = ragcn.attribution.coverage(ragcn.load_model("utd-mhad-2s"), utd.test[::4])
    assert shares.query("method == 'cam' and metric == 'new' and stream == 2")["value"].mean() >= 0.4


def test_three_streams_withstand_the_nine_conditions_and_beat_one_behind_a_block(utd):
    one, three = (ragcn.load_model(f"utd-mhad-{streams}s") for streams in (1, 3))
    table = ragcn.robustness(three, utd.test, ragcn.degrade.NINE_CONDITIONS, progress=False)
    assert table["accuracy"][1:].mean() >= 0.925
    for level in (4, 5):
        alone, together = (
            ragcn.evaluate(model, utd.test, Condition("block", level)).accuracy for model in (one, three)
        )
        assert together >= alone + 0.05
