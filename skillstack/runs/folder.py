"""A run folder: its config, its checkpoints and its lock."""

import shutil
from os import PathLike
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from skillstack.errors import FULL_DISK, SkillstackError
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.checkpoint import Checkpoint, reading, write_checkpoint
from skillstack.runs.files import publish

PRETRAINED = Path(__file__).parents[1] / "pretrained"  # skillstack/NAME is the run NAME in here
KEPT_CHECKPOINTS = 2


class RunFolder:
    def __init__(self, path: str | PathLike[str]):
        self.path = path = Path(path).expanduser()
        self.packaged = str(path.parent) == "skillstack" and (PRETRAINED / path.name).is_dir()
        if self.packaged:
            self.path = PRETRAINED / path.name
        self.events = self.path / "tensorboard"
        self._config, self._checkpoints = self.path / "config.yaml", self.path / "checkpoints"
        self._lock = FileLock(self.path / ".lock")

    @property
    def exists(self) -> bool:
        return self._config.is_file()

    def lock(self) -> None:
        """Until `close`, or until the process ends in any way."""
        if self.packaged:
            raise SkillstackError("A packaged run cannot be trained on. Choose another run_dir.")
        try:
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise SkillstackError(
                f"Another process is training in {self.path}. Wait for it, or choose another "
                "run_dir."
            ) from error

    def close(self) -> None:
        self._lock.release(force=True)

    def read_config(self) -> dict[str, Any]:
        if not self.exists:
            cause = "it has no config.yaml" if self.path.is_dir() else "there is no such folder"
            raise SkillstackError(f"No run at {self.path}: {cause}.")
        with reading(self._config):
            config = yaml.safe_load(self._config.read_bytes())
        if not isinstance(config, dict) or not {"env", "stack", "levels"} <= config.keys():
            raise SkillstackError(f"{self._config} is not the config of a skillstack run.")
        return config

    def write_config(self, config: dict[str, Any]) -> None:
        """After a new run's first checkpoint: a folder with a config always loads."""
        draft = self._config.with_suffix(".partial")
        draft.write_text(yaml.safe_dump(config, sort_keys=False))
        publish(draft, self._config)

    @property
    def has_checkpoint(self) -> bool:
        """One at step 0 with no config is only a start that was cut off."""
        return any(self.exists or path.name != "0" for path in self._saved())

    def checkpoint(self) -> Checkpoint:
        if not self.has_checkpoint:
            raise SkillstackError(f"The run at {self.path} has no checkpoint.")
        *older, newest = self._saved()
        advice = f" Move it out of the run to go back to step {older[-1].name}." if older else ""
        return Checkpoint(newest, advice)

    def save(self, stack: Hierarchy, env_steps: int, resume: dict[str, Any] | None) -> None:
        """Write a checkpoint, and only then delete an old one."""
        if not self.has_checkpoint:
            shutil.rmtree(self._checkpoints / "0", ignore_errors=True)
        draft, target = self._checkpoints / "partial", self._checkpoints / str(env_steps)
        if target.exists():
            return
        shutil.rmtree(draft, ignore_errors=True)
        try:
            write_checkpoint(draft, stack, env_steps, resume)
            publish(draft, target)
        except (OSError, SafetensorError) as error:
            shutil.rmtree(draft, ignore_errors=True)
            raise SkillstackError(
                f"Cannot save a checkpoint in {self.path}: {error}. {FULL_DISK}"
            ) from error
        for path in self._saved()[:-KEPT_CHECKPOINTS]:
            shutil.rmtree(path.rename(draft))  # so that no kill leaves half of one under its name

    def _saved(self) -> list[Path]:
        """Oldest first."""
        paths = (path for path in self._checkpoints.glob("*") if path.name.isdecimal())
        return sorted(paths, key=lambda path: int(path.name))
