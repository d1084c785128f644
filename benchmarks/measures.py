"""What benchmarks measure beside `skillstack eval`, and those that take more than one run."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from omegaconf import OmegaConf

import skillstack
from benchmarks import gait, skill_model
from benchmarks.trials import Figures, Trial, evaluate
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run
from skillstack.runs.logs.scalars import read_curves
from skillstack.runs.store.folder import RunFolder
from skillstack.training.evaluation import summarize

EXPERIMENTS = Path(skillstack.__file__).parent / "configs" / "experiment"
SKILLS = 32


def goals_over_skills(trial: Trial) -> Figures:
    """It needs the runs of the benchmark `recipe`."""
    skills = replace(trial, benchmark="recipe", method="Ant").run
    trial.train("experiment=ant_goals", f"levels.skill.load='{skills}'")
    return evaluate(trial.run)


def with_skill_model(run: Path) -> Figures:
    return evaluate(run) | skill_model.accuracy(run)


def with_and_without_search(run: Path) -> Figures:
    opened = open_run(run, "cpu", trust=False)
    learner = opened.stack.top.learner
    learner.acting = replace(learner.acting, act_with="planner")
    episodes = sample_episodes(opened.config, opened.stack, SKILLS, seed=1)
    return evaluate(run) | {"searching": summarize(opened.stack, episodes)["distance_mean"]}


def both_ways(run: Path) -> Figures:
    """How far the farthest skills go along a line."""
    opened = open_run(run, "cpu", trust=False)
    episodes = sample_episodes(opened.config, opened.stack, SKILLS, seed=1)
    ends = [float(each.path[-1] - each.path[0]) for each in episodes]
    return evaluate(run) | {"forwards": max(ends), "backwards": -min(ends)}


def success_curve(run: Path) -> Figures:
    steps, rates = read_curves(RunFolder(run))["evaluation/success_rate"]
    curve = {f"at_{round(step / 1000)}k": rate for step, rate in zip(steps, rates, strict=True)}
    return evaluate(run) | curve


def early_and_late(tag: str, run: Path) -> Figures:
    """The means of a logged metric over the first and the last quarter of its points."""
    quarters = np.array_split(read_curves(RunFolder(run))[tag][1], 4)
    return {"early": float(quarters[0].mean()), "late": float(quarters[-1].mean())}


def maze_stack(trial: Trial) -> Figures:
    skills = replace(trial, method="skills", overrides=())
    first = skills.train("experiment=maze_skills") | evaluate(skills.run)
    second = trial.train("experiment=ant_maze", f"levels.skill.load='{skills.run}'")
    return evaluate(trial.run) | {"seconds": first["seconds"] + second["seconds"]}


def flat_maze_settings() -> str:
    """A flat learner sees what the stack sees, looks as far ahead, and gets as many steps."""
    maze, skills = (OmegaConf.load(EXPERIMENTS / f"{x}.yaml") for x in ("ant_maze", "maze_skills"))
    groups = " ".join(f"env.groups.{name}='{cut}'" for name, cut in maze.env.groups.items())
    return (
        f"steps={maze.steps + skills.steps} env.id={maze.env.id} env.num_envs={maze.env.num_envs} "
        f"env.position={maze.env.position} {groups} evaluation.count=0 "
        "evaluation.episodes=50 "
        f"levels.task.discount={maze.levels.task.discount} "
        "levels.task.learner.observations=[body,position,goal]"
    )


def style(settings: list[str], trial: Trial) -> Figures:
    if "HELD_OUT" not in os.environ:
        sys.exit("Set HELD_OUT to the BVH file of a walk that is not among the bundled ones.")
    clip = gait.clip_poses(Path(os.environ["HELD_OUT"]))
    figures = trial.train("experiment=walker_style", *settings) | evaluate(trial.run)
    walks = gait.settled(gait.episodes(trial.run, gait.speed(clip)))
    return figures | {"knee_error": gait.knee_error(walks, clip)}
