"""A run folder: its config and its checkpoint. docs/runs.md describes the format."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from skillstack.envs.spaces import EnvSpaces
from skillstack.errors import SkillstackError
from skillstack.hierarchy.stack import Hierarchy
from skillstack.resumable import training_state
from skillstack.runs.files import load_tree, publish, save_tensors, save_tree

FORMAT_VERSION = 1


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, SafetensorError, yaml.YAMLError) as error:
        raise SkillstackError(f"Cannot read {path}, which may be damaged: {error}") from error


class Checkpoint:
    """The weights are read at once, since training may replace the checkpoint at any time."""

    def __init__(self, path: Path):
        self.path = path
        with _reading(path):
            manifest = json.loads((path / "checkpoint.json").read_bytes())
            if manifest["format"] > FORMAT_VERSION:
                raise SkillstackError(
                    f"{path} has format {manifest['format']}, and this skillstack reads up to "
                    f"{FORMAT_VERSION}. Upgrade it."
                )
            self.env_steps: int = manifest["env_steps"]
            self.spaces = EnvSpaces.from_json(manifest["spaces"])
            # For each level, the `groups` that it reads and the `action` space that it acts in.
            self.levels: dict[str, dict[str, Any]] = manifest["levels"]
            self.weights: dict[str, dict[str, Tensor]] = {
                name: load_file(path / "levels" / name / "weights.safetensors")
                for name in self.levels
            }

    def training_state(self) -> dict[str, Any]:
        with _reading(self.path):
            return load_tree(self.path / "resume")


class RunFolder:
    def __init__(self, path: str | PathLike[str]):
        self.path = Path(path).expanduser()
        self.events = self.path / "tensorboard"
        self._config, self._checkpoints = self.path / "config.yaml", self.path / "checkpoints"

    @property
    def exists(self) -> bool:
        return self._config.is_file()

    def read_config(self) -> dict[str, Any]:
        if not self.exists:
            cause = "it has no config.yaml" if self.path.is_dir() else "there is no such folder"
            raise SkillstackError(f"No run at {self.path}: {cause}.")
        with _reading(self._config):
            config = yaml.safe_load(self._config.read_bytes())
        if not isinstance(config, dict) or not {"env", "stack", "levels"} <= config.keys():
            raise SkillstackError(f"{self._config} is not the config of a skillstack run.")
        return config

    def write_config(self, config: dict[str, Any]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self._config.with_suffix(".partial")
        draft.write_text(yaml.safe_dump(config, sort_keys=False))
        publish(draft, self._config)

    @property
    def has_checkpoint(self) -> bool:
        return bool(self._saved())

    def checkpoint(self) -> Checkpoint:
        if not self.has_checkpoint:
            raise SkillstackError(f"The run at {self.path} has no checkpoint yet.")
        return Checkpoint(self._saved()[-1])

    def save(self, stack: Hierarchy, env_steps: int) -> None:
        """Write a checkpoint, and only then delete the one before it."""
        older, target = self._saved(), self._checkpoints / str(env_steps)
        if target in older:
            return
        draft = self._checkpoints / "partial"
        shutil.rmtree(draft, ignore_errors=True)
        levels = {}
        for name, level in stack.levels.items():
            folder = draft / "levels" / name
            folder.mkdir(parents=True)
            save_tensors(level.state_dict(), folder / "weights.safetensors")
            levels[name] = {"groups": level.groups, "action": str(level.interface.action)}
        save_tree(training_state(stack), draft / "resume")
        manifest = {
            "format": FORMAT_VERSION,
            "env_steps": env_steps,
            "spaces": stack.spaces.to_json(),
            "levels": levels,
        }
        (draft / "checkpoint.json").write_text(json.dumps(manifest))
        publish(draft, target)
        for path in older:
            shutil.rmtree(path)

    def _saved(self) -> list[Path]:
        """Oldest first."""
        paths = (path for path in self._checkpoints.glob("*") if path.name.isdecimal())
        return sorted(paths, key=lambda path: int(path.name))
