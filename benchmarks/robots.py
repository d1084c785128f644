"""Legged robots: their skills, their gaits, and their policies outside skillstack."""

import os
import re
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np

import skillstack
from benchmarks.trials import COMMAND, Figures, Trial, evaluate
from skillstack.runs.building.construction import build_environment
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run
from skillstack.sim.legged.anatomy import Anatomy
from skillstack.sim.legged.robot import load_robot
from skillstack.training.evaluation import run_episodes, summarize

SKILLS = 32
FILES = {  # below the folder that the variable ROBOTS names
    "Go1": "go1/scene.xml",
    "Go2": "go2/go2.xml",
    "Aliengo": "aliengo/aliengo.xml",
    "A1": "a1_description/urdf/a1.urdf",
    "ANYmal C": "anymal_c_simple_description/urdf/anymal.urdf",
    "Solo12": "solo_description/robots/solo12.urdf",
    "hexapod": "hexapod/model.xml",
    "Bittle": "bittle/bittle_esp32.urdf",
    "Go2W": "go2w/go2w.xml",
    "bundled": None,
}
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
        "experiment=robot_skills",
        f"robot={file}",
        f"env.kwargs.randomize={randomize}",
        "evaluation.count=0",
    )
    figures |= skills(trial.run, False) | gait(trial.run) | straightness(trial.run)
    figures |= {f"disturbed_{key}": x for key, x in skills(trial.run, DISTURBED).items()}
    figures["deployed"] = deployed_distance(trial.run, file) / figures["distance_mean"]
    goals = replace(trial, method=f"{trial.method} goals", overrides=())
    goals.train("experiment=robot_goals", f"levels.skill.load={trial.run}")
    return figures | {"success_rate": evaluate(goals.run)["success_rate"]}


def in_one_environment(trial: Trial) -> Figures:
    settings = "steps=7500", "env.num_envs=1", "evaluation.count=0"
    figures = trial.train("experiment=robot_skills", f"robot={robot_file('Go2')}", *settings)
    return figures | skills(trial.run, False)


def skills(run: Path, randomize: bool | dict) -> Figures:
    opened = open_run(run, "cpu", trust=False)
    opened.config["env"]["kwargs"]["randomize"] = randomize
    found = summarize(opened.stack, sample_episodes(opened.config, opened.stack, SKILLS, seed=1))
    distances = {key: found[key] for key in ("distance_mean", "worst_sector_distance")}
    in_legs = {f"{key}_in_legs": x / leg(run) for key, x in distances.items()}
    return distances | in_legs | {"falls": round(SKILLS * found["termination_rate"])}


def leg(run: Path) -> float:
    """The length of its last two links, a thigh and a shank: 0.43 m for a Go2."""
    robot = load_robot(run, {})
    anatomy = Anatomy(robot.alone, robot.file.floor, robot.settings.joints)
    foot = robot.alone.body(robot.settings.feet[0]).id
    links = [x for x in anatomy.chain(foot) if robot.alone.body_jntnum[x]]
    thigh, shank = links[-3:-1] if robot.settings.wheels else links[-2:]
    data = anatomy.place(robot.standing)
    hip, knee, sole = data.xpos[thigh], data.xpos[shank], data.geom(robot.feet.geoms[0][0]).xpos
    axis = data.xaxis[robot.alone.body_jntadr[shank]]  # the knee's, along which nothing counts
    return float(np.linalg.norm(np.cross([knee - hip, sole - knee], axis), axis=-1).sum())


def straightness(run: Path) -> Figures:
    """turn: the mean over skills of the degrees that it has turned after 10 s, either way."""
    policy, commands = skillstack.load(run), np.zeros((SKILLS + 4, 2))
    commands[:SKILLS] = skillstack.Sphere(2).sweep(SKILLS)
    envs = gymnasium.make_vec("skillstack/Robot-v0", len(commands), robot=str(run), seconds=11)
    steps = [envs.reset(seed=1)[0]]
    for _ in range(round(10 / envs.dt)):
        steps.append(envs.step(policy.act(steps[-1], commands))[0])
    cosine, sine = np.stack([each["heading"] for each in steps]).T
    speeds = np.linalg.norm([each["velocity"] for each in steps[len(steps) // 5 :]], axis=-1)
    return {
        "turn": float(np.degrees(np.abs(np.unwrap(np.arctan2(sine, cosine))[:SKILLS, -1]).mean())),
        "standing_speed": float(speeds[:, SKILLS:].mean()),
    }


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
    """A URDF is driven as it was converted, since MuJoCo alone cannot read one as it ships."""
    policy, file = run / "policy.onnx", str(run / "robot.mjz") if file.endswith(".urdf") else file
    subprocess.run([*COMMAND, "export", run, "--out", policy], check=True, stdout=sys.stderr)
    command = [sys.executable, DRIVER, policy, file, str(SKILLS)]
    return float(
        np.linalg.norm(ends_in(subprocess.check_output(command, text=True)), axis=1).mean()
    )


def ends_in(printed: str) -> np.ndarray:
    """Each skill's last x and y, from what the driver prints."""
    return np.loadtxt(re.findall(r"x, y = \[(.*)\] m", printed), ndmin=2)
