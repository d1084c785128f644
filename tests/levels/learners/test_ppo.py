import math
from functools import partial
from unittest import mock

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torchrl.objectives.value.functional import generalized_advantage_estimate

from skillstack import PPO, Box, Hierarchy, SkillstackError, Sphere, Trainer, make_environment
from skillstack.core.learning_rates import AdaptiveRate
from skillstack.core.transitions import NO_TRANSITION
from skillstack.levels.interface import Interface
from skillstack.levels.learners import ppo
from tests.environments import clocks
from tests.parts import Obedient, level, tiny_ppo, trained


def one_update(environment, steps, watch=None, **settings):
    """The learner, and the metrics of the step that ends with its `steps`-th row."""
    stack = Hierarchy(environment.spaces, {"only": level(partial(PPO, **settings))})
    if watch:
        step = stack.top.learner._step
        stack.top.learner._step = lambda batch: (watch(stack.top.learner, batch), step(batch))[1]
    trainer = Trainer(stack, environment)
    trainer.run(steps - environment.num_envs)
    metrics = {name.split("/")[-1]: value for name, value in trainer.step().items()}
    return stack.top.learner, metrics


@given(st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=1, max_size=3))
def test_advantages_of_interleaved_instances_equal_torchrls_for_each(instances):
    environment = clocks(*[{"length": length, "terminates": ends} for length, ends in instances])
    only = level(partial(tiny_ppo, gae_lambda=0.8), discount=0.9)
    top = trained(environment, 20 * len(instances), only=only).top
    top.learner.critic[-1].weight.data.normal_()
    rollout = top.replay.since(0)
    advantages, values = top.learner.advantages(rollout)
    next_values = top.learner.values(rollout)[1].detach()
    facts = values, next_values, rollout["reward"], rollout["released"], rollout["terminated"]
    by_instance = [each.view(20, -1).T[..., None] for each in facts]
    expected, _ = generalized_advantage_estimate(0.9, 0.8, *by_instance)
    assert_close(advantages.view(20, -1).T, expected[..., 0], atol=1e-4, rtol=1e-4)


def test_advantages_decay_by_each_rows_own_duration():
    errors, decay = torch.tensor([1.0, 7, 2, 4]), torch.tensor([0.5, 0.9, 0.25, 0.9])
    successor = torch.tensor([2, NO_TRANSITION, 3, NO_TRANSITION])
    assert ppo.linked_advantages(errors, decay, successor).tolist() == [2.5, 7, 3, 4]


def test_the_surrogate_is_clipped_only_where_that_lowers_it():
    ratio, advantage = torch.tensor([1.5, 1.5, 0.5, 0.5]), torch.tensor([1.0, -1, 1, -1])
    expected = -(1.2 - 1.5 + 0.5 - 0.8) / 4
    assert ppo.surrogate_loss(ratio, advantage, 0.2) == pytest.approx(expected)


@pytest.mark.parametrize(("clip", "expected"), [(None, (1 + 25) / 2), (1, (4 + 25) / 2)])
def test_the_value_loss(clip, expected):
    value, old, target = torch.tensor([[2.0, -2], [0, 0], [3, 3]])
    assert ppo.value_loss(value, old, target, clip) == expected


def test_only_means_outside_the_bounds_cost():
    assert ppo.bounds_loss(torch.tensor([[0.9, -1.5], [3, -1]])) == (0.25 + 4) / 2


@pytest.mark.parametrize("split", [{"minibatch_size": 64}, {"minibatches": 2}])
def test_65_rows_give_minibatches_of_one_size_and_stay_finite(split):
    seen = []
    learner, _ = one_update(
        clocks({"length": 100}),
        65,
        lambda _, batch: seen.append(batch["draw"]),
        rollout_size=65,
        epochs=1,
        **split,
    )
    assert [len(draws) for draws in seen] == [32, 32]
    assert len(torch.cat(seen).unique()) == 64
    assert all(each.isfinite().all() for each in learner.parameters())


