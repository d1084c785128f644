"""OGBench's mazes, by its own protocol and in its own environment."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np

import skillstack
from benchmarks.trials import Figures, Trial, evaluate
from skillstack.envs.adapters.global_generator import OwnGlobalGenerator

TASKS, EPISODES, UNSEEN_PAIRS = 5, 20, 40
Act = Callable[[np.ndarray, np.ndarray], np.ndarray]


def env_id(size: str) -> str:
    return f"ogbench:antmaze-{size}-v0"


def skills_for(trial: Trial) -> tuple[Path, float]:
    """A run of the trial's seed, which all methods share, and the seconds that it took."""
    shared = replace(trial, benchmark="shared", method="ogbench_skills", overrides=())
    timing = shared.run / "seconds.txt"
    if not timing.exists():
        timing.write_text(str(shared.train("experiment=ogbench_skills", "threads=1")["seconds"]))
    return shared.run, float(timing.read_text())


def over_skills(size: str, trial: Trial) -> Figures:
    run, seconds = skills_for(trial)
    own = trial.train("experiment=explore", f"env.id={env_id(size)}", f"levels.skill.load={run}")
    return {"seconds": seconds + own["seconds"]} | successes(trial.run, size)


def successes(run: Path, size: str) -> Figures:
    """On the five tasks, and on pairs of a start and a goal that are none of them."""
    policy = skillstack.load(run)
    goal_size = policy.stack.spaces.groups.get("goal", 2)
    return protocol(
        lambda states, goals: policy.act(states, goals[:, :goal_size]), size, policy.reset
    )


def protocol(act: Act, size: str, reset: Callable[[], None]) -> Figures:
    envs = [OwnGlobalGenerator(gymnasium.make(env_id(size))) for _ in range(EPISODES)]
    maze, seeds = envs[0].unwrapped, itertools.count(2000)
    known = [(each["init_ij"], each["goal_ij"]) for each in maze.task_infos]
    free = list(map(tuple, np.argwhere(maze.maze_map == 0).tolist()))
    pairs = [each for each in itertools.permutations(free, 2) if each not in known]
    drawn = np.random.default_rng(0).choice(len(pairs), UNSEEN_PAIRS, replace=False)
    options = [{"task_id": task + 1} for task in range(TASKS) for _ in range(EPISODES)]
    options += [{"task_info": {"init_ij": pairs[n][0], "goal_ij": pairs[n][1]}} for n in drawn]

    reached, flipped = [], []
    for first in range(0, len(options), EPISODES):
        starts = [
            x.reset(seed=next(seeds), options=y)
            for x, y in zip(envs, options[first:], strict=False)
        ]
        states, goals = np.stack([x for x, _ in starts]), np.stack([x["goal"] for _, x in starts])
        running, success = np.ones(EPISODES, bool), np.zeros(EPISODES, bool)
        reset()
        while running.any():
            actions = act(states, goals)
            for n in np.flatnonzero(running):
                states[n], _, terminated, truncated, info = envs[n].step(actions[n])
                running[n], success[n] = not (terminated or truncated), info["success"]
        reached.append(success.mean())
        flipped.append((np.square(states[:, 4:6]).sum(1) > 0.5).mean())
    return {
        "success_rate": float(np.mean(reached[:TASKS])),
        "worst_task": float(min(reached[:TASKS])),
        "flipped": float(np.mean(flipped[:TASKS])),
        "unseen": float(np.mean(reached[TASKS:])),
    }


def robot_maze(name: str, trial: Trial) -> Figures:
    skills = replace(trial, benchmark="robots", method=name).run
    figures = trial.train(
        "experiment=robot_maze", f"levels.skill.load={skills}", "evaluation.episodes=50"
    )
    return figures | evaluate(trial.run)
