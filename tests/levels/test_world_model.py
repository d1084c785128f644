"""A level's world model belongs to no reward, and is stored apart from its policy."""

import shutil
from functools import partial

import pytest
import torch
from torch.testing import assert_close

import skillstack as ss
from skillstack.runs.store.folder import RunFolder
from tests.command_line import ROOT, refusal, train
from tests.parts import level, tiny_svg, trained

POINT, GOALS = "skillstack/PointMass-v0", "skillstack/PointGoal-v0"
blind = partial(tiny_svg, observations=["body"], updates_per_step=0.1)


class Along(ss.Objective):
    def __init__(self, interface, direction):
        super().__init__(interface.groups(["position"]))
        self.direction = torch.tensor(direction)

    def reward(self, batch):
        move = batch["next_observation", "position"] - batch["observation", "position"]
        return 10 * move @ self.direction


def test_one_model_teaches_two_policies_under_rewards_that_it_has_never_seen():
    """Neither the first level's policy nor its reward reads the position."""
    environment = ss.make_environment(POINT, 16)
    model = trained(environment, 1200, only=level(partial(blind, learning_rate=0))).models["only"]
    before = {key: each.clone() for key, each in model.network.state_dict().items()}
    for direction in ([0.0, 1.0], [-1.0, 0.0]):
        objectives = {"along": partial(Along, direction=direction)}
        learner = partial(blind, model_learning_rate=0)
        only = level(learner, objectives=objectives, model=model, discount=0.8)
        stack = trained(environment, 800, only=only)
        assert stack.top.model is model
        action = ss.Policy(stack).act({"body": [0.0, 0.0]})
        assert action @ direction > 0.8
    assert_close(model.network.state_dict(), before)


SMALL = ["env.num_envs=4", "evaluation.count=0", "steps=40"]
SMALL += [f"levels.skill.learner.{x}" for x in ("width=8", "model_width=8", "warmup_steps=20")]


@pytest.fixture(scope="module")
def with_goals(tmp_path_factory):
    """Only its model has anything to do with the group `goal`."""
    train(run := tmp_path_factory.mktemp("model"), "experiment=skills", f"env.id={GOALS}", *SMALL)
    return run


def test_a_new_policy_takes_a_stored_model_and_nothing_else(with_goals, tmp_path):
    command = [
        "experiment=skills",
        f"env.id={GOALS}",
        *SMALL,
        "command@levels.skill.command=discrete",
    ]
    train(tmp_path, *command, f"levels.skill.load_model={with_goals}", "steps=0", "seed=1")
    old, new = (RunFolder(run).checkpoint().path for run in (with_goals, tmp_path))
    for kind, is_same in [("models", True), ("levels", False)]:
        files = [(each / kind / "skill/weights.safetensors").read_bytes() for each in (old, new)]
        assert (files[0] == files[1]) == is_same
    train(tmp_path, "steps=24")


def test_a_level_learns_on_where_a_group_that_only_its_model_knew_is_absent(with_goals, tmp_path):
    tuning = [f"levels.skill.load={with_goals}", "levels.skill.frozen=false"]
    train(tmp_path, "experiment=skills", f"env.id={POINT}", *SMALL, *tuning, "steps=0")
    wide, narrow = (ss.load(run).stack.top.model for run in (with_goals, tmp_path))
    assert [list(x.shape.outputs) for x in (wide, narrow)] == [
        ["body", "position", "goal"],
        ["body", "position"],
    ]
    here, action = {"body": torch.randn(3, 2), "position": torch.randn(3, 2)}, torch.randn(3, 2)
    assert_close(narrow(here, action), wide(here, action))
    train(tmp_path, "steps=24")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("levels.skill.learner.model_width=16", "has width=8, and these settings ask for 16"),
        ("env.id=skillstack/Ant-v0", "had actions in Box(size=2)"),
        ("levels.skill.load_model=tests/stored/format_2/latent_skills", "has no world model"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(change, message, with_goals, tmp_path):
    command = [
        "experiment=skills",
        f"env.id={GOALS}",
        *SMALL,
        f"levels.skill.load_model={with_goals}",
    ]
    assert message in refusal("train", f"run_dir={tmp_path}", *command, change)


def test_a_model_of_format_2_can_be_taken_too(tmp_path):
    old = shutil.copytree(ROOT / "tests/stored/format_2/box_skills", tmp_path / "old")
    command = ["experiment=ant_skills", "env.action_repeat=2", *SMALL, "steps=0"]
    train(tmp_path / "new", *command, f"levels.skill.load_model={old}")
    assert_close(*(ss.load(run).stack.top.model.state_dict() for run in (old, tmp_path / "new")))
