import math
from functools import partial

import pytest
import torch
from torch.distributions import Normal, TanhTransform, TransformedDistribution
from torch.testing import assert_close

from skillstack import Box, Discrete, make_environment
from skillstack.levels.learners.sac import soft_value
from skillstack.networks.heads import Categorical, SquashedGaussian
from tests.parts import level, tiny_sac, trained


def test_the_soft_value_of_discrete_actions_is_exact():
    policy = Categorical(Discrete(2)).expectation(torch.tensor([[0.25, 0.75]]).log())
    q = torch.tensor([[[4.0], [9]], [[5], [8]]])
    entropy = -0.25 * math.log(0.25) - 0.75 * math.log(0.75)
    assert soft_value(policy, q, torch.tensor(2.0)).item() == pytest.approx(1 + 6 + 2 * entropy)


def test_the_density_of_a_squashed_action_equals_torchs():
    mean, log_std = 0.5 * torch.randn(2, 20, 3).double()
    policy = SquashedGaussian(Box(3)).expectation(torch.cat([mean, log_std], dim=-1))
    expected = TransformedDistribution(Normal(mean, log_std.exp()), TanhTransform())
    assert_close(policy.log_probs, expected.log_prob(policy.actions).sum(-1))


@pytest.mark.parametrize(("max_std", "expected"), [(None, 0.25), (0.25, 0.125), (1.0, 0.2)])
def test_max_std_limits_the_noise(max_std, expected):
    learner = partial(tiny_sac, max_std=max_std)
    top = trained(environment := make_environment("Mimic-v0", 4), 4, only=level(learner)).top
    mean, log_std = (last := top.learner.actor[-1]).bias.data.chunk(2)
    last.weight.data.zero_(), mean.zero_(), log_std.fill_(math.log(0.25))
    seen = {name: x.repeat_interleave(1000, 0) for name, x in environment.reset(0).items()}
    draws = top.learner.act(seen, torch.zeros(4000, 0), torch.zeros(4000, 0), True).notes["draw"]
    assert draws.std().item() == pytest.approx(expected, rel=0.05)


def test_the_target_entropy_can_be_given_for_each_dimension():
    def temperature(**target):
        torch.manual_seed(0)
        learner, environment = (
            partial(tiny_sac, **target),
            make_environment("skillstack/PointMass-v0", 4),
        )
        return trained(environment, 300, only=level(learner)).top.learner.log_temperature.item()

    each, both = temperature(entropy_per_dimension=0.5), temperature(target_entropy=1.0)
    assert each == both != temperature(target_entropy=0.5)


def test_the_targets_trail_the_critics_at_their_rate():
    learner = partial(tiny_sac, target_rate=0.25)
    top = trained(make_environment("Mimic-v0", 4), 200, only=level(learner)).top
    before = top.learner.target_critics.weights[0].clone()
    top.learn(4)
    expected = 0.75 * before + 0.25 * top.learner.critics.weights[0]
    assert_close(top.learner.target_critics.weights[0], expected)


@pytest.mark.parametrize(("discrete", "target"), [(False, -0.5), (False, 0.3), (True, 0.5)])
@pytest.mark.long_run(but=["False--0.5", "True-0.5"])
def test_the_temperature_brings_the_entropy_to_its_target(discrete, target):
    environment = make_environment("Mimic-v0", 4, kwargs={"discrete": discrete})
    learner = partial(tiny_sac, target_entropy=target, learning_rate=0.02, initial_temperature=0.5)
    top = trained(environment, 1200, only=level(learner, discount=0)).top
    entropies = torch.stack([top.learn(4)["learner/entropy"] for _ in range(30)])
    assert entropies.mean().item() == pytest.approx(target, abs=0.1)
