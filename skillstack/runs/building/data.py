"""From a config's `data` to transitions in the units of its environment."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import torch

from skillstack.core.errors import SkillstackError, located
from skillstack.datasets.dataset import (
    FileRows,
    ReplayRows,
    Rewarded,
    action_space_of,
    read_episodes,
)
from skillstack.envs.own_rewards import StepReward
from skillstack.envs.spaces import EnvSpaces
from skillstack.envs.urlb import OF_ENVIRONMENTS, REWARDS
from skillstack.levels.level import Level
from skillstack.levels.recorded import Rows
from skillstack.runs.building.construction import groups_of
from skillstack.runs.config.keys import Config
from skillstack.runs.store.folder import RunFolder


class Data(NamedTuple):
    rows: Rows
    spaces: EnvSpaces
    is_of_this_body: bool = True


def open_data(config: Config, spaces: EnvSpaces | None, check_bounds: bool = True) -> Data:
    """config: with its reward function admitted. spaces: of its environment, if it has one."""
    path, env = Path(str(config["data"])).expanduser(), config["env"]
    if (folder := RunFolder(path)).exists:
        with located(f"The data of {path}"):
            data, keeps_rewards = _of_run(folder, env, spaces)
    else:
        episodes = read_episodes(path)
        with located(f"The data set {path}"):
            if episodes.action_repeat not in (None, env["action_repeat"]) and spaces is not None:
                raise SkillstackError(
                    f"It was recorded with env.action_repeat={episodes.action_repeat}."
                )
            spaces = spaces or EnvSpaces.of(
                episodes.observation_space, action_space_of(episodes), groups_of(config)
            )
            data, keeps_rewards = (
                Data(FileRows(episodes, spaces, check_bounds), spaces),
                episodes.rewards is not None,
            )
    function = env["reward"] or (
        None if keeps_rewards else REWARDS.get(OF_ENVIRONMENTS.get(env["id"], ""))
    )
    if function is None:
        return data if keeps_rewards else data._replace(rows=Rewarded(data.rows, None))
    reward = StepReward(function, data.spaces)
    return data._replace(
        rows=Rewarded(data.rows, lambda *step: env["action_repeat"] * reward(*step))
    )


def check_model_can_learn_reward(config: Config, data: Data, level: Level) -> None:
    """A reward may follow from how a group that the model does not read changes, but not from its
    value. So it must stay as it is if both ends of each step are moved to another step's start."""
    if config["env"]["reward"] is None or level.model is None or level.frozen:
        return
    steps = data.rows.take(torch.linspace(0, len(data.rows) - 1, 256).long())
    before, action, after = steps["observation"], steps["action"], steps["next_observation"]
    reward = StepReward(config["env"]["reward"], data.spaces)
    real = reward(before, action, after)
    for name in sorted(before.keys() - level.model.shape.inputs.keys()):
        shift = before[name].flip(0) - before[name]
        moved = reward(
            {**before, name: before[name] + shift}, action, {**after, name: after[name] + shift}
        )
        if (moved - real).abs().mean() > 0.1 * real.std() + 1e-5:
            raise SkillstackError(
                f"The reward depends on the group '{name}', which the world model does not read, "
                f"so it cannot be learned. Reward a change in '{name}', or start from "
                "experiment=pretrain, whose model reads every group."
            )


def _of_run(
    folder: RunFolder, env: Mapping[str, Any], spaces: EnvSpaces | None
) -> tuple[Data, bool]:
    """Its bottom level's replay, and whether the rewards in that are those of `env`."""
    checkpoint = folder.checkpoint()
    name, stored, own = checkpoint.config["stack"][-1], checkpoint.config["env"], checkpoint.spaces
    if checkpoint.has_only_weights:
        raise SkillstackError(
            "It keeps no replay. Run `skillstack record RUN --out FOLDER --noise 0.3`, and add "
            "data=FOLDER."
        )
    state = checkpoint.training_state()["stack"][f"levels.{name}.replay"]
    if not state["rows"] or own.images:
        raise SkillstackError("Its bottom level has stored no transitions of vectors.")
    if spaces is not None:
        own.check_same_actions(spaces.native_action)
        if stored["action_repeat"] != env["action_repeat"]:
            raise SkillstackError(
                f"They were made with env.action_repeat={stored['action_repeat']}."
            )
        for group in state["rows"]["observation"].keys() & spaces.groups.keys():
            if own.groups[group] != spaces.groups[group]:
                raise SkillstackError(
                    f"Their group '{group}' has {own.groups[group]} entries, not "
                    f"{spaces.groups[group]}."
                )
    rows = ReplayRows(state, checkpoint.config["levels"][name]["action_scale"])
    bodies = own.embodiment, spaces and spaces.embodiment
    has_changed = bodies[0] and bodies[1] and any(bodies[0].differences(bodies[1]))
    spaces = spaces or replace(
        own, sources={x: y for x, y in own.sources.items() if x in state["rows"]["observation"]}
    )
    return Data(rows, spaces, not has_changed), env["id"] in (None, stored["id"]) and stored[
        "reward"
    ] is None
