"""The manual's pages, and the examples on them."""

import re
import shlex

from skillstack.commands.cli import main
from tests.command_line import ROOT

PAGES = ["README.md", *sorted(str(x.relative_to(ROOT)) for x in ROOT.glob("docs/**/*.md"))]


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks("sh", page)).replace("\\\n", "").splitlines()
    return [line for line in lines if line.startswith("skillstack ")]


def run(command, *more):
    main([*shlex.split(command, comments=True)[1:], *more])
