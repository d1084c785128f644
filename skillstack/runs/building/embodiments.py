"""Whether a stored level is given the body that it was trained with."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from skillstack.core.errors import SkillstackError
from skillstack.core.randomness import seeded
from skillstack.envs.embodiment import Embodiment
from skillstack.envs.spaces import EnvSpaces
from skillstack.runs.building.construction import build_environment
from skillstack.runs.config.keys import Config
from skillstack.runs.config.run_steps import is_frozen
from skillstack.runs.store.checkpoint import Checkpoint
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import HUMANOID_ENVS, TRACKING_ENV
from skillstack.runs.store.origin import with_its_files
from skillstack.sim.legged.settings import deployment, stored_settings


def check_embodiments(config: Config, sources: dict[str, Checkpoint], spaces: EnvSpaces) -> None:
    """Refuse a loaded level on another body, unless it is to learn there, or says `transfer`."""
    for name, checkpoint in sources.items():
        level = config["levels"][name]
        if not is_frozen(level) or level["transfer"]:
            continue
        if spaces.embodiment is None:  # there are only data
            continue
        found = [
            *_embodiment(checkpoint).differences(spaces.embodiment),
            *_moved_groups(checkpoint, name, spaces),
        ]
        if found:
            raise SkillstackError(
                f"levels.{name} was trained in {checkpoint.path.parents[1]} with another body: "
                f"{'; '.join(found)}. Give it the same one, or adapt it to this one with "
                f"levels.{name}.frozen=false. To try it as it is, add levels.{name}.transfer=true."
            )


def with_servos_of(bottom: Checkpoint | None, spaces: EnvSpaces) -> EnvSpaces:
    """A user's own environment may not describe the robot that its bottom level was trained for."""
    if bottom is None or spaces.embodiment is None or spaces.embodiment.servos:
        return spaces
    return replace(spaces, embodiment=replace(spaces.embodiment, servos=servos_of(bottom)))


def servos_of(checkpoint: Checkpoint) -> dict:
    """Empty, unless the run drives a robot's servos. `rate` is that of the environment's steps."""
    if (embodiment := checkpoint.spaces.embodiment) is not None:
        return _completed(dict(embodiment.servos))
    folder, env_id = RunFolder(checkpoint.path.parents[1]), checkpoint.config["env"]["id"]
    if not (robot := folder.kept().robot).exists() or env_id == TRACKING_ENV:
        return {}
    return _completed(deployment(stored_settings(robot), env_id in HUMANOID_ENVS))


def _completed(servos: dict) -> dict:
    """With what a run of 0.2.0 did not store, since its servos had none of it."""
    if not servos or "lag" in servos:
        return servos
    pose, reach, limits = (
        np.array(servos[key]) for key in ("pose", "action_range", "torque_limit")
    )
    absent = {"min_torque": -limits, "min_target": pose - reach, "max_target": pose + reach}
    absent |= dict.fromkeys(("lag", "speed_limit"), 0 * reach)
    return {key: each.tolist() for key, each in absent.items()} | {"wheels": []} | servos


def _embodiment(checkpoint: Checkpoint) -> Embodiment:
    """Formats 1 and 2 stored none, so their environment is made again if that imports no module."""
    config, stored = checkpoint.config, checkpoint.spaces.embodiment
    ids = [config["env"]["id"], *(each.get("id") for each in config["env"]["tasks"].values())]
    if stored is None and not any(":" in str(each) for each in ids):
        with suppress(SkillstackError), seeded(0):
            config = with_its_files(config, RunFolder(checkpoint.path.parents[1]))
            with closing(build_environment(config, len(config["env"]["tasks"]) or 1)) as made:
                stored = made.spaces.embodiment
    return stored or Embodiment(config["env"]["action_repeat"])


def _moved_groups(checkpoint: Checkpoint, name: str, spaces: EnvSpaces) -> Iterator[str]:
    """Groups that are cut from other entries. A slip in env.position looks just like that."""
    for group in sorted(checkpoint.levels[name]["groups"].keys() & spaces.sources.keys()):
        old, new = checkpoint.spaces.sources.get(group), spaces.sources[group]
        if old is None:
            continue
        paths = {tuple(each.path) for each in spaces.sources.values()}
        if old.indices and new.indices and list(old.indices) != list(new.indices):
            yield f"'{group}' was the entries {list(old.indices)} and is now {list(new.indices)}"
        elif list(old.path) != list(new.path) and tuple(old.path) in paths:
            yield f"'{group}' was {old.name} and is now {new.name}"
