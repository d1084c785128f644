"""What a run was made from, so that a later command can tell what has changed since."""

import copy
import hashlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from skillstack.core.errors import SkillstackError
from skillstack.core.reading import check_file
from skillstack.core.user_modules import files_on_path, is_dotted_name, loose_files
from skillstack.datasets.dataset import data_files
from skillstack.envs.tasks.maze_map import DEFAULT_MAZE, locate_maze
from skillstack.motion.sources import BUNDLED, FORMATS, clip_files, parse_sources
from skillstack.runs.config.keys import Config
from skillstack.runs.config.targets import parts
from skillstack.runs.store.checkpoint import reading
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import (
    HUMANOID_ENVS,
    MAZE_ENVS,
    TRACKING_ENV,
    robot_environments,
    with_kept_files,
)
from skillstack.runs.store.tensor_files import file_digest
from skillstack.sim.files.limits import MAX_ROBOT_BYTES
from skillstack.sim.files.robot_files import files_of, locate


@dataclass(frozen=True)
class Origin:
    """Its fields are stored in a run's `origin.json`. Format 1 and `save` write none."""

    experiment: str | None = None
    choices: dict[str, str] = field(default_factory=dict)  # as in `Request`
    files: dict[str, Config] = field(default_factory=dict)  # as in `Request`
    digests: dict[str, str] = field(default_factory=dict)  # of what `load`, `robot` and such named
    # For each loaded level, a digest of the method that trained it, which its seeds have in common.
    methods: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of_run(cls, folder: RunFolder) -> "Origin | None":
        if (record := folder.read_origin()) is None:
            return None
        with reading(folder.origin):
            origin = cls(**record)
            texts = [*origin.choices.values(), *origin.digests.values(), *origin.methods.values()]
            if not all(isinstance(each, str) for each in [*texts, origin.experiment or ""]):
                raise ValueError("a name or a digest in it is no text")
            if not all(isinstance(each, dict) for each in origin.files.values()):
                raise ValueError("a file in it is no mapping")
        return origin


def digests(config: Config, keys: Collection[str] | None = None) -> dict[str, str]:
    """Of what the config's `keys` name now, or all its keys. A source that is gone has none."""
    found = {}
    for key, digest in _sources(config).items():
        if keys is None or key in keys:
            with suppress(SkillstackError, OSError, KeyError, ValueError):
                found[key] = digest()
    return found


def changed_sources(config: Config, origin: Origin | None, keys: Collection[str]) -> list[str]:
    """Those of `keys` that name something else now than when the run began."""
    before = origin.digests if origin else {}
    now = digests(config, before.keys() & keys)
    return [key for key, digest in now.items() if digest != before[key]]


def with_its_files(config: Config, folder: RunFolder) -> Config:
    """For making a stored run's environment: with its kept files, or else with unchanged originals.

    Formats 1 and 2 kept none for `env.tasks`.
    """
    for each in robot_environments(config):
        if (kept := folder.kept(each.number).robot).exists():
            continue
        if any(str(each.kwargs.get(x)).lower().endswith(".xacro") for x in ("robot", "scene")):
            raise SkillstackError(f"{kept} is missing, and a run is not trusted to expand xacro.")
        origin = Origin.of_run(folder)
        keys = [each.key(x, config) for x in ("robot", "scene", "maze", "motions", "joint_map")]
        changed = changed_sources(config, origin, keys)
        is_known = "robot" not in each.kwargs or (origin and keys[0] in origin.digests)
        if changed or not (is_known or each.task is not None):
            key = (changed or keys)[0]
            raise SkillstackError(
                f"{kept} is missing, and what {key} names {'has' if changed else 'may have'} "
                "changed since this run was trained. Put either of them back as it was."
            )
        if each.task is not None:
            config = copy.deepcopy(config)
            config["env"]["tasks"][each.task].setdefault("kwargs", {})["keeps_file"] = False
    return with_kept_files(config, folder)


def _sources(config: Config) -> dict[str, Callable[[], str]]:
    """For each key that names a run or files, how to get their digest."""
    found: dict[str, Callable[[], str]] = {}
    environments = robot_environments(config)
    formats = FORMATS if any(x.id in HUMANOID_ENVS for x in environments) else FORMATS[:1]
    readers: dict[str, Callable[[Any], list[Path]]] = {
        "robot": lambda robot: files_of(locate(robot)),
        "scene": lambda scene: files_of(locate(scene)),
        "maze": lambda maze: [locate_maze(maze)],
        "motions": partial(_clip_files, formats),
        "joint_map": lambda path: [Path(str(path)).expanduser()],
    }

    def add(key: str, kind: str, named: Any) -> None:
        if named is not None:
            found[key] = lambda: _digest(readers[kind](named))

    for name, level in config["levels"].items():
        for key in [key for key in ("load", "load_model") if level[key] is not None]:
            found[f"levels.{name}.{key}"] = partial(_level_digest, level[key], name)
    for key, part in parts(config["levels"], "levels"):
        for kind in ("motions", "joint_map") if part["_target_"] == "skillstack.AMP" else ():
            add(f"{key}.{kind}", kind, part[kind])
    if config["data"] is not None:
        found["data"] = partial(_data_digest, str(config["data"]))
    rewards = {x.key("reward", config): x.kwargs.get("reward") for x in environments}
    for key, name in (rewards | {"env.reward": config["env"]["reward"]}).items():
        if isinstance(name, str) and is_dotted_name(name):
            found[key] = partial(_function_digest, name)
    for each in environments:
        add(each.key("robot", config), "robot", each.kwargs.get("robot"))
        add(each.key("scene", config), "scene", each.kwargs.get("scene"))
        if each.id in MAZE_ENVS:
            add(each.key("maze", config), "maze", each.kwargs.get("maze", DEFAULT_MAZE))
        for kind in ("motions", "joint_map") if each.id == TRACKING_ENV else ():
            add(each.key(kind, config), kind, each.kwargs.get(kind))
    return found


def _level_digest(run: str, name: str) -> str:
    return RunFolder(run).checkpoint().with_level_as(name).digest(name)


def _function_digest(name: str) -> str:
    """Of its name and its module's source, which is not imported."""
    sources = {x for x in (*loose_files(name), *files_on_path(name)) if x.suffix == ".py"}
    return hashlib.sha256(f"{name} {_digest([*sources])}".encode()).hexdigest()


def _data_digest(data: str) -> str:
    if (folder := RunFolder(data)).exists:
        return (checkpoint := folder.checkpoint()).digest(list(checkpoint.levels)[-1])
    each = map(file_digest, data_files(Path(data).expanduser()))
    return hashlib.sha256(" ".join(each).encode()).hexdigest()


def _clip_files(formats: Sequence[str], motions: Any) -> list[Path]:
    paths = (each.path for each in parse_sources(motions) if each.path not in BUNDLED)
    return [file for path in paths for file in clip_files(path, formats)]


def _digest(files: list[Path]) -> str:
    each = sorted(file_digest(check_file(file, MAX_ROBOT_BYTES)) for file in files)
    return hashlib.sha256(" ".join(each).encode()).hexdigest()
