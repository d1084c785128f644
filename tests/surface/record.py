"""The public surface as a sorted list of lines. Run this module to add it to `released.txt`."""

import argparse
import inspect
from importlib.resources import files
from itertools import accumulate
from pathlib import Path

import gymnasium
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import skillstack
from skillstack.commands.cli import _parser
from skillstack.runs.settings import flatten

RELEASED = Path(__file__).with_name("released.txt")


def parameters(name, function):
    """A caller relies on each parameter's name, on its position, and on its being optional."""
    yield name
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) or each.name == "self":
            continue
        yield f"{name}({each.name})"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{name}({each.name}) at {position}"
        if each.default is not each.empty:
            yield f"{name}({each.name}) optional"


def python_names():
    for name in skillstack.__all__:
        value = getattr(skillstack, name)
        if isinstance(value, type) and issubclass(value, Exception):
            yield name
            continue
        yield from parameters(name, value)
        owners = [x for x in getattr(value, "__mro__", ()) if x.__module__.startswith("skillstack")]
        for member in {key for owner in owners for key in vars(owner) if key[0] != "_"}:
            found = getattr(value, member)
            is_method = inspect.isroutine(found) and callable(found)
            label = f"{name}.{member}"
            yield from parameters(label, found) if is_method else [label]


def config_keys():
    root = Path(str(files("skillstack.configs")))
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        for file in root.glob("*/*.yaml"):
            group, name = file.parent.name, file.stem
            if group == "experiment":
                config = compose("config", [f"experiment={name}"])
            elif group == "method":
                config = compose("config", ["experiment=ant_coverage", f"method={name}"])
            else:
                config = compose(f"{group}/{name}")[group]
            for key, _ in flatten(OmegaConf.to_container(config)):
                # With its parents: a number that becomes a schedule still takes a number.
                for prefix in accumulate(key.split("."), "{}.{}".format):
                    yield f"config {group}/{name}: {prefix}"


def flags():
    (commands,) = (x for x in _parser()._actions if isinstance(x, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        for action in command._actions:
            yield from (f"command {name} {x}" for x in action.option_strings or [action.dest])


def environments():
    for name, spec in gymnasium.registry.items():
        if name.startswith("skillstack/"):
            yield from (f"environment {name} {key}".strip() for key in ["", *spec.kwargs])


def surface():
    return {*python_names(), *config_keys(), *flags(), *environments()}


if __name__ == "__main__":
    released = RELEASED.read_text().splitlines() if RELEASED.exists() else []
    RELEASED.write_text("\n".join(sorted(surface().union(released))) + "\n")
