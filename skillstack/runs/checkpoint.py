"""Writing and reading one checkpoint. docs/runs.md describes the format."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from skillstack.envs.spaces import EnvSpaces
from skillstack.errors import SkillstackError
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.files import load_tree, save_tensors, save_tree

FORMAT_VERSION = 1
MANIFEST = "checkpoint.json"


@contextmanager
def reading(path: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, SafetensorError, yaml.YAMLError) as error:
        raise SkillstackError(
            f"Cannot read {path}, which may be damaged: {error}.{advice}"
        ) from error


def write_checkpoint(
    folder: Path, stack: Hierarchy, env_steps: int, resume: dict[str, Any] | None
) -> None:
    levels = {}
    for name, level in stack.levels.items():
        (folder / "levels" / name).mkdir(parents=True)
        save_tensors(level.state_dict(), folder / "levels" / name / "weights.safetensors")
        levels[name] = {"groups": level.groups, "action": str(level.interface.action)}
    if resume is not None:
        save_tree(resume, folder / "resume")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "format": FORMAT_VERSION,
        "env_steps": env_steps,
        "spaces": stack.spaces.to_json(),
        "levels": levels,
        "sha256": {path.relative_to(folder).as_posix(): _digest(path) for path in files},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest))


class Checkpoint:
    """The weights are read at once, since training may replace the checkpoint at any time.

    advice: what to tell the user if it is damaged.
    """

    def __init__(self, path: Path, advice: str = ""):
        self.path, self._advice = path, advice
        with reading(path, advice):
            manifest = json.loads((path / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT_VERSION:
                raise SkillstackError(
                    f"{path} has format {manifest['format']}, and this skillstack reads up to "
                    f"{FORMAT_VERSION}. Upgrade it."
                )
            self._digests: dict[str, str] = manifest["sha256"]
            self.env_steps: int = manifest["env_steps"]
            self.spaces = EnvSpaces.from_json(manifest["spaces"])
            # For each level, the `groups` that it reads and the `action` space that it acts in.
            self.levels: dict[str, dict[str, Any]] = manifest["levels"]
            self.weights: dict[str, dict[str, Tensor]] = {
                name: load_file(self._whole(f"levels/{name}/weights.safetensors"))
                for name in self.levels
            }

    def training_state(self) -> dict[str, Any]:
        if "resume.json" not in self._digests:
            raise SkillstackError(f"{self.path} has only weights. Take them with levels.NAME.load.")
        with reading(self.path, self._advice):
            self._whole("resume.safetensors")
            return load_tree(self._whole("resume.json"))

    def _whole(self, name: str) -> Path:
        if _digest(self.path / name) != self._digests[name]:
            raise ValueError(f"{name} has changed since it was written")
        return self.path / name


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
