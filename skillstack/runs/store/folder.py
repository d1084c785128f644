"""A run folder: its config, its checkpoints and its lock."""

import json
import shutil
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from skillstack.core.errors import FULL_DISK, SkillstackError
from skillstack.core.reading import read_json
from skillstack.core.writing import DRAFTS, publish, write_whole
from skillstack.motion.sources import KEPT_MOTIONS
from skillstack.runs.store.checkpoint import (
    Checkpoint,
    Snapshot,
    own_and_foreign_files,
    reading,
    write_checkpoint,
)
from skillstack.runs.store.config_file import read_config, write_config
from skillstack.sim.files.robot_files import KEPT_ROBOT, PRETRAINED

KEPT_CHECKPOINTS, KEPT_MAZE, KEPT_TASKS = 2, "kept_maze.txt", "kept_tasks"
# What a start leaves if it is cut off before it has written its config, beside `checkpoints`.
_LEFTOVERS = ".lock", "origin.json"


class KeptFiles(NamedTuple):
    robot: Path
    maze: Path
    motions: Path


class RunFolder:
    def __init__(self, path: str | PathLike[str]):
        self.path = path = Path(path).expanduser()
        self.packaged = str(path.parent) == "skillstack" and (PRETRAINED / path.name).is_dir()
        if self.packaged:
            self.path = PRETRAINED / path.name
        self.events = self.path / "tensorboard"
        self._config, self._checkpoints = self.path / "config.yaml", self.path / "checkpoints"
        self.origin = self.path / "origin.json"
        self._lock = FileLock(self.path / ".lock")

    @property
    def exists(self) -> bool:
        return self._config.is_file()

    def kept(self, task: int | None = None) -> KeptFiles:
        """Where it keeps the files of its environment, or of one of `env.tasks`."""
        folder = self.path if task is None else self.path / KEPT_TASKS / str(task)
        return KeptFiles(folder / KEPT_ROBOT, folder / KEPT_MAZE, folder / KEPT_MOTIONS)

    def subfolder(self, name: str) -> Path:
        """A folder of the run's to write in, from which no link to a folder leads out.

        With `write_whole`, which replaces a link to a file, that keeps every write inside the run.
        """
        folder = self.path / name
        for each in [folder, *folder.rglob("*")]:
            if each.is_symlink() and (each == folder or each.is_dir()):
                inside = each != folder and each.resolve().is_relative_to(folder.resolve())
                if not inside:
                    raise SkillstackError(
                        f"{each} is a link, and skillstack writes only inside a run's own folder. "
                        "Remove the link, or put what it leads to in its place."
                    )
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def check_trainable(self) -> None:
        """Training takes only a new folder, an empty one or a run."""
        if self.exists or self.has_checkpoint:
            self.read_config()
        elif self.path.is_file():
            raise SkillstackError(f"run_dir must be a folder, and {self.path} is a file.")
        elif foreign := self._foreign_entries():
            raise SkillstackError(
                f"{self.path} is not empty and is not a run: it holds {foreign[0]}. Choose a new "
                "or an empty folder as run_dir."
            )

    def _foreign_entries(self) -> list[Path]:
        entries = [each for each in self.path.glob("*") if each.name not in _LEFTOVERS]
        entries = [each for each in entries if not each.name.startswith(DRAFTS)]
        if self._saved():  # which comes before these
            own = self.events, *self.kept(), self.path / KEPT_TASKS
            entries = [each for each in entries if each not in own]
        if self._checkpoints.is_dir():
            entries.remove(self._checkpoints)
            entries += [
                each
                for each in self._checkpoints.iterdir()
                if each.name not in ("0", "partial") or own_and_foreign_files(each)[1]
            ]
        return sorted(each.relative_to(self.path) for each in entries)

    def lock(self) -> None:
        """Until `close`, or until the process ends in any way."""
        if self.packaged:
            raise SkillstackError("A packaged run cannot be trained on. Choose another run_dir.")
        lock = Path(self._lock.lock_file)
        if lock.is_symlink() or (
            lock.exists() and (not lock.is_file() or lock.stat().st_nlink > 1)
        ):
            lock.unlink()  # locking would empty the file that it stands for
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
        return read_config(self._config)

    def write_config(self, config: dict[str, Any]) -> None:
        """After a new run's first checkpoint: a folder with a config always loads."""
        write_config(self._config, config)

    def read_origin(self) -> dict[str, Any] | None:
        with reading(self.origin):
            return read_json(self.origin) if self.origin.exists() else None

    def write_origin(self, origin: dict[str, Any]) -> None:
        write_whole(self.origin, json.dumps(origin, indent=1).encode())

    def keep(self, contents: Mapping[int | None, Sequence[bytes | None]]) -> None:
        """The `KeptFiles` of each task, or of None. It goes between checkpoint and config."""
        if contents.keys() - {None}:
            self.subfolder(KEPT_TASKS)
        for task, files in ({None: [None] * 3} | dict(contents)).items():
            for path, content in zip(self.kept(task), files, strict=True):
                if content is None:
                    path.unlink(missing_ok=True)  # of a start that failed
                else:
                    write_whole(path, content)

    def forget_start(self) -> None:
        """Let another run take the place of one that has not got past step 0."""
        self._config.unlink(missing_ok=True)

    @property
    def has_checkpoint(self) -> bool:
        """One at step 0 with no config is only a start that was cut off."""
        return any(self.exists or path.name != "0" for path in self._saved())

    def checkpoint(self) -> Checkpoint:
        config = self.read_config()
        if not self.has_checkpoint:
            raise SkillstackError(f"The run at {self.path} has no checkpoint.")
        *older, newest = self._saved()
        advice = f" Move it out of the run to go back to step {older[-1].name}." if older else ""
        return Checkpoint(newest, config, advice)

    def save(self, snapshot: Snapshot, resume: dict[str, Any] | None) -> None:
        """Write a checkpoint, and only then delete an old one."""
        folder = self.subfolder(self._checkpoints.name)
        draft, target = folder / "partial", folder / str(snapshot.env_steps)
        if self.has_checkpoint and target in self._saved():
            return
        for path in (draft, target):
            if path.is_symlink() or own_and_foreign_files(path)[1]:
                raise SkillstackError(
                    f"Cannot save a checkpoint: {path} holds files that are not skillstack's. "
                    "Move them, and the same command resumes."
                )
            shutil.rmtree(path, ignore_errors=True)
        try:
            write_checkpoint(draft, snapshot, resume)
            publish(draft, target)
        except (OSError, SafetensorError) as error:
            shutil.rmtree(draft, ignore_errors=True)
            raise SkillstackError(
                f"Cannot save a checkpoint in {self.path}: {error}. {FULL_DISK}"
            ) from error
        for path in self._saved()[:-KEPT_CHECKPOINTS]:
            if not (path.is_symlink() or own_and_foreign_files(path)[1]):
                shutil.rmtree(path.rename(draft))  # so that no kill leaves half under its name

    def _saved(self) -> list[Path]:
        """Oldest first."""
        paths = (path for path in self._checkpoints.glob("*") if path.name.isdecimal())
        own = (path for path in paths if own_and_foreign_files(path)[0])
        return sorted(own, key=lambda path: int(path.name))
