import pytest

import ragcn
import viz


@pytest.fixture(scope="module")
def model():
    return ragcn.load_model("demo-3s")


@pytest.fixture(scope="module")
def clips(demo):
    return ragcn.Clips.of([demo.test.first(label) for label in ("throw", "wave", "kick", "handshake")])


@pytest.fixture
def explorer(model, clips):
    return viz.explorer(model, clips)
