from dataclasses import replace
from functools import partial

import pytest
import torch
from tensordict import TensorDict
from torch.testing import assert_close

from skillstack import (
    Box,
    Discrete,
    Hierarchy,
    Objective,
    SkillstackError,
    evaluate,
    make_environment,
)
from skillstack.core.optimizer import Optimizer
from skillstack.levels.learners.rollout_ends import RolloutEnds
from skillstack.levels.learners.svg import lambda_returns
from skillstack.world_models.model import Model, ModelShape
from tests.environments import clocks
from tests.parts import level, skill_level, tiny_svg, trained

POINT = "skillstack/PointMass-v0"


@pytest.mark.parametrize(("mix", "expected"), [(0, [6, 2, 18]), (1, [2, 2, 18]), (0.5, [4, 2, 18])])
def test_lambda_returns_by_hand(mix, expected):
    """The second step terminates."""
    rewards, discounts, values = torch.tensor([[1.0, 2, 3], [0.5, 0, 0.5], [10, 20, 30]])
    assert lambda_returns(rewards, discounts, values, mix).tolist() == expected


def test_the_model_learns_the_mean_the_noise_the_reward_the_duration_and_endings():
    model = Model(ModelShape({"y": 1}, {"x": 2}, 1, width=32))
    optimizer = Optimizer("model", [(model.parameters(), 1)], 0.01)
    for _ in range(400):
        start, action = torch.randn(128, 2), 2 * torch.rand(128, 1) - 1
        change = torch.cat([300 * action, 0.02 * torch.randn(128, 1)], dim=-1)
        batch = TensorDict(
            observation={"x": start, "y": torch.zeros(128, 1)},
            next_observation={"x": start + change},
            env_reward=action[:, 0].abs(),
            action=action,
            duration=1 + 4 * (action[:, 0] > 0),
            terminated=action[:, 0] > 0,
            truncated=torch.zeros(128).bool(),
            success=action[:, 0] > 0.75,
        )
        model.observe(batch)
        optimizer.step(sum(model.losses(batch).values()))
    here, actions = (
        {"x": torch.ones(2000, 2), "y": torch.zeros(2000, 1)},
        torch.full((2000, 1), 0.5),
    )
    actions[:2, 0] = torch.tensor([-0.5, 1])
    after, duration, failure, ends, reward = model(here, actions, noise=True)
    assert after["x"][:, 0].mean().item() == pytest.approx(151, rel=0.1)
    assert after["x"][:, 1].std().item() == pytest.approx(0.02, rel=0.2)
    assert reward.mean().item() == pytest.approx(0.5, abs=0.1)
    assert duration[2:].mean().item() == pytest.approx(5, abs=0.4)
    assert ends[:3].round().tolist() == [0, 1, 1] and failure[:3].round().tolist() == [0, 0, 1]


def walks(seen, actions):
    """Windows of the values `seen`, [steps + 1, batch], under `actions`, [steps, batch]."""
    no = torch.zeros(actions.shape).bool()
    return TensorDict(
        observation={"x": seen[:-1, :, None]},
        next_observation={"x": seen[1:, :, None]},
        action=actions[..., None],
        env_reward=0 * actions,
        duration=1 + 0 * actions,
        **dict.fromkeys(["terminated", "truncated", "success"], no),
        valid=~no,
        batch_size=actions.shape,
    )


def test_the_rollout_loss_by_hand():
    """A model of x' = x + a predicts 1, 2, 3, and so misses by 1, 2 and 6."""
    model = Model(ModelShape({"x": 1}, {"x": 1}, 1, width=4)).requires_grad_(False)
    model.network[-1].weight.zero_()
    model.linear.weight[0, 1] = 1
    windows = walks(torch.tensor([[0.0], [2], [4], [9]]), torch.ones(3, 1))
    assert model.rollout_loss(windows).item() == pytest.approx((1 + 4 / 2 + 36 / 3) / 3, rel=1e-3)
    windows["valid"][2] = False
    assert model.rollout_loss(windows).item() == pytest.approx((1 + 4 / 2) / 3, rel=1e-3)


def test_fitting_rollouts_keeps_a_sensors_noise_from_biasing_the_model():
    """x stays where it is. Regressed on a noisy x, one step's change points to the mean."""
    left = []
    for weight in (0, 1):
        model = Model(ModelShape({"x": 1}, {"x": 1}, 1, width=8))
        optimizer = Optimizer("model", [(model.parameters(), 1)], 0.01)
        for _ in range(80):
            windows = walks(torch.randn(64) + 0.3 * torch.randn(7, 64), torch.zeros(6, 64))
            model.observe(flat := windows.flatten())
            optimizer.step(model.losses(flat)["model_loss"] + weight * model.rollout_loss(windows))
        seen = {"x": torch.tensor([[-1.0], [1.0]])}
        for _ in range(10):
            seen = model(seen, torch.zeros(2, 1)).observation
        left.append(seen["x"].diff(dim=0).item() / 2)
    assert left[0] < 0.5 and left[1] > left[0] + 0.1


def test_weight_decay_shrinks_a_weight_that_has_no_gradient():
    weight = torch.nn.Parameter(torch.ones(1))
    Optimizer("model", [([weight], 1)], 0.1, weight_decay=0.5).step(0 * weight.sum())
    assert weight.item() == pytest.approx(0.95)


@pytest.mark.parametrize(("terminates", "expected"), [(False, 2), (True, 1)])
def test_time_outs_bootstrap_and_termination_does_not(terminates, expected):
    """Each episode has one step, which pays 1."""
    environment = make_environment("Still-v0", 4, kwargs={"length": 1, "terminates": terminates})
    learner = partial(tiny_svg, initial_temperature=1e-6, model_learning_rate=0.03)
    top = trained(environment, 600, only=level(learner, discount=0.5)).top
    assert top.learn(4)["learner/value"].item() == pytest.approx(expected, abs=0.1)


