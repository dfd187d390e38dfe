"""How well `scan` reads test clips joined end to end, and the CPU time of a study, an audit and a scan.

python -m benchmarks.analysis [utd-mhad | demo]
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ragcn

REPEATS = 10


def timed(name: str, work: Callable[[], Any]) -> Any:
    started = time.process_time()
    result = work()
    print(f"{name}: {time.process_time() - started:.1f} s of CPU")
    return result


def joined_clips(model: ragcn.RAGCN, clips: ragcn.Clips) -> None:
    """One recording for each subject, of all their clips in a random order."""
    random, frames, actions, seconds = np.random.default_rng(0), [], [], 0.0
    for subject in dict.fromkeys(clips.subjects):
        own = list(clips.take(random.permutation([at for at, each in enumerate(clips.subjects) if each == subject])))
        scanned = ragcn.scan(model, ragcn.edit.join(own), progress=False)
        owner = np.repeat(np.arange(len(own)), [clip.frames for clip in own])
        labels = np.array([clip.label for clip in own])
        frames += list(scanned.idxmax(axis=1) == labels[owner])
        actions += list(scanned.groupby(owner).mean().idxmax(axis=1) == labels)
        seconds += len(scanned) / own[0].fps
    print(f"{seconds / 60:.0f} min joined: {np.mean(frames):.1%} of frames, {np.mean(actions):.1%} of actions right")


def repeated_clips(model: ragcn.RAGCN, clips: ragcn.Clips) -> None:
    recordings = [ragcn.edit.join([clip] * REPEATS) for clip in clips]
    squeezed = np.array(model.classes)[ragcn.inference.logits(model, recordings)[:, 0].argmax(dim=1)]
    scanned = np.array([ragcn.scan(model, each, progress=False).mean().idxmax() for each in recordings])
    print(
        f"{len(clips)} clips, each repeated {REPEATS} times: {np.mean(squeezed == clips.labels):.1%} right in one "
        f"window, {np.mean(scanned == clips.labels):.1%} scanned"
    )


def main(name: str = "utd-mhad") -> None:
    data, model = ragcn.load_dataset(name), ragcn.load_model(f"{name}-3s", "cpu")
    print(timed("study", lambda: ragcn.study(model, data.test, progress=False)))
    print(timed("audit", lambda: ragcn.audit(model, data, progress=False)))
    timed("scan", lambda: joined_clips(model, data.test))
    repeated_clips(model, data.test[::11])


if __name__ == "__main__":
    main(*sys.argv[1:])
