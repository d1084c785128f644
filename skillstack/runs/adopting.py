"""Taking single levels from stored runs into a new one."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from omegaconf import OmegaConf

from skillstack.envs.spaces import EnvSpaces
from skillstack.errors import SkillstackError, located
from skillstack.runs.checkpoint import Checkpoint
from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import identity
from skillstack.runs.settings import Config, flatten, is_shorthand
from skillstack.runs.targets import refuse_foreign_code


def adopt_levels(
    config: Config, own: RunFolder, typed: Collection[str]
) -> tuple[Config, dict[str, Checkpoint]]:
    """Follow each `levels.NAME.load`: the config with those levels' settings, and their sources.

    own: the run's folder. Once it has a checkpoint it needs no other run.
    typed: the left sides of the user's overrides, which win over stored values.
    """
    levels, sources = dict(config["levels"]), {}
    for name, level in config["levels"].items():
        if level.get("load") is None:
            continue
        with located(f"levels.{name}.load"):
            resuming = own.has_checkpoint and name in own.read_config()["levels"]
            folder = own if resuming else RunFolder(str(level["load"]))
            stored = folder.read_config()["levels"]
            if name not in stored:
                raise SkillstackError(
                    f"The run at {folder.path} has no level '{name}'. It has {', '.join(stored)}."
                )
            if not config["trust"]:
                refuse_foreign_code(identity(stored[name]), "add trust=true")
            sources[name] = folder.checkpoint()
        levels[name] = _merged(f"levels.{name}", level, stored[name], typed)
    return {**config, "levels": levels}, sources


def _merged(prefix: str, level: Config, stored: Config, typed: Collection[str]) -> Any:
    merged = OmegaConf.create(level | identity(stored))
    for override in typed:
        target = override.lstrip("~").rpartition("@")[2]  # also of GROUP@KEY
        if override.startswith("~") and target.startswith(f"{prefix}."):
            parent, _, leaf = target.removeprefix(f"{prefix}.").rpartition(".")
            OmegaConf.select(merged, parent, default={}).pop(leaf, None)
        for key, value in flatten(level):
            if f"{prefix}.{key}.".startswith(f"{target}.") or is_shorthand(target, key):
                OmegaConf.update(merged, key, value)
    return OmegaConf.to_container(merged)


def moved_groups(sources: Mapping[str, Checkpoint], spaces: EnvSpaces) -> Iterator[str]:
    """Warnings: another layout may be meant, but a slip in env.position looks the same."""
    for level, checkpoint in sources.items():
        for name in sorted(checkpoint.levels[level]["groups"].keys() & spaces.sources.keys()):
            old, new = checkpoint.spaces.sources[name], spaces.sources[name]
            if old.indices and new.indices and list(old.indices) != list(new.indices):
                yield (
                    f"levels.{level} was trained with the entries {list(old.indices)} as its "
                    f"group '{name}', and here gets {list(new.indices)}."
                )
