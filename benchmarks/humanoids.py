"""Humanoids: tracking a clip, a steerable style, skills, and a maze above the style."""

import os
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks import gait
from benchmarks.trials import Figures, Trial, evaluate
from skillstack.hierarchy.control import Control
from skillstack.motion.bvh import read_bvh
from skillstack.motion.humanoid.matching import joint_map_for, landmarks_of
from skillstack.motion.joint_names import SIDES
from skillstack.motion.keypoints import KeypointClip
from skillstack.motion.planar.library import read_person
from skillstack.motion.skeleton import unit
from skillstack.runs.building.construction import build_environment
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import Run, open_run
from skillstack.sim.humanoid.humanoid import Humanoid
from skillstack.training.evaluation import summarize

EPISODES, FINER = 128, 4
SPEEDS, SETTLING_SECONDS = (0.5, 0.8, 1.1, 1.4), 4
PUSHES = {"mass": 1, "friction": 1, "gains": 1, "delay": 0, "push": 0.5}
WALKS, HELD_OUT = ("cmu_02_01_walk.bvh", "cmu_05_01_walk.bvh"), "cmu_06_01_walk.bvh"
# Unitree's, in N m, by a part of the joint's name.
G1_TORQUES = {"hip_roll": 139, "hip": 88, "knee": 139, "ankle": 50, "waist_yaw": 88, "waist": 50}
G1_TORQUES |= {"wrist_pitch": 5, "wrist_yaw": 5, "": 25}


def given_file(variable: str, name: str) -> Path:
    if variable not in os.environ:
        sys.exit(f"Set {variable} to a folder that holds {name}.")
    return Path(os.environ[variable], name)


def opened(run: Path, finer: int = 1, randomize: bool | dict = False) -> tuple[Run, Humanoid]:
    """The run, to be evaluated with a time step that is `finer` times as short."""
    found = open_run(run, "cpu", trust=False)
    with closing(build_environment(found.config, 1)) as environment:
        robot = environment.metadata["humanoid"]()
    timestep = robot.settings.timestep / finer
    found.config["env"]["kwargs"] |= {"randomize": randomize, "timestep": timestep}
    return found, robot


def summary(run: Path, finer: int = 1, episodes: int = EPISODES) -> Figures:
    found, _ = opened(run, finer)
    figures = summarize(found.stack, sample_episodes(found.config, found.stack, episodes, seed=1))
    return figures | {"survival": 1 - figures["termination_rate"]}


def prefixed(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}_{name}": value for name, value in figures.items()}


def track(clip: str, trial: Trial, *settings: str) -> Figures:
    source = f"path:'{given_file('MOTIONS', clip)}'" + ",rate:30" * clip.endswith(".csv")
    figures = trial.train("experiment=humanoid_track", f"motions=[{{{source}}}]", *settings)
    return figures | summary(trial.run) | prefixed("fine", summary(trial.run, FINER))


def track_with_g1(clip: str, trial: Trial) -> Figures:
    """torque: the largest ratio of a motor's limit in the run to the real one."""
    figures = track(clip, trial, f"robot={given_file('ROBOTS', 'g1/g1.xml')}")
    used = opened(trial.run)[1].settings
    real = [next(x for part, x in G1_TORQUES.items() if part in joint) for joint in used.joints]
    return figures | {"torque": max(np.divide(used.torque_limit, real))}


class Walks(NamedTuple):
    qpos: np.ndarray  # [episodes, steps, nq], after they have settled, of those that did not fall
    commands: np.ndarray  # of the same
    falls: float  # the share of all


def walks(found: Run, commands: np.ndarray) -> Walks:
    """An episode from standing for each velocity in `commands`."""
    with closing(build_environment(found.config, len(commands))) as environment, torch.no_grad():
        members = found.stack.top.interface.command.from_user(torch.tensor(commands).float())
        control = Control(found.stack.levels.values(), len(commands), False, environment.device)
        observation, fallen, qpos = environment.reset(1), np.zeros(len(commands), dtype=bool), []
        for _ in range(environment.time_limit):
            qpos.append(environment.vector.simulator.state.qpos.numpy().copy())
            control.advance(step := environment.step(control.decide(observation, members)))
            observation, fallen = step.observation, fallen | step.terminated.numpy()
        settled = round(SETTLING_SECONDS / environment.metadata["humanoid"]().dt)
    return Walks(np.stack(qpos[settled:], axis=1)[~fallen], commands[~fallen], fallen.mean())


