from functools import partial

import pytest
import torch

from skillstack import GoalDistance, Hierarchy, Planner, SkillstackError, evaluate, make_environment
from skillstack.levels.learners.planner import idle_groups
from tests.parts import level, skill_level, trained

given = partial(Planner, reward=GoalDistance())


def test_it_reaches_goals_over_frozen_skills_with_no_training():
    skill = skill_level(control_interval=5, dads={"learning_rate": 1e-2})
    source = trained(make_environment("skillstack/PointMass-v0", 16), 3000, skill=skill)
    environment = make_environment("skillstack/PointGoal-v0", 16)
    stack = Hierarchy(environment.spaces, {"task": level(given), "skill": skill})
    stack.levels["skill"].load_state_dict(source.top.state_dict())
    assert evaluate(stack, environment, 16)["success_rate"] == 1


def test_it_learns_its_reward_while_the_skill_model_is_learned():
    environment = make_environment("skillstack/PointGoal-v0", 16)
    planner = partial(Planner, updates_per_step=0.04, learning_rate=3e-3)
    skill = skill_level(control_interval=5, dads={"learning_rate": 1e-2})
    levels = {"task": level(planner), "skill": skill}
    assert evaluate(trained(environment, 0, **levels), environment, 16)["success_rate"] < 0.5
    assert evaluate(trained(environment, 6000, **levels), environment, 16)["success_rate"] > 0.9


def test_the_borrowed_model_is_not_among_the_planners_weights():
    spaces = make_environment("skillstack/PointGoal-v0").spaces
    stack = Hierarchy(spaces, {"task": level(given), "skill": skill_level(control_interval=5)})
    assert not list(stack.top.parameters())


@pytest.mark.parametrize(
    ("below", "message"),
    [
        ({}, "needs a level with a DADS objective"),
        ({"skill": skill_level()}, "control_interval"),
        ({"skill": skill_level(control_interval=5)}, "no observation group 'goal'"),
    ],
)
def test_a_stack_that_it_cannot_plan_in_is_refused(below, message):
    spaces = make_environment("skillstack/PointMass-v0").spaces
    with pytest.raises(SkillstackError, match=message):
        Hierarchy(spaces, {"task": level(given), **below})


def near(_, after, command):
    return ((after["position"] - after["goal"]).norm(dim=-1) < 0.5).float()


def near_and_calm(before, after, command):
    return GoalDistance()(before, after, command) - after["body"].square().sum(-1)


@pytest.mark.parametrize(
    ("reward", "idle"),
    [
        (GoalDistance(), []),
        (near, []),
        (near_and_calm, ["body"]),
        (GoalDistance("body"), ["body", "goal"]),
    ],
)
def test_a_group_that_changes_every_plans_reward_alike_is_found(reward, idle):
    groups = {"body": 2, "goal": 2, "position": 2}
    assert idle_groups(reward, groups, ["position"], torch.zeros(64, 0)) == idle
