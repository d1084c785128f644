"""What a run has learned from, by content and not by the names of files.

Two runs are seeds of one method if they agree in this.
"""

import hashlib
import json
from dataclasses import asdict
from typing import Any, NamedTuple

from skillstack.envs.tasks.maze_map import read_maze
from skillstack.motion.sources import parse_sources
from skillstack.runs.config.keys import flatten, select, what_it_learns
from skillstack.runs.config.run_steps import is_frozen, total_steps
from skillstack.runs.store.checkpoint import Checkpoint
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.kept_files import MAZE_ENVS, robot_environments
from skillstack.runs.store.origin import Origin
from skillstack.sim.files.robot_files import content_digest

BODY = "body"


class Content(NamedTuple):
    value: str  # what is compared
    name: str  # what the user calls it


def contents(folder: RunFolder, checkpoint: Checkpoint) -> dict[str, Content]:
    """By dotted keys. `steps` is where the run has got to, which may be short of its goal."""
    config, origin = checkpoint.config, Origin.of_run(folder) or Origin()
    pairs = dict(flatten(what_it_learns(config)))
    pairs |= {"steps": min(total_steps(config), checkpoint.env_steps)}
    pairs |= {"mixed_precision": config["mixed_precision"]}
    values = {
        key: _number(value) for key, value in pairs.items() if key not in ("seed", "pretrained")
    }

    for key, digest in origin.digests.items():
        if key.endswith(".motions"):
            motions = select(config, key)
            values = {x: each for x, each in values.items() if not x.startswith(f"{key}.")}
            digest = _digest([digest, [_unnamed(each) for each in parse_sources(motions)]])
            pairs[key] = motions
        if key in pairs:
            values[key] = digest
    for each in robot_environments(config):
        if (kept := folder.kept(each.number)).robot.exists():
            values[each.key("robot", config)] = content_digest(kept.robot)
        if each.id in MAZE_ENVS and kept.maze.exists():
            values[each.key("maze", config)] = _digest(read_maze(kept.maze).cells.tolist())
    for name, level in config["levels"].items():
        if level["load_model"] is not None:
            values[f"levels.{name}.load_model"] = origin.methods.get(name, level["load_model"])
        if level["load"] is not None:
            # Formats 1 and 2 show only for how long it had been trained.
            before = int(checkpoint.weights[name]["age"]) - checkpoint.env_steps * (
                not is_frozen(level)
            )
            values[f"levels.{name}.load"] = origin.methods.get(name, f"{before:.2g} steps")
        for key in values if level["load"] is not None and is_frozen(level) else ():
            if key.startswith(f"levels.{name}.") and key.endswith((".motions", ".joint_map")):
                values[key] = "as loaded"  # whatever has become of those files
    if (embodiment := checkpoint.spaces.embodiment) is not None:
        values[BODY] = _digest([embodiment.rate, embodiment.robots])
    return {key: Content(value, str(pairs.get(key, ""))) for key, value in values.items()}


def method_of_level(folder: RunFolder, name: str) -> str:
    """A digest of how the run's level of that name was trained."""
    checkpoint, origin = folder.checkpoint(), Origin.of_run(folder) or Origin()
    if name in origin.methods and is_frozen(checkpoint.config["levels"][name]):
        return origin.methods[name]
    return _digest({key: each.value for key, each in contents(folder, checkpoint).items()})


def _number(value: Any) -> str:
    """1 and 1.0 are one setting."""
    if isinstance(value, list):
        return str([_number(each) for each in value])
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _unnamed(source: Any) -> dict[str, Any]:
    """A bundled clip is known by its name, and any other by its digest."""
    return asdict(source) | ({} if source.is_bundled else {"path": None})


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
