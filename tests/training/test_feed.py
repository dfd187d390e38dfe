import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ragcn
from ragcn import Clip, Config, Skeleton
from ragcn.devices import Hardware
from ragcn.nn.prepare import Batch, Intake
from ragcn.nn.reel import Reel
from ragcn.nn.reference import ReferenceBody
from ragcn.training.augment import augment
from ragcn.training.batches import Feed, prepare_reel
from tests.support import faults

LEG = Skeleton(["hip", "knee", "foot"], [(0, 1), (1, 2)])
CPU = Hardware(torch.device("cpu"), torch.float32)
SHAPES = st.lists(st.tuples(st.integers(1, 40), st.integers(1, 2), st.sampled_from([0, 0.3, 0.9, 1])), min_size=1)


class OneWorker(Hardware):
    loader_workers = 1


def leg_clip(frames, bodies, hidden, coords=3):
    generator = np.random.default_rng([frames, bodies])
    clip = Clip(generator.normal(5, 1, (frames, bodies, 3, coords)), LEG)
    clip.positions[generator.random((frames, bodies, 3)) < hidden] = np.nan
    return clip


def feed_of(clips, hardware=CPU, **changes):
    model = ragcn.load_model("demo-1s", "cpu")
    model.config = model.config.replace(batch_size=7, **changes)
    return Feed(clips, torch.arange(len(clips)), model.prepare, hardware)


def contents(steps):
    return [(step.batch.positions, step.batch.present, step.labels, step.masked) for step in steps]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SHAPES, st.sampled_from([2, 3]), st.booleans(), st.booleans(), st.booleans(), st.sampled_from([0, 3]))
def test_training_prepares_a_batch_as_inference_does(shapes, coords, resample, normalize, fill_gaps, body_slots):
    config = Config(
        frames=16, repair=False, resample=resample, normalize=normalize, fill_gaps=fill_gaps, body_slots=body_slots
    )
    prepare = Intake("leg", config, LEG, coords, ReferenceBody.fit([leg_clip(9, 1, 0, coords)]))
    clips = [leg_clip(*shape, coords) for shape in shapes]
    together = prepare_reel(Reel.of([clip.upright for clip in clips]), prepare)
    alone = Batch.collate([prepare(clip) for clip in clips])
    torch.testing.assert_close(vars(together), vars(alone), atol=1e-5, rtol=1e-5)


def test_each_clip_gets_its_own_trim_and_its_bodies_stay_in_step():
    time = np.arange(101, dtype=np.float32)[:, None, None, None] * np.ones((2, 3, 3), np.float32)
    config = Config(train_degraded=False, trim=0.12, time_warp=0.12)
    reel = augment(Reel.of([time] * 50), LEG, config, np.random.default_rng(0))
    assert 77 <= reel.frames.min() < 85 and 93 < reel.frames.max() <= 101
    for index in range(50):
        heights = reel.clip(index)[1, 0]
        np.testing.assert_array_equal(heights[0], heights[1])
        assert (np.diff(heights[0]) > 0.3).all()
        assert 0 <= heights[0, 0] <= 12


def test_degradations_come_at_their_stated_rates(demo):
    clip = demo.train.first("wave")
    positions = clip.upright[:20]
    reel = augment(Reel.of([positions] * 2000), clip.skeleton, Config(augment=False), np.random.default_rng(0))
    changed = np.stack([reel.clip(index).T for index in range(2000)])
    hidden = np.isnan(changed[..., 0])
    assert (np.abs(changed - positions) > 0).any(axis=(1, 2, 3, 4)).mean() == pytest.approx(0.3, abs=0.04)
    assert hidden.all(axis=(2, 3)).any(axis=1).mean() == pytest.approx(0.3, abs=0.04)
    assert hidden.all(axis=1).any(axis=(1, 2)).mean() == pytest.approx(0.2, abs=0.04)
    assert hidden.any(axis=(1, 2, 3)).mean() == pytest.approx(1 - 0.7 * 0.85 * 0.8, abs=0.04)


def test_processes_share_each_batch_without_overlap(few):
    whole, first, second = (
        [step.indices.tolist() for step in feed_of(few, Hardware(CPU.device, CPU.dtype, *part)).epoch([0])]
        for part in ((0, 1), (0, 2), (1, 2))
    )
    assert sorted(index for batch in whole for index in batch) == list(range(len(few)))
    assert (first, second) == ([batch[::2] for batch in whole], [batch[1::2] for batch in whole])


def test_an_epoch_depends_on_neither_earlier_epochs_nor_workers(few):
    fresh = contents(feed_of(few).epoch([1]))
    for hardware in (CPU, OneWorker(CPU.device, CPU.dtype)):
        feed, state = feed_of(few, hardware), torch.get_rng_state()
        earlier = contents(feed.epoch([0]))
        torch.testing.assert_close(contents(feed.epoch([1])), fresh, atol=0, rtol=0)
        assert not torch.equal(earlier[0][0], fresh[0][0])
        assert torch.equal(torch.get_rng_state(), state)


class NotesItsReaders(list):
    def __getitem__(self, index):
        (self.folder / str(os.getpid())).touch()
        return super().__getitem__(index)


def test_workers_last_from_one_epoch_to_the_next(few, tmp_path):
    clips = NotesItsReaders(few)
    clips.folder = tmp_path
    feed = feed_of(clips, OneWorker(CPU.device, CPU.dtype))
    for epoch in range(3):
        list(feed.epoch([epoch]))
    (reader,) = tmp_path.iterdir()
    assert reader.name != str(os.getpid())


def test_training_clips_are_repaired(few):
    haunted = [faults.ghost(clip) for clip in few]
    torch.testing.assert_close(*(contents(feed_of(clips, repair=True).epoch([0])) for clips in (haunted, few)))


@pytest.mark.parametrize("processes", [1, 32, 4096])
def test_the_worker_count_is_never_negative(processes):
    assert 0 <= Hardware(torch.device("cuda"), torch.float32, 0, processes).loader_workers <= 4


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need the guard")
def test_a_script_without_a_main_guard_trains_with_workers(tmp_path, tiny):
    script = tmp_path / "script.py"
    script.write_text(f"""
import ragcn, ragcn.devices
ragcn.devices.Hardware.loader_workers = 1
print("started", flush=True)
ragcn.train(ragcn.load_dataset("demo").train[:24], streams=1, calibrate=False, **{tiny})
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("started\n", "")
