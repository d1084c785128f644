"""`skillstack eval`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from skillstack.commands.stored_run import open_with_environment
from skillstack.runs.episodes import cut_warnings, sample_episodes
from skillstack.training.evaluation import summarize


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr):  # environments print things
        stored = open_with_environment(arguments)
        if arguments.max_steps is not None:
            stored.config["evaluation"]["max_steps"] = arguments.max_steps
        count = arguments.episodes
        if count is None:
            count = stored.config["evaluation"]["episodes"]
        episodes = sample_episodes(stored.config, stored.stack, count, arguments.seed)
        for warning in cut_warnings(stored.config, episodes):
            print(f"Warning: {warning}")
    figures = summarize(stored.stack, episodes) | {"env_steps": stored.env_steps}
    if arguments.json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{name:<22} {round(value, 4)}")
