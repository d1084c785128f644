"""A pretrained world model for new tasks, and learning from data sets."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import gymnasium
import mujoco
import numpy as np
import torch

import skillstack
from benchmarks import mazes, robots
from benchmarks.trials import COMMAND, Figures, Trial, evaluate
from skillstack.runs.building.construction import build_environment
from skillstack.runs.loading import open_run

OWN = "own"  # the task of the environment in DOMAINS
TASKS = {
    "walker": ["stand", "walk", "run", "flip"],
    "cheetah": ["walk", "walk_backward", "run", "run_backward"],
    "quadruped": [OWN],
    "hopper": [OWN],
}
DOMAINS = {
    "walker": "dm_control/walker-walk-v0",
    "cheetah": "dm_control/cheetah-run-v0",
    "quadruped": "dm_control/quadruped-walk-v0",
    "hopper": "dm_control/hopper-stand-v0",
}
EPISODE_STEPS = 1000


def adapted(domain: str, steps: int, trial: Trial) -> Figures:
    """Each task's return. The pretrained run is shared by the rows of one domain and seed."""
    pretrained = replace(trial, method=domain, overrides=())
    if not pretrained.run.exists():
        pretrained.train("experiment=pretrain", f"env.id={DOMAINS[domain]}")
    figures, runs = on_each_task(
        domain, trial, "experiment=adapt", f"pretrained='{pretrained.run}'", f"steps={steps}"
    )
    return figures | {"imagined": fmean(map(imagined_return, runs))}


def from_nothing(domain: str, steps: int, trial: Trial) -> Figures:
    """With the experiment that is best on the Control Suite."""
    settings = "experiment=dmc", f"env.id={DOMAINS[domain]}", f"steps={steps}"
    return on_each_task(domain, trial, *settings)[0]


def on_each_task(domain: str, trial: Trial, *settings: str) -> tuple[Figures, list[Path]]:
    """Each task's return, their mean and the mean cost of a task; and the runs."""
    trials = {task: replace(trial, method=f"{trial.method} {task}") for task in TASKS[domain]}
    rewards = {x: "null" if x == OWN else f"skillstack/{domain}_{x}" for x in trials}
    costs = [
        own.train(*settings, f"env.reward={rewards[task]}", "evaluation.count=0")
        for task, own in trials.items()
    ]
    runs = [own.run for own in trials.values()]
    returns = {f"task_{index}": evaluate(run)["return_mean"] for index, run in enumerate(runs)}
    figures = {key: fmean(each[key] for each in costs) for key in costs[0]}
    return figures | returns | {"mean": fmean(returns.values())}, runs


@torch.no_grad()
def imagined_return(run: Path) -> float:
    """By the model's own rewards, over whole episodes in the model from real starts."""
    opened = open_run(run, "cpu", trust=False)
    with closing(build_environment(opened.config, 10)) as environment:
        seen, level, total = environment.reset(1), opened.stack.top, 0.0
    for _ in range(EPISODE_STEPS // opened.config["env"]["action_repeat"]):
        action = level.act(seen, torch.zeros(10, 0), torch.zeros(10, 0), False).action
        predicted = level.model(dict(seen.items()), action)
        seen, total = predicted.observation, total + predicted.env_reward.mean().item()
    return total


def changed_robot(trial: Trial) -> Figures:
    """It needs the Go2's run of the benchmark `robots`. Its trunk gains 30% of the robot's
    mass, and its front left knee's servo has half of its gain and of its torque."""
    before = replace(trial, benchmark="robots", method="Go2").run
    own = skillstack.load_environment(before).unwrapped.task.body.robot.settings
    spec, knee = (
        mujoco.MjSpec.from_file(robots.robot_file("Go2")),
        own.joints.index("FL_calf_joint"),
    )
    spec.bodies[1].mass += 0.3 * spec.compile().body_mass.sum()
    servos = {
        key: list(getattr(own, key)) for key in ("pose", "stiffness", "damping", "torque_limit")
    }
    for key in ("stiffness", "torque_limit"):
        servos[key][knee] /= 2
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "changed.xml")).write_text(spec.to_xml())
        settings = [
            "experiment=robot_skills",
            f"robot='{file}'",
            f"levels.skill.load='{before}'",
            "evaluation.count=0",
        ]
        settings += [f"+env.kwargs.{key}={values}" for key, values in servos.items()]
        unchanged = replace(trial, method="as it was", overrides=())
        unchanged.train(*settings, "levels.skill.transfer=true", "steps=0")
        settings += ["levels.skill.frozen=false", "steps=3000", "env.num_envs=1"]
        learner = "updates_per_step=1", "model_horizon=4", "model_learning_rate=5e-4"
        settings += [f"levels.skill.learner.{each}" for each in learner]
        figures = trial.train(*settings)
    distances = [evaluate(each)["distance_mean"] for each in (before, unchanged.run, trial.run)]
    return figures | {"was": distances[1] / distances[0], "share": distances[2] / distances[0]}


