"""From a config to an environment and a stack."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from skillstack.core.errors import SkillstackError, check_keys, located
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.adapters.factory import make_environment
from skillstack.envs.own_rewards import StepReward
from skillstack.envs.spaces import EnvSpaces
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.interface import Interface
from skillstack.levels.level import Level
from skillstack.runs.building.stored_levels import restored, with_model_of
from skillstack.runs.config.defaults import level_settings
from skillstack.runs.config.keys import Config
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import has_environment, is_frozen
from skillstack.runs.config.schema import Loading
from skillstack.runs.config.targets import OWN_TARGETS
from skillstack.runs.config.trust import Trust
from skillstack.runs.store.checkpoint import Checkpoint
from skillstack.runs.store.folder import RunFolder


def build_environment(
    config: Config, num_envs: int, render: bool = False, device: torch.device | str = "cpu"
) -> Environment:
    env = config["env"]
    if not has_environment(config):
        cause = "It has learned from data alone" if config["data"] else "Give env.id, or data=PATH"
        raise SkillstackError(f"This run has no environment. {cause}.")
    environment = make_environment(
        env["id"],
        num_envs,
        kwargs=env["kwargs"],
        groups=groups_of(config),
        tasks=env["tasks"],
        action_repeat=env["action_repeat"],
        frames=env["frames"],
        render=render,
        vectorization_mode=env["vectorization_mode"],
        device=device,
    )
    if env["reward"] is not None:
        environment.reward = StepReward(env["reward"], environment.spaces)
    return environment


def groups_of(config: Config) -> dict[str, Any]:
    env = config["env"]
    return env["groups"] | ({} if env["position"] is None else {"position": env["position"]})


def build_stack(
    config: Config, spaces: EnvSpaces, sources: Mapping[str, Checkpoint], trust: Trust
) -> Hierarchy:
    """sources: where each level that is not new has its weights. A new one may have
    `load_model`."""
    levels = {}
    for name in config["stack"]:
        levels[name] = _level(f"levels.{name}", config["levels"][name], trust)
        if name in sources:
            levels[name] = partial(restored, levels[name], sources[name], name, spaces)
        elif (run := config["levels"][name]["load_model"]) is not None:
            levels[name] = partial(
                with_model_of, levels[name], RunFolder(run).checkpoint().with_level_as(name), name
            )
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


def _level(key: str, config: Config, trust: Trust) -> Callable[..., Level]:
    of_loading = [*inspect.signature(Loading).parameters, "sorts_groups"]  # a migration's key
    check_keys(f"{key}.", config, [*level_settings(), *of_loading, "learner", "objectives"])
    arguments = {name: value for name, value in config.items() if name not in of_loading}
    arguments["learner"] = _part(f"{key}.learner", config.get("learner"), trust)
    arguments["objectives"] = {
        name: _part(f"{key}.objectives.{name}", objective, trust)
        for name, objective in config.get("objectives", {}).items()
    }
    if config.get("command") is not None:
        arguments["command"] = _part(f"{key}.command", config["command"], trust)
    arguments["frozen"] = is_frozen(config)
    level = partial(Level, **arguments)
    if config.get("sorts_groups"):
        return lambda below, **model: level(replace(below, sorts_groups=True), **model)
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
