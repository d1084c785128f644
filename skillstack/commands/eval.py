"""`skillstack eval`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout

from skillstack.commands.stored_run import open_with_environment
from skillstack.runs.config.run_steps import real_steps
from skillstack.runs.episodes import measure, sample_episodes


def evaluated(arguments: Namespace, prefix: str = "") -> dict[str, float]:
    """The metrics of `arguments.run`. Its warnings are printed after `prefix`."""
    with redirect_stdout(sys.stderr):  # environments print things
        stored = open_with_environment(arguments)
        if arguments.max_steps is not None:
            stored.config["evaluation"]["max_steps"] = arguments.max_steps
        count = arguments.episodes
        if count is None:
            count = stored.config["evaluation"]["episodes"]
        episodes = sample_episodes(stored.config, stored.stack, count, arguments.seed)
        metrics, warnings = measure(stored.config, stored.stack, episodes)
        for warning in warnings:
            print(f"Warning: {prefix}{warning}")
    return metrics | {"env_steps": real_steps(stored.config, stored.checkpoint.env_steps)}


def run(arguments: Namespace) -> None:
    metrics = evaluated(arguments)
    if arguments.json:
        print(json.dumps(metrics))
    else:
        for name, value in metrics.items():
            print(f"{name:<22} {round(value, 4)}")
