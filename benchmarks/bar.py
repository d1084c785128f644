"""Skills over more than a direction, and a planner that takes them under a bar."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

from benchmarks.robots import robot_file
from benchmarks.trials import COMMAND, Figures, Trial


def cost(observation, next_observation, skill):
    """Of turning, of pitching, and near the bar of being high."""
    is_near = (next_observation["position"][..., 0] - 1.5).abs() < 0.8
    too_high = (next_observation["height"][..., 0] - 0.2).relu()
    steady = sum(next_observation[name][..., 0].abs() for name in ("yaw_rate", "pitch"))
    return 0.3 * steady + 3 * is_near * too_high


def under_the_bar(run: Path, trial: Trial, with_cost: bool) -> float:
    planner = "levels.task.learner"
    own = f"+{planner}.costs.bar={{_target_:benchmarks.bar.cost,_partial_:true}}"
    goals = replace(trial, method=f"{trial.method} {with_cost}", overrides=())
    goals.train(
        *("experiment=robot_goals", f"levels.skill.load='{run}'", "env.id=skillstack/Maze-v0"),
        *("~env.kwargs.goal_radius", f"+env.kwargs.scene='{Path(__file__).with_suffix('.xml')}'"),
        *[own] * with_cost,
    )
    command = [*COMMAND, "eval", goals.run, "--json", "--seed=1", "--episodes=20", "--trust"]
    return json.loads(subprocess.check_output(command))["success_rate"]


def five_dimensions(trial: Trial) -> Figures:
    figures = trial.train(
        "experiment=robot_postures", f"robot={robot_file('Go2')}", "evaluation.count=0"
    )
    found = json.loads(
        subprocess.check_output(
            [*COMMAND, "eval", trial.run, "--json", "--seed=1", "--episodes=64"]
        )
    )
    passes = {
        key: under_the_bar(trial.run, trial, key == "passes")
        for key in ("passes", "passes_unaware")
    }
    return figures | found | passes
