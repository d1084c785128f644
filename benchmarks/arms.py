"""Arms: placing one object, towers over that frozen skill, and skills with no reward."""

import os
from pathlib import Path

import gymnasium
import numpy as np
import torch

import skillstack
from benchmarks.trials import Figures, Trial
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run
from skillstack.training.evaluation import summarize

FILES = {  # below the folder that the variable ROBOTS names
    "bundled": None,
    "Panda": "panda_description/urdf/panda.urdf",
    "SO-101": "so_arm_description/urdf/so101.urdf",
    "Z1": "z1_description/urdf/z1.urdf",
}
GOALS, TOWERS, FINE = 100, 40, 0.00125


def placing(run: Path, **kwargs) -> float:
    """The share of goals, half of them in the air, that the cube is at when the episode ends."""
    opened = open_run(run, "cpu", trust=False)
    opened.config["env"]["kwargs"] |= {"raised": 0.0} | kwargs
    episodes = sample_episodes(opened.config, opened.stack, GOALS, seed=1)
    return summarize(opened.stack, episodes)["arrival_rate"]


def towers(run: Path, objects: int, knock: bool = False, flat: bool = False, **kwargs) -> float:
    """The share that get built, and that still stand after the arm has been kept still for 1 s.

    knock: once two cubes are stacked and the hand has left them, throw the upper one off.
    flat: the policy takes the goal as its command.
    """
    policy, random = skillstack.load(run), np.random.default_rng(0)
    envs = gymnasium.make_vec(
        "skillstack/ArmStack-v0", TOWERS, robot=str(run), objects=objects, **kwargs
    )
    (seen, _), task, limit = envs.reset(seed=1), envs.task, envs.max_episode_steps
    built, knocked = np.zeros((2, TOWERS), bool)
    ends, goals = np.zeros((TOWERS, envs.model.nq)), seen["goal"].reshape(TOWERS, -1, 3)
    for _ in range(limit):
        seen, _, succeeded, *_ = envs.step(policy.act(seen, seen["goal"] if flat else None))
        qpos, qvel = envs.get_state()
        ends[succeeded & ~built], built = qpos[succeeded & ~built], built | succeeded
        if built.all():
            break
        for env in np.flatnonzero(~knocked & ~built) if knock else ():
            second = goals[env, :, 2].argsort()[1]
            place = seen["positions"][env].reshape(-1, 3)[second]
            is_stacked = np.linalg.norm(place - goals[env, second]) < 0.4 * task.cube
            if is_stacked and np.linalg.norm(seen["hand"][env] - place) > 2.5 * task.cube:
                way = task.workspace.mean(0)[:2] - place[:2] + random.normal(0, task.cube, 2)
                own = task.scene.entities[task.arm.objects[second]].velocities
                qvel[env, own][:2] = 2.6 * np.sqrt(task.cube) * way / np.linalg.norm(way)
                envs.set_state(np.array([env]), qpos[env], qvel[env])
                knocked[env] = True
    envs.reset(seed=1)
    envs.set_state(np.flatnonzero(built), ends[built], np.zeros((built.sum(), envs.model.nv)))
    for _ in range(round(1 / envs.dt)):
        envs._step(torch.tensor([[0.0, 0, 0, 1]]).expand(TOWERS, -1))
    heights = envs.observe()["positions"].reshape(TOWERS, -1, 3)[..., 2]
    stands = (np.abs(heights - goals[..., 2]) < task.cube / 4).all(1)
    return float((built & stands & (knocked | (not knock))).mean())


def skill_and_towers(name: str, trial: Trial) -> Figures:
    robot = [f"robot='{Path(os.environ['ROBOTS'], FILES[name])}'"] if FILES[name] else []
    figures = trial.train("experiment=arm_skills", "evaluation.count=0", *robot)
    return figures | measured(trial.run)


def measured(run: Path) -> Figures:
    env = skillstack.load_environment(run).unwrapped
    tallest = int(np.ptp(env.workspace[:, 2]) / env.task.cube + 1e-3)
    figures = {"placed": placing(run), "placed_fine": placing(run, timestep=FINE)}
    for count in [each for each in (3, 5) if each <= tallest] or [tallest]:
        stack = Trial(run.parent, "towers", str(count), int(run.name) if run.name.isdigit() else 0)
        stack.train("experiment=arm_stack", f"objects={count}", f"levels.skill.load='{run}'")
        figures[f"tower_{count}"] = towers(stack.run, count)
        if count <= 3:
            figures["rebuilt"] = towers(stack.run, count, wrong_order=1.0)
        if count == 3:
            figures["put_back"] = towers(stack.run, count, knock=True)
            figures["tower_fine"] = towers(stack.run, count, timestep=FINE)
    return figures


def flat_baseline(trial: Trial) -> Figures:
    """SAC moves all three cubes to goals in the workspace, with hindsight and a dense reward."""
    low, high = np.tile(gymnasium.make("skillstack/ArmStack-v0").unwrapped.workspace, 3).tolist()
    level = "levels.task"
    figures = trial.train(
        *("experiment=sac", "env.id=skillstack/ArmStack-v0", "env.num_envs=64", "steps=200000"),
        *("evaluation.count=0", f"learner@{level}.learner=sac_skills"),
        *(
            f"+command@{level}.command=goals",
            f"{level}.command.low={low}",
            f"{level}.command.high={high}",
        ),
        *(
            f"~{level}.objectives.task",
            f"+objective@{level}.objectives.goal=goal",
            f"{level}.discount=0.98",
        ),
        *(
            f"{level}.objectives.goal.{x}"
            for x in (
                "features=[positions]",
                "tolerance=0.03",
                "relabel_fraction=0.8",
                "progress_weight=25",
            )
        ),
        *(
            f"{level}.learner.{x}"
            for x in (
                "observations=[gripper,hand,objects,positions]",
                "updates_per_step=0.15",
                "noise_correlation=0.6",
            )
        ),
    )
    return figures | {"tower_3": towers(trial.run, 3, flat=True)}


def lifting(run: Path) -> Figures:
    """lifts: the share of 64 skills that raise the cube by its side or more, for half a second."""
    opened = open_run(run, "cpu", trust=False)
    episodes = sample_episodes(opened.config, opened.stack, 64, seed=1)
    found = summarize(opened.stack, episodes, opened.config["evaluation"]["cell_size"])
    return found | {"lifts": float(np.mean([each.rewards.sum() >= 10 for each in episodes]))}