def test_minibatches_of_one_row_stay_finite():
    learner, _ = one_update(clocks({}), 4, rollout_size=4, minibatch_size=1)
    assert all(each.isfinite().all() for each in learner.parameters())


def test_each_updates_first_ratio_is_one_against_the_policy_that_acted():
    environment = clocks(
        *[{"length": 1000}] * 4
    )  # observations that drift, and so their normaliser
    learner = partial(PPO, rollout_size=32, epochs=1, minibatches=1, learning_rate=0.02)
    stack = Hierarchy(environment.spaces, {"only": level(learner)})
    learner, acted, ratios = stack.top.learner, {}, []
    act, step = learner.act, learner._step

    def acting(observation, command, *rest):
        decision = act(observation, command, *rest)
        draws = decision.notes["draw"]
        policy = learner.head(learner.actor(learner.actor_inputs(observation, command)))
        acted.update(zip(draws[:, 0].tolist(), policy.log_prob(draws), strict=True))
        return decision

    def stepping(batch):
        now = learner.head(learner.actor(batch["actor_inputs"])).log_prob(batch["draw"])
        then = torch.stack([acted[draw] for draw in batch["draw"][:, 0].tolist()])
        ratios.extend([(now - then).exp(), (now - batch["log_prob"]).exp()])
        return step(batch)

    learner.act, learner._step = acting, stepping
    Trainer(stack, environment).run(96)
    assert learner.actor_inputs.normalizer.count == 96
    assert_close(torch.stack(ratios), torch.ones(6, 32))


def test_the_exact_kl_is_reported_under_a_fixed_rate():
    seen = []

    def watch(learner, batch):
        seen.append((batch["actor_inputs"], learner.actor(batch["actor_inputs"]).detach()))

    settings = {"rollout_size": 64, "minibatches": 1, "learning_rate": 0.01, "initial_std": 0.5}
    learner, metrics = one_update(make_environment("Mimic-v0", 4), 64, watch, **settings)
    (inputs, old_mean), std = seen[0], learner.head.log_std.exp()
    shift = (learner.actor(inputs) - old_mean).square().mean()
    expected = (std.log() - math.log(0.5) + (0.25 + shift) / (2 * std**2) - 0.5).item()
    assert metrics["kl"].item() == pytest.approx(expected, rel=1e-3) and expected > 1e-3
    assert 0 < metrics["clip_fraction"] < 1 and metrics["explained_variance"] < 1
    assert metrics["learning_rate"].item() == pytest.approx(0.01)


def test_an_entropy_bonus_widens_the_policy():
    settings = {"rollout_size": 64, "minibatches": 1, "initial_std": 1, "entropy_weight": 100}
    learner, _ = one_update(make_environment("Mimic-v0", 4), 64, **settings)
    assert learner.head.log_std.item() > 0.007  # eight steps of 0.001


def test_the_rate_moves_by_half_again_within_its_limits():
    rate, values = AdaptiveRate(4.0, target_kl=0.01, minimum=3, maximum=8), []
    for kl in (0.004, 0.004, 0.015, 0.03, 0.03, 0.03):
        rate.adapt(kl)
        values.append(rate.value)
    assert values == pytest.approx([6, 8, 8, 16 / 3, 32 / 9, 3])


