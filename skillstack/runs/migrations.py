"""Bringing what an earlier release stored up to today's format.

Each step looks at what is there and not at a version number, because a resumed run has today's
config beside a checkpoint of an earlier format. So no step may change what is already up to date,
and a name that has been retired is never used again. `migrations.yaml` has the config's tables.
"""

import ast
import copy
import re
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import torch
import yaml
from torch import Tensor

from skillstack.runs.settings import Config
from skillstack.runs.targets import parts

_TABLES = yaml.safe_load(files("skillstack.runs").joinpath("migrations.yaml").read_bytes())
ABSENT_KEYS: dict[str, Config] = _TABLES["absent_keys"]
EXPERIMENTS_OF_FORMAT_1: dict[str, Config] = _TABLES["experiments_of_format_1"]


@dataclass(frozen=True)
class ModuleChange:
    """How the stored state of one class has changed. Names are relative to the module.

    recognised_by: a weight that only this class has. The config would not show a user's subclass.
    """

    recognised_by: str
    renamed: dict[str, str] = field(default_factory=dict)
    added_weights: dict[str, Tensor] = field(default_factory=dict)
    added_resume_state: dict[str, Any] | None = None


MODULE_CHANGES = [
    ModuleChange(  # AMP, whose discriminator saw every feature
        "reference.origin",
        renamed={"archive": "discriminator_replay"},
        added_weights={"reference.left_out": torch.zeros(0, dtype=torch.long)},
    ),
    ModuleChange("skill_model.offsets", added_resume_state={"whitening": None}),  # DADS
]
RENAMED_IN_CARRY = {"tallies": "objective_states", "previous_row": "previous_transition"}


def upgrade(
    config: Config,
    manifest: dict[str, Any] | None = None,
    weights: dict[str, dict[str, Tensor]] | None = None,
    resume_state: dict[str, Any] | None = None,
) -> None:
    """Upgrade, in place, a run's config and as much of its checkpoint as has been read."""
    _upgrade_config(config)
    if manifest is not None:
        _upgrade_manifest(manifest)
    for name, tensors in (weights or {}).items():
        for change in MODULE_CHANGES:
            marker = f".{change.recognised_by}"
            for path in [key.removesuffix(marker) for key in tensors if key.endswith(marker)]:
                _upgrade_weights(tensors, path, change)
                if resume_state is not None:
                    _upgrade_resume_state(resume_state["stack"], f"levels.{name}.{path}", change)
    if resume_state and resume_state["environment"]:
        resume_state["environment"].setdefault("latest", {})  # no environment of format 1 reads it
    for carry in resume_state["carries"].values() if resume_state else ():
        _rename(carry, "", RENAMED_IN_CARRY)


def _upgrade_manifest(manifest: dict[str, Any]) -> None:
    manifest["spaces"].setdefault("privileged", [])
    for level in manifest["levels"].values():
        if isinstance(level["action"], str):
            level["action"] = _parse_space(level["action"])


def _upgrade_config(config: Config) -> None:
    # A module's batched environment was taken even if its spaces were not the single one's.
    third_party = ":" in str(config["env"]["id"])
    config["env"].setdefault("vectorization_mode", "vector_entry_point" if third_party else "auto")
    config.setdefault("logger", "tensorboard")
    config["evaluation"].setdefault("cell_size", 1.0)
    for level in config["levels"].values():
        _add_absent_keys(level, "level")
    for _, part in parts(config["levels"]):
        _add_absent_keys(part, str(part["_target_"]))


def _add_absent_keys(node: Config, kind: str) -> None:
    for key, value in ABSENT_KEYS.get(kind, {}).items():
        node.setdefault(key, copy.deepcopy(value))


def _upgrade_weights(tensors: dict[str, Tensor], path: str, change: ModuleChange) -> None:
    _rename(tensors, f"{path}.", change.renamed)
    for name, value in change.added_weights.items():
        tensors.setdefault(f"{path}.{name}", value.clone())


def _upgrade_resume_state(modules: dict[str, Any], path: str, change: ModuleChange) -> None:
    _rename(modules, f"{path}.", change.renamed)
    if change.added_resume_state is not None:
        modules[path] = change.added_resume_state | modules.get(path, {})


def _rename(state: dict[str, Any], prefix: str, renames: dict[str, str]) -> None:
    for old, new in renames.items():
        for key in [key for key in state if f"{key}.".startswith(f"{prefix}{old}.")]:
            state[prefix + new + key.removeprefix(prefix + old)] = state.pop(key)


def _parse_space(text: str) -> dict[str, Any]:
    """Format 1 stored a repr, such as `Goals(size=1, low=(0.6,), high=(1.6,))`."""
    kind, _, arguments = text.partition("(")
    description: dict[str, Any] = {"kind": kind.rpartition(".")[2]}
    for name, value in re.findall(r"\b(size|low|high)=(\d+|\([^)]*\))", arguments):
        description[name] = int(value) if name == "size" else list(ast.literal_eval(value))
    return description