def round_the_circle(speeds: tuple[float, ...], headings: int) -> np.ndarray:
    angles = np.linspace(-np.pi, np.pi, headings, endpoint=False)
    return np.concatenate([speed * np.c_[np.cos(angles), np.sin(angles)] for speed in speeds])


def mean_velocities(qpos: np.ndarray, dt: float) -> np.ndarray:
    return (qpos[:, -1, :2] - qpos[:, 0, :2]) / ((qpos.shape[1] - 1) * dt)


def knee_cycles(person: KeypointClip, side: str, dt: float) -> list[np.ndarray]:
    """The knee's angle is that between the thigh and the shin, for a person and a robot alike."""
    straight = person.straightened(dt)
    hip, knee, ankle = (straight[f"{side}_{name}"] for name in ("hip", "knee", "ankle"))
    bend = np.arccos((unit(knee - hip) * unit(ankle - knee)).sum(1).clip(-1, 1))
    return gait.cycles((ankle - hip)[:, 0], bend)


def knee_error(found: Run, robot: Humanoid) -> float:
    """At the speed of a person who is not among the clips, scaled by the length of the leg."""
    capture = read_bvh(given_file("MOTIONS", HELD_OUT))
    person = read_person(capture, joint_map_for(robot, None), robot.dt).person
    speed = np.linalg.norm(mean_velocities(person["hips"][None], robot.dt)) * robot.limbs.leg_length
    own = [landmarks_of(x, robot) for x in walks(found, round_the_circle((speed,), 8)).qpos]
    legs = [[cycle for x in own for cycle in knee_cycles(x, side, robot.dt)] for side in SIDES]
    return gait.cycle_error(
        legs, [x for side in SIDES for x in knee_cycles(person, side, robot.dt)]
    )


def steering(run: Path, finer: int = 1) -> Figures:
    """speed_error: the mean absolute error at the worst of SPEEDS.

    heading_error: the mean angle from the command to the direction of travel, in degrees.
    standing_speed: the mean speed of the root from step to step, under a command of zero.
    """
    (found, robot), commands = opened(run, finer), round_the_circle(SPEEDS, EPISODES // len(SPEEDS))
    moving, still = walks(found, commands), walks(found, np.zeros((32, 2)))
    wanted, real = (x @ [1, 1j] for x in (moving.commands, mean_velocities(moving.qpos, robot.dt)))
    errors = [abs(abs(real) - x)[np.isclose(abs(wanted), x)].mean() for x in SPEEDS]
    pushed = walks(opened(run, finer, PUSHES)[0], commands)
    return {
        "falls": moving.falls,
        "speed_error": max(errors),
        "heading_error": abs(np.angle(real / wanted, deg=True)).mean(),
        "standing_falls": still.falls,
        "standing_speed": np.linalg.norm(np.diff(still.qpos[..., :2], axis=1), axis=-1).mean()
        / robot.dt,
        "knee_error": knee_error(found, robot),
        "pushed_survival": 1 - pushed.falls,
    }


def train_on_walks(experiment: str, trial: Trial) -> Figures:
    files = ",".join(f"'{given_file('MOTIONS', name)}'" for name in WALKS)
    return trial.train(f"experiment={experiment}", f"motions=[{files}]")


def style(trial: Trial) -> Figures:
    figures = train_on_walks("humanoid_style", trial)
    return figures | steering(trial.run) | prefixed("fine", steering(trial.run, FINER))


def maze(trial: Trial) -> Figures:
    """Over the style benchmark's run of the same seed."""
    below = replace(trial, benchmark="humanoid_style", method="two walks").run
    figures = trial.train("experiment=humanoid_maze", f"levels.style.load={below}")
    return figures | summary(trial.run, 1, 50) | prefixed("fine", summary(trial.run, FINER, 50))


def skills(trial: Trial) -> Figures:
    figures = trial.train("experiment=humanoid_skills") | evaluate(trial.run)
    goals = replace(trial, method=f"{trial.method} goals", overrides=())
    above = goals.train("experiment=humanoid_goals", f"levels.skill.load={trial.run}")
    figures |= prefixed("goals", above | summary(goals.run))
    return figures | prefixed("fine", summary(goals.run, FINER))
