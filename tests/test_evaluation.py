import copy

import numpy as np
import pytest

import ragcn
from ragcn.degrade import Condition


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-2s")


@pytest.fixture(scope="module")
def few(demo):
    """Two test clips of each class, since the shipped models refuse to be scored on their training clips."""
    return demo.test[:24]


def test_scores_agree_with_the_predictions(model, few):
    clips = [copy.copy(clip) for clip in few]
    predicted = ragcn.predict(model, clips).idxmax(axis=1).tolist()
    for clip, name in zip(clips, predicted, strict=True):
        clip.label = "wave" if name == "throw" else name
    result, throws = ragcn.evaluate(model, clips), predicted.count("throw")
    assert result.accuracy == pytest.approx(1 - throws / len(clips))
    assert result.confusion.loc["wave", "throw"] == throws > 0
    assert np.trace(result.confusion) == len(clips) - throws
    assert result.per_class.loc["wave", "accuracy"] == predicted.count("wave") / (throws + predicted.count("wave"))
    assert f"taken for throw ({throws})" in result.report()
    assert "simulated" in repr(result)


def test_robustness_has_a_clean_row_and_a_row_for_each_condition(model, few):
    table = ragcn.robustness(model, few, [Condition("random", 1.0)], progress=False)
    assert table.to_numpy().tolist() == [
        ["clean", "none", ragcn.evaluate(model, few).accuracy],
        ["random", "1.0", 1 / 12],
    ]


@pytest.mark.parametrize(("label", "message"), [(None, "has no label"), ("juggle", "'juggle'.*throw")])
def test_labels_that_cannot_be_scored_are_refused(model, few, label, message):
    with pytest.raises(ragcn.RagcnError, match=message):
        ragcn.evaluate(model, [ragcn.Clip(few[0].positions, "ntu25", label)])
