"""Slips that a newcomer makes end in a message that says what to do."""

import pytest

import ragcn
import viz

SLIPS = {
    "ragcn.predict('demo-1s', clip)": "must be a model, not str.*load_model",
    "ragcn.predict(clip, model)": "must be a model, not Clip",
    "ragcn.evaluate(few, model)": "must be a model, not Clips",
    "ragcn.robustness(few, model)": "must be a model, not Clips",
    "ragcn.evaluate(model, few, 'random')": "Condition",
    "ragcn.robustness(model, few, ['frame'])": "Condition",
    "ragcn.ablate('delta', demo, seeds=2)": "range",
    "ragcn.ablate(demo, 'delta')": r"Unknown sweep \(a Dataset\)",
    "ragcn.hold_out(few, 0.2)": "Unknown subject '0.2'",
    "ragcn.train(few, validation=few[:2])": "2 validation clips are also training clips",
    "ragcn.explain(model, clip, against='throw')": "against itself",
    "ragcn.explain(model, clip).activated(30)": "between 0 and 1",
    "ragcn.save_model('a', model)": "must be a model",
    "ragcn.load_model(model)": "name or a path",
    "ragcn.explain(model, clip).save('a') or ragcn.load_model('a')": "Explanation.load",
    "ragcn.data.write_csv('a.csv', clip)": "must be a clip",
    "viz.save('a.pdf', ragcn.explain(model, clip))": "must be a path",
}


@pytest.mark.parametrize("code", SLIPS)
def test_a_slip(code, demo, few, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {"demo": demo, "few": few, "clip": demo.test.first("throw"), "model": ragcn.load_model("demo-1s")}
    with pytest.raises(ragcn.RagcnError, match=SLIPS[code]):
        eval(code, {"ragcn": ragcn, "viz": viz, **given})
