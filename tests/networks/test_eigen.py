import pytest
import torch
from torch.testing import assert_close

from skillstack.networks.eigen import main_axes_by_powers


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("variances", "count"),
    [
        ([2], 1),
        ([1, 9], 2),
        ([0.999, 1], 2),
        ([1, 1, 1], 3),
        ([0, 0, 4], 3),
        ([0, 0], 2),
        ([0.5, 0.99, 1, 3], 2),
        ([0.9**n for n in range(128, 0, -1)], 16),
    ],
)
def test_powers_find_the_axes_that_a_matrix_was_built_from(variances, count, unit):
    variances = torch.tensor(variances, dtype=torch.float)
    turn = torch.linalg.qr(torch.randn(len(variances), len(variances))).Q
    found, axes = main_axes_by_powers(unit * (turn * variances) @ turn.T, count)
    kept = turn[:, -count:]
    assert_close(found / unit, variances[-count:])
    assert_close(axes.T @ axes, torch.eye(count))
    assert_close((axes * found / unit) @ axes.T, (kept * variances[-count:]) @ kept.T)
