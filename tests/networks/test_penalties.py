import pytest
import torch
from torch import nn

from skillstack.networks.penalties import Penalties, WeightPenalty


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("weights", "expected"), [((1, 0, 0), 8**2 + 3**2), ((0, 1, 0), 13), ((1, 2, 3), 73 + 26 + 27)]
)
def test_penalties_on_a_matrix_with_singular_values_three_and_two(transposed, weights, expected):
    layer, matrix = nn.Linear(1, 1), torch.tensor([[0.0, 3], [2, 0], [0, 0]])
    layer.weight.data = matrix.T if transposed else matrix
    names = "orthogonal_weight", "l2_weight", "spectral_weight"
    assert (
        WeightPenalty(Penalties(**dict(zip(names, weights, strict=True))))(
            nn.Sequential(layer, nn.LayerNorm(3))
        ).item()
        == expected
    )
