"""`skillstack eval`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

import torch

from skillstack.hierarchy.evaluation import summarize
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run


def run(arguments: Namespace) -> None:
    with redirect_stdout(sys.stderr):  # environments print things
        stored = open_run(arguments.run, arguments.device, arguments.trust)
        torch.set_num_threads(stored.config["threads"])
        count = arguments.episodes
        if count is None:
            count = stored.config["evaluation"]["episodes"]
        episodes = sample_episodes(stored.config, stored.stack, count, arguments.seed)
    figures = summarize(stored.stack, episodes) | {"env_steps": stored.env_steps}
    if arguments.json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{name:<22} {round(value, 4)}")
