import itertools

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ragcn import Skeleton
from ragcn.nn.graph import ALPHA, GraphConv, normalized_adjacency


def ring(skeleton, joint, distance):
    """The joints exactly `distance` bones away, by a plain search."""
    seen = front = {joint}
    for _ in range(distance):
        front = {b for bone in skeleton.bones for a, b in (bone, bone[::-1]) if a in front} - seen
        seen = seen | front
    return front


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sets(st.sampled_from(list(itertools.combinations(range(6), 2)))), st.integers(0, 3))
def test_equation_2_equals_a_loop_over_equation_1s_neighbours(bones, max_distance):
    torch.manual_seed(0)
    skeleton = Skeleton(list("abcdef"), sorted(bones))
    conv = GraphConv(3, 5, normalized_adjacency(skeleton, max_distance)).requires_grad_(False)
    conv.importance.uniform_(0.5, 1.5)
    conv.bias.normal_()
    x = torch.randn(2, 3, 4, 6)

    expected = torch.zeros(2, 5, 4, 6)
    for root, distance in itertools.product(range(6), range(max_distance + 1)):
        for other in ring(skeleton, root, distance):
            sizes = [len(ring(skeleton, joint, distance)) + ALPHA for joint in (root, other)]
            message = (
                torch.einsum("oc,nct->not", conv.weight[:, distance], x[..., other]) + conv.bias[distance, :, None]
            )
            expected[..., root] += message * conv.importance[distance, other, root] / (sizes[0] * sizes[1]) ** 0.5
    torch.testing.assert_close(conv(x), expected)
