"""What benchmarks measure beside `skillstack eval`, and those that take more than one run."""

from dataclasses import replace
from pathlib import Path

from benchmarks import skill_model
from benchmarks.trials import Figures, Trial, evaluate
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run

SKILLS = 32


def goals_over_skills(trial: Trial) -> Figures:
    """It needs the runs of the benchmark `recipe`."""
    skills = replace(trial, benchmark="recipe", method="Ant").run
    trial.train("experiment=ant_goals", f"levels.skill.load='{skills}'")
    return evaluate(trial.run)


def with_skill_model(run: Path) -> Figures:
    return evaluate(run) | skill_model.accuracy(run)


def both_ways(run: Path) -> Figures:
    """How far the farthest skills go along a line."""
    opened = open_run(run, "cpu", trust=False)
    episodes = sample_episodes(opened.config, opened.stack, SKILLS, seed=1)
    ends = [float(each.path[-1] - each.path[0]) for each in episodes]
    return evaluate(run) | {"forwards": max(ends), "backwards": -min(ends)}


def maze_stack(trial: Trial) -> Figures:
    skills = replace(trial, method="skills", overrides=())
    first = skills.train("experiment=maze_skills") | evaluate(skills.run)
    second = trial.train("experiment=ant_maze", f"levels.skill.load='{skills.run}'")
    return evaluate(trial.run) | {"seconds": first["seconds"] + second["seconds"]}