def ant_from_data(trial: Trial) -> Figures:
    """It needs the Ant's run of the benchmark `recipe`, and records 40,000 noisy steps of that."""
    online = replace(trial, benchmark="recipe", method="Ant").run
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "ant")
        subprocess.run(
            [*COMMAND, "record", online, "--out", data, "--steps=40000", "--noise=0.3"],
            check=True,
            stdout=sys.stderr,
        )
        figures = trial.train(
            "experiment=ant_skills", f"data='{data}'", "steps=0", "evaluation.count=0"
        )
    return figures | {
        "share": evaluate(trial.run)["distance_mean"] / evaluate(online)["distance_mean"]
    }


def routes_from_data(trial: Trial) -> Figures:
    """The skills of the benchmark `ogbench` wander for 200 steps from random cells."""
    skills = mazes.skills_for(trial)[0]
    policy, random, rows = skillstack.load(skills), np.random.default_rng(trial.seed), []
    envs = [gymnasium.make(mazes.env_id("medium")) for _ in range(25)]
    cells = np.argwhere(envs[0].unwrapped.maze_map == 0)
    for _ in range(20):
        starts = [
            {"task_info": {"init_ij": tuple(random.choice(cells)), "goal_ij": (0, 0)}} for _ in envs
        ]
        seen, steps = (
            np.stack(
                [
                    x.reset(seed=int(random.integers(2**31)), options=y)[0]
                    for x, y in zip(envs, starts, strict=True)
                ]
            ),
            [],
        )
        for step in range(200):
            if step % 50 == 0:
                commands = random.standard_normal((len(seen), 2))
            actions = policy.act({"body": seen}, commands)
            steps.append(np.c_[seen, actions, np.full(len(seen), step == 199)])
            seen = np.stack([x.step(y)[0] for x, y in zip(envs, actions, strict=True)])
        rows.append(np.stack(steps, axis=1).reshape(-1, steps[0].shape[1]))
    observations, actions, ends = np.split(np.concatenate(rows), [seen.shape[1], -1], axis=1)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(
            data := Path(folder, "pieces.npz"),
            observations=observations,
            actions=actions,
            terminals=ends[:, 0],
        )
        figures = trial.train(
            "experiment=explore",
            "env.id=ogbench:antmaze-medium-v0",
            f"levels.skill.load='{skills}'",
            f"data='{data}'",
            "steps=0",
        )
    return figures | {"share": mazes.successes(trial.run, "medium")["success_rate"]}


def real_log(trial: Trial) -> Figures:
    """The variable DATA must name a folder with go2_joints_train.npz and go2_joints_test.npz."""
    train, test = (Path(os.environ["DATA"], f"go2_joints_{x}.npz") for x in ("train", "test"))
    figures = trial.train("experiment=pretrain", f"data='{train}'", "steps=50000")
    command = [*COMMAND, "model", trial.run, "--data", test, "--horizon=100", "--json"]
    printed = subprocess.check_output(command)
    angles = json.loads(printed)["groups"]["body"]["last_error_by_entry"][:12]
    return figures | {"error": float(np.sqrt(np.square(angles).mean()))}


def large_set(trial: Trial) -> Figures:
    """10 million transitions of noise, of the Ant's sizes."""
    script = (
        "import numpy as np, sys; r, n = np.random.default_rng(0), 10_000_000; "
        "np.savez(sys.argv[1], observations=r.random((n, 29), 'f'), actions=r.random((n, 8), 'f'), "
        "terminals=np.arange(n) % 1000 == 999)"
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, "-c", script, data := Path(folder, "large.npz")], check=True
        )
        figures = trial.train("experiment=pretrain", f"data='{data}'", "steps=10000")
    return figures | {"run_mb": sum(x.stat().st_size for x in trial.run.rglob("*")) / 1e6}
