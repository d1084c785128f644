"""`skillstack list`."""

from argparse import Namespace
from importlib.resources import files
from typing import Any

import yaml

from skillstack.core.errors import SkillstackError


def read_catalog() -> dict[str, Any]:
    return yaml.safe_load(files(__package__).joinpath("catalog.yaml").read_text("utf-8"))


def run(arguments: Namespace) -> None:
    if arguments.part is not None:
        print(_keys_of(arguments.part), end="")
        return
    catalog = read_catalog()
    lines = [
        "Experiments, for skillstack train experiment=NAME.",
        "Times are rough, for one core of a recent processor.",
    ]
    for heading, experiments in catalog["experiments"].items():
        lines += ["", heading]
        lines += [
            f"  {name:<23}{duration(x):>11}  {text}" for name, (x, text) in experiments.items()
        ]
    lines += ["", "Packaged models, already trained, for skillstack play NAME or eval NAME"]
    lines += [f"  {'skillstack/' + name:<27}{text}" for name, text in catalog["models"].items()]
    print("\n".join([*lines, "", "skillstack list PART explains the keys of a part, such as sac."]))


def _keys_of(part: str) -> str:
    from skillstack.runs.config.reference import references  # which imports PyTorch

    known = references()
    found = [
        f"# {name}\n{keys}" for name, keys in known.items() if part in (name, *name.split("/"))
    ]
    if not found:
        raise SkillstackError(f"There is no part '{part}'. There are {', '.join(known)}.")
    return "\n".join(found)


def duration(minutes: float) -> str:
    if not minutes:
        return "no training"
    return f"{minutes} min" if minutes >= 1 else f"{round(60 * minutes, -1):.0f} s"
