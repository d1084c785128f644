"""From a robot's file to skills, goals and an exported policy, after the file has gone."""

import json
import runpy
import shutil
import sys

import gymnasium
import numpy as np
import pytest

import skillstack
from benchmarks.robots import ends_in
from skillstack.commands.cli import main
from tests.command_line import ROOT, refusal, start, train, weights
from tests.robots.files import scene, written

SMALL = [
    *("experiment=robot_skills", "env.num_envs=4", "evaluation.count=0", "evaluation.episodes=2"),
    *("env.kwargs.seconds=1", "env.kwargs.randomize=true", "env.kwargs.stiffness=35"),
    *(f"levels.skill.learner.{x}" for x in ("width=8", "warmup_steps=40", "learning_rate=1e-3")),
    "levels.skill.objectives.gait.scale=0.5",
    *(f"levels.skill.objectives.dads.{x}" for x in ("std=2", "learning_rate=1e-3")),
    *(
        f"levels.skill.learner.{x}"
        for x in ("updates_per_step=0.1", "noise_scale=1", "entropy_per_dimension=-1")
    ),
]


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    train(folder / "run", *SMALL, f"robot={scene(folder / 'own')}", "steps=160")
    shutil.rmtree(folder / "own")
    return (folder / "run").rename(folder / "moved run")


def test_the_command_reports_and_draws(tmp_path):
    # In a process of its own, since MuJoCo chooses its OpenGL when it is imported.
    process = start("robot", written(tmp_path), "stiffness={knee:45}", "--json", "--out", tmp_path)
    report = json.loads(process.communicate()[0])
    assert report["stands"] and report["mass"] == pytest.approx(11) and report["stiffness"][2] == 45
    assert (tmp_path / "robot.png").stat().st_size > 10_000


def test_without_opengl_the_robot_is_sketched(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("skillstack.reports.opengl.choose_backend", lambda: False)
    main(["robot", "skillstack/quadruped", "stiffness=1", "--out", str(tmp_path)])
    said = capsys.readouterr()
    assert "stands       no" in said.out and "falls over" in said.err
    assert (tmp_path / "quadruped.png").stat().st_size > 10_000
    assert "no robot file" in refusal("robot", tmp_path / "absent.xml")


def test_a_moved_run_resumes_exactly_without_the_robots_files(moved, tmp_path):
    train(resumed := shutil.copytree(moved, tmp_path / "resumed"), "steps=280")
    train(tmp_path / "whole", *SMALL, f"robot={scene(tmp_path / 'own')}", "steps=280")
    assert weights(resumed) == weights(tmp_path / "whole") != weights(moved)


def test_a_changed_file_is_noticed_and_the_kept_robot_stays(tmp_path):
    command = tmp_path / "run", *SMALL, f"robot={written(tmp_path)}"
    train(*command, "steps=8")
    written(tmp_path, 'mass="4.9"', 'mass="9.9"')
    message = refusal("train", f"run_dir={command[0]}", *command[1:], "steps=16")
    assert "env.kwargs.robot names has changed" in message
    train(command[0], "steps=16")
    kept = gymnasium.make("skillstack/Robot-v0", robot=tmp_path / "run").unwrapped
    assert kept.model.body_mass.sum() == pytest.approx(11)


def test_goals_take_the_robot_from_the_skills_and_keep_it(moved, tmp_path, capsys):
    skills = shutil.copytree(moved, tmp_path / "skills")
    train(tmp_path / "goals", "experiment=robot_goals", f"levels.skill.load={skills}")
    shutil.rmtree(skills)
    main(["eval", str(tmp_path / "goals"), "--json", "--episodes", "2", "--max-steps", "6"])
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["success_rate"] == 0
    kept = gymnasium.make("skillstack/Robot-v0", robot=tmp_path / "goals").unwrapped
    assert kept.task.body.robot.settings.stiffness == [35] * 12


def test_the_script_drives_the_original_file_as_the_environment_does(
    moved, tmp_path, monkeypatch, capsys
):
    main(["export", str(moved), "--out", str(tmp_path / "policy.onnx")])
    script = ROOT / "docs/drive_robot.py"
    monkeypatch.setattr(
        sys, "argv", ["", str(tmp_path / "policy.onnx"), str(written(tmp_path)), "1"]
    )
    names = runpy.run_path(str(script))
    assert len(script.read_text().splitlines()) < 100
    assert sum(names["meta"]["observation_layout"].values()) == len(names["body"])
    np.testing.assert_allclose(
        ends_in(capsys.readouterr().out), [names["data"].qpos[:2]], atol=0.01
    )

    env, policy = gymnasium.make("skillstack/Robot-v0", robot=moved), skillstack.load(moved)
    observation, _ = env.reset(seed=0)
    for _ in range(100):
        observation, *_ = env.step(policy.act({"body": observation["body"]}, [1, 0]))
    np.testing.assert_allclose(names["body"], observation["body"], atol=0.05)


def test_a_folder_with_only_an_archive_of_the_users_is_not_taken(tmp_path):
    (tmp_path / "robot.mjz").write_text("mine")
    assert "robot.mjz" in refusal("train", f"run_dir={tmp_path}", *SMALL)


def test_robot_is_refused_where_it_would_do_nothing(tmp_path):
    assert "takes a robot" in refusal("train", f"run_dir={tmp_path}", "+robot=x.xml")


@pytest.mark.long_run
def test_the_script_reports_the_robot_and_not_a_crate_before_it(tmp_path, monkeypatch):
    main(["export", str(ROOT / "tests/stored/format_2/scene"), "--out", str(tmp_path / "a.onnx")])
    files = tmp_path / "a.onnx", ROOT / "tests/stored/scene.xml"
    monkeypatch.setattr(sys, "argv", ["", *map(str, files), "1"])
    names = runpy.run_path(str(ROOT / "docs/drive_robot.py"))
    data = names["data"]
    np.testing.assert_allclose(data.qpos[names["root"][:3]], data.body("trunk").xpos, atol=0.01)
    np.testing.assert_allclose(data.body("crate").xpos, [0, 0.4, 0.1], atol=0.05)
