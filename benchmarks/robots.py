"""Legged robots: their skills, their gaits, and their policies outside skillstack."""

import os
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.trials import COMMAND, Figures, Trial, evaluate
from skillstack.runs.building.construction import build_environment
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run
from skillstack.training.evaluation import run_episodes, summarize

SKILLS = 32
FILES = {"Go1": "go1/scene.xml", "Go2": "go2/go2.xml", "bundled": None}  # within $ROBOTS
DISTURBED = {"gains": 1.0, "delay": 0.02}  # the rest is as in training
DRIVER = Path(__file__).parents[1] / "docs" / "drive_robot.py"


def robot_file(name: str) -> str:
    if FILES[name] is None:
        return str(Path(__file__).parents[1] / "skillstack/sim/legged/quadruped.xml")
    if "ROBOTS" not in os.environ:
        sys.exit(f"Set ROBOTS to a folder that holds {FILES[name]}.")
    return str(Path(os.environ["ROBOTS"], FILES[name]))


def everything(name: str, randomize: bool, trial: Trial) -> Figures:
    file = robot_file(name)
    figures = trial.train(
        "experiment=robot_skills", f"robot={file}", f"env.kwargs.randomize={randomize}"
    )
    figures |= skills(trial.run, False) | gait(trial.run)
    figures |= {f"disturbed_{key}": x for key, x in skills(trial.run, DISTURBED).items()}
    figures["deployed"] = deployed_distance(trial.run, file) / figures["distance_mean"]
    goals = replace(trial, method=f"{trial.method} goals", overrides=())
    goals.train("experiment=robot_goals", f"levels.skill.load={trial.run}")
    return figures | {"success_rate": evaluate(goals.run)["success_rate"]}


def skills(run: Path, randomize: bool | dict) -> Figures:
    opened = open_run(run, "cpu", trust=False)
    opened.config["env"]["kwargs"]["randomize"] = randomize
    found = summarize(opened.stack, sample_episodes(opened.config, opened.stack, SKILLS, seed=1))
    distances = {key: found[key] for key in ("distance_mean", "worst_sector_distance")}
    return distances | {"falls": round(SKILLS * found["termination_rate"])}


def gait(run: Path) -> Figures:
    """Means over all skills and feet, sampled at the control rate.

    duty_factor: the share of the time that a foot is on the floor.
    step_frequency: its landings a second.
    action_rate: how fast the servos' targets move, in rad/s.
    knees: the share of steps with anything but a foot on the floor.
    """
    opened = open_run(run, "cpu", trust=False)
    opened.config["env"]["kwargs"]["randomize"] = False
    with closing(build_environment(opened.config, SKILLS)) as environment:
        robot, state, seen = (
            environment.vector.task.body.robot,
            environment.vector.simulator.state,
            [],
        )

        def watch(moment) -> None:
            feet = robot.feet.read(robot.scene, state)
            parts = moment.running, feet.touching, feet.others_touch, state.controls
            seen.append([each.numpy().copy() for each in parts])

        run_episodes(opened.stack, environment, SKILLS, seed=1, watch=watch)
    running, touching, knees, actions = map(np.stack, zip(*seen, strict=True))
    targets = actions * robot.settings.action_range
    return {
        "duty_factor": float(touching[running].mean()),
        "step_frequency": float((np.diff(touching, axis=0) > 0)[running[1:]].mean() / robot.dt),
        "action_rate": float(np.abs(np.diff(targets, axis=0))[running[1:]].mean() / robot.dt),
        "knees": float(knees[running].mean()),
    }


def deployed_distance(run: Path, file: str) -> float:
    policy = run / "policy.onnx"
    subprocess.run([*COMMAND, "export", run, "--out", policy], check=True, stdout=sys.stderr)
    command = [sys.executable, DRIVER, policy, file, str(SKILLS)]
    return float(
        np.linalg.norm(ends_in(subprocess.check_output(command, text=True)), axis=1).mean()
    )


def ends_in(printed: str) -> np.ndarray:
    """Each skill's last x and y, from what the driver prints."""
    return np.loadtxt(re.findall(r"x, y = \[(.*)\] m", printed), ndmin=2)
