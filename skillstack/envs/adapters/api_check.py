"""The check of an environment against Gymnasium's API, with one message for each mistake.

It is no stricter than training needs: other float types, lists and values out of bounds all pass.
"""

import copy
import inspect
from collections.abc import Mapping, Sequence
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from skillstack.core.errors import SkillstackError

STEP_RETURNS = "observation, reward, terminated, truncated, info"


def without_added_wrappers(env: gymnasium.Env) -> gymnasium.Env:
    """`env` without those that `gymnasium.make` puts around it."""
    while type(env) in (OrderEnforcing, PassiveEnvChecker, TimeLimit):
        env = cast(gymnasium.Wrapper, env).env
    return env


def check_environment(env: gymnasium.Env) -> None:
    """Reset `env` and step it once."""
    env = without_added_wrappers(env)  # which would fail on a mistake before it could be named
    for name in ("observation_space", "action_space"):
        if not isinstance(space := getattr(env, name, None), gymnasium.Space):
            raise SkillstackError(f"{name} must be one of gymnasium.spaces, not {space!r}.")
    try:
        inspect.signature(env.reset).bind(seed=0, options=None)
    except TypeError as error:
        raise SkillstackError(
            "reset must take seed and options, as in `def reset(self, *, seed=None, options=None)`."
        ) from error
    check_reset(env.observation_space, env.reset(seed=0, options=None))
    actions = copy.deepcopy(env.action_space)
    actions.seed(0)
    check_step(env.observation_space, env.step(actions.sample()))


def check_reset(space: gymnasium.Space, result: Any) -> None:
    if not (_is_tuple(result, 2) and isinstance(result[1], Mapping)):
        raise SkillstackError(
            "reset must return (observation, info), where info is a dict, and it returned "
            f"{_described(result)}."
        )
    _check_observation("The observation from reset", space, result[0])


def check_step(space: gymnasium.Space, result: Any) -> None:
    if not _is_tuple(result, 5):
        old = " Gym's `done` is now terminated and truncated." * _is_tuple(result, 4)
        raise SkillstackError(
            f"step must return five values ({STEP_RETURNS}), and it returned "
            f"{_described(result)}.{old}"
        )
    observation, reward, terminated, truncated, info = result
    _check_observation("The observation from step", space, observation)
    if (number := _numbers(reward)) is None or number.ndim:
        raise SkillstackError(
            f"reward from step must be one number, such as float(reward), not {_described(reward)}."
        )
    for name, flag in {"terminated": terminated, "truncated": truncated}.items():
        if flag is not None and not is_flag(flag):
            raise SkillstackError(f"{name} from step must be one bool, not {_described(flag)}.")
    if not isinstance(info, Mapping):
        raise SkillstackError(f"info from step must be a dict, not {_described(info)}.")


def _check_observation(name: str, space: gymnasium.Space, value: Any) -> None:
    if isinstance(space, spaces.Dict):
        if not isinstance(value, Mapping):
            raise SkillstackError(
                f"{name} must be a dict, as its space is, not {_described(value)}."
            )
        for key, child in space.items():
            if key not in value:
                raise SkillstackError(f"{name} lacks the key '{key}', which its space has.")
            _check_observation(f"{name}, at '{key}',", child, value[key])
    elif isinstance(space, spaces.Tuple):
        if not isinstance(value, Sequence | np.ndarray) or len(value) != len(space):
            raise SkillstackError(
                f"{name} must be a tuple of {len(space)}, as its space is, not {_described(value)}."
            )
        for index, child in enumerate(space):
            _check_observation(f"{name}, at {index},", child, value[index])
    elif space.shape is not None and space.dtype is not None:
        _check_array(name, space, value)


def _check_array(name: str, space: gymnasium.Space, value: Any) -> None:
    if (numbers := _numbers(value)) is None:
        raise SkillstackError(f"{name} must be numbers, not {_described(value)}.")
    if numbers.shape != space.shape:
        found = f"has shape {numbers.shape}" if numbers.ndim else "is a scalar"
        raise SkillstackError(f"{name} {found}, but observation_space has shape {space.shape}.")
    if not np.can_cast(numbers.dtype, np.dtype(space.dtype), "same_kind"):
        raise SkillstackError(
            f"{name} has dtype {numbers.dtype}, but observation_space has dtype {space.dtype}."
        )
    if isinstance(space, spaces.Discrete) and not space.start <= numbers < space.start + space.n:
        raise SkillstackError(f"{name} is {numbers}, which is not in {space}.")


def is_flag(value: Any) -> bool:
    return (numbers := _numbers(value)) is not None and numbers.size == 1


def _numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):  # ragged, or a tensor that NumPy cannot read
        return None
    return array if array.dtype.kind in "biuf" else None


def _is_tuple(value: Any, length: int) -> bool:
    return isinstance(value, tuple | list) and len(value) == length


def _described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape} and dtype {value.dtype}"
    if isinstance(value, tuple | list):
        return f"{len(value)} values ({', '.join(type(each).__name__ for each in value[:6])})"
    return "None" if value is None else f"a {type(value).__name__}"