def test_an_upper_level_discounts_imagined_steps_by_their_duration():
    low = level(command=Box(1), control_interval=3)
    top = trained(clocks({"length": 9}), 6, top=level(tiny_svg, discount=0.9), low=low).top
    batch = top.replay.since(0)
    rollout = top.learner.imagine(batch["observation"], batch["command"])
    assert_close(rollout.discounts, torch.full((2, 2), 0.9**3), atol=0.01, rtol=0)


def test_the_critics_are_fitted_to_real_states_alone():
    top = trained(make_environment(POINT, 4), 200, only=level(tiny_svg)).top
    batch, fitted = top.replay.since(0), []
    top.learner.critics.register_forward_pre_hook(lambda _, inputs: fitted.append(inputs[0]))
    top.learn(8)
    real = top.learner.inputs(batch["observation"]).flatten(0, -2)
    nearest = (fitted[0].flatten(0, -2)[:, None] - real).abs().amax(-1).amin(-1)
    assert (nearest < 1e-5).all()


def test_a_share_of_the_rollouts_that_have_not_terminated_go_on():
    ends, real = RolloutEnds({"x": 1}, 2000, 0.75), {"x": torch.zeros(2000, 1)}
    ends.keep({"x": torch.ones(2000, 1)}, alive=(torch.arange(2000) < 1000).float())
    alive, terminated = ends.mixed_into(real)["x"].view(2, -1).mean(1).tolist()
    assert alive == pytest.approx(0.75, abs=0.05) and terminated == 0


def test_with_imagined_starts_the_critics_also_learn_where_rollouts_ended():
    learner = partial(tiny_svg, imagined_starts=0.5)
    top = trained(make_environment(POINT, 4), 200, only=level(learner)).top
    batch, fitted = top.replay.since(0), []
    top.learner.critics.register_forward_pre_hook(lambda _, inputs: fitted.append(inputs[0]))
    top.learn(64)
    real = top.learner.inputs(batch["observation"])
    nearest = (torch.cat(fitted)[:, None] - real).abs().amax(-1).amin(-1)
    assert (nearest > 1e-5).float().mean().item() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("model_noise", [True, False])
def test_imagined_steps_are_samples_or_means(model_noise):
    learner = partial(tiny_svg, model_noise=model_noise)
    top = trained(make_environment(POINT, 4), 200, only=level(learner)).top
    (batch, svg) = top.replay.since(0).flatten(), top.learner
    rollout = svg.imagine(batch["observation"], batch["command"])
    mean = svg.model(batch["observation"], rollout.draws[0].tanh()).observation
    assert torch.allclose(rollout.states[1], svg.inputs(mean), atol=1e-5) != model_noise


def test_one_transition_teaches_skills_that_never_ran():
    """Every real step is a random one, and the model and rewards carry the rest."""
    environment = make_environment(POINT, 32)
    learner = partial(tiny_svg, hide=["position"], warmup_steps=960)
    dads = {"updates_per_step": 0.002, "learning_rate": 0, "relabel_fraction": 1.0}
    stack = trained(environment, 960, only=skill_level(learner, dads=dads, discount=0.8))
    assert evaluate(stack, environment, 16)["distance_mean"] < 1.5
    stack.top.learn(600)
    figures = evaluate(stack, environment, 16)
    assert figures["distance_mean"] > 3 and figures["sectors"] == 8


def test_a_search_improves_on_an_actor_that_has_learned_nothing():
    environment = make_environment(POINT, 16)
    stack = trained(environment, 480, only=level(partial(tiny_svg, learning_rate=0), discount=0.1))
    alone = evaluate(stack, environment, 4)["return_mean"]
    stack.top.learner.acting = replace(stack.top.learner.acting, act_with="planner")
    assert evaluate(stack, environment, 4)["return_mean"] > alone + 1


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_exploration_noise_is_standard_normal_with_its_correlation(correlation):
    only = level(partial(tiny_svg, noise_correlation=correlation, observations=["body"]))
    learner = Hierarchy(make_environment(POINT).spaces, {"only": only}).top.learner
    before, nothing = torch.randn(2, 5000, 2)
    after = learner.act({"body": nothing}, torch.zeros(5000, 0), before, True).memory
    assert after.std().item() == pytest.approx(1, abs=0.03)
    assert (before * after).mean().item() == pytest.approx(correlation, abs=0.04)


class InNumPy(Objective):
    def __init__(self, interface):
        super().__init__(interface.groups(["body"]))

    def reward(self, rows):
        return torch.from_numpy(rows["next_observation", "body"].numpy()[..., 0])


@pytest.mark.parametrize(
    ("env_id", "levels", "message"),
    [
        ("skillstack/PointPixels-v0", {"a": level(tiny_svg)}, "does not predict images"),
        ("CartPole-v1", {"a": level(tiny_svg)}, "cannot be discrete"),
        (POINT, {"a": level(tiny_svg), "b": level(command=Discrete(2))}, "cannot be discrete"),
        (POINT, {"a": level(tiny_svg), "b": level(command=Box(2))}, "control_interval"),
        (POINT, {"a": level(tiny_svg, objectives={"x": InNumPy})}, "cannot reward imagined"),
    ],
)
def test_what_cannot_work_is_refused(env_id, levels, message):
    with pytest.raises(SkillstackError, match=message):
        Hierarchy(make_environment(env_id).spaces, levels)
