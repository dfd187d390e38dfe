"""The plain dense network that the authors' checkpoints describe: the baseline for speed and for equal outputs.

Parameter names are those of the checkpoints, so `state_dict()` is a file that `ragcn.load_model` imports.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ragcn import Clip
from ragcn.core.layouts import layout
from ragcn.nn.graph import normalized_adjacency

FRAMES, JOINTS, BODIES, CLASSES, DISTANCES, WINDOW = 300, 25, 2, 60, 3, 5


def pad(clips: Sequence[Clip], frames: int = FRAMES) -> Tensor:
    """(clip, coord, frame, joint, body), with zeros for all that is absent."""
    padded = torch.zeros(len(clips), frames, BODIES, JOINTS, 3)
    for index, clip in enumerate(clips):
        padded[index, : clip.frames, : clip.bodies] = torch.from_numpy(np.nan_to_num(clip.positions))
    return padded.permute(0, 4, 1, 3, 2).contiguous()


class DenseLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, first: bool) -> None:
        super().__init__()
        self.gcn = nn.ModuleDict({"conv": nn.Conv2d(inputs, DISTANCES * outputs, 1)})
        temporal = nn.Conv2d(outputs, outputs, (WINDOW, 1), (stride, 1), (WINDOW // 2, 0))
        self.tcn = nn.Sequential(
            nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), nn.Identity(), temporal, nn.BatchNorm2d(outputs)
        )
        self.residual: nn.Module | None = None if first else nn.Identity()
        if stride > 1:
            self.residual = nn.Sequential(nn.Conv2d(inputs, outputs, 1, (stride, 1)), nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        y = self.gcn["conv"](x).unflatten(1, (DISTANCES, -1))
        y = self.tcn(torch.einsum("ndctv,dvw->nctw", y, edges).contiguous())
        return F.relu(y if self.residual is None else y + self.residual(x), inplace=True)


class DenseStream(nn.Module):
    A: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("A", normalized_adjacency(layout("ntu25"), DISTANCES - 1))
        self.data_bn = nn.BatchNorm1d(BODIES * JOINTS * 9)
        channels = [9, *[width] * 4, *[2 * width] * 3, *[4 * width] * 3]
        self.st_gcn_networks = nn.ModuleList(
            DenseLayer(channels[index], channels[index + 1], 2 if index in (4, 7) else 1, index == 0)
            for index in range(10)
        )
        self.edge_importance = nn.ParameterList(torch.ones_like(self.A) for _ in range(10))
        self.fcn = nn.Conv2d(channels[-1], CLASSES, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        clips, channels, frames = x.shape[:3]
        x = self.data_bn(x.permute(0, 4, 3, 1, 2).reshape(clips, -1, frames))
        x = x.view(clips * BODIES, JOINTS, channels, frames).permute(0, 2, 3, 1).contiguous()
        for layer, importance in zip(self.st_gcn_networks, self.edge_importance, strict=True):
            x = layer(x, self.A * importance)
        features = x.unflatten(0, (clips, BODIES))
        return self.fcn(features.mean(dim=(1, 3, 4))[..., None, None]).flatten(1), features


class DenseRAGCN(nn.Module):
    def __init__(self, streams: int, width: int) -> None:
        super().__init__()
        self.streams = [DenseStream(width) for _ in range(streams)]
        self.stgcn_stream = nn.ModuleList(self.streams)
        masks = [torch.rand(FRAMES * JOINTS * BODIES) > (0.2 if index else -1) for index in range(streams)]
        self.mask_stream = nn.ParameterList(nn.Parameter(mask.float(), requires_grad=False) for mask in masks)

    @staticmethod
    def seeded(streams: int = 3, width: int = 64) -> "DenseRAGCN":
        """In eval mode, with weights that keep activations near 1 and biases that make the padding count."""
        torch.manual_seed(0)
        network = DenseRAGCN(streams, width).eval()
        for name, tensor in network.state_dict().items():
            if name.endswith(("bias", "running_mean")):
                tensor.normal_(0, 0.1)
        return network

    def forward(self, x: Tensor, visible: Tensor | float = 1.0) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """The summed logits, and each stream's logits and (clip, body, channel, step, joint) features."""
        x = torch.cat([x, F.pad(x.diff(dim=2), (0, 0, 0, 0, 0, 1)), x - x[:, :, :, 1:2]], dim=1) * visible
        masks = [mask.view(FRAMES, JOINTS, BODIES)[: x.shape[2]] for mask in self.mask_stream]
        scores, features = zip(
            *(stream(x * mask) for stream, mask in zip(self.stgcn_stream, masks, strict=True)), strict=True
        )
        return torch.stack(scores).sum(dim=0), list(scores), list(features)
