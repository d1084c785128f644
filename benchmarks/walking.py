"""A robot's walk: how well it follows a joystick, which stairs it crosses, and getting up."""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import gymnasium
import numpy as np

import skillstack
from benchmarks.robots import leg, robot_file
from benchmarks.trials import COMMAND, Figures, Trial
from skillstack.sim.legged.robot import load_robot

DOCS, EPISODES = Path(__file__).parents[1] / "docs", 20
# Unlike any flight of terrain=rough. Heights and the tread are shares of the leg's length.
STEPS, TREAD, HEIGHTS = 6, 0.75, (0.14, 0.21, 0.28, 0.33, 0.38)


def rolled_out(
    run: Path, seconds: float, command: Callable, count: int = EPISODES, **kwargs
) -> dict:
    """Each group over time, [steps, count, size], and `up`: whether no fall has come yet."""
    policy = skillstack.load(run)
    envs = gymnasium.make_vec(
        "skillstack/RobotWalk-v0", count, robot=str(run), seconds=seconds + 1, **kwargs
    )
    (seen, _), up, steps = envs.reset(seed=1), np.ones(count, bool), []
    policy.reset()
    for _ in range(round(seconds / envs.dt)):
        seen, _, fallen, *_ = envs.step(policy.act(seen, command(seen)))
        steps.append(seen | {"up": (up := up & ~fallen)})
    return {name: np.stack([each[name] for each in steps]) for name in steps[0]}


def on_the_flat(run: Path) -> Figures:
    """Mean errors at each step from 2 s to 8 s, under 64 commands drawn evenly from all."""
    limits = np.array(skillstack.load(run).stack.top.interface.command.high)
    commands = np.random.default_rng(0).uniform(-limits, limits, (64, 3))
    moving, still = (
        rolled_out(run, 8, lambda _, x=x: x, len(x), terrain="flat")
        for x in (commands, np.zeros((8, 3)))
    )
    start = len(moving["up"]) // 4
    return {
        "speed_error": float(
            np.linalg.norm(moving["velocity"] - commands[:, :2], axis=-1)[start:].mean()
        ),
        "yaw_rate_error": float(np.abs(moving["yaw_rate"][..., 0] - commands[:, 2])[start:].mean()),
        "standing_speed": float(np.linalg.norm(still["velocity"], axis=-1)[start:].mean()),
        "falls": float(1 - moving["up"][-1].mean()),
    }


def crossing(run: Path, share: float) -> float:
    """The share of episodes that get up and down a flight at half speed, steered along it."""
    length, limits = leg(run), skillstack.load(run).stack.top.interface.command.high
    halves = length * (1.5 + TREAD * np.arange(STEPS))[::-1]
    middle, height = halves[0] + 2.5 * length, share * length
    boxes = "".join(
        f'<geom type="box" pos="{middle} 0 {(n + 1) * height / 2}" size="{x} {8 * length} '
        f'{(n + 1) * height / 2}"/>'
        for n, x in enumerate(halves)
    )
    end, speed = middle + halves[0] + length, limits[0] / 2

    def along(seen: dict) -> np.ndarray:
        yaw = np.arctan2(seen["heading"][:, 1], seen["heading"][:, 0])
        return np.stack([speed + 0 * yaw, 0 * yaw, (-1.5 * yaw).clip(-limits[2], limits[2])], 1)

    with tempfile.TemporaryDirectory() as folder:
        floor = '<geom type="plane" size="0 0 1"/>'
        (scene := Path(folder, "stairs.xml")).write_text(
            f"<mujoco><worldbody>{floor}{boxes}</worldbody></mujoco>"
        )
        steps = rolled_out(run, math.ceil(2 * end / speed), along, scene=str(scene))
    x, y = steps["position"].transpose(2, 0, 1)
    return float((steps["up"] & (x > end) & (np.abs(y).max(0) < 7 * length)).any(0).mean())


def walk(run: Path) -> Figures:
    crossed = {share: crossing(run, share) for share in HEIGHTS}
    tallest = max((share for share in HEIGHTS if crossed[share] >= 0.9), default=0)
    return (
        on_the_flat(run)
        | {f"crosses_{x}": each for x, each in crossed.items()}
        | {"tallest_cm": 100 * tallest * leg(run)}
    )


def getting_up(run: Path) -> Figures:
    """Of 100 random falls, the share in which it is level and at 80% of its height after 3 s."""
    steps = rolled_out(run, 3, lambda _: np.zeros((100, 3)), 100, terrain="flat", fallen=1.0)
    robot = load_robot(run, {})
    down = steps["body"][-1, :, 2 * len(robot.angles) + 2]
    return on_the_flat(run) | {
        "gets_up": float(
            ((down < -0.9) & (steps["ground"][-1, :, 0] > 0.8 * robot.standing[2])).mean()
        )
    }


def train_walk(
    name: str, settings: str, measure: Callable[[Path], Figures], trial: Trial
) -> Figures:
    robot = robot_file(name)
    own = "experiment=robot_walk", f"robot='{robot}'", "evaluation.count=0"
    return trial.train(*own, *settings.split()) | measure(trial.run)


def above_the_walk(settings: str, trial: Trial) -> Figures:
    """It needs the Go2's run of the benchmark `walk`. `push` is the function in docs/worlds.md."""
    walk = replace(trial, benchmark="walk", method="Go2", seed=0).run
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ):
        Path(folder, "push.py").write_text((DOCS / "worlds.md").read_text().split("```")[1][6:])
        os.environ["PYTHONPATH"] = os.pathsep.join([folder, os.environ.get("PYTHONPATH", "")])
        figures = trial.train(
            *settings.split(), f"levels.skill.load='{walk}'", "evaluation.count=0"
        )
        command = [*COMMAND, "eval", trial.run, "--json", "--seed=1", "--episodes=50", "--trust"]
        return figures | json.loads(subprocess.check_output(command))
