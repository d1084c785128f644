import math
from functools import partial

import pytest
import torch
from tensordict import TensorDict

from skillstack import Box, Goal, Goals, SkillstackError, Track, evaluate, make_environment
from skillstack.levels.interface import Interface
from tests.parts import LEARNERS, level, trained


def test_the_reward_falls_with_the_error_in_the_observations_units():
    track = Track(Interface({"velocity": 1}, Box(1), command=Goals([1], [3])), scale=2)
    rows = {"next_observation": {"velocity": [[2.0], [2.0]]}, "command": [[0.0], [1.0]]}
    rewards = track.reward(TensorDict(rows, [2]).apply(torch.as_tensor))
    assert rewards.tolist() == pytest.approx([2, 2 * math.exp(-4)])


def test_it_needs_commands_in_the_features_units():
    with pytest.raises(SkillstackError, match="command space is Goals"):
        Track(Interface({"velocity": 1}, Box(1), command=Box(1)))


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.long_run(but=["ppo"])
def test_every_learner_learns_to_track(name):
    environment = make_environment("skillstack/PointMass-v0", 32)
    learner = partial(LEARNERS[name], **{} if name == "ppo" else {"updates_per_step": 1 / 16})
    only = level(
        partial(learner, hide=["position"]),
        objectives={"track": partial(Track, features=["body"])},
        command=Goals([-0.7, -0.7], [0.7, 0.7]),
        discount=0.8,
        termination_probability=0.1,
    )
    figures = evaluate(trained(environment, 5000, only=only), environment, 16)
    assert figures["tracking_error"] < 0.25  # standing still has 0.7


@pytest.mark.parametrize("objective", [Track, Goal])
def test_a_commands_axes_are_in_the_order_of_the_features(objective):
    goals = Goals([-0.8, -0.5, -1], [0.8, 0.5, 1])
    interface = Interface({"turn": 1, "velocity": 2}, Box(1), command=goals)
    forwards = {"turn": torch.zeros(1, 1), "velocity": torch.tensor([[0.5, 0]])}
    built = objective(interface, features=["velocity", "turn"])
    error = built.error if objective is Track else built.distance
    assert error(forwards, goals.from_user(torch.tensor([0.5, 0, 0]))).item() < 1e-6
    assert list(interface.groups(["velocity", "turn"])) == ["velocity", "turn"]
