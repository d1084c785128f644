"""Levels that a run takes from other runs, with `levels.NAME.load`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import cast

from omegaconf import DictConfig, OmegaConf

from skillstack.core.errors import SkillstackError, located
from skillstack.envs.spaces import EnvSpaces
from skillstack.runs.checkpoint import Checkpoint
from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import identity
from skillstack.runs.request import Request
from skillstack.runs.settings import Config, flatten
from skillstack.runs.targets import refuse_foreign_code


def load_levels(config: Config, request: Request) -> tuple[Config, dict[str, Checkpoint]]:
    """The config with the stored settings of each loaded level, and the checkpoint of each."""
    levels, sources = dict(config["levels"]), {}
    for name, level in config["levels"].items():
        if level.get("load") is None:
            continue
        with located(f"levels.{name}.load"):
            folder = RunFolder(str(level["load"]))
            stored = folder.read_config()["levels"]
            if name not in stored:
                raise SkillstackError(
                    f"The run at {folder.path} has no level '{name}'. It has {', '.join(stored)}."
                )
            if not config["trust"]:
                refuse_foreign_code(identity(stored[name]), "add trust=true")
            sources[name] = folder.checkpoint()
        levels[name] = with_stored_settings(name, level, stored[name], request)
    return {**config, "levels": levels}, sources


def with_stored_settings(name: str, level: Config, stored: Config, request: Request) -> Config:
    """What the user wrote wins over the stored level's settings, and those over packaged ones."""
    prefix, composed = f"levels.{name}.", OmegaConf.create(level)
    merged = OmegaConf.create(level | identity(stored))

    def inside(keys: Iterable[str]) -> list[str]:
        return [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]

    for key in inside(request.removed):
        parent, _, leaf = key.rpartition(".")
        if isinstance(node := OmegaConf.select(merged, parent), DictConfig):
            node.pop(leaf, None)
    # A file's defaults list may only restate which part the level has. Its stored settings stay.
    other_parts = [
        key
        for key in inside(request.file_choices)
        if OmegaConf.select(merged, f"{key}._target_")
        != OmegaConf.select(composed, f"{key}._target_")
    ]
    for key in [*other_parts, *inside(request.typed_choices)]:
        if (chosen := OmegaConf.select(composed, key)) is not None:
            OmegaConf.update(merged, key, chosen, merge=False)
    for key, value in flatten(level):
        if request.wrote(prefix + key):
            OmegaConf.update(merged, key, value, merge=False)
    return cast(Config, OmegaConf.to_container(merged))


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
