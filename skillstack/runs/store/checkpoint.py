"""Writing and reading one checkpoint. docs/reference/runs.md describes the format."""

import copy
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from safetensors import SafetensorError
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.memory import machine_memory
from skillstack.core.reading import MAX_JSON_BYTES, check_file, read_json
from skillstack.core.settings import Natural, checked
from skillstack.core.spaces import Goals, MultiDiscrete, Space
from skillstack.envs.spaces import EnvSpaces
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.config.keys import Config
from skillstack.runs.store.migrations import (
    FORMAT_VERSION,
    check_format,
    upgrade_checkpoint,
    upgrade_resume_state,
)
from skillstack.runs.store.tensor_files import (
    file_digest,
    load_tensors,
    load_tree,
    save_tensors,
    save_tree,
)
from skillstack.world_models.model import ModelShape

MAX_WEIGHTS_BYTES = 2_000_000_000  # of one level
MANIFEST = "checkpoint.json"
MODEL = "model."  # begins the keys of a world model among its level's weights
# The files of a checkpoint, and the drafts that safetensors makes of them.
_OWN_FILES = re.compile(
    r"checkpoint\.json|resume\.(json|safetensors)|((levels|models)/\w+/)?(weights\.safetensors|\.tmp\w+)"
)
_DAMAGE = (
    *(OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, AssertionError),
    *(RuntimeError, SafetensorError, yaml.YAMLError),
)


@contextmanager
def reading(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise SkillstackError(
            f"Cannot read {path}, which may be damaged: {error}.{advice}"
        ) from error


def own_and_foreign_files(folder: Path) -> tuple[bool, bool]:
    """Whether `folder` holds files that a checkpoint has, and whether it holds any others."""
    files = (each for each in folder.rglob("*") if each.is_symlink() or not each.is_dir())
    own = [bool(_OWN_FILES.fullmatch(each.relative_to(folder).as_posix())) for each in files]
    return any(own), not all(own) or folder.is_file()


def describe_space(space: Space) -> dict[str, Any]:
    description: dict[str, Any] = {"kind": type(space).__name__, "size": space.size}
    if isinstance(space, Goals):
        description |= {"low": list(space.low), "high": list(space.high)}
    if isinstance(space, MultiDiscrete):
        description["counts"] = list(space.counts)
    return description


def model_weights(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {key.removeprefix(MODEL): each for key, each in tensors.items() if key.startswith(MODEL)}


class Snapshot(NamedTuple):
    """All of a checkpoint but what resuming needs. `Checkpoint` has the same fields."""

    env_steps: int
    spaces: EnvSpaces
    levels: dict[
        str, dict[str, Any]
    ]  # the `groups` that each reads, its `action` space, its `model`
    weights: dict[str, dict[str, Tensor]]

    @classmethod
    def of(cls, stack: Hierarchy, env_steps: int) -> "Snapshot":
        levels = {
            name: {"groups": level.groups, "action": describe_space(level.interface.action)}
            for name, level in stack.levels.items()
        }
        for name, model in stack.models.items():
            levels[name]["model"] = asdict(model.shape)
        weights = {name: level.state_dict() for name, level in stack.levels.items()}
        return cls(env_steps, stack.spaces, levels, weights)


def write_checkpoint(folder: Path, snapshot: Snapshot, resume: dict[str, Any] | None) -> None:
    for name, tensors in snapshot.weights.items():
        own = {key: each for key, each in tensors.items() if not key.startswith(MODEL)}
        for kind, part in [("levels", own), ("models", model_weights(tensors))]:
            if part:
                (folder / kind / name).mkdir(parents=True)
                save_tensors(part, folder / kind / name / "weights.safetensors")
    if resume is not None:
        save_tree(resume, folder / "resume")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "format": FORMAT_VERSION,
        "env_steps": snapshot.env_steps,
        "spaces": snapshot.spaces.to_json(),
        "levels": snapshot.levels,
        "sha256": {path.relative_to(folder).as_posix(): file_digest(path) for path in files},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest))


class Checkpoint:
    """The weights are read at once, since training may replace the checkpoint at any time.

    config: the run's.
    advice: what to tell the user if it is damaged.
    """

    def __init__(self, path: Path, config: Config, advice: str = ""):
        self.path, self.config, self._advice = path, config, advice
        with reading(path, advice):
            manifest = read_json(path / MANIFEST)
            check_format(manifest["format"], path)
            self._digests: dict[str, str] = manifest["sha256"]
            self.env_steps: int = checked(Natural, "env_steps", manifest["env_steps"])
            self.levels: dict[str, dict[str, Any]] = manifest["levels"]
            if list(self.levels) != config["stack"]:
                raise ValueError(f"it has the levels {list(self.levels)}, not the config's")
            self.weights = {name: self._read_weights(name) for name in self.levels}
            upgrade_checkpoint(manifest, self.weights)
            self.spaces = EnvSpaces.from_json(manifest["spaces"])
            for name, level in self.levels.items():
                checked(
                    list[Natural], name, [int(self.weights[name]["age"]), level["action"]["size"]]
                )
                if not (
                    level["groups"].items() <= self.spaces.groups.items()
                    and level["action"]["kind"]
                ):
                    raise ValueError(f"the groups of the level {name} are not those of its spaces")

    def with_level_as(self, name: str) -> "Checkpoint":
        """Itself or, if its only level has another name, a copy in which that is `name`."""
        if name in self.levels or len(self.levels) > 1:
            return self
        (own,), renamed = self.levels, copy.copy(self)
        renamed.levels, renamed.weights = {name: self.levels[own]}, {name: self.weights[own]}
        renamed.config = self.config | {
            "stack": [name],
            "levels": {name: self.config["levels"][own]},
        }
        renamed._digests = {f"levels/{name}/weights.safetensors": self.digest(own)}
        return renamed

    def model_shape(self, level: str) -> ModelShape | None:
        with reading(self.path, self._advice):
            shape = self.levels[level].get("model")
            return None if shape is None else ModelShape(**shape)

    def digest(self, level: str) -> str:
        """Of the level's weights."""
        return self._digests[f"levels/{level}/weights.safetensors"]

    @property
    def has_only_weights(self) -> bool:
        return "resume.json" not in self._digests

    def training_state(self) -> dict[str, Any]:
        if self.has_only_weights:
            raise SkillstackError(f"{self.path} has only weights. Take them with levels.NAME.load.")
        with reading(self.path, self._advice):
            self._whole("resume.safetensors", machine_memory())
            state = load_tree(self._whole("resume.json", 10 * MAX_JSON_BYTES))
            upgrade_resume_state(state, self.weights, self.env_steps)
        return state

    def _read_weights(self, level: str) -> dict[str, Tensor]:
        weights = load_tensors(
            self._whole(f"levels/{level}/weights.safetensors", MAX_WEIGHTS_BYTES)
        )
        if (file := f"models/{level}/weights.safetensors") in self._digests:
            model = load_tensors(self._whole(file, MAX_WEIGHTS_BYTES))
            weights |= {MODEL + key: each for key, each in model.items()}
        return weights

    def _whole(self, name: str, limit: int) -> Path:
        if file_digest(check_file(self.path / name, limit)) != self._digests[name]:
            raise ValueError(f"{name} has changed since it was written")
        return self.path / name
