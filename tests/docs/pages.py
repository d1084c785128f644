"""The manual's pages, and the examples on them."""

import re
import shlex

import skillstack
from skillstack.commands.cli import main
from skillstack.core.resumable import load_training_state
from tests.command_line import ROOT

PAGES = ["README.md", *sorted(str(x.relative_to(ROOT)) for x in ROOT.glob("docs/**/*.md"))]
SHORT = {
    "train": "steps=96 env.num_envs=3 evaluation.count=1 evaluation.episodes=3 "
    "evaluation.max_steps=2",
    "play": "--no-video",
    "record": "--steps 200",
    "eval": "--episodes 1",
}


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks("sh", page)).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("skillstack ")]


def assert_each_has_learned(runs):
    """Each optimiser of a level that is not frozen has made a step, and a route planner a map."""
    for folder in (each for each in runs if each.checkpoint().env_steps):
        checkpoint, stack = folder.checkpoint(), skillstack.load(folder.path, trust=True).stack
        load_training_state(stack, checkpoint.training_state()["stack"])
        for level in (each for each in stack.levels.values() if not each.frozen):
            for name, module in level.named_modules():
                assert not isinstance(module, skillstack.Optimizer) or module.has_stepped, (
                    folder.path,
                    name,
                )
                assert not isinstance(module, skillstack.RoutePlanner) or len(module.graph), name


def run(command, *more):
    main([*shlex.split(command, comments=True)[1:], *more])


def run_briefly(command):
    shorter = SHORT.get(command.split()[1], "").split()
    if re.search(r"experiment=((ant|ant_latent|robot)_goals|arm_stack)", command):
        shorter.remove("steps=96")  # there is nothing to train
    if "=adapt" in command or "steps=0" in command:
        shorter.append("offline_steps=100")
    # Three seeds of each method would only repeat the first.
    run(command.replace("seed=0,1,2", "seed=0"), *shorter)
