"""Each config key with its default and its meaning, as YAML, from the settings' declarations."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import pairwise
from typing import Any, get_args, get_origin

import yaml

import skillstack
from skillstack.core.schedules import Ramp
from skillstack.levels.level import Level
from skillstack.runs.config.defaults import (
    OPTIONS,
    defaults,
    level_settings,
    run_defaults,
    settings_of,
)
from skillstack.runs.config.schema import SECTIONS, Loading

WIDTH = 100


def references() -> dict[str, str]:
    """By `run`, `level` and each GROUP/OPTION."""
    run, lines = run_defaults(), []
    for prefix, section in SECTIONS.items():
        values = run[prefix[:-1]] if prefix else run
        own = {key: values[key] for key in inspect.signature(section).parameters}
        lines += [f"{prefix[:-1]}:"] * bool(prefix) + [*_lines(own, [section], "  " * bool(prefix))]
    found = {"run": lines, "level": [*_lines(defaults(level_settings()), [Loading, Level])]}
    for group, options in OPTIONS.items():
        for option, name in options.items():
            values = defaults(settings_of(f"skillstack.{name}"))
            found[f"{group}/{option}"] = [*_lines(values, [getattr(skillstack, name)])]
    return {name: "".join(f"{line}\n" for line in lines) for name, lines in found.items()}


def _lines(values: dict[str, Any], owners: list[Any], indent: str = "") -> Iterator[str]:
    meanings = {key: text for owner in owners for key, text in _meanings(owner).items()}
    kinds = {
        x: each.annotation for y in owners for x, each in inspect.signature(y).parameters.items()
    }
    for key, value in values.items():
        is_schedule = any(get_origin(each) is Ramp for each in get_args(kinds[key]))
        meaning = f"{'(schedule) ' * is_schedule}{meanings.get(key, '')}".strip()
        is_part = isinstance(value, dict) and "_target_" in value
        flow = yaml.safe_dump([value], default_flow_style=True, width=WIDTH).strip()[1:-1]
        head = f"{indent}{key}:" + f" {flow}" * (not is_part)
        lead = f"{head:<30}  # "
        yield from textwrap.wrap(
            meaning, WIDTH, initial_indent=lead, subsequent_indent="# ".rjust(len(lead))
        ) or [head]
        if is_part:
            part = getattr(skillstack, value["_target_"].removeprefix("skillstack."))
            yield from _lines(
                {x: value[x] for x in value if x != "_target_"}, [part], indent + "  "
            )


def _meanings(owner: Any) -> dict[str, str]:
    """The docstring under each field of a dataclass, or of those that a constructor takes."""
    taken = inspect.get_annotations(inspect.unwrap(owner.__init__)).values()
    classes: list[Any] = [owner] if is_dataclass(owner) else [x for x in taken if is_dataclass(x)]
    bases: list[Any] = [x for each in classes for x in each.__mro__[::-1] if is_dataclass(x)]
    found = {}
    for base in bases:
        (definition,) = ast.parse(inspect.getsource(base)).body
        for field, text in pairwise(getattr(definition, "body", [])):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                found[ast.unparse(field.target)] = " ".join(ast.literal_eval(text.value).split())
    return found
