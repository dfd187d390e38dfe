import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ragcn import RagcnError, load_dataset, read_clip
from ragcn.data import register_reader
from ragcn.data.formats import readers

POSES = np.arange(1.0, 69).reshape(2, 17, 2)
MANUAL = Path(__file__).parents[2] / "docs" / "formats.md"
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def no_readers_left_behind(monkeypatch):
    monkeypatch.setattr(readers, "_registered", {})


def test_the_manual_s_example(tmp_path):
    for label, poses in (("wave", POSES), ("kick", POSES + 1), ("empty", POSES[:0])):
        (tmp_path / label).mkdir()
        (tmp_path / label / f"{label}.json").write_text(json.dumps({"rate": 25, "poses": poses.tolist()}))
    with pytest.raises(RagcnError, match="register_reader"):
        read_clip(tmp_path / "wave/wave.json")
    exec(re.search(r"## Add a reader.*?```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1], {})
    clip = read_clip(tmp_path / "wave/wave.json")
    assert (clip.name, clip.fps, read_clip(tmp_path / "wave/wave.json", fps=50).fps) == ("wave", 25, 50)
    assert_array_equal(clip.positions[:, 0], POSES)
    data = load_dataset(tmp_path, test_subjects=[])
    assert sorted(data.train.labels) == ["kick", "wave"]
    assert any("empty.json: there are no poses" in note.reason for note in data.notes)
    assert read_clip(Path(__file__).with_name("inputs") / "alphapose-results.json").bodies == 2


def test_a_cached_conversion_does_not_outlive_its_reader(tmp_path):
    (tmp_path / "wave").mkdir()
    (tmp_path / "wave" / "a.Pose").write_text("anything")
    for scale in (1, 2):
        register_reader("pose", lambda file, options, scale=scale: options.clip(scale * POSES, "coco17", file.stem))
        assert_array_equal(load_dataset(tmp_path, test_subjects=[]).train[0].positions[:, 0], scale * POSES)
    assert len(readers._registered) == 1


def test_a_reader_may_return_several_clips(tmp_path):
    def read(file, options):
        return [options.clip(POSES + at, "coco17", name, label=name) for at, name in enumerate(file.text().split())]

    register_reader(".many", read)
    (path := tmp_path / "a.many").write_text("wave kick")
    assert load_dataset(path, test_subjects=[]).classes == ("kick", "wave")
    with pytest.raises(RagcnError, match=r"a\.many: it holds 2 clips\. load_dataset"):
        read_clip(path)
    path.write_text("wave wave")
    with pytest.raises(RagcnError, match="the same name"):
        read_clip(path)
