import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torchrl.modules import SimplicialNormalization
from torchrl.modules.models.tdmpc2 import symlog_two_hot_decode
from torchrl.objectives.tdmpc2 import symlog_two_hot_cross_entropy

from skillstack import SkillstackError
from skillstack.core.optimizer import Optimizer
from skillstack.networks.blocks import SimNorm
from skillstack.networks.normalizers import Normalizer, RunningScale
from skillstack.networks.tanh import LARGE, Tanh
from skillstack.networks.two_hot import TwoHot


def test_simnorm_is_torchrls_with_the_features_in_another_order():
    features, order = torch.randn(5, 12), torch.arange(12).reshape(4, 3).T.flatten()
    assert_close(SimNorm(4)(features)[:, order], SimplicialNormalization(4)(features[:, order]))


def test_two_hot_agrees_with_torchrl():
    two_hot, logits = TwoHot(21, 5), torch.randn(6, 21)
    target = torch.tensor([0, 0.3, -7.5, 40, 1e6, -1e6])
    assert_close(two_hot.decode(logits), symlog_two_hot_decode(logits, -5, 5, 21)[:, 0])
    expected = symlog_two_hot_cross_entropy(logits, target[:, None], -5, 5, 21)
    assert_close(two_hot.loss(logits, target), expected[:, 0])


def test_normalizer_agrees_with_numpy_in_any_unit():
    values = torch.randn(300, 3) * torch.tensor([1e-6, 1, 1e6]) + torch.tensor([0, 100, -3e6])
    normalizer = Normalizer(3)
    for batch in values.split([1, 7, 92, 200]):
        normalizer.update(batch)
    exact = values.double().numpy()
    expected = (exact - exact.mean(0)) / exact.std(0)
    np.testing.assert_allclose(normalizer(values), expected, atol=2e-3)


def test_a_constant_entry_normalises_to_about_nothing():
    normalizer, values = Normalizer(2), torch.tensor([[0.0, 9.81]]).repeat(7, 1)
    for _ in range(50):
        normalizer.update(values)
    assert normalizer(values).abs().max() < 0.2


def test_running_scale_is_the_spread_from_the_5th_to_the_95th_percentile():
    scale = RunningScale(rate=0.5)
    scale.update(torch.arange(101.0))
    assert scale.value == (1 + 90) / 2


def test_a_gradient_that_is_not_finite_changes_no_weight():
    weight = nn.Parameter(torch.zeros(2))
    optimizer = Optimizer("critic", [([weight], 1)], learning_rate=0.1)
    with pytest.raises(SkillstackError, match="gradient of the critic is not finite"):
        optimizer.step(weight.sqrt().sum())
    assert weight.tolist() == [0, 0]


def test_optimizer_agrees_with_torchs_clipping_and_adam():
    ours, theirs = (nn.ParameterList([torch.ones(2), torch.ones(3)]) for _ in range(2))
    optimizer = Optimizer("model", [([ours[0]], 0.5), ([ours[1]], 1)], 0.1, max_gradient_norm=3)
    adam = torch.optim.Adam([{"params": theirs[0], "lr": 0.05}, {"params": theirs[1], "lr": 0.1}])
    for size in (100, 0.1, -2):
        optimizer.step(size * torch.cat(list(ours)).square().sum())
        adam.zero_grad()
        (size * torch.cat(list(theirs)).square().sum()).backward()
        nn.utils.clip_grad_norm_(theirs, 3)
        adam.step()
    assert_close(list(ours), list(theirs))


def test_the_quick_tanh_has_the_values_and_gradients_of_pytorchs():
    inputs, weights = (5 * torch.randn(LARGE)).requires_grad_(), torch.randn(LARGE)
    ours, theirs = Tanh()(inputs), inputs.tanh()
    assert type(ours.grad_fn) is not type(theirs.grad_fn)
    assert_close(ours, theirs, rtol=0, atol=3e-7)
    assert_close(*(torch.autograd.grad(each @ weights, inputs) for each in (ours, theirs)))
