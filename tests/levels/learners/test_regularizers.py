from functools import partial

import pytest
import torch
from tensordict import TensorDict

import skillstack
from skillstack import (
    ActionSize,
    Box,
    MirrorSymmetry,
    Policy,
    Regularizer,
    SkillstackError,
    SpatialSmoothness,
    TemporalSmoothness,
    make_environment,
)
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import Actions
from tests.command_line import train
from tests.environments import clocks
from tests.parts import LEARNERS, level, trained

INTERFACE = Interface({"body": 3}, Box(2), command=Box(1))


def on(body, policy):
    rows = {"observation": {"body": body}, "command": torch.ones(len(body), 1)}
    return Actions.memoryless(TensorDict(rows, [len(body)]), policy)


@pytest.mark.parametrize("terminates", [False, True])
def test_temporal_smoothness_skips_the_first_step_of_an_episode(terminates):
    rows = trained(clocks({"terminates": terminates}), 6, only=level()).top.replay.since(0)
    # The actions are 0, 1 and 4 in each episode.
    actions = Actions.memoryless(rows, lambda seen, _: seen["body"][:, 2:].square())
    assert TemporalSmoothness(INTERFACE).loss(actions) == (1 + 3) / 2


@pytest.mark.parametrize(("entry", "std"), [(0, 0), (1, 0.1 * 1 * 10), (2, 0.1 * 3 * 1000)])
def test_spatial_noise_follows_each_entrys_spread_and_sensitivity(entry, std):
    body = torch.randn(20_000, 3) * torch.tensor([1, 10, 1000])
    actions = on(body, lambda seen, _: seen["body"][:, [entry]])
    loss = SpatialSmoothness(INTERFACE, sensitivity={"body": [0, 1, 3]}).loss(actions)
    assert loss.item() == pytest.approx(std * (2 / torch.pi) ** 0.5, rel=0.03)


def test_the_size_of_actions():
    actions = on(torch.tensor([[1.0, 2, 9], [0, 1, 9]]), lambda seen, _: seen["body"][:, :2])
    assert ActionSize(INTERFACE).loss(actions) == (5 + 1) / 2


def test_the_symmetry_loss_is_zero_for_a_symmetric_policy_alone():
    symmetry = MirrorSymmetry(
        INTERFACE,
        observation={"body": {"swap": [[0, 1]], "negate": [2]}},
        action={"swap": [[0, 1]]},
        command={"negate": [0]},
    )
    body, lean = torch.tensor([[1.0, 2, 3]]), torch.tensor([1, -1])
    even = on(body, lambda x, command: x["body"][:, :2] + lean * (x["body"][:, 2:] + command))
    assert symmetry.loss(even) == 0
    # (2, 2) in the mirror, against the mirror of (1, 4).
    assert symmetry.loss(on(body, lambda x, _: x["body"][:, :2] * torch.tensor([1, 2]))) == 4 + 1


@pytest.mark.parametrize("name", ["ppo", "sac"])
@pytest.mark.parametrize(
    "regularizer",
    [
        partial(TemporalSmoothness, weight=10),
        partial(SpatialSmoothness, weight=10, noise=1),
        partial(ActionSize, weight=20),
        partial(MirrorSymmetry, observation={"body": {"negate": [0]}}, action={}, weight=20),
    ],
    ids=lambda each: each.func.__name__,
)
def test_a_heavy_regulariser_overrules_the_reward(name, regularizer):
    learner, gaps = partial(LEARNERS[name], regularizers={"only": regularizer}), []
    for each in (LEARNERS[name], learner):
        steps = {"ppo": 1024, "sac": 320}[name]
        stack = trained(make_environment("Mimic-v0", 16), steps, only=level(each, discount=0.5))
        gaps.append(abs(Policy(stack).act([[1.0], [-1.0]]).T @ [1, -1]).item())
    assert gaps[1] < gaps[0] / 3


class TowardsOne(Regularizer):
    def loss(self, actions):
        return (actions.now - 1).square().mean()


def test_a_config_names_a_users_own_loss(tmp_path):
    own = f"{{mine:{{_target_:{__name__}.TowardsOne,_partial_:true,weight:50}}}}"
    settings = ["experiment=sac", "env.id=Target-v0", "steps=300", "evaluation.count=0"]
    train(tmp_path, *settings, f"levels.task.learner.regularizers={own}")
    assert skillstack.load(tmp_path, trust=True).act([0, 0]) > 0.8
    with pytest.raises(SkillstackError, match="TowardsOne"):
        skillstack.load(tmp_path)


@pytest.mark.parametrize(
    ("regularizer", "message"),
    [
        ("temporal", "must be a part or a function"),
        (partial(SpatialSmoothness, sensitivity={"body": [1, 2]}), "2 entries, not 3"),
        (partial(SpatialSmoothness, sensitivity={"bdy": 1}), "Did you mean 'body'"),
        (partial(MirrorSymmetry, observation={}, action={"negate": [1]}), "no entry 1"),
        (
            partial(MirrorSymmetry, observation={"body": {"swap": [0, 1]}}, action={}),
            "swap.0 must be a list",
        ),
        (
            partial(MirrorSymmetry, observation={"body": {"swap": [[0, 1], [1, 2]]}}, action={}),
            "twice",
        ),
    ],
)
def test_mistakes_are_named(regularizer, message):
    learner = partial(LEARNERS["ppo"], regularizers={"mine": regularizer})
    with pytest.raises(SkillstackError, match=f"regularizers.*mine.*{message}"):
        trained(clocks({}), 0, only=level(learner))


def test_a_mirror_may_be_a_matrix():
    def mirror(rows):
        return skillstack.Symmetry(action={"matrix": rows}).mirror(Interface({}, skillstack.Box(2)))

    reflected = mirror([[0.6, 0.8], [0.8, -0.6]]).action @ torch.tensor([1.0, 2])
    assert reflected.tolist() == pytest.approx([2.2, -0.4])
    for rows in ([[0, 1], [-1, 0]], [[1]], [[1, 0], [0]]):
        with pytest.raises(SkillstackError, match=r"action\.matrix must be"):
            mirror(rows)
