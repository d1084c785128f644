"""From a user's robot and clips to stacks that outlive those files."""

import json
import shutil

import gymnasium
import numpy as np
import pytest

import skillstack
from skillstack.commands.cli import main
from tests.clips import bvh, saved
from tests.command_line import train, weights
from tests.humanoids.test_body import HUMANOID
from tests.robots.files import written

SMALL = ["env.num_envs=4", "evaluation.count=0", "evaluation.episodes=2", "env.kwargs.seconds=1"]


def own_files(folder):
    robot = written(folder, 'mass="13"', 'mass="15"', text=HUMANOID)
    return f"robot={robot}", f"motions={saved(folder, bvh(arms=True, seconds=1))}"


def small(level):
    learner = "width=8", "rollout_size=32", "minibatch_size=32", "learning_rate=1e-3"
    return *SMALL, *(f"levels.{level}.learner.{each}" for each in learner)


def printed(capsys, *arguments):
    capsys.readouterr()
    main([*map(str, arguments), "--json"])
    return json.loads(capsys.readouterr().out)


def test_a_tracking_run_resumes_exactly_after_its_robot_and_clips_have_gone(tmp_path, capsys):
    command = "experiment=humanoid_track", *small("track"), *own_files(tmp_path / "own")
    train(tmp_path / "whole", *command, "steps=128")
    train(tmp_path / "part", *command, "steps=64")
    shutil.rmtree(tmp_path / "own")
    train(moved := (tmp_path / "part").rename(tmp_path / "moved"), "steps=128")
    assert weights(moved, "track") == weights(tmp_path / "whole", "track")
    assert 0 < printed(capsys, "eval", moved)["joint_error_degrees"] < 20


@pytest.mark.parametrize(
    ("below", "above", "level"), [("style", "maze", "style"), ("skills", "goals", "skill")]
)
@pytest.mark.long_run(but=["style-maze-style"])
def test_a_task_takes_its_robot_from_the_frozen_level(below, above, level, tmp_path, capsys):
    command = f"experiment=humanoid_{below}", *small(level), *own_files(tmp_path / "own")
    train(low := tmp_path / "low", *command, "steps=64")
    shutil.rmtree(tmp_path / "own")
    loading = f"experiment=humanoid_{above}", f"levels.{level}.load={low}"
    train(high := tmp_path / "high", *loading, *SMALL, "steps=64")
    assert weights(high, level) == weights(low, level)
    assert printed(capsys, "eval", high)["success_rate"] == 0
    model = gymnasium.make("skillstack/Humanoid-v0", robot=high).unwrapped.model
    assert model.body("torso").mass == pytest.approx(6 + 15 + 4.4)


def test_motion_reports_the_fit_and_draws_it(tmp_path, capsys):
    clip = saved(tmp_path, bvh(arms=True, seconds=1))
    arguments = "motion", clip, "--robot", "skillstack/humanoid", "--out", tmp_path
    (report,) = printed(capsys, *arguments)["clips"]
    assert 0 < report["error_degrees"] < 10 and 0 <= report["foot_slide"] < 0.3
    assert (tmp_path / "walk.png").stat().st_size > 10_000


def test_the_packaged_humanoid_turns_round_and_walks_at_the_commanded_velocity():
    policy, env = (
        skillstack.load("skillstack/humanoid_style"),
        gymnasium.make("skillstack/Humanoid-v0"),
    )
    (observation, _), places = env.reset(seed=0), []
    for _ in range(240):
        observation, _, fallen, _, _ = env.step(policy.act(observation, [-0.8, 0.6]))
        assert not fallen
        places.append(observation["position"])
    np.testing.assert_allclose((places[-1] - places[-121]) / 4, [-0.8, 0.6], atol=0.2)
