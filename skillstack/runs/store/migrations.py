"""Bringing what an earlier release stored up to today's format.

A resumed run has today's config beside a checkpoint of an earlier format, so the two are upgraded
apart. Most steps look at what is there, and so may not change what is up to date, and a name that
has been retired is never used again. Only where the same config has come to mean something else
does its version number decide. `migrations.yaml` has the config's tables.
"""

import ast
import copy
import re
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.runs.config.keys import Config, flatten
from skillstack.runs.config.targets import parts
from skillstack.runs.store.old_models import upgrade_model, upgrade_model_optimizer

FORMAT_VERSION = 3
_TABLES = yaml.safe_load(files("skillstack.runs.store").joinpath("migrations.yaml").read_bytes())
ABSENT_KEYS: dict[str, Config] = _TABLES["absent_keys"]
RENAMED_TARGETS: dict[str, Config] = _TABLES["renamed_targets"]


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
# Formats 1 and 2 sorted every list of groups. In these parts' `features`, the order now counts.
_SORTED_FEATURES = "skillstack.Track", "skillstack.Goal", "skillstack.DADS"
_RENAMED_IN_LEVEL = {"learner.steering.dynamics": "learner.dynamics"}
RENAMED_IN_CARRY = {"tallies": "objective_states", "previous_row": "previous_transition"}


def check_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise SkillstackError(
            f"{path} has format {version}, and this skillstack reads up to {FORMAT_VERSION}. "
            "Upgrade it."
        )


def upgrade_config(config: Config) -> None:
    """In place. Afterwards it has the keys `format` and `follow_steps`."""
    # A module's batched environment was taken even if its spaces were not the single one's.
    third_party = ":" in str(config["env"]["id"])
    config["env"].setdefault("vectorization_mode", "vector_entry_point" if third_party else "auto")
    config["env"].setdefault("reward", None)
    for key, value in ABSENT_KEYS["run"].items():
        config.setdefault(key, value)
    _add_absent_keys(config["evaluation"], "evaluation")
    for level in config["levels"].values():
        _add_absent_keys(level, "level")
    for _, part in list(parts(config["levels"])):
        part |= copy.deepcopy(RENAMED_TARGETS.get(str(part["_target_"]), {}))
    for _, part in parts(config["levels"]):
        _add_absent_keys(part, str(part["_target_"]))
    if config.setdefault("format", 2) < 3:
        _upgrade_meanings_of_format_2(config)


def _upgrade_meanings_of_format_2(config: Config) -> None:
    env, evaluation = config["env"], config["evaluation"]
    lengths = flatten(config["levels"], "levels")
    config["follow_steps"] = [
        x for x, n in lengths if x.endswith(".steps") and n == config["steps"]
    ]
    if evaluation["max_steps"] is not None:  # it counted a repeated action once
        evaluation["max_steps"] *= env["action_repeat"]
    for level in config["levels"].values():
        for _, part in list(parts(level)):
            if not str(part["_target_"]).startswith("skillstack."):
                level["sorts_groups"] = True
            elif part["_target_"] in _SORTED_FEATURES and isinstance(part["features"], list):
                part["features"] = sorted(part["features"])
            if str(part["_target_"]) in ABSENT_KEYS:
                for key in ("hide", "angles"):  # format 1 ignored an entry that was no name
                    if isinstance(part.get(key), list):
                        part[key] = [each for each in part[key] if isinstance(each, str)]
    for task in env["tasks"].values() or [env]:
        env_id, kwargs = task.get("id", env["id"]), env["kwargs"] | task.get("kwargs", {})
        if str(env_id).startswith("skillstack/") and kwargs.get("randomize", False) is not False:
            task.setdefault("kwargs", {})["absolute_friction"] = True
        if env_id == "skillstack/Robot-v0" and kwargs.get("goal_radius") is None:
            task.setdefault("kwargs", {})["survival_reward"] = 1.0
        elif env_id == "skillstack/Robot-v0" and kwargs.get("costs"):  # which had no effect
            task.setdefault("kwargs", {})["costs"] = None


def upgrade_checkpoint(manifest: dict[str, Any], weights: dict[str, dict[str, Tensor]]) -> None:
    manifest["spaces"].setdefault("privileged", [])
    manifest["spaces"].setdefault("embodiment", None)
    for level in manifest["levels"].values():
        if isinstance(level["action"], str):
            level["action"] = _parse_space(level["action"])
    for tensors in weights.values():
        _rename(tensors, "", _RENAMED_IN_LEVEL)
        upgrade_model(tensors)
        for path, change in _changed_modules(tensors):
            _upgrade_weights(tensors, path, change)


def upgrade_resume_state(
    state: dict[str, Any], weights: dict[str, dict[str, Tensor]], env_steps: int
) -> None:
    modules = state["stack"]
    for name, tensors in weights.items():
        _rename(modules, f"levels.{name}.", _RENAMED_IN_LEVEL)
        upgrade_model_optimizer(modules, name, tensors)
        for path, change in _changed_modules(tensors):
            _upgrade_module_state(modules, f"levels.{name}.{path}", change)
        modules[f"levels.{name}"].setdefault("run_steps", min(int(tensors["age"]), env_steps))
    if state["environment"]:
        state["environment"].setdefault("latest", {})  # no environment of format 1 reads it
        if "physics" in (vector := state["environment"]["vector"]) and "randoms" in vector:
            _rename(vector, "", {"goals": "draws"})
    for carry in state["carries"].values():
        _rename(carry, "", RENAMED_IN_CARRY)
    for name in list(weights)[:-1]:  # an upper level's PPO noted no log-probabilities
        if "rows_learned" in modules.get(f"levels.{name}.learner", ()):
            for holder in (state["carries"][name], modules[f"levels.{name}.replay"]["rows"]):
                if "draw" in (notes := holder.get("notes", {})):
                    notes.setdefault("log_prob", torch.full([len(notes["draw"])], torch.nan))


def _changed_modules(tensors: dict[str, Tensor]) -> list[tuple[str, ModuleChange]]:
    return [
        (key.removesuffix(f".{change.recognised_by}"), change)
        for change in MODULE_CHANGES
        for key in tensors
        if key.endswith(f".{change.recognised_by}")
    ]


def _add_absent_keys(node: Config, kind: str) -> None:
    for key, value in ABSENT_KEYS.get(kind, {}).items():
        node.setdefault(key, copy.deepcopy(value))


def _upgrade_weights(tensors: dict[str, Tensor], path: str, change: ModuleChange) -> None:
    _rename(tensors, f"{path}.", change.renamed)
    for name, value in change.added_weights.items():
        tensors.setdefault(f"{path}.{name}", value.clone())


def _upgrade_module_state(modules: dict[str, Any], path: str, change: ModuleChange) -> None:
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
