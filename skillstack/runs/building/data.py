"""From a config's `data` to transitions in the units of its environment."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from skillstack.core.errors import SkillstackError, located
from skillstack.datasets.dataset import (
    FileRows,
    ReplayRows,
    Rewarded,
    action_space_of,
    read_episodes,
    read_provenance,
)
from skillstack.datasets.provenance import Provenance
from skillstack.envs.own_rewards import StepReward
from skillstack.envs.spaces import EnvSpaces
from skillstack.envs.urlb import OF_ENVIRONMENTS, REWARDS
from skillstack.levels.level import Level
from skillstack.levels.recorded import Rows
from skillstack.runs.building.construction import groups_of
from skillstack.runs.config.keys import Config
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.origin import with_its_files


class Data(NamedTuple):
    rows: Rows
    spaces: EnvSpaces
    is_of_this_body: bool = True
    warnings: tuple[str, ...] = ()


def provenance(config: Config) -> Provenance:
    """Of its `data`, which are not read for this."""
    folder = RunFolder(path := _path(config))
    return provenance_of_run(folder) if folder.exists else read_provenance(path)


def provenance_of_run(folder: RunFolder) -> Provenance:
    """Of its replay, and of what `record` makes with it."""
    env = folder.read_config()["env"]
    return Provenance(env["action_repeat"], rewards_of=env["reward"] or env["id"])


def has_rewards(config: Config) -> bool:
    """Whether `open_data` will give the rewards of the config's environment."""
    env = config["env"]
    is_computed = env["reward"] is not None or env["id"] in OF_ENVIRONMENTS
    return is_computed or provenance(config).has_rewards_of(env["id"])


def has_other_kwargs(config: Config) -> bool:
    """Than the pretrained run whose replay is its data. They may change dynamics and rewards."""
    if config["pretrained"] is None or not (folder := RunFolder(_path(config))).exists:
        return False
    stored = folder.read_config()
    same = [each["env"]["kwargs"] for each in (stored, with_its_files(stored, folder))]
    return config["env"]["kwargs"] not in same


def open_data(config: Config, spaces: EnvSpaces | None, check_bounds: bool = True) -> Data:
    """config: with its reward function admitted. spaces: of its environment, if it has one."""
    path, env, made = _path(config), config["env"], provenance(config)
    if made.action_repeat != env["action_repeat"]:
        raise SkillstackError(
            f"Each transition of {path} is of {made.action_repeat} of the environment's steps, and "
            f"this run has env.action_repeat={env['action_repeat']}. The two must be equal. A data "
            "set counts as 1 unless it states its action_repeat."
        )
    if (folder := RunFolder(path)).exists:
        with located(f"The data of {path}"):
            data = _of_run(folder, spaces)
    else:
        episodes = read_episodes(path)
        with located(f"The data set {path}"):
            spaces = spaces or EnvSpaces.of(
                episodes.observation_space, action_space_of(episodes), groups_of(config)
            )
            data = Data(FileRows(episodes, spaces, check_bounds), spaces)
    if env["reward"] is None and made.has_rewards_of(env["id"]):
        return data
    if (function := env["reward"] or REWARDS.get(OF_ENVIRONMENTS.get(env["id"], ""))) is None:
        return data._replace(rows=Rewarded(data.rows, None))
    reward = StepReward(function, data.spaces)
    rows = Rewarded(data.rows, lambda *step: env["action_repeat"] * reward(*step))
    warning = f"The reward is the same in every step of {path}, so they do not show what earns it."
    return data._replace(rows=rows, warnings=(warning,) * bool(rows.rewards.diff().eq(0).all()))


def _path(config: Config) -> Path:
    return Path(str(config["data"])).expanduser()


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


def _of_run(folder: RunFolder, spaces: EnvSpaces | None) -> Data:
    """Its bottom level's replay."""
    checkpoint = folder.checkpoint()
    name, own = checkpoint.config["stack"][-1], checkpoint.spaces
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
    return Data(rows, spaces, not has_changed)
