import pytest
import torch

import ragcn
from ragcn.attribution import CustomModel


def build(kind, clip):
    torch.manual_seed(0)
    if kind == "custom":
        return CustomModel(torch.nn.Linear(75, 2), "ntu25", ["a", "b"], to_input=lambda x: x.mean((1, 2)).flatten(1))
    return ragcn.RAGCN(ragcn.Config.from_recipe(kind, width=4, streams=1, frames=120), clip.skeleton, ["a", "b"])


@pytest.mark.parametrize("kind", ["default", "paper", "custom"])
@pytest.mark.parametrize("baseline", ["still", "zeros"])
def test_a_baseline_works_whether_or_not_the_model_centres_its_clips(demo, kind, baseline):
    clip = demo.test[0]
    model = build(kind, clip)
    found = ragcn.explain(model, clip, "deeplift", baseline=baseline)
    assert float(found.score.sum()) == pytest.approx(found.logit - found.baseline_logit, abs=1e-4)
    assert abs(ragcn.explain(model, clip, "feature_ablation", baseline=baseline, by="part").score).max() > 0
