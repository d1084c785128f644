"""From a config to an environment and a stack."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from skillstack.core.errors import SkillstackError, check_keys, located
from skillstack.envs.environment import Environment
from skillstack.envs.factory import make_environment
from skillstack.envs.spaces import EnvSpaces
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.interface import Interface
from skillstack.levels.level import Level
from skillstack.runs.checkpoint import Checkpoint, describe_space
from skillstack.runs.request import Request
from skillstack.runs.settings import Config
from skillstack.runs.targets import OWN_TARGETS, instantiate


def build_environment(config: Config, num_envs: int, render: bool = False) -> Environment:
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
    )


def build_stack(config: Config, spaces: EnvSpaces, sources: Mapping[str, Checkpoint]) -> Hierarchy:
    """sources: where each level that is not new has its weights."""
    levels = {}
    for name in config["stack"]:
        levels[name] = _level(f"levels.{name}", config["levels"][name])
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


def _level(key: str, config: Config) -> Callable[[Interface], Level]:
    check_keys(f"{key}.", config, {*inspect.signature(Level).parameters, "load"} - {"below"})
    arguments = {name: value for name, value in config.items() if name != "load"}
    arguments["learner"] = instantiate(f"{key}.learner", config.get("learner"))
    arguments["objectives"] = {
        name: instantiate(f"{key}.objectives.{name}", objective)
        for name, objective in config.get("objectives", {}).items()
    }
    if config.get("command") is not None:
        arguments["command"] = instantiate(f"{key}.command", config["command"])
    if config.get("frozen") is None:
        arguments["frozen"] = config.get("load") is not None
    return partial(Level, **arguments)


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
    level = build(replace(below, observations=groups, privileged=privileged, restored=True))
    try:
        level.load_state_dict(checkpoint.weights[name])
    except RuntimeError as error:
        first_cause = str(error).splitlines()[1].strip()
        raise SkillstackError(
            f"The weights in {checkpoint.path} do not fit these settings: {first_cause}"
        ) from error
    return level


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
