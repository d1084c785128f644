"""DADS in a latent space."""

import copy
from functools import partial

import pytest
import torch
from torch.testing import assert_close

import skillstack
from skillstack import (
    GoalDistance,
    Hierarchy,
    LearnerEncoder,
    Planner,
    PlannerEncoder,
    SkillstackError,
    SlowPlannerEncoder,
    Sphere,
    evaluate,
    make_environment,
)
from skillstack.levels.interface import Interface
from tests.command_line import train, weights
from tests.parts import level, skill_level, stored_rows, tiny_sac, tiny_tdmpc2, trained

POINT = "skillstack/PointGoal-v0"


def test_rewards_follow_the_learners_encoder_and_dads_never_trains_it():
    skill = skill_level(tiny_tdmpc2, dads={"encoder": partial(LearnerEncoder, context_size=4)})
    top = trained(make_environment(POINT, 8), 160, skill=skill).top
    dads, encoder = top.objectives["dads"], top.learner.model.encoder
    assert set(stored_rows(top)["observation"].keys()) == {"body", "goal", "position"}
    before = copy.deepcopy(encoder.state_dict())
    assert dads.learn(top.replay, 500)
    assert_close(encoder.state_dict(), before, rtol=0, atol=0)

    def rewards():
        torch.manual_seed(0)
        return top.replay.since(0)["reward"]

    earlier = rewards()
    assert torch.equal(rewards(), earlier)
    encoder.network[0].weight.data.normal_()
    assert not torch.allclose(rewards(), earlier)


def test_the_split_keeps_simplices_whole_and_only_the_state_is_predicted():
    skill = skill_level(tiny_tdmpc2, dads={"encoder": partial(LearnerEncoder, context_size=4)})
    top = trained(make_environment(POINT, 8), 16, skill=skill).top
    model = top.offer.skill_model
    before = model.encode(top.replay.since(0)["observation"])
    assert_close(before["latent_state"].sum(-1), torch.full((16,), 3.0))
    assert_close(before["latent_context"].sum(-1), torch.ones(16))
    after = model.predict(before, Sphere(2).sample(16), 1)
    assert torch.equal(after["latent_context"], before["latent_context"])
    assert not torch.equal(after["latent_state"], before["latent_state"])


@pytest.mark.parametrize(("planner_updates", "changes"), [(0, False), (0.05, True)])
def test_only_the_planner_trains_its_encoder(planner_updates, changes):
    environment = make_environment(POINT, 8)
    levels = {
        "task": level(partial(Planner, updates_per_step=planner_updates)),
        "skill": skill_level(dads={"encoder": PlannerEncoder}, control_interval=2),
    }
    stack = Hierarchy(environment.spaces, levels)
    encoder = stack.levels["skill"].offer.skill_model.encoder
    before = copy.deepcopy(list(encoder.parameters()))
    skillstack.Trainer(stack, environment).run(200)
    assert all(map(torch.equal, before, encoder.parameters())) != changes


@pytest.mark.long_run
def test_a_planner_and_skills_that_share_its_encoder_learn_a_goal_task_from_nothing():
    environment = make_environment(POINT, 32)
    learner = partial(tiny_sac, updates_per_step=0.04, initial_temperature=0.02)
    dads = {"encoder": PlannerEncoder, "std": 1.0, "scale": 0.12}
    search = skillstack.MPPI(horizon=2, samples=32, elites=4, iterations=2, temperature=5)
    task = level(partial(Planner, updates_per_step=0.04, learning_rate=3e-3, search=search))
    skill = skill_level(learner, dads=dads, control_interval=5, discount=0.9)
    stack = trained(environment, 12_000, task=task, skill=skill)
    assert evaluate(stack, environment, 32)["success_rate"] > 0.8


def test_the_slow_encoders_state_starts_from_what_drifts_and_its_context_from_what_stays():
    encoder = SlowPlannerEncoder(Interface({"all": 3}, skillstack.Box(1)))
    before = torch.randn(500, 3)
    after = before + torch.tensor([0.01, 1, 0]) * torch.randn(500, 3)  # a position, a joint, a goal
    encoder.observe({"all": before})
    encoder.observe_change({"all": before}, {"all": after})
    jacobians = torch.func.jacrev(lambda x: encoder.split({"all": x}))(torch.zeros(3))
    state, context = (each.norm(dim=0) for each in jacobians)
    assert state[0] > 100 * state[1:].max() and context[2] > 100 * context[:2].max()


def test_the_slow_encoder_keeps_x_and_y_apart_on_every_seed():
    before = torch.randn(500, 31)
    after = before + torch.tensor(29 * [1] + [0.01, 0.01]) * torch.randn(500, 31)
    for seed in range(20):
        torch.manual_seed(seed)
        encoder = SlowPlannerEncoder(Interface({"all": 31}, skillstack.Box(1)))
        encoder.observe({"all": before})
        encoder.observe_change({"all": before}, {"all": after})
        states = encoder.split({"all": torch.eye(31)[29:]})[0]
        assert torch.linalg.cond(states - encoder.split({"all": torch.zeros(31)})[0]) < 5


def test_frozen_skills_keep_the_encoder_under_a_new_planner(tmp_path):
    settings = ["experiment=point_latent_joint", "steps=320", "evaluation.count=0"]
    train(tmp_path / "first", *settings)
    train(tmp_path / "second", *settings, f"levels.skill.load={tmp_path / 'first'}")
    assert weights(tmp_path / "second") == weights(tmp_path / "first")
    assert b"skill_model.encoder.linear" in weights(tmp_path / "second")
    assert weights(tmp_path / "second", "task") != weights(tmp_path / "first", "task")


@pytest.mark.parametrize(
    ("learner", "dads", "message"),
    [
        (tiny_sac, {"encoder": LearnerEncoder}, "a learner that has an encoder"),
        (tiny_tdmpc2, {"encoder": partial(LearnerEncoder, context_size=3)}, "multiple of"),
        (tiny_sac, {"encoder": PlannerEncoder, "features": ["body"]}, "only one of the two"),
        (tiny_sac, {"encoder": PlannerEncoder}, "Let the planner learn its reward"),
    ],
)
def test_what_cannot_work_is_refused(learner, dads, message):
    task = level(partial(Planner, reward=GoalDistance()))
    levels = {"task": task, "skill": skill_level(learner, dads=dads, control_interval=2)}
    with pytest.raises(SkillstackError, match=message):
        Hierarchy(make_environment(POINT).spaces, levels)
