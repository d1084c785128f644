"""What must hold whatever the learner."""

from functools import partial

import pytest
import torch

import skillstack
from skillstack import (
    Box,
    Discrete,
    Goal,
    Goals,
    Hierarchy,
    SkillstackError,
    Trainer,
    evaluate,
    make_environment,
)
from skillstack.core.resumable import load_training_state, training_state
from skillstack.runs.store.tensor_files import load_tree, save_tree
from tests.environments import clocks
from tests.parts import LEARNERS, hold_at, level, skill_level, stored_rows, trained

every_learner = pytest.mark.parametrize("name", LEARNERS)
# SVG's targets are imagined, and its own tests check them.
with_real_targets = pytest.mark.parametrize("name", ["tdmpc2", "ppo", "sac"])
model_free = pytest.mark.parametrize("name", ["ppo", "sac"])


def last_target(level, next_value):
    """The one-step target of the newest row, were every next state worth `next_value`."""
    learner, rows = level.learner, level.replay.since(0)
    if isinstance(learner, skillstack.PPO):
        learner.critic[-1].weight.data.zero_()
        learner.critic[-1].bias.data.fill_(next_value)
        return sum(learner.advantages(rows))[-1].item()
    if isinstance(learner, skillstack.SAC):
        learner.log_temperature.data.fill_(-30)
        learner.target_critics.weights[-1].zero_()
        learner.target_critics.biases[-1][:, 0, 0] = torch.tensor([next_value + 3, next_value])
        return learner.value_targets(rows)[-1].item()
    model = learner.model
    for head, value in zip(model.target_q, [next_value + 3, next_value], strict=True):
        hold_at(head, model.two_hot, value)
    return learner.value_targets(rows, model.encoder(rows["next_observation"]))[-1].item()


@with_real_targets
@pytest.mark.parametrize(
    ("terminates", "truncates", "expected"),
    [(False, True, 10.9), (True, False, 1), (True, True, 1)],
)
def test_truncation_bootstraps_and_termination_does_not(name, terminates, truncates, expected):
    environment = clocks({"terminates": terminates, "truncates": truncates})
    stack = trained(environment, 3, only=level(LEARNERS[name], discount=0.99))
    assert last_target(stack.top, 10.0) == pytest.approx(expected, abs=1e-3)


@with_real_targets
@pytest.mark.parametrize(
    ("length", "terminates", "expected"), [(9, False, 6.355), (2, True, 1.9), (2, False, 5.95)]
)
def test_an_upper_level_discounts_by_duration(name, length, terminates, expected):
    environment = clocks({"length": length, "terminates": terminates})
    low = level(command=Box(1), control_interval=3)
    stack = trained(environment, 3, top=level(LEARNERS[name], discount=0.9), low=low)
    assert last_target(stack.top, 5.0) == pytest.approx(expected, abs=1e-3)


def test_ppos_value_of_episodes_that_only_time_out_is_that_of_an_endless_one():
    environment = make_environment("Still-v0", 16, kwargs={"length": 3})
    learner = partial(LEARNERS["ppo"], rollout_size=48)
    top = trained(environment, 2400, only=level(learner, discount=0.9)).top
    value = top.learner.values(top.replay.since(0))[0][0].item()
    assert value == pytest.approx(10, abs=0.5)


def test_sacs_value_of_episodes_that_only_time_out_is_that_of_an_endless_one():
    environment = make_environment("Still-v0", 4, kwargs={"length": 3})
    learner = partial(LEARNERS["sac"], target_rate=1.0, initial_temperature=1e-6)
    top = trained(environment, 1400, only=level(learner, discount=0.9)).top
    assert top.learn(4)["learner/value"].item() == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("name", ["tdmpc2", "svg", "sac"])
@pytest.mark.parametrize("num_envs", [1, 4, 20])
def test_updates_follow_steps_and_not_instances(name, num_envs):
    environment = clocks(*[{}] * num_envs)
    learner = partial(LEARNERS[name], warmup_steps=20, updates_per_step=0.3)
    stack, updates = Hierarchy(environment.spaces, {"only": level(learner)}), []
    stack.top.learner.update = lambda batch: updates.append(batch) or {}
    Trainer(stack, environment).run(120)
    assert len(updates) == 30


@model_free
@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.parametrize("env_id", ["Mimic-v0", "Dashboard-v0"])
@pytest.mark.long_run(
    but=[
        "Mimic-v0-False-sac",
        "Dashboard-v0-True-sac",
        "Dashboard-v0-False-ppo",
        "Dashboard-v0-True-ppo",
    ]
)
def test_it_learns_a_tiny_task_in_the_users_own_spaces(name, discrete, env_id):
    environment = make_environment(env_id, 16, kwargs={"discrete": discrete})
    steps = {"ppo": 10_240, "sac": 800}[name]
    stack = trained(environment, steps, only=level(LEARNERS[name], discount=0.5))
    # Out of 10. Ignoring the observation gets 5 with discrete actions and 0 with a Box.
    assert evaluate(stack, environment, 16)["return_mean"] > 8


