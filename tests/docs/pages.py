"""The manual's pages, and the examples on them."""

import re
import shlex

import skillstack
from skillstack.commands.cli import main
from skillstack.core.resumable import load_training_state
from tests.command_line import ROOT

PAGES = ["README.md", *sorted(str(x.relative_to(ROOT)) for x in ROOT.glob("docs/**/*.md"))]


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
                assert not isinstance(module, skillstack.Optimizer) or module.has_stepped, name
                assert not isinstance(module, skillstack.RoutePlanner) or len(module.graph), name


def run(command, *more):
    main([*shlex.split(command, comments=True)[1:], *more])
