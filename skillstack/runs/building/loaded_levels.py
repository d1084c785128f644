"""Levels that a run takes from other runs, with `levels.NAME.load`."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

from skillstack.core.errors import SkillstackError, located
from skillstack.runs.config.keys import Config, assign, flatten, select
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import is_frozen
from skillstack.runs.store.checkpoint import Checkpoint
from skillstack.runs.store.contents import method_of_level
from skillstack.runs.store.folder import RunFolder

# What a level is, and so brings with it. The rest of its config says how a stack uses it.
_IDENTITY = ("command", "learner", "objectives", "discount", "action_scale", "sorts_groups")


class Loaded(NamedTuple):
    config: Config  # with the stored settings of each loaded level
    sources: dict[str, Checkpoint]
    methods: dict[str, str]  # as in `Origin`


def load_levels(config: Config, request: Request) -> Loaded:
    levels, sources, methods = dict(config["levels"]), {}, {}
    for name, level in config["levels"].items():
        if (run := level.get("load_model")) is not None:
            with located(f"levels.{name}.load_model"):
                if level.get("load") is not None:
                    raise SkillstackError("`load` brings the level's own model: give only one.")
                methods[name] = method_of_level(RunFolder(str(run)), name)
        if level.get("load") is None:
            continue
        with located(f"levels.{name}.load"):
            folder = RunFolder(str(level["load"]))
            checkpoint = folder.checkpoint().with_level_as(name)
            stored = checkpoint.config["levels"]
            if name not in stored:
                raise SkillstackError(
                    f"The run at {folder.path} has no level '{name}'. It has {', '.join(stored)}."
                )
            sources[name], methods[name] = checkpoint, method_of_level(folder, name)
        levels[name] = with_stored_settings(name, level, stored[name], request)
        if not level.get("load_objectives", True):
            checkpoint.levels[name]["has_new_objectives"] = True
        _check_order(name, stored[name], levels[name])
        if not is_frozen(level):
            _forget_clips(name, sources[name], request)
    return Loaded({**config, "levels": levels}, sources, methods)


def with_stored_settings(name: str, level: Config, stored: Config, request: Request) -> Config:
    """What the user wrote wins over the stored level's settings, and those over packaged ones."""
    prefix = f"levels.{name}."
    kept = [x for x in _IDENTITY if x != "objectives" or level.get("load_objectives", True)]
    merged = copy.deepcopy(level | {key: stored[key] for key in kept if key in stored})

    def inside(keys: Iterable[str]) -> list[str]:
        return [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]

    for key in inside(request.removed):
        parent, _, leaf = key.rpartition(".")
        if isinstance(node := select(merged, parent), dict):
            node.pop(leaf, None)
    # A file's defaults list may only restate which part the level has. Its stored settings stay.
    other_parts = [
        key
        for key in inside(request.file_choices)
        if select(merged, f"{key}._target_") != select(level, f"{key}._target_")
    ]
    for key in [*other_parts, *inside(request.typed_choices)]:
        if (chosen := select(level, key)) is not None:
            assign(merged, key, copy.deepcopy(chosen))
    for key, value in flatten(level):
        if request.wrote(prefix + key):
            assign(merged, key, value)
    return merged


def _check_order(name: str, stored: Config, level: Config) -> None:
    """The weights would load, and then give each axis another's meaning."""
    for objective, part in stored["objectives"].items():
        if part["_target_"] in ("skillstack.Track", "skillstack.Goal", "skillstack.DADS"):
            old, new = part["features"], select(level, f"objectives.{objective}.features")
            is_list = isinstance(old, list) and isinstance(new, list)
            if is_list and old != new and sorted(old) == sorted(map(str, new)):
                raise SkillstackError(
                    f"levels.{name}.objectives.{objective}.features is {new}, but this level was "
                    f"trained with them in the order {old}."
                )


def _forget_clips(name: str, checkpoint: Checkpoint, request: Request) -> None:
    """Motions that the user names again are read again, since their files may have changed."""
    weights = checkpoint.weights[name]
    for key in [key for key in weights if key.endswith(".reference.origin")]:
        objective = f"levels.{name}.{key.removesuffix('.reference.origin')}"
        if any(request.wrote(f"{objective}.{each}") for each in ("motions", "joint_map")):
            weights[key] = weights[key][:0]
