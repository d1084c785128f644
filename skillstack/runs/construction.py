"""From a config to an environment and a stack."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.modules.module import register_module_parameter_registration_hook

from skillstack.core.errors import SkillstackError, check_keys, located
from skillstack.envs.environment import Environment
from skillstack.envs.factory import make_environment
from skillstack.envs.spaces import EnvSpaces
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.interface import Interface
from skillstack.levels.level import Level
from skillstack.runs.checkpoint import Checkpoint, describe_space
from skillstack.runs.request import Request
from skillstack.runs.run_steps import is_frozen
from skillstack.runs.settings import Config
from skillstack.runs.targets import OWN_TARGETS
from skillstack.runs.trust import Trust

# A level's keys that are no arguments of `Level`. Only a migration writes the last.
_OF_LOADING = ("load", "transfer", "sorts_groups")


def build_environment(
    config: Config, num_envs: int, render: bool = False, device: torch.device | str = "cpu"
) -> Environment:
    env = config["env"]
    groups = env["groups"] | ({} if env["position"] is None else {"position": env["position"]})
    return make_environment(
        env["id"],
        num_envs,
        kwargs=env["kwargs"],
        groups=groups,
        tasks=env["tasks"],
        action_repeat=env["action_repeat"],
        frames=env["frames"],
        render=render,
        vectorization_mode=env["vectorization_mode"],
        device=device,
    )


def build_stack(
    config: Config, spaces: EnvSpaces, sources: Mapping[str, Checkpoint], trust: Trust
) -> Hierarchy:
    """sources: where each level that is not new has its weights."""
    levels = {}
    for name in config["stack"]:
        levels[name] = _level(f"levels.{name}", config["levels"][name], trust)
        if name in sources:
            levels[name] = partial(_restore, levels[name], sources[name], name, spaces)
    bottom = config["stack"][-1]
    if bottom in sources and list(sources[bottom].levels)[-1] == bottom:  # as it was in its run
        with located(f"levels.{bottom}"):
            sources[bottom].spaces.check_same_actions(spaces.native_action)
    return Hierarchy(spaces, levels)


def check_written_groups(config: Config, request: Request, stack: Hierarchy) -> None:
    """Packaged defaults may hide a group that is absent. What the user writes must take effect."""
    everything = Interface(stack.spaces.groups, stack.spaces.action)
    for name, level in stack.levels.items():
        settings, read = config["levels"][name]["learner"], level.learner.acting_groups
        dynamics = settings.get("dynamics") or {}
        key = f"levels.{name}.learner.dynamics.hide"
        if dynamics.get("_target_") in OWN_TARGETS and request.wrote(key):
            with located(key):
                everything.groups(dynamics.get("hide") or ())
        for setting in ("hide", "angles") if settings["_target_"] in OWN_TARGETS else ():
            if not request.wrote(key := f"levels.{name}.learner.{setting}"):
                continue
            with located(key):
                named = everything.groups(settings.get(setting) or ()).keys()
                if idle := sorted(named & read if setting == "hide" else named - read):
                    cause = "must read" if setting == "hide" else "does not read"
                    raise SkillstackError(
                        f"This would have no effect, as the learner {cause} {', '.join(idle)}."
                    )


def _level(key: str, config: Config, trust: Trust) -> Callable[[Interface], Level]:
    check_keys(f"{key}.", config, {*inspect.signature(Level).parameters, *_OF_LOADING} - {"below"})
    arguments = {name: value for name, value in config.items() if name not in _OF_LOADING}
    arguments["learner"] = _part(f"{key}.learner", config.get("learner"), trust)
    arguments["objectives"] = {
        name: _part(f"{key}.objectives.{name}", objective, trust)
        for name, objective in config.get("objectives", {}).items()
    }
    if config.get("command") is not None:
        arguments["command"] = _part(f"{key}.command", config["command"], trust)
    arguments["frozen"] = is_frozen(config)
    level: Callable[[Interface], Level] = partial(Level, **arguments)
    if config.get("sorts_groups"):
        return lambda below: level(replace(below, sorts_groups=True))
    return level


def _part(key: str, node: Any, trust: Trust) -> Any:
    if not isinstance(node, dict) or "_target_" not in node:
        group = "objective" if ".objectives." in key else key.rpartition(".")[2]
        raise SkillstackError(
            f"{key} must be a config with a _target_, not {node!r}. "
            f"To pick a packaged one, write {group}@{key}=NAME."
        )
    return _instantiated(key, node, trust)


def _instantiated(key: str, node: Any, trust: Trust) -> Any:
    """As Hydra's `instantiate`, which would also interpolate, and import past the gate."""
    if isinstance(node, list):
        return [_instantiated(f"{key}.{index}", each, trust) for index, each in enumerate(node)]
    if not isinstance(node, dict):
        return node
    target = trust.target(key, node["_target_"]) if "_target_" in node else None
    given = {name: each for name, each in node.items() if name not in ("_target_", "_partial_")}
    arguments = {name: _instantiated(f"{key}.{name}", each, trust) for name, each in given.items()}
    if target is None:
        return arguments
    try:
        parameters = inspect.signature(target).parameters
        if all(each.kind is not each.VAR_KEYWORD for each in parameters.values()):
            check_keys(f"{key}.", arguments, parameters)
        with located(key):
            return partial(target, **arguments) if node.get("_partial_") else target(**arguments)
    except (TypeError, ValueError) as error:
        raise SkillstackError(f"{key}: {error}") from error


