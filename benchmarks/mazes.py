"""OGBench's mazes, by its own protocol and in its own environment."""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np

import skillstack
from benchmarks.trials import Figures, Trial, evaluate
from skillstack.envs.adapters.global_generator import OwnGlobalGenerator
from skillstack.world_models.place_graph import PlaceGraph

TASKS, EPISODES, UNSEEN_PAIRS = 5, 20, 40
Act = Callable[[np.ndarray, np.ndarray], np.ndarray]


def env_id(size: str) -> str:
    return f"ogbench:antmaze-{size}-v0"


def skills_for(trial: Trial, experiment: str) -> tuple[Path, float]:
    """A run of the trial's seed, which all methods share, and the seconds that it took."""
    shared = replace(trial, benchmark="shared", method=experiment, overrides=())
    timing = shared.run / "seconds.txt"
    if not timing.exists():
        timing.write_text(str(shared.train(f"experiment={experiment}", "threads=1")["seconds"]))
    return shared.run, float(timing.read_text())


def over_skills(skills: str, settings: str, size: str, trial: Trial) -> Figures:
    run, seconds = skills_for(trial, skills)
    own = trial.train(*settings.split(), f"env.id={env_id(size)}", f"levels.skill.load={run}")
    return {"seconds": seconds + own["seconds"]} | successes(trial.run, size)


def flat(settings: str, size: str, trial: Trial) -> Figures:
    return trial.train(*settings.split(), f"env.id={env_id(size)}") | successes(trial.run, size)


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


def planning_time(copies: int, trial: Trial) -> Figures:
    """On the giant maze's graph, or on so many copies of it in a row, joined end to end."""
    run = replace(trial, benchmark="ogbench", method="giant").run
    planner = skillstack.load(run).stack.top.learner
    learned, planner.graph = planner.graph, PlaceGraph(2)
    planner.graph.cell, places = learned.cell, learned.places()
    crossed = learned.crossings > 0
    starts, ends = places[crossed.nonzero()[0]], places[learned.neighbours[crossed]]
    left, right = starts[starts[:, 0].argmin()], starts[starts[:, 0].argmax()]
    shift = np.array([np.ptp(learned.cells[:, 0]) + 1, 0]) * learned.cell
    for copy in range(copies):
        planner.graph.add_moves(starts + copy * shift, ends + copy * shift)
        if copy:
            planner.graph.add_moves([right + (copy - 1) * shift], [left + copy * shift])

    def milliseconds(changed: bool) -> float:
        times = []
        for _ in range(50):
            if changed:
                planner.graph.add_failures([])
            begun = time.perf_counter()
            planner.route(left, right + (copies - 1) * shift)
            times.append(time.perf_counter() - begun)
        return 1000 * float(np.median(times))

    figures = {
        "nodes": len(planner.graph),
        "ms": milliseconds(False),
        "changed_ms": milliseconds(True),
    }
    matrix = planner.graph.matrix(cautious=True)
    arrays = [*planner.graph.state_dict().values(), matrix.data, matrix.indices, matrix.indptr]
    return figures | {"mb": sum(each.nbytes for each in arrays) / 1e6}
