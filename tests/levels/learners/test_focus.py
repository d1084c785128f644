from functools import partial

import pytest
import torch
from tensordict import TensorDict

from skillstack import Box, Policy, WorstGroup, make_environment
from skillstack.levels.interface import Interface
from tests.parts import level, tiny_ppo, trained


@pytest.mark.parametrize(("others", "expected"), [(0, [0, 0, 0, 4]), (0.2, [0.5, 0.5, 0.5, 2.5])])
def test_the_group_with_the_lowest_mean_is_chosen_among_those_with_rows(others, expected):
    rollout = TensorDict({"observation": {"task": torch.eye(3)[[0, 0, 0, 2]]}}, [4])
    focus = WorstGroup(Interface({"task": 3}, Box(1)), others=others)
    weights, metrics = focus(rollout, torch.tensor([-5.0, 6, 8, 2]))
    assert weights.tolist() == pytest.approx(expected)
    assert metrics == {"worst_group": 2, "worst_return": 2}


@pytest.mark.parametrize(("focus", "expected"), [(None, -0.5), (WorstGroup, 0.5)])
def test_a_policy_that_cannot_tell_groups_apart_serves_the_most_or_the_worst(focus, expected):
    common = {"kwargs": {"target": -0.5, "bonus": 3}}
    tasks = {"a": common, "b": common, "c": common, "rare": {"kwargs": {"target": 0.5}}}
    environment = make_environment("Target-v0", 16, tasks=tasks)
    learner = partial(tiny_ppo, privileged=["task"], focus=focus)
    stack = trained(environment, 5120, only=level(learner, discount=0.1))
    assert Policy(stack).act([0, 0]).item() == pytest.approx(expected, abs=0.2)
