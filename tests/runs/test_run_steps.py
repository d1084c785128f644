"""Schedules count the steps of their own run."""

import shutil

import numpy as np
import pytest

import skillstack
from skillstack.runs.logs.scalars import read_curves
from skillstack.runs.store.folder import RunFolder
from tests.command_line import ROOT, train

KEY = "levels.skill.learner"
PPO = [
    *("experiment=ant_latent_skills", "env.id=skillstack/PointMass-v0", "evaluation.count=0"),
    *("env.num_envs=16", f"{KEY}.rollout_size=16", f"{KEY}.minibatch_size=16", f"{KEY}.epochs=1"),
]


def rates(run):
    return read_curves(RunFolder(run))["skill/learner/learning_rate"].values


def ramp(*shares):
    """The experiment's own."""
    return pytest.approx(1e-3 + (5e-5 - 1e-3) * np.array(shares), rel=1e-4)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    train(run := tmp_path_factory.mktemp("first"), *PPO, "steps=32")
    assert rates(run) == ramp(1 / 2, 1)
    return run


@pytest.fixture
def tuning(first):
    return [*PPO, f"levels.skill.load={first}", "levels.skill.frozen=false"]


def test_a_loaded_levels_schedule_starts_again_and_follows_the_new_steps(tuning, tmp_path):
    train(tmp_path, *tuning, "steps=64")
    assert rates(tmp_path) == ramp(1 / 4, 2 / 4, 3 / 4, 1)
    assert skillstack.load(tmp_path).stack.top.age == 96


def test_a_typed_length_counts_the_new_run_and_stays_over_a_resume(tuning, tmp_path):
    train(tmp_path, *tuning, f"{KEY}.learning_rate={{start:1e-3,end:5e-5,steps:64}}", "steps=32")
    train(tmp_path, "steps=80")
    assert rates(tmp_path) == ramp(1 / 4, 2 / 4, 3 / 4, 1, 1)


@pytest.mark.parametrize("command", [PPO, []], ids=["the same command", "run_dir alone"])
def test_after_a_trial_a_schedule_follows_the_raised_steps(command, first, tmp_path, capsys):
    train(run := shutil.copytree(first, tmp_path / "run"), *command, "steps=80")
    assert rates(run) == ramp(1 / 2, 1, 3 / 5, 4 / 5, 1)
    assert "would differ" not in capsys.readouterr().err


def test_so_does_one_of_format_2(tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/format_2/mirrored_robot", tmp_path / "run")
    train(run, "steps=160")
    skill = RunFolder(run).read_config()["levels"]["skill"]
    assert skill["learner"]["learning_rate"]["steps"] == 160
    assert skill["objectives"]["gait"]["scale"]["steps"] == 160


def test_what_initialises_a_model_does_not_start_again(first):
    policy = skillstack.load(first)
    (level := policy.stack.top).objectives["metra"].starting.steps = 20
    skillstack.Trainer(policy.stack, skillstack.make_environment("skillstack/PointMass-v0"))
    assert level.learner.actor_optimizer.learning_rate.value == 1e-3
    assert not level.objectives["metra"].starting.lasts


def test_ppo_says_that_it_has_made_no_update(tmp_path, capsys):
    train(tmp_path, "experiment=ppo", "env.id=Pendulum-v1", "steps=32", "evaluation.count=0")
    assert "made no update, as it waits for 2048 decisions" in capsys.readouterr().err
