from functools import partial

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from skillstack import (
    Box,
    Discrete,
    Hierarchy,
    Policy,
    RecurrentPPO,
    SkillEnv,
    SkillstackError,
    TemporalSmoothness,
    evaluate,
    make_environment,
)
from skillstack.networks.recurrent import Layout, Recurrent
from tests.environments import clocks
from tests.parts import level, skill_level, stored_rows, tiny_ppo, trained

recurrent = partial(RecurrentPPO, memory_size=16, sequence_length=5, **tiny_ppo.keywords)
cells = pytest.mark.parametrize("cell", ["gru", "lstm"])


@cells
@given(lengths=st.lists(st.integers(1, 6), min_size=1, max_size=4))
def test_shuffled_sequences_of_any_lengths_unroll_as_each_does_alone_in_torch(cell, lengths):
    network = Recurrent(cell, 4, 3, 8, 1, 2)
    oracle = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}[cell](3, 4)
    oracle.load_state_dict({f"{key}_l0": x for key, x in network.cell.state_dict().items()})
    inputs, states = torch.randn(sum(lengths), 3), torch.randn(sum(lengths), network.state_size)
    expected = [
        oracle(each, state[:1] if cell == "gru" else state[:1].chunk(2, -1))[0]
        for each, state in zip(inputs.split(lengths), states.split(lengths), strict=True)
    ]
    names = -7 * torch.repeat_interleave(torch.tensor(lengths))
    steps, order = torch.cat([torch.arange(n) + n for n in lengths]), torch.randperm(sum(lengths))
    _, after = network.unroll(inputs[order], states[order], Layout.of(names[order], steps[order]))
    assert_close(after[:, :4], torch.cat(expected)[order])


def test_padding_changes_no_loss_and_no_statistic(monkeypatch):
    def metrics():
        torch.manual_seed(0)
        learner = partial(recurrent, regularizers={"temporal": TemporalSmoothness})
        top = trained(clocks({"length": 2}, {"length": 7}), 40, only=level(learner)).top
        return top.learner.update(top.replay.since(0))

    plain, pad = metrics(), Layout.pad

    def with_more_and_other_padding(layout, rows):
        padded = pad(layout, rows - 99) + 99
        return torch.cat([padded, torch.full_like(padded, 99)]).index_put(tuple(layout), rows)

    monkeypatch.setattr(Layout, "pad", with_more_and_other_padding)
    assert_close(metrics(), plain)


@cells
def test_an_update_starts_from_the_policy_and_the_values_that_acted(cell):
    only = level(partial(recurrent, cell=cell, sequence_length=3))
    top = trained(clocks({"length": 2}, {"length": 8}), 30, only=only).top
    learner, rollout = top.learner, top.replay.since(3)
    batch, policy, _ = learner._prepare(rollout)
    acted, _ = learner.actor(batch["actor_inputs"], rollout["notes", "actor_state"])
    assert_close(policy.mean, acted)
    (values, next_values), linked = learner.values(rollout), rollout["successor"] >= 0
    assert_close(next_values[linked], values[rollout["successor"][linked]])


@pytest.mark.parametrize("mode", AutoresetMode)
def test_memory_outlasts_commands_and_never_an_episode(mode):
    low = level(recurrent, command=Box(1), control_interval=2)
    stack = trained(
        clocks({"length": 5}, {"length": 3}, mode=mode), 30, top=level(recurrent), low=low
    )
    for rows in map(stored_rows, stack.levels.values()):
        for key in ("actor_state", "critic_state"):
            blank = ~rows["notes", key].any(-1)
            assert torch.equal(blank, rows["observation", "body"][:, 2] == 0)


@pytest.mark.parametrize("cell", ["gru", "lstm", None])
def test_it_recalls_a_cue_and_plain_ppo_cannot(cell):
    environment = make_environment("Recall-v0", 32, kwargs={"discrete": True})
    learner = partial(recurrent, cell=cell) if cell else tiny_ppo
    stack = trained(environment, 6000, only=level(learner, discount=0.8))
    score = evaluate(stack, environment, 64)["return_mean"]  # out of 4, and 2 by chance
    assert score > 3.8 if cell else score < 2.6


def test_it_recalls_above_another_level():
    environment, low = make_environment("Recall-v0", 32), skill_level(command=Box(1))
    low = partial(low, control_interval=1, frozen=True)
    stack = trained(environment, 10_000, top=level(recurrent, discount=0.8), low=low)
    assert evaluate(stack, environment, 64)["return_mean"] > 2.4  # at most 0 without memory


@pytest.mark.long_run
def test_it_discovers_skills():
    environment = make_environment("skillstack/PointMass-v0", 32)
    learner = partial(recurrent, hide=["position"])
    only = skill_level(learner, discount=0.8, termination_probability=0.05)
    figures = evaluate(trained(environment, 10_000, only=only), environment, 16)
    assert figures["distance_mean"] > 3 and figures["sectors"] >= 6


def test_a_policy_and_a_skill_environment_keep_the_memory_until_a_reset():
    only = level(recurrent, command=Discrete(2), control_interval=2)
    stack = Hierarchy(make_environment("skillstack/PointMass-v0").spaces, {"only": only})
    stack.top.learner.actor.layers[-1].weight.data.normal_(0, 0.2)
    policy, plain = Policy(stack), gymnasium.make("skillstack/PointMass-v0")
    skills = SkillEnv(gymnasium.make("skillstack/PointMass-v0"), Policy(stack))
    for _ in range(2):
        policy.reset([0])
        (seen, _), _ = plain.reset(seed=0), skills.reset(seed=0)
        for command in (0, 1, 0):
            for _ in range(2):
                seen, *_ = plain.step(policy.act(seen, command))
            np.testing.assert_allclose(skills.step(command)[0]["position"], seen["position"])


@pytest.mark.parametrize(
    ("settings", "message"), [({"cell": "rnn"}, "'gru' or 'lstm'"), ({"epoch": 2}, "mean 'epochs'")]
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(SkillstackError, match=message):
        trained(clocks({}), 0, only=level(partial(recurrent, **settings)))
