"""The one gate between the names in a config and the code that they stand for.

A run may have come from anyone, so it is data. Its config is read as plain JSON types, and nothing
interpolates it. Only `Trust.target` turns a `_target_` into an object, and only
`Trust.admit_environment` lets an environment's module be imported.
"""

import copy
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra.utils

import skillstack
from skillstack.core.errors import SkillstackError
from skillstack.core.user_modules import files_on_path, is_dotted_name, loose_files, make_importable
from skillstack.envs.urlb import REWARDS
from skillstack.runs.config.keys import Config
from skillstack.runs.config.targets import OWN_TARGETS, parts

REWARD_ENV = "skillstack/Robot-v0"  # whose `reward` is a function, written MODULE.NAME


@dataclass(frozen=True)
class Trust:
    everything: bool = False
    how: str = "pass --trust, or trust=True in Python"
    named: Collection[str] = ()  # the targets and modules that the user's own command names
    searches_here: bool = True  # whether a module may be in the current folder, as for a command

    @classmethod
    def of_command(cls, config: Config) -> "Trust":
        """config: what `train` was asked for, with nothing from any stored run."""
        named = {*_foreign_targets(config), *_environment_modules(config), *_rewards(config)}
        return cls(config["trust"] is True, "add trust=true", named)

    def target(self, key: str, name: Any) -> Any:
        if (name := str(name)) in OWN_TARGETS:
            return getattr(skillstack, name.removeprefix("skillstack."))
        if not (self.everything or name in self.named):
            raise SkillstackError(
                f"Loading this run would run {name}, which is code outside skillstack. "
                f"If you trust it, {self.how}."
            )
        make_importable([name] * self.searches_here)
        try:
            return hydra.utils.get_object(name)
        except (ImportError, ValueError) as error:
            raise SkillstackError(f"{key}: cannot import {name}: {error}") from error

    def admit_environment(self, config: Config, run: Path) -> Config:
        """The config that `run` holds, fit to make its environment: with its reward function in
        place of that function's name. An environment never imports one itself."""
        for module in _environment_modules(config):
            if self.everything or module in self.named:
                make_importable([module] * self.searches_here)
            elif not _is_installed(module, run):
                raise SkillstackError(
                    f"This run's environment names the module {module}, which is no installed "
                    f"package's, and would be run. If you trust it, {self.how}."
                )
        if not _with_rewards(config):
            return config
        config = config | {"env": copy.deepcopy(config["env"])}
        for kwargs in _with_rewards(config):
            if (name := kwargs["reward"]).startswith("skillstack/") and name not in REWARDS:
                raise SkillstackError(f"The bundled rewards are {', '.join(REWARDS)}, not {name}.")
            if name not in REWARDS and not is_dotted_name(name):
                raise SkillstackError(
                    f"A reward is written MODULE.FUNCTION, and not {name}. For the function "
                    "crouch in rewards.py, that is rewards.crouch."
                )
            kwargs["reward"] = REWARDS[name] if name in REWARDS else self.target("reward", name)
        return config


def needs_trust(config: Config, run: Path) -> bool:
    """Whether a command that opens the run will ask for it."""
    modules = _environment_modules(config)
    return bool(_foreign_targets(config) or _rewards(config)) or not all(
        _is_installed(x, run) for x in modules
    )


def _is_installed(module: str, run: Path) -> bool:
    """Or else missing, which is as harmless. Python's own modules and scripts register nothing."""
    if not re.fullmatch(r"(?!_)[\w-]{1,99}(\.(?!__)[\w-]{1,99}){0,20}", module):
        return False
    if module.partition(".")[0] in sys.stdlib_module_names or loose_files(module):
        return False
    places = (each for file in files_on_path(module) for each in (file, file.resolve()))
    return not any(each.is_relative_to(run.resolve()) for each in places)


def _foreign_targets(config: Config) -> set[str]:
    return {str(part["_target_"]) for _, part in parts(config["levels"])} - OWN_TARGETS


def _environment_modules(config: Config) -> list[str]:
    """From each id of the form MODULE:ID."""
    tasks = [each for each in config["env"]["tasks"].values() if isinstance(each, dict)]
    ids = [str(each.get("id")) for each in (config["env"], *tasks)]
    return [each.rpartition(":")[0] for each in ids if ":" in each]


def _with_rewards(config: Config) -> list[Config]:
    """`env` itself, and its own and its tasks' keyword arguments, where they name a reward."""
    env = config["env"]
    found = [
        x
        for x in (env, *env["tasks"].values())
        if isinstance(x, dict) and x.get("id", env["id"]) == REWARD_ENV
    ]
    holders = [env, *(each.get("kwargs", {}) for each in found)]
    return [each for each in holders if isinstance(each.get("reward"), str)]


def _rewards(config: Config) -> list[str]:
    """Those that are not bundled."""
    return [each["reward"] for each in _with_rewards(config) if each["reward"] not in REWARDS]
