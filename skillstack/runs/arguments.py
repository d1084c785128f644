"""The settings of levels and of built-in parts, held to their constructors' signatures.

Types are checked here, from the annotations, so that no constructor meets a wrong one. Ranges are
the constructors' own business.
"""

import copy
import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import skillstack
from skillstack.core.errors import SkillstackError, check_limits, check_switches, whole
from skillstack.levels.level import Level
from skillstack.runs.settings import Config, RunSteps
from skillstack.runs.targets import OWN_TARGETS, parts

_IN_WORDS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "a name",
    NoneType: "null",
}
_PARTS_OF_A_LEVEL = ("below", "learner", "objectives", "command")  # checked when they are built


def completed(config: Config) -> Config:
    """`config` with every default written out, and with counts such as 1e5 as integers.

    A run stores this form, so that a later release's defaults cannot change it.
    """
    config = copy.deepcopy(config)
    for level in config["levels"].values():
        _complete(level, _level_parameters())
        level.setdefault("command", None)
        if type(level["load"]) is int:  # the folder of a sweep's job
            level["load"] = str(level["load"])
    for _, part in parts(config["levels"]):
        _complete(part, parameters(part["_target_"]))
    return config


def check_arguments(config: Config) -> None:
    for name, level in config["levels"].items():
        _check(f"levels.{name}", level, _level_parameters())
    for key, part in parts(config["levels"], "levels"):
        check_switches(**{f"{key}._partial_": part.get("_partial_", False)})
        _check(key, part, parameters(part["_target_"]))


def parameters(target: Any) -> dict[str, inspect.Parameter]:
    """Of a built-in part, with its base class's if it passes `**settings` on. Others have none."""
    found: dict[str, inspect.Parameter] = {}
    for owner in _own_class(target).__mro__[:-1]:
        own = inspect.signature(owner).parameters
        found = {name: x for name, x in own.items() if x.kind is not x.VAR_KEYWORD} | found
        if all(each.kind is not each.VAR_KEYWORD for each in own.values()):
            break
    return found


def _own_class(target: Any) -> type:
    known = str(target) in OWN_TARGETS
    return getattr(skillstack, target.removeprefix("skillstack.")) if known else object


def _level_parameters() -> dict[str, inspect.Parameter]:
    own = inspect.signature(Level).parameters
    found = {name: each for name, each in own.items() if name not in _PARTS_OF_A_LEVEL}
    found["frozen"] = own["frozen"].replace(annotation=bool | None, default=None)
    found["load"] = own["frozen"].replace(name="load", annotation=str | None, default=None)
    found["transfer"] = own["frozen"].replace(name="transfer")
    return found


def _complete(node: Config, known: Mapping[str, inspect.Parameter]) -> None:
    for name, parameter in known.items():
        if name not in node and parameter.default is not parameter.empty:
            node[name] = _as_config(parameter.default)
        if name in node and parameter.annotation in (int, int | None):
            node[name] = whole(node[name])


def _as_config(default: Any) -> Any:
    if dataclasses.is_dataclass(default) and not isinstance(default, type):
        return {"_target_": f"skillstack.{type(default).__name__}", **dataclasses.asdict(default)}
    return list(default) if isinstance(default, tuple) else default


def _check(prefix: str, node: Config, known: Mapping[str, inspect.Parameter]) -> None:
    for name in [name for name in node if name in known]:
        key, value, kind = f"{prefix}.{name}", node[name], known[name].annotation
        if not _fits(value, kind):
            raise SkillstackError(f"{key} must be {_described(kind)}, not {value!r}.")
        check_limits(**{key: value})


def _fits(value: Any, kind: Any) -> bool:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return any(_fits(value, each) for each in inner)
    if isinstance(value, dict) and "_target_" in value:
        # A user's own target may compute any value. A built-in one makes only what it is.
        made = _own_class(value["_target_"])
        is_partial = value.get("_partial_") is True
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            return not is_partial and (made is object or issubclass(made, kind))
        return made is object or origin not in (*_IN_WORDS, Literal, Mapping, Sequence)
    if origin is Literal:
        return value in inner
    if origin is Sequence:
        if inner == (str,) and (value is None or isinstance(value, str)):
            return True  # one name needs no brackets
        return isinstance(value, list) and all(_fits(x, *inner or [Any]) for x in value)
    if origin is Mapping:
        if not isinstance(value, dict):
            return False
        return all(_fits(each, inner[1]) for each in value.values())
    return kind is Any or type(value) is kind or (kind is float and type(value) in (int, RunSteps))


def _described(kind: Any) -> str:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        if float in inner and Mapping[str, float] in inner:
            return "a number, or a schedule {start: ..., end: ..., steps: ...}"
        options = (each for each in inner if get_origin(each) is not PathLike)
        return " or ".join(dict.fromkeys(map(_described, options)))
    if origin is Literal:
        return " or ".join(inner)
    if origin is Sequence:
        return {(str,): "a list of names", (float,): "a list of numbers"}.get(inner, "a list")
    if origin is Mapping:
        return "a mapping" if inner[1] is Any else f"a mapping, each value {_described(inner[1])}"
    name = kind.__name__ if dataclasses.is_dataclass(kind) and isinstance(kind, type) else "part"
    return _IN_WORDS.get(kind, f"a {name}, given with _target_")
