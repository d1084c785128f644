import math
from functools import partial

import pytest
import torch
from tensordict import TensorDict
from torch.testing import assert_close

from skillstack import (
    METRA,
    Box,
    Compass,
    Discrete,
    Hierarchy,
    Interface,
    SkillstackError,
    Sphere,
    Trainer,
    evaluate,
    make_environment,
)
from skillstack.levels.objectives.directions import alignment
from skillstack.levels.objectives.metra import constraint
from tests.parts import LEARNERS, Obedient, level, stored_rows, trained

tiny_metra = partial(METRA, width=16, batch_size=128, updates_per_step=0.03, learning_rate=3e-3)


def skills(learner=Obedient, command=Sphere(2), **settings):  # noqa: B008
    return level(learner, command=command, objectives={"metra": tiny_metra}, **settings)


def test_the_reward_and_the_constraint_by_hand():
    change = torch.tensor([[3.0, 4], [0.3, 0.4]])
    assert_close(
        alignment(change, torch.tensor([0.6, -0.8]), Sphere(2)), torch.tensor([-1.4, -0.14])
    )
    assert_close(constraint(change, slack=1e-3), torch.tensor([-24, 1e-3]))
    # The second of three skills is (-0.5, 1, -0.5).
    assert alignment(torch.tensor([2.0, 5, 4]), torch.tensor([0.0, 1, 0]), Discrete(3)) == 2


def test_it_finds_the_entries_that_drift_in_any_unit_and_keeps_steps_near_one():
    metra = tiny_metra(Interface({"body": 4}, Sphere(2), command=Sphere(2)), spread=False)
    units, duals = torch.tensor([1e-3, 1e3, 1, 1]), []
    for _ in range(500):
        skill, start = Sphere(2).sample(256), 30 * torch.randn(256, 2)
        before, after = (torch.cat([x, torch.randn(256, 2)], 1) for x in (start, start + skill))
        facts = {
            "observation": {"body": before * units},
            "next_observation": {"body": after * units},
        }
        rows = TensorDict(facts | {"command": skill}, [256])
        duals.append(metra.fit(rows)["dual"])
    assert 0.8 < metra.reward(rows).mean() < 1.1
    assert duals[0] == pytest.approx(30)


@pytest.mark.parametrize(("length", "direction"), [(3, 1), (0.1, -1)])
def test_the_dual_rises_while_steps_are_too_long_and_falls_while_they_are_not(length, direction):
    """Adam's first step is the learning rate, against the gradient's sign."""
    metra = METRA(Interface({"body": 2}, Box(1), command=Sphere(2)), learning_rate=1e-3)
    metra.embed = lambda seen: seen["body"] + 0 * metra.representation(seen)
    skill, start = Sphere(2).sample(64), torch.randn(64, 2)
    sides = {"observation": {"body": start}, "next_observation": {"body": start + length * skill}}
    metra.fit(TensorDict(sides | {"command": skill}, [64]))
    assert metra.log_dual.item() == pytest.approx(math.log(30) + direction * 10 * 1e-3, abs=1e-5)


def test_the_reward_follows_the_representation_and_the_rows_do_not():
    top = trained(make_environment("skillstack/PointMass-v0", 4), 200, skill=skills()).top
    stored, before = stored_rows(top).clone(), top.replay.since(0)["reward"]
    top.learn(500)
    assert not torch.allclose(top.replay.since(0)["reward"], before)
    assert (stored_rows(top) == stored).all()


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.long_run(but=["ppo", "svg"])
def test_every_learner_finds_skills_with_no_entries_picked(name):
    environment = make_environment("skillstack/PointMass-v0", 32)
    learner = partial(LEARNERS[name], **{} if name == "ppo" else {"updates_per_step": 1 / 16})
    only = skills(learner, discount=0.8, termination_probability=0.05)
    figures = evaluate(
        trained(environment, 12_000 if name == "ppo" else 6000, only=only), environment, 16
    )
    assert figures["distance_mean"] > 3 and figures["sectors"] >= 6


def test_discrete_skills_go_their_own_ways():
    environment = make_environment("skillstack/PointMass-v0", 32)
    only = skills(LEARNERS["ppo"], Discrete(3), discount=0.8, termination_probability=0.05)
    figures = evaluate(trained(environment, 12_000, only=only), environment, 3)
    assert figures["distance_mean"] > 3 and figures["sectors"] == 3


def test_a_compass_reaches_goals_with_no_training():
    environment = make_environment("skillstack/PointGoal-v0", 16)
    low = level(Obedient, command=Sphere(2), control_interval=1)
    low = partial(low, objectives={"metra": partial(tiny_metra, observations=["body", "position"])})
    stack = Hierarchy(environment.spaces, {"task": level(Compass), "skill": low})
    assert evaluate(stack, environment, 16)["success_rate"] < 0.5
    alone = trained(
        make_environment("skillstack/PointMass-v0", 16),
        8000,
        skill=partial(low, control_interval=20),
    )
    stack.levels["skill"].load_state_dict(alone.top.state_dict())
    assert evaluate(stack, environment, 16)["success_rate"] == 1


def test_a_compass_needs_metra_below_it():
    spaces = make_environment("skillstack/PointGoal-v0").spaces
    with pytest.raises(SkillstackError, match=r"nothing to steer by.*METRA"):
        Hierarchy(spaces, {"task": level(Compass)})


def test_a_representation_that_has_diverged_stops_the_run():
    environment = make_environment("skillstack/PointMass-v0", 32)
    stack = Hierarchy(environment.spaces, {"skill": skills()})
    stack.top.objectives["metra"].representation.linear.data.fill_(torch.nan)
    with pytest.raises(SkillstackError, match="not finite"):
        Trainer(stack, environment).run(200)


@pytest.mark.parametrize(("steps", "held"), [(10_000, True), (0, False)])
def test_a_slow_start_holds_the_linear_term_on_the_slowest_dimensions(steps, held):
    metra = partial(METRA, slow_start_steps=steps, updates_per_step=0.02, width=8)
    skill = level(Obedient, objectives={"metra": metra}, command=Sphere(2), control_interval=5)
    stack = trained(make_environment("skillstack/PointGoal-v0", 8), 800, skill=skill)
    # The groups are body, goal and position. The goal never changes, and so is not slow.
    expected = torch.cat([torch.zeros(4, 2), 0.3 * torch.eye(2)])
    assert torch.allclose(stack.top.offer.representation.linear, expected, atol=0.01) == held


def test_a_slow_start_has_no_effect_on_images():
    def weights(steps):
        torch.manual_seed(0)
        metra = partial(tiny_metra, observations=["image"], batch_size=8, slow_start_steps=steps)
        skill = level(Obedient, objectives={"metra": metra}, command=Sphere(2))
        stack = trained(make_environment("skillstack/PointPixels-v0", 4), 80, skill=skill)
        return stack.top.offer.representation.state_dict()

    assert_close(weights(10_000), weights(0))
