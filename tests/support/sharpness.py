"""How sharp a model's first stream is on UTD-MHAD."""

import numpy as np

import ragcn

RIGHT_ARM_ACTIONS = (1, 2, 3, 5, 8, 9, 10, 11, 19, 20)  # UTD-MHAD's numbers


def right_arm_share(model: ragcn.RAGCN, clips: ragcn.Clips) -> float:
    """The mean share of stream 1's positive CAM on the right arm, in UTD-MHAD classes that move nothing else."""
    classes = [clips.classes[number - 1] for number in RIGHT_ARM_ACTIONS]
    chosen = clips.take(index for index, label in enumerate(clips.labels) if label in classes)
    by_joint = np.array([np.asarray(cam.streams)[0].clip(0).sum(axis=(0, 1)) for cam in ragcn.explain(model, chosen)])
    return float((by_joint[:, model.skeleton.indices("right arm")].sum(axis=1) / by_joint.sum(axis=1)).mean())
