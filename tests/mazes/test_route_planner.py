from functools import partial

import pytest
import torch
import torch.nn.functional as F

import skillstack as ss
from tests.command_line import train, weights
from tests.mazes.corridor import CORRIDOR
from tests.parts import Obedient, level, skill_level, trained
from tests.stored.make import settings as stored_command

routes = partial(ss.RoutePlanner, warmup_decisions=50, patience=3)
DADS_BELOW = {"skill": skill_level(control_interval=2, dads={"learning_rate": 1e-2})}


class Homing(ss.Learner):
    """A perfect goal-conditioned policy for an open floor."""

    def __init__(self, interface):
        super().__init__(interface.groups(["position"]))
        self.goals = interface.command

    def act(self, observation, command, memory, explore):
        way = self.goals.place(command) - observation["position"]
        return ss.Decision(F.normalize(way, dim=-1), memory)


def goal_level(learner=Homing, unit=1.0, control_interval=2):
    goals = ss.Goals([-2 * unit] * 2, [8 * unit] * 2)
    objectives = {"goal": partial(ss.Goal, tolerance=0.05 * unit)}
    return level(learner, objectives=objectives, command=goals, control_interval=control_interval)


def success(stack, environment):
    return ss.evaluate(stack, environment, 8)["success_rate"]


@pytest.mark.parametrize("unit", [1e-3, 1e3])
@pytest.mark.long_run(but=["0.001"])
def test_it_finds_the_way_round_a_wall_in_any_unit(unit):
    environment = ss.make_environment(CORRIDOR, 8, kwargs={"unit": unit})
    levels = {"task": level(partial(routes, cell_decisions=1.5)), "goal": goal_level(unit=unit)}
    assert success(trained(environment, 0, **levels), environment) == 0
    stack = trained(environment, 5000, **levels)
    assert success(stack, environment) == 1
    assert stack.top.learner.graph.cell == pytest.approx(1.5 * 2 * 0.2 * unit, rel=0.05)


def towards_command(_, after, command):
    return -(after["position"] - (5 * command + 3)).norm(dim=-1)


LEARNED = partial(
    ss.LearnedDynamics,
    hide=["goal"],
    width=32,
    batch_size=64,
    learning_rate=1e-2,
    updates_per_step=0.03,
)
SMALL_SEARCH = ss.MPPI(horizon=1, samples=32, elites=4, iterations=1, temperature=50)
PLANNER = partial(ss.Planner, reward=towards_command, search=SMALL_SEARCH, random_fraction=0)


@pytest.mark.parametrize(
    ("settings", "below"),
    [
        ({}, DADS_BELOW),
        ({}, {"goal": goal_level(PLANNER, control_interval=1), **DADS_BELOW}),
        (
            {"dynamics": LEARNED},
            {"skill": level(Obedient, command=ss.Sphere(2), control_interval=2)},
        ),
    ],
    ids=["DADS", "a planner", "skills with no model"],
)
@pytest.mark.long_run(but=["DADS"])
def test_it_steers_other_levels(settings, below):
    environment = ss.make_environment(CORRIDOR, 16)
    # With wider cells, one spans the wall's corner, and skills can get stuck against that.
    planner = partial(routes, cell_decisions=1.0, warmup_decisions=300, **settings)
    assert success(trained(environment, 6000, task=level(planner), **below), environment) > 0.8


def test_it_steers_metras_skills_in_their_own_space():
    environment = ss.make_environment(CORRIDOR, 16)
    metra = {"metra": partial(ss.METRA, observations=["position"], width=8)}
    skill = level(Obedient, objectives=metra, command=ss.Sphere(2), control_interval=2, frozen=True)
    stack = ss.Hierarchy(
        environment.spaces, {"task": level(partial(routes, cell_decisions=1.5)), "skill": skill}
    )
    representation = stack.levels["skill"].offer.representation
    representation.linear.copy_(torch.tensor([[0.0, 5], [-5, 0]]))  # a quarter turn
    representation.gains.copy_(torch.tensor([[0.0, -1], [1, 0]]))  # and back
    ss.Trainer(stack, environment).run(5000)
    assert success(stack, environment) > 0.8
    assert stack.top.learner.graph.cell == pytest.approx(5 * 1.5 * 0.4, rel=0.1)