@pytest.mark.parametrize(("target_kl", "factor"), [(10, 1.5), (1e-9, 1 / 1.5)])
def test_an_adapted_rate_is_the_one_that_the_next_update_uses(target_kl, factor):
    settings = {"rollout_size": 32, "learning_rate": 1e-3, "target_kl": target_kl}
    with mock.patch("torch._fused_adam_", wraps=torch._fused_adam_) as adam:
        one_update(make_environment("Mimic-v0", 4), 64, **settings)
    rates, half = [call.kwargs["lr"] for call in adam.call_args_list], adam.call_count // 2
    assert half and rates == pytest.approx([1e-3] * half + [1e-3 * factor] * half)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target_kl": 0.01, "learning_rate": {"start": 1, "end": 0, "steps": 9}}, "only one"),
        ({"target_kl": 0.01, "learning_rate": 1}, "must lie between"),
        ({"minibatch_size": 8, "minibatches": 2}, "not both"),
        ({"minibatch_size": 9, "rollout_size": 8}, "exceeds rollout_size"),
        ({"minibatches": 9, "rollout_size": 8}, "exceeds rollout_size"),
        ({"rollout_size": 10**6}, "replay_capacity"),
        ({"epochs": 0}, "epochs"),
        ({"gae_lambda": 1.1}, "gae_lambda"),
        ({"clip": 0}, "clip"),
        ({"value_clip": -1}, "value_clip"),
        ({"privileged": ["body"]}, "no group"),
        ({"privileged": ["bdy"]}, "Did you mean 'body'"),
    ],
)
def test_impossible_settings_are_refused_at_construction(settings, message):
    with pytest.raises(SkillstackError, match=message):
        PPO(Interface({"body": 3}, Box(1)), **settings)


def test_the_first_minibatch_clips_no_value():
    """However far the returns' normaliser has just moved."""
    gaps = []

    def watch(learner, batch):
        value = learner.critic(batch["critic_inputs"])[:, 0]
        gaps.append((value - batch["value"]).abs().max().item())

    environment = make_environment("Pendulum-v1", 4)
    one_update(environment, 512, watch, rollout_size=256, epochs=1, minibatches=2, value_clip=0.2)
    assert max(gaps[0], gaps[2]) < 1e-4 < gaps[1]


def test_advantages_can_be_normalised_over_the_rollout():
    seen, settings = [], {"rollout_size": 64, "epochs": 1, "minibatches": 4}
    with mock.patch.object(ppo, "surrogate_loss", wraps=ppo.surrogate_loss) as loss:
        for where in ("minibatch", "rollout"):
            one_update(
                make_environment("Pendulum-v1", 4), 64, normalize_advantages=where, **settings
            )
            seen.append(torch.stack([call.args[1] for call in loss.call_args_list[-4:]]))
    assert seen[0].mean(1).abs().max() < 1e-5 < 0.01 < seen[1].mean(1).abs().max()
    assert (seen[1].mean(), seen[1].std(correction=0)) == pytest.approx((0, 1), abs=1e-5)


@pytest.mark.parametrize(("where", "moves"), [("rollout", 1), ("minibatch", 3)])
def test_the_rate_can_be_adapted_at_each_minibatch(where, moves):
    settings = {"rollout_size": 64, "epochs": 1, "minibatches": 4, "target_kl": 100}
    learner, _ = one_update(make_environment("Pendulum-v1", 4), 64, adapt_rate=where, **settings)
    assert learner.adaptive_rate.value == pytest.approx(1e-3 * 1.5**moves)


def test_an_upper_levels_ratio_is_against_the_policy_that_made_each_decision(monkeypatch):
    """Decisions that are under way at an update are in the next rollout."""
    acted, prepared = {}, []
    act, prepare = PPO.act, PPO._prepare

    def noting(self, observation, command, memory, explore):
        decision = act(self, observation, command, memory, explore)
        draws = decision.notes["draw"]
        log_probs = self.head(self.actor(self.actor_inputs(observation, command))).log_prob(draws)
        acted.update(zip(draws[:, 0].tolist(), log_probs.tolist(), strict=True))
        return decision

    monkeypatch.setattr(PPO, "act", noting)
    monkeypatch.setattr(PPO, "_prepare", lambda *x: prepared.append(prepare(*x)) or prepared[-1])
    below = level(Obedient, command=Sphere(2), termination_probability=0.3)
    above = level(partial(tiny_ppo, rollout_size=16))
    trained(make_environment("skillstack/PointGoal-v0", 16), 400, task=above, skill=below)
    batch, policy, _ = prepared[-1]
    expected = torch.tensor([acted[each] for each in batch["draw"][:, 0].tolist()])
    assert (batch["log_prob"] - expected).abs().max() < 1e-5
    assert (policy.log_prob(batch["draw"]) - expected).abs().max() > 1e-3