def _restore(
    build: Callable[[Interface], Level],
    checkpoint: Checkpoint,
    name: str,
    spaces: EnvSpaces,
    below: Interface,
) -> Level:
    _check_fit(checkpoint, name, spaces, below)
    # The level is blind to groups that it was not trained with, such as a new task's goal.
    groups, privileged = checkpoint.levels[name]["groups"], checkpoint.spaces.privileged
    with closing(_SizeLimit(checkpoint, name)):
        level = build(replace(below, observations=groups, privileged=privileged, restored=True))
    try:
        level.load_state_dict(checkpoint.weights[name])
    except (RuntimeError, KeyError) as error:
        first_cause = str(error).splitlines()[:2][-1].strip()
        raise SkillstackError(
            f"The weights in {checkpoint.path} do not fit these settings: {first_cause}"
        ) from error
    return level


class _SizeLimit:
    """Until it is closed, refuses networks that far outgrow the weights that they are built for.

    A few characters in a config could otherwise ask for all of the machine's memory.
    """

    def __init__(self, checkpoint: Checkpoint, name: str):
        self._path = checkpoint.path
        self._left = 10**7 + 4 * sum(each.numel() for each in checkpoint.weights[name].values())
        self.close = register_module_parameter_registration_hook(self._count).remove

    def _count(self, module: Any, name: str, parameter: Tensor) -> None:
        self._left -= parameter.numel()
        if self._left < 0:
            raise SkillstackError(f"The weights in {self._path} do not fit these settings.")


def _check_fit(checkpoint: Checkpoint, name: str, spaces: EnvSpaces, below: Interface) -> None:
    stored, run = checkpoint.levels[name], checkpoint.path.parents[1]
    for group, size in stored["groups"].items():
        here = below.observations.get(group)
        if here != size:
            found = (
                f"({here},)" if here else f"missing: the groups are {', '.join(below.observations)}"
            )
            raise SkillstackError(
                f"The observation group '{group}' had shape ({size},) when this level was trained "
                f"in {run}, but here it is {found}. env.position and env.groups.NAME make groups."
            )
        old, new = checkpoint.spaces.images.get(group), spaces.images.get(group)
        if old != new:
            raise SkillstackError(
                f"The observation group '{group}' was {old or 'no image'} when this level was "
                f"trained in {run}, but here it is {new or 'no image'}."
            )
    if stored["action"] != describe_space(below.action):
        fields = ", ".join(f"{key}={x}" for key, x in stored["action"].items() if key != "kind")
        raise SkillstackError(
            f"In {run}, this level had actions in {stored['action']['kind']}({fields}), not "
            f"{below.action}."
        )
    if "task" in stored["groups"] and checkpoint.spaces.tasks != below.tasks:
        raise SkillstackError(
            f"This level was trained on the tasks {list(checkpoint.spaces.tasks)}, in that order, "
            f"not on {list(below.tasks)}."
        )
