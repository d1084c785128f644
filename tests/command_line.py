"""Running the command, in this process or in one of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

from skillstack.commands.cli import main
from skillstack.runs.store.folder import RunFolder

ROOT = Path(__file__).parents[1]
QUICK = [
    "experiment=point_skills",
    "steps=320",
    "evaluation.count=0",
    "evaluation.episodes=4",
    "evaluation.max_steps=6",
    "levels.skill.learner.warmup_steps=160",
    "levels.skill.learner.width=16",
    "levels.skill.learner.batch_size=16",
]


def train(run, *overrides):
    main(["train", f"run_dir={run}", *overrides])


def refusal(*arguments):
    """The message that the command ends with. Python prints it alone, and exits with 1."""
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert isinstance(stop.value.code, str)
    return stop.value.code


def start(*arguments, **options):
    command = [sys.executable, "-m", "skillstack", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes, **options)


def weights(run, level="skill"):
    """The bytes of a level's weights and normalisers."""
    path = RunFolder(run).checkpoint().path
    return (path / "levels" / level / "weights.safetensors").read_bytes()
