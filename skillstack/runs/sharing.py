"""A copy of a run to give away: what it needs to act, and nothing about where it was made."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Any

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.writing import DRAFTS, publish
from skillstack.runs.config.keys import Config, flatten
from skillstack.runs.store.checkpoint import Snapshot, reading
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import keep_files, robot_environments
from skillstack.runs.store.origin import Origin, with_its_files


def share(folder: RunFolder, out: Path) -> list[str]:
    """Returns the keys whose paths were cut down to a name. It runs none of the run's code."""
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise SkillstackError(f"{out} exists already. Choose a new or an empty folder.")
    checkpoint, origin = folder.checkpoint(), Origin.of_run(folder) or Origin()
    config: Config = _without_paths(checkpoint.config | {"run_dir": out.resolve().name})
    with reading(checkpoint.path):
        weights = {
            name: {key: _cleaned(key, each) for key, each in tensors.items()}
            for name, tensors in checkpoint.weights.items()
        }
    snapshot = Snapshot(checkpoint.env_steps, checkpoint.spaces, checkpoint.levels, weights)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=DRAFTS, dir=out.parent) as drafts:
        copy = RunFolder(Path(drafts, "run"))
        copy.save(snapshot, resume=None)
        _check_own(folder, checkpoint.config)
        keep_files(with_its_files(checkpoint.config, folder), copy)
        copy.write_origin(asdict(Origin(digests=origin.digests, methods=origin.methods)))
        copy.write_config(config | {"trust": False, "logger": "tensorboard", "threads": None})
        publish(copy.path, out)
    before = dict(flatten(checkpoint.config))
    return [key for key, x in flatten(config) if key != "run_dir" and x != before.get(key, x)]


def _check_own(folder: RunFolder, config: Config) -> None:
    """A link in a received run could otherwise put one of the user's files into the copy."""
    for each in robot_environments(config):
        for path in filter(Path.exists, folder.kept(each.number)):
            if not path.resolve().is_relative_to(folder.path.resolve()):
                raise SkillstackError(f"{path} is a link to a file outside the run.")


def _without_paths(node: Any) -> Any:
    """A path that does not lie below the current folder becomes its last name."""
    if isinstance(node, dict):
        return {key: _without_paths(each) for key, each in node.items()}
    if isinstance(node, list):
        return [_without_paths(each) for each in node]
    if isinstance(node, str):
        path = PureWindowsPath(node)  # which takes either kind of slash
        if path.root or node.startswith("~") or ".." in path.parts:
            return path.name
    return node


def _cleaned(key: str, tensor: Tensor) -> Tensor:
    """A style keeps the settings that chose its clips, which must still agree with the config."""
    if not key.endswith(".reference.origin"):
        return tensor
    origin = json.dumps(_without_paths(json.loads(bytes(tensor.tolist()))))
    return torch.tensor(list(origin.encode()), dtype=torch.uint8)
