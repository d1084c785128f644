"""`skillstack list`."""

from argparse import Namespace
from importlib.resources import files

import yaml


def listing() -> str:
    catalog = yaml.safe_load(files(__package__).joinpath("catalog.yaml").read_text("utf-8"))
    lines = [
        "Experiments, for skillstack train experiment=NAME.",
        "Times are rough, for one core of a recent processor.",
    ]
    for heading, experiments in catalog["experiments"].items():
        lines += ["", heading]
        lines += [f"  {name:<23}{_time(x):>11}  {text}" for name, (x, text) in experiments.items()]
    lines += ["", "Packaged models, already trained, for skillstack play NAME or eval NAME"]
    lines += [f"  {'skillstack/' + name:<27}{text}" for name, text in catalog["models"].items()]
    return "\n".join(lines)


def _time(minutes: float) -> str:
    if not minutes:
        return "no training"
    return f"{minutes} min" if minutes >= 1 else f"{round(60 * minutes, -1):.0f} s"


def run(arguments: Namespace) -> None:
    print(listing())
