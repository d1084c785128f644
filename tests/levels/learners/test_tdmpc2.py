from functools import partial

import pytest
import torch
from torch.testing import assert_close

from skillstack import (
    MPPI,
    TDMPC2,
    Box,
    Hierarchy,
    SkillstackError,
    Trainer,
    evaluate,
    make_environment,
)
from skillstack.levels.learners.tdmpc2 import centered, temporal_mean
from tests.environments import clocks
from tests.parts import hold_at, level, tiny_tdmpc2, trained


def test_centred_rewards_charge_a_termination_what_staying_would_have_paid():
    rewards, discounts = torch.tensor([1.0, 3.0, 2.0]), torch.tensor([0.9, 0.9, 0.0])
    assert_close(centered(rewards, discounts, 0.9), torch.tensor([-1.0, 1.0, -18.0]))


def test_the_value_of_episodes_that_only_time_out_is_that_of_an_endless_one():
    environment = make_environment("Still-v0", 4, kwargs={"length": 3})
    learner = partial(tiny_tdmpc2, target_rate=1.0)
    model = trained(environment, 1400, only=level(learner, discount=0.9)).top.learner.model
    latent = model.encoder({"body": torch.zeros(1, 3)})
    value = model.q_pair(latent, torch.zeros(1, 1), torch.zeros(1, 0)).mean().item()
    assert value == pytest.approx(10, abs=0.5)


def test_the_termination_head_learns_where_episodes_end_and_cuts_imagined_returns():
    environment = clocks(*[{"length": 3, "terminates": True}] * 4)
    stack = trained(environment, 1000, only=level(partial(tiny_tdmpc2, window=2), discount=0.5))
    learner = stack.top.learner
    for head in [learner.model.reward, *learner.model.q]:
        head[-1].weight.data.zero_()
        hold_at(head, learner.model.two_hot, 8.0)
    latent = learner.model.encoder({"body": torch.tensor([[0.0, 60, 1], [0, 60, 2]])})
    returns = learner.imagined_return(latent, torch.zeros(2, 0), torch.zeros(3, 2, 1, 1))
    assert_close(returns, torch.tensor([[8 + 4.0], [8]]), atol=1e-2, rtol=0)


def test_temporal_mean_weighs_later_steps_less_and_ignores_padding():
    losses, valid = torch.tensor([[1.0, 3], [8, 1e9]]), torch.tensor([[True, True], [True, False]])
    assert temporal_mean(losses, valid, decay=0.5) == (2 + 0.5 * 8) / 2


def test_a_diverged_model_stops_the_run_with_its_level_and_step():
    environment = clocks({})
    stack = Hierarchy(environment.spaces, {"only": level(tiny_tdmpc2)})
    stack.top.learner.model.reward[-1].bias.data[0] = torch.inf
    before = stack.top.learner.model.dynamics[0].weight.clone()
    with pytest.raises(SkillstackError, match=r"step 104: levels\.only: The gradient of the world"):
        Trainer(stack, environment).run(200)
    assert torch.equal(stack.top.learner.model.dynamics[0].weight, before)


@pytest.mark.parametrize("discrete", [False, True])
@pytest.mark.long_run(but=["False"])
def test_it_learns_a_tiny_task_and_acts_well_by_planning_and_by_its_prior(discrete):
    environment = make_environment("Mimic-v0", 4, kwargs={"discrete": discrete})
    search = MPPI(horizon=2, samples=32, elites=4, temperature=5)
    learner = partial(tiny_tdmpc2, explore_with="planner", search=search, window=2, q_heads=3)
    stack = trained(environment, 1600, only=level(learner, discount=0.5))
    for actor in ("planner", "prior"):
        stack.top.learner.act_with = actor
        # Out of 10. Ignoring the observation gets 5 with discrete actions and 0 with a Box.
        assert evaluate(stack, environment, 8)["return_mean"] > 8


def test_a_search_over_actions_of_unknown_length_is_refused():
    levels = {"top": level(TDMPC2), "low": level(command=Box(1))}
    with pytest.raises(SkillstackError, match="set the control_interval"):
        Hierarchy(make_environment("skillstack/PointMass-v0", 1).spaces, levels)


@pytest.mark.parametrize(("steps", "mean"), [(None, 9.5), (6, 2.5)])
def test_the_normaliser_can_stop(steps, mean):
    only = level(partial(TDMPC2, normalizer_steps=steps))
    encoder = trained(clocks({"length": 50}), 20, only=only).top.learner.model.encoder
    assert encoder.inputs.normalizer.mean[2] == pytest.approx(mean)


@pytest.mark.parametrize("angles", [["position", "goal"], "position"])
def test_a_whole_turn_changes_nothing_in_a_group_of_angles(angles):
    environment = make_environment("skillstack/PointMass-v0", 4)
    only = level(partial(TDMPC2, angles=angles))
    encoder = trained(environment, 400, only=only).top.learner.model.encoder
    seen = environment.reset(0)

    def moves(group, turns):
        turned = seen | {group: seen[group] + 2 * torch.pi * turns}
        return not torch.allclose(encoder(turned), encoder(seen), atol=1e-3)

    assert moves("position", 0.5) and not moves("position", 1) and moves("body", 1)
