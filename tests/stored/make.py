"""Write the runs of the current format version."""

import json
import shutil
from pathlib import Path

import gymnasium

import skillstack
from skillstack.runs.checkpoint import FORMAT_VERSION
from skillstack.runs.folder import RunFolder
from tests.command_line import train


def small(level, *settings):
    return [f"levels.{level}.{each}" for each in ("learner.width=8", *settings)]


EARLY = "learner.warmup_steps=20"
COMMANDS = {
    "three_levels": [*small("task", EARLY), *small("goal", EARLY), *small("skill", EARLY)],
    "point_skills": small("skill", EARLY, "learner.latent_size=8", "learner.act_with=prior"),
    "walker_style": small(
        "style", "learner.rollout_size=32", "learner.minibatch_size=32", "objectives.amp.width=8"
    ),
    "pixel_skills": small(
        "skill",
        EARLY,
        "objectives.metra.width=8",
        *(f"{part}.vision.channels=2" for part in ("learner", "objectives.metra")),
    ),
}


def settings(name):
    return [f"experiment={name}", "env.num_envs=2", "evaluation.count=0", *COMMANDS[name]]


def actions(run):
    policy, env = skillstack.load(run), gymnasium.make(RunFolder(run).read_config()["env"]["id"])
    size = policy.stack.top.interface.command.size
    (observation, _), taken = env.reset(seed=0), []
    for _ in range(5):
        taken.append(policy.act(observation, [0.8] * size if size else None).tolist())
        observation, *_ = env.step(taken[-1])
    return taken


if __name__ == "__main__":
    for name in COMMANDS:
        run = Path(f"tests/stored/format_{FORMAT_VERSION}/{name}")
        run.mkdir(parents=True)
        train(run, *settings(name), "steps=80")
        for folder in ("tensorboard", "checkpoints/0"):
            shutil.rmtree(run / folder)
        (run / ".lock").unlink(missing_ok=True)
        (run / "actions.json").write_text(json.dumps(actions(run)))
