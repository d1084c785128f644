import gymnasium
import numpy as np
import pytest
import torch

import skillstack
from skillstack import Box, Discrete, Hierarchy, Policy, SkillstackError
from tests.environments import clocks
from tests.parts import level, stored_rows, trained

TWO_LEVELS = {"top": level(), "low": level(command=Box(1), control_interval=3)}


def test_zeros_are_no_command_on_a_sphere():
    stack = Hierarchy(clocks({}).spaces, {"only": level(command=skillstack.Sphere(2))})
    with pytest.raises(SkillstackError, match="a vector of zeros has none"):
        Policy(stack).act(np.zeros(3), [0, 0])


def test_it_acts_as_the_control_loop_does():
    stack = trained(clocks({"length": 7}), 14, **TWO_LEVELS)
    rows, policy = stored_rows(stack.levels["low"]), Policy(stack)
    for row in rows:
        assert policy.act(row["observation", "body"].numpy()) == pytest.approx(
            row["action"].numpy()
        )
        if row["truncated"]:
            policy.reset()


@pytest.mark.parametrize("instances", [[1], [False, True]])
def test_one_instance_of_a_batch_can_be_reset(instances):
    policy, batch = Policy(Hierarchy(clocks({}).spaces, TWO_LEVELS)), np.zeros((2, 3))
    policy.act(batch)
    policy.reset(instances)
    assert policy.act(batch)[:, 0] == pytest.approx([0.01, 0])


@pytest.mark.parametrize(
    ("instances", "message"),
    [
        ([0, 0, 1], "could be a mask or indices"),
        ([0, 0, 0], "could be a mask or indices"),
        ([0.0, 1.0, 0.0], "could be a mask or indices"),
        ([True, False], "a mask of 3 booleans"),
        ([3], "indices from 0 to 2"),
        ([0.5], "indices from 0 to 2"),
    ],
)
def test_a_reset_that_could_mean_two_things_or_nothing_is_refused(instances, message):
    policy = Policy(Hierarchy(clocks({}).spaces, TWO_LEVELS))
    policy.act(np.zeros((3, 3)))
    with pytest.raises(SkillstackError, match=message):
        policy.reset(instances)
    policy.reset([0, 1])
    assert policy.act(np.zeros((3, 3)))[:, 0] == pytest.approx([0, 0, 0.01])


def test_loading_and_acting_leave_the_seed_that_waits_for_cuda(skills_run, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: False)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", (seeds := []).append)
    torch.manual_seed(123)
    skillstack.load(skills_run).act({"body": [0, 0]}, [1, 0])
    assert seeds == [123]


def test_a_discrete_command_is_an_index():
    policy = Policy(Hierarchy(clocks({}).spaces, {"only": level(command=Discrete(3))}))
    policy.act(np.zeros((2, 3)), command=[2, 0])
    assert policy._control.carries[0].command.tolist() == [[0, 0, 1], [1, 0, 0]]


def test_a_loaded_run_takes_one_observation_or_a_batch(skills_run):
    policy, env = skillstack.load(skills_run), gymnasium.make("skillstack/PointMass-v0")
    observation, _ = env.reset(seed=0)
    streams = torch.get_rng_state()
    action = policy.act(observation, command=[1.0, 0.0])
    assert action in env.action_space
    policy.reset()
    np.testing.assert_array_equal(policy.act(observation, command=[1.0, 0.0]), action)
    batch, _ = gymnasium.make_vec("skillstack/PointMass-v0", 3).reset(seed=0)
    for command in ([0, 1], [[0, 1]] * 3, None):
        assert policy.act(batch, command).shape == (3, 2)
    assert torch.equal(torch.get_rng_state(), streams)


def test_unread_groups_may_be_left_out_and_a_direction_may_have_any_length(skills_run):
    whole = skillstack.load(skills_run).act({"body": [1, 0], "position": [5, 5]}, [0.6, 0.8])
    assert skillstack.load(skills_run).act({"body": [1, 0]}, [3, 4]) == pytest.approx(whole)


@pytest.mark.parametrize(
    ("observation", "command", "message"),
    [
        ({"position": [0, 0]}, [1, 0], r"observation\['body'\] is missing"),
        ({"body": [0, 0, 0], "position": [0, 0]}, [1, 0], r"has shape \(3,\), not \(2,\)"),
        ({"body": [0, 0], "position": [0, 0]}, [1, 0, 0], "2 finite numbers"),
        ({"body": [0, 0], "position": [0, 0]}, [[1, 0]] * 2, "2 commands for 1 observation"),
    ],
)
def test_mistakes_get_a_message(skills_run, observation, command, message):
    with pytest.raises(SkillstackError, match=message):
        skillstack.load(skills_run).act(observation, command)