@model_free
def test_only_the_critic_sees_privileged_groups(name):
    environment = make_environment("skillstack/PointGoal-v0", 4)
    learner = partial(LEARNERS[name], hide=["position"], privileged=["goal"])
    learner = trained(environment, 300, only=level(learner)).top.learner
    here = {"body": torch.ones(1, 2), "goal": torch.ones(1, 2)}
    there, command = here | {"goal": torch.zeros(1, 2)}, torch.zeros(1, 0)
    assert torch.equal(*(learner.act(each, command, None, False).action for each in (here, there)))
    assert not torch.equal(*(learner.critic_inputs(each, command) for each in (here, there)))


@model_free
def test_a_critic_that_has_diverged_stops_the_run_before_the_actor_changes(name):
    environment = clocks(*[{}] * 4)
    stack = Hierarchy(environment.spaces, {"only": level(LEARNERS[name])})
    learner = stack.top.learner
    critic = learner.critic if name == "ppo" else learner.critics
    next(critic.parameters()).register_hook(lambda gradient: gradient / 0)
    before = [each.clone() for each in learner.parameters()]
    with pytest.raises(
        SkillstackError, match=r"step \d+: levels\.only: The gradient of the critic"
    ):
        Trainer(stack, environment).run(300)
    assert all(map(torch.equal, before, learner.parameters()))


@pytest.mark.parametrize("name", ["svg", "ppo", "sac"])
def test_a_saved_level_learns_on_exactly_as_the_original(name, tmp_path):
    environment = make_environment("Mimic-v0", 4)
    only = level(partial(LEARNERS[name], **{"target_kl": 0.1} if name == "ppo" else {}))
    original, copy = trained(environment, 600, only=only), trained(environment, 0, only=only)
    save_tree({"weights": original.state_dict(), "rest": training_state(original)}, tmp_path / "s")
    stored = load_tree(tmp_path / "s")
    copy.load_state_dict(stored["weights"])
    load_training_state(copy, stored["rest"])
    for stack in (original, copy):
        torch.manual_seed(0)
        Trainer(stack, environment).run(200)
    torch.testing.assert_close(copy.state_dict(), original.state_dict(), rtol=0, atol=0)


@every_learner
@pytest.mark.parametrize("objective", ["task", "goal", "dads"])
@pytest.mark.long_run(but=["task-tdmpc2", "task-svg", "dads-svg", "dads-ppo", "goal-sac"])
def test_every_objective_is_learned_by_every_learner(name, objective):
    environment = make_environment("skillstack/PointMass-v0", 32)
    pace = {"updates_per_step": 1 / 16}
    tuning = {"ppo": {}, "sac": pace | {"initial_temperature": 0.01}}
    learner = partial(LEARNERS[name], **tuning.get(name, pace))
    settings = {"discount": 0.8, "termination_probability": 0.05}
    if objective == "task":
        only = level(learner, **settings)
    elif objective == "goal":
        # Beside an arrival's reward, a tiny TD-MPC2 needs minutes to resolve a step's progress.
        goal = partial(Goal, arrival_reward=0, progress_weight=10) if name == "tdmpc2" else Goal
        only = level(
            learner, command=Goals([-2, -2], [2, 2]), objectives={"goal": goal}, **settings
        )
    else:
        only = skill_level(partial(learner, hide=["position"]), **settings)
    steps = {"task": 4000, "goal": 12_000, "dads": 5000}[objective] * (2 if name == "ppo" else 1)
    figures = evaluate(trained(environment, steps, only=only), environment, 16)
    # A policy that has learned nothing stays near its start, 2 m from these goals.
    if objective == "task":
        assert figures["return_mean"] > 3
    elif objective == "goal":
        assert figures["goal_distance_mean"] < 0.8
    else:
        assert figures["distance_mean"] > 3 and figures["sectors"] >= 6


@model_free
def test_it_can_pick_discrete_skills(name):
    environment = make_environment("skillstack/PointMass-v0", 16)
    low = skill_level(command=Discrete(2), control_interval=2)  # 0 goes along x, and 1 along y
    steps = {"ppo": 4096, "sac": 800}[name]
    stack = trained(environment, steps, top=level(LEARNERS[name], discount=0.8), low=low)
    assert stored_rows(stack.top)["action"].sum(-1).unique().tolist() == [1]
    assert evaluate(stack, environment, 8)["return_mean"] > 4
