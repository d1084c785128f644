"""From Gymnasium ids to an `Environment`."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from skillstack.envs.environment import Environment
from skillstack.envs.observations import Selection
from skillstack.envs.rewinding import Recorded, RewindableVectorEnv
from skillstack.errors import SkillstackError, check_counts, check_keys, needs_extra


def make_environment(
    id: str | None,
    num_envs: int = 1,
    *,
    kwargs: Mapping[str, Any] | None = None,
    groups: Mapping[str, Selection] | None = None,
    tasks: Mapping[str, Mapping[str, Any]] | None = None,
    action_repeat: int = 1,
    frames: int = 3,
    render: bool = False,
) -> Environment:
    """`num_envs` instances of whatever `gymnasium.make` takes, batched if it registers that form.

    tasks: for each name, another `id` or more `kwargs`. The instances take them in turn.
    With `render`, the instances draw themselves, if they can: see `vector.render_mode`.
    """
    check_counts(num_envs=num_envs, action_repeat=action_repeat)
    recipes = [_recipe(id, kwargs, name, task) for name, task in (tasks or {"": {}}).items()]
    trials = [_try(*recipe) for recipe in recipes]
    _check_alike(list(tasks or ()), trials)
    if render and all("rgb_array" in each.metadata.get("render_modes", ()) for each in trials):
        recipes = [(name, own | {"render_mode": "rgb_array"}) for name, own in recipes]
    specs = [each.spec for each in trials if isinstance(each.spec, EnvSpec)]
    name, own = recipes[0]
    # Gymnasium's own batched CartPole is little faster, and could not be resumed exactly.
    batched = specs[0].vector_entry_point
    if (
        batched
        and not str(batched).startswith("gymnasium.")
        and not (tasks or action_repeat > 1 or "render_mode" in own)
    ):
        vector = gymnasium.make_vec(name, num_envs, **own)
    else:
        makers = [
            partial(_make, *recipes[n % len(recipes)], action_repeat) for n in range(num_envs)
        ]
        vector = RewindableVectorEnv(
            makers,
            observation_mode="different" if tasks else "same",
            autoreset_mode=AutoresetMode.DISABLED,
        )
    environment = Environment(vector, groups, list(map(str, tasks or ())), frames)
    limits = [spec.max_episode_steps or 0 for spec in specs]
    environment.time_limit = math.ceil(max(limits) / action_repeat) if all(limits) else None
    environment.action_repeat = action_repeat
    return environment


def _recipe(
    id: str | None, kwargs: Mapping[str, Any] | None, name: str, task: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    check_keys(f"env.tasks.{name}.", task, ["id", "kwargs"])
    chosen, own = task.get("id", id), task.get("kwargs", {})
    if chosen is None or not isinstance(own, Mapping):
        raise SkillstackError("Give env.id, or an id to each of env.tasks. kwargs is a mapping.")
    # Importing Shimmy registers these. Its submodule also fails if dm_control is missing.
    module = "shimmy.dm_control_compatibility:" if str(chosen).startswith("dm_control/") else ""
    return f"{module}{chosen}", {**(kwargs or {}), **own}


def _make(id: str, kwargs: Mapping[str, Any], action_repeat: int = 1) -> gymnasium.Env:
    env = gymnasium.make(id, **{"disable_env_checker": True, **kwargs})
    return Recorded(
        gymnasium.wrappers.RepeatAction(env, action_repeat) if action_repeat > 1 else env
    )


def _try(id: str, kwargs: Mapping[str, Any]) -> gymnasium.Env:
    """An instance, closed again, to read spaces and settings from."""
    try:
        with needs_extra(f"The environment '{id}'"):
            env = _make(id, kwargs)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        unknown = isinstance(error, gymnasium.error.NameNotFound | ModuleNotFoundError)
        hint = " Name your own as MODULE:ID, with MODULE in the current folder or on PYTHONPATH."
        message = f"Cannot make the environment '{id}': {error}{hint * unknown}"
        raise SkillstackError(message) from error
    env.close()
    return env


def _check_alike(names: list[str], envs: list[gymnasium.Env]) -> None:
    for name, env in zip(names[1:], envs[1:], strict=True):
        observations = envs[0].observation_space, env.observation_space
        alike = gymnasium.spaces.utils.is_space_dtype_shape_equiv(*observations)
        if not alike or env.action_space != envs[0].action_space:
            raise SkillstackError(
                f"Tasks must have the same spaces. '{names[0]}' has {observations[0]} and "
                f"{envs[0].action_space}, and '{name}' has {observations[1]} and "
                f"{env.action_space}."
            )