@pytest.mark.parametrize("pause", [40, 800], ids=["in the warm-up", "while exploring"])
@pytest.mark.long_run(but=["while exploring"])
def test_it_resumes_exactly(pause, tmp_path):
    command = *stored_command("routes"), f"env.id={CORRIDOR}", "env.num_envs=8"
    for run, stops in {"whole": [1200], "resumed": [pause, 1200]}.items():
        for steps in stops:
            train(tmp_path / run, *command, f"steps={steps}")
    assert weights(tmp_path / "whole", "task") == weights(tmp_path / "resumed", "task")
    assert ss.load(tmp_path / "resumed").stack.top.learner.graph.failures.any()


class Still(Obedient):
    def act(self, observation, command, memory, explore):
        return ss.Decision(0 * command, memory)


@pytest.mark.parametrize(
    ("settings", "below", "message"),
    [
        ({}, level(Obedient, command=ss.Sphere(2), control_interval=2), "dynamics=learned"),
        ({}, skill_level(), "control_interval"),
        ({}, goal_level(control_interval=None), "control_interval"),
        ({"position": "goal"}, skill_level(control_interval=2), "model predicts"),
        ({}, skill_level(Still, control_interval=2), "nothing to map"),
    ],
)
def test_what_it_cannot_steer_is_refused(settings, below, message):
    with pytest.raises(ss.SkillstackError, match=message):
        trained(
            ss.make_environment(CORRIDOR, 8),
            200,
            task=level(partial(routes, **settings)),
            skill=below,
        )


def actions_at(stack, places_and_goals):
    """What the planner commands of a goal-conditioned level, as places."""
    planner, actions = stack.top.learner, []
    memory = planner.initial_memory()[None]
    for place, goal in places_and_goals:
        seen = {"position": torch.tensor([place]), "goal": torch.tensor([goal])}
        action, memory, _ = planner.act(seen, torch.zeros(1, 0), memory, explore=False)
        actions.append(planner.commands.place(action)[0])
    return torch.stack(actions)


@pytest.fixture(scope="module")
def mapped():
    environment = ss.make_environment("skillstack/PointGoal-v0", 8)
    return trained(environment, 2500, task=level(routes), goal=goal_level())


def test_it_stays_at_its_goal(mapped):
    commanded = actions_at(mapped, [([1.0, 0.02], [1.0, 0.0])] * 12)
    assert (commanded - torch.tensor([1.0, 0.0])).norm(dim=-1).max() < 0.01


def test_a_new_and_farther_goal_is_no_reason_to_escape_but_a_stall_is(mapped):
    cell = float(mapped.top.learner.graph.cell)
    way = [([0.0, 0.0], [2 * cell, 0.0]), *(([0.3 * cell * n, 0.0], [7.0, 0.0]) for n in range(8))]
    for steps, escapes in [(way, False), (way[:1] * 9, True)]:
        torch.manual_seed(0)
        ahead = actions_at(mapped, steps) - torch.tensor([place for place, _ in steps])
        assert (F.normalize(ahead, dim=-1)[:, 0].min() < 0.3) == escapes


def test_a_space_that_is_still_being_learned_is_refused():
    metra = {"metra": partial(ss.METRA, observations=["position"], width=8)}
    skill = level(Obedient, objectives=metra, command=ss.Sphere(2), control_interval=2)
    with pytest.raises(ss.SkillstackError, match="still learning"):
        trained(ss.make_environment(CORRIDOR), 0, task=level(routes), skill=skill)
