from dataclasses import replace
from functools import partial

import gymnasium
import numpy as np
import pytest
import torch

import skillstack as ss
from tests.parts import Obedient, level, skill_level, trained

learned = partial(
    ss.LearnedDynamics, width=32, batch_size=64, learning_rate=1e-2, updates_per_step=0.1
)
UNMODELLED = level(Obedient, command=ss.Sphere(2), control_interval=5)


def planner(**settings):
    defaults = {"reward": ss.GoalDistance(), "dynamics": learned, "random_fraction": 1.0}
    return level(partial(ss.Planner, search=ss.MPPI(3, 48, 6, 2, 5.0), **defaults | settings))


class Cliff(gymnasium.Wrapper):
    """Moving to the left faster than 0.4 m/s ends the episode."""

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated or observation["body"][0] < -0.4, truncated, info


def test_it_learns_every_group_the_duration_and_failure():
    vector = gymnasium.make_vec("skillstack/PointGoal-v0", 32, wrappers=[Cliff])
    stack = trained(ss.Environment(vector), 6000, task=planner(), skill=UNMODELLED)
    at_rest = {"body": torch.zeros(2, 2), "position": torch.zeros(2, 2), "goal": torch.ones(2, 2)}
    after, duration, failure, *_ = stack.top.learner.dynamics.predict(
        at_rest, torch.tensor([[1.0, 0], [-1, 0]])
    )
    # From rest, the speed after k steps is 1 - 0.8^k, and so passes 0.4 in the third.
    speeds = 1 - 0.8 ** np.arange(1, 6)
    assert after["body"][0].tolist() == pytest.approx([speeds[-1], 0], abs=0.07)
    assert after["position"][0].tolist() == pytest.approx([0.1 * speeds.sum(), 0], abs=0.04)
    assert after["goal"].detach().numpy() == pytest.approx(1, abs=1e-4)
    assert duration.tolist() == pytest.approx([5, 3], abs=0.5)
    assert failure[0] < 0.1 and failure[1] > 0.8


def speed(_, after, skill):
    return 20 * after["body"].square().sum(-1)


def test_it_reaches_goals_over_skills_with_no_model_and_a_cost_changes_how():
    environment = ss.make_environment("skillstack/PointGoal-v0", 32)
    stack = trained(environment, 4000, task=planner(), skill=UNMODELLED)
    careful = ss.Hierarchy(
        environment.spaces, {"task": planner(costs={"speed": speed}), "skill": UNMODELLED}
    )
    careful.load_state_dict(stack.state_dict())
    plain, slowed = (ss.evaluate(each, environment, 16) for each in (stack, careful))
    assert plain["success_rate"] > 0.9 and slowed["length_mean"] > 1.5 * plain["length_mean"]


class Risky(ss.SkillDynamics):
    """A skill is a move, and one to the right fails."""

    def __init__(self, interface):
        super().__init__(interface.groups(["position"]), interface.groups(["position"]))

    def predict(self, observation, skill):
        moved = {**observation, "position": observation["position"] + skill}
        return ss.Prediction(moved, 1.0, (skill[..., 0] > 0).float())


def upwards(_, after, skill):
    return 10 * skill[..., 1].relu()


@pytest.mark.parametrize(
    ("settings", "signs"),
    [
        ({"failure_cost": 0}, [1, 1]),
        ({"failure_cost": 50}, [-1, 1]),
        ({"failure_cost": 0, "costs": {"up": upwards}}, [1, -1]),
    ],
)
def test_failure_and_a_cost_on_the_skill_turn_the_plan(settings, signs):
    spaces = ss.make_environment("skillstack/PointGoal-v0").spaces
    stack = ss.Hierarchy(spaces, {"task": planner(dynamics=Risky, **settings), "skill": UNMODELLED})
    observation = {
        "body": np.zeros((64, 2)),
        "position": np.zeros((64, 2)),
        "goal": np.full((64, 2), 9),
    }
    assert np.sign(np.median(ss.Policy(stack).act(observation), 0)).tolist() == signs


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (speed, "'mine' depends on body, which no plan can change.*dynamics=learned"),
        (lambda before, after, skill: after["bdoy"], "no observation group 'bdoy'"),
        (lambda before, after, skill: after["position"], "one number for each transition"),
        (3, "must be a part or a function"),
    ],
)
def test_a_cost_that_cannot_work_is_refused(cost, message):
    spaces = ss.make_environment("skillstack/PointGoal-v0").spaces
    levels = {
        "task": planner(dynamics=None, costs={"mine": cost}),
        "skill": skill_level(control_interval=5),
    }
    with pytest.raises(ss.SkillstackError, match=message):
        ss.Hierarchy(spaces, levels)


def test_such_a_cost_is_refused_for_a_loaded_planner_too():
    spaces = ss.make_environment("skillstack/PointGoal-v0").spaces
    below = ss.Hierarchy(spaces, {"skill": skill_level(control_interval=5)}).top.upwards
    with pytest.raises(ss.SkillstackError, match="no plan can change"):
        ss.Planner(replace(below, restored=True), costs={"mine": speed})
