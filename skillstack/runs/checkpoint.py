"""Writing and reading one checkpoint. docs/reference/runs.md describes the format."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.spaces import Goals, MultiDiscrete, Space
from skillstack.envs.spaces import EnvSpaces
from skillstack.hierarchy.stack import Hierarchy
from skillstack.runs.files import file_digest, load_tree, save_tensors, save_tree
from skillstack.runs.migrations import upgrade
from skillstack.runs.settings import Config

FORMAT_VERSION = 2
MANIFEST = "checkpoint.json"
# The files of a checkpoint, and the drafts that safetensors makes of them.
_OWN_FILES = re.compile(
    r"checkpoint\.json|resume\.(json|safetensors)|(levels/\w+/)?(weights\.safetensors|\.tmp\w+)"
)
_DAMAGE = OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError, yaml.YAMLError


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


def write_checkpoint(
    folder: Path, stack: Hierarchy, env_steps: int, resume: dict[str, Any] | None
) -> None:
    levels = {}
    for name, level in stack.levels.items():
        (folder / "levels" / name).mkdir(parents=True)
        save_tensors(level.state_dict(), folder / "levels" / name / "weights.safetensors")
        levels[name] = {"groups": level.groups, "action": describe_space(level.interface.action)}
    if resume is not None:
        save_tree(resume, folder / "resume")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "format": FORMAT_VERSION,
        "env_steps": env_steps,
        "spaces": stack.spaces.to_json(),
        "levels": levels,
        "sha256": {path.relative_to(folder).as_posix(): file_digest(path) for path in files},
    }
    (folder / MANIFEST).write_text(json.dumps(manifest))


class Checkpoint:
    """The weights are read at once, since training may replace the checkpoint at any time.

    config: the run's.
    advice: what to tell the user if it is damaged.
    """

    def __init__(self, path: Path, config: Config, advice: str = ""):
        self.path, self._config, self._advice = path, config, advice
        with reading(path, advice):
            manifest = json.loads((path / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT_VERSION:
                raise SkillstackError(
                    f"{path} has format {manifest['format']}, and this skillstack reads up to "
                    f"{FORMAT_VERSION}. Upgrade it."
                )
            self._digests: dict[str, str] = manifest["sha256"]
            self.env_steps: int = manifest["env_steps"]
            # For each level, the `groups` that it reads and the `action` space that it acts in.
            self.levels: dict[str, dict[str, Any]] = manifest["levels"]
            self.weights: dict[str, dict[str, Tensor]] = {
                name: load_file(self._whole(f"levels/{name}/weights.safetensors"))
                for name in self.levels
            }
            upgrade(config, manifest, self.weights)
            self.spaces = EnvSpaces.from_json(manifest["spaces"])

    def digest(self, level: str) -> str:
        """Of the level's weights."""
        return self._digests[f"levels/{level}/weights.safetensors"]

    def training_state(self) -> dict[str, Any]:
        if "resume.json" not in self._digests:
            raise SkillstackError(f"{self.path} has only weights. Take them with levels.NAME.load.")
        with reading(self.path, self._advice):
            self._whole("resume.safetensors")
            state = load_tree(self._whole("resume.json"))
            upgrade(self._config, weights=self.weights, resume_state=state)
        return state

    def _whole(self, name: str) -> Path:
        if file_digest(self.path / name) != self._digests[name]:
            raise ValueError(f"{name} has changed since it was written")
        return self.path / name
