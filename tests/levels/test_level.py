from functools import partial

import numpy as np
import pytest
import torch

from skillstack import (
    Box,
    Hierarchy,
    Interface,
    Policy,
    SkillstackError,
    Task,
    Trainer,
    make_environment,
)
from skillstack.levels.termination import Termination
from tests.environments import clocks
from tests.parts import Obedient, level, stored_rows, tiny_tdmpc2, trained


@pytest.mark.parametrize(
    ("interval", "probability", "expected"), [(4, 0, 4), (None, 0.1, 10), (3, 0.5, 1.75)]
)
def test_expected_decisions(interval, probability, expected):
    assert Termination(interval, probability).expected_decisions == pytest.approx(expected)


def test_the_reward_is_the_sum_of_the_objectives_at_their_scheduled_weights():
    fading = partial(Task, scale={"start": 1, "end": 0, "steps": 8})
    objectives = {"fading": fading, "steady": partial(Task, scale=10)}
    stack = trained(clocks({}), 6, only=level(objectives=objectives))
    assert stack.top.replay.sample(5)["reward"].tolist() == [[10.25] * 5]


def test_termination_probability_releases_at_its_rate_and_draws_a_new_command():
    environment = clocks(*[{"length": 10_000}] * 20)
    only = level(command=Box(1), termination_probability=0.2)
    rows = stored_rows(trained(environment, 4000, only=only).top).reshape(-1, 20)
    assert rows["released"].float().mean() == pytest.approx(0.2, abs=0.02)
    assert torch.equal(rows["command"][..., 0].diff(dim=0) != 0, rows["released"][:-1])


def test_an_objective_can_release_control():
    class UntilEven(Task):
        def releases(self, observation, command):
            return observation["body"][:, 2] % 2 == 0

    low = level(command=Box(1), objectives={"even": UntilEven})
    stack = trained(clocks({"length": 5}), 5, top=level(), low=low)
    assert stored_rows(stack.top)["duration"].tolist() == [2, 2, 1]


@pytest.mark.parametrize("explore", [False, True])
def test_exploring_is_a_switch_apart_from_freezing(explore):
    environment = clocks({})
    frozen = level(partial(tiny_tdmpc2, act_with="prior"), frozen=True, explore=explore)
    stack = Hierarchy(environment.spaces, {"only": frozen})
    Trainer(stack, environment).run(5)
    observation = {"body": torch.zeros(2, 3)}
    actions = stack.top.act(observation, torch.zeros(2, 0), torch.zeros(2, 1, 1), True).action
    assert (actions[0] != actions[1]) == explore
    assert len(stack.top.replay) == 0


def test_action_scale_narrows_what_the_environment_gets_and_not_what_is_stored():
    environment = make_environment("Mimic-v0", 1)  # its actions run from 10 to 30
    stack = trained(environment, 1, only=level(Obedient, command=Box(1), action_scale=0.25))
    assert stored_rows(stack.top)["action"] == stored_rows(stack.top)["command"]
    actions = Policy(stack).act(np.zeros((2, 1)), command=[[-1], [1]])
    assert actions.tolist() == [[17.5], [22.5]]


def test_action_scale_is_refused_where_it_would_make_no_valid_action():
    scaled, low = level(action_scale=0.5), level(command=Box(1))
    discrete = make_environment("Mimic-v0", 1, kwargs={"discrete": True})
    for spaces, below in [(discrete.spaces, {}), (clocks({}).spaces, {"low": low})]:
        with pytest.raises(SkillstackError, match=r"levels\.top: action_scale is for a bottom"):
            Hierarchy(spaces, {"top": scaled} | below)


def test_a_level_above_one_without_commands_is_refused():
    with pytest.raises(SkillstackError, match=r"levels\.top: The level below takes no command"):
        Hierarchy(clocks({}).spaces, {"top": level(), "low": level()})


@pytest.mark.parametrize("name", ["train", "items", "learner", "a.b"])
def test_a_name_that_would_clash_is_refused(name):
    for levels in ({name: level()}, {"only": level(objectives={name: Task})}):
        with pytest.raises(SkillstackError, match="Choose another name"):
            Hierarchy(clocks({}).spaces, levels)


def test_in_python_a_misspelt_group_is_refused_and_an_absent_one_is_warned_of():
    interface = Interface({"body": 2, "position": 2}, Box(1))
    assert list(interface.groups(None, hide=["position", "goal"])) == ["body"]
    for hide in (["postion"], [0, 1]):
        with pytest.raises(SkillstackError, match="hide names"):
            interface.groups(None, hide)
    with pytest.warns(match="hide names 'camera'"):
        interface.groups(None, ["camera"])
