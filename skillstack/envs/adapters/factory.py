"""From Gymnasium ids to an `Environment`."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any, Literal

import gymnasium
import torch
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces.utils import is_space_dtype_shape_equiv
from gymnasium.vector import AutoresetMode, VectorEnv

from skillstack.core.devices import resolve_device
from skillstack.core.errors import (
    SkillstackError,
    check_keys,
    located,
    needs_extra,
    where_raised,
)
from skillstack.core.settings import Many, checked
from skillstack.envs.adapters.api_check import check_environment
from skillstack.envs.adapters.batched_simulators import (
    has_no_single_form,
    is_batched,
    make_batched,
    registered_spec,
)
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.adapters.global_generator import OwnGlobalGenerator
from skillstack.envs.adapters.instances import Instance, Instances
from skillstack.envs.info_groups import info_groups
from skillstack.envs.observations import Selection

VectorizationMode = Literal["auto", "vector_entry_point", "sync"]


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
    vectorization_mode: VectorizationMode = "auto",
    device: str | torch.device = "auto",
) -> Environment:
    """`num_envs` copies of whatever `gymnasium.make` takes.

    tasks: for each name, another `id` or more `kwargs`. The environments take them in turn.
    With `render`, the environments draw themselves, if they can: see `vector.render_mode`.
    vectorization_mode: `auto` takes a registered vector form if its spaces are the single one's,
    `vector_entry_point` takes it even if they are not, and `sync` never does.
    device: of mjlab, Isaac Lab or MuJoCo Warp, unless `kwargs` names theirs.
    """
    num_envs = checked(Many, "num_envs", num_envs)
    action_repeat = checked(Many, "action_repeat", action_repeat)
    checked(VectorizationMode, "vectorization_mode", vectorization_mode)
    groups, tasks = groups or {}, tasks or {}
    recipes = [_recipe(id, kwargs, name, task) for name, task in (tasks or {"": {}}).items()]
    info_keys = {each.key for each in info_groups(groups).values()}
    singles_needed = bool(tasks or info_keys) or action_repeat > 1 or vectorization_mode == "sync"
    forced = vectorization_mode == "vector_entry_point" and not (singles_needed or render)
    trials = _single_trials(recipes, forced)
    if not trials:
        if singles_needed:
            raise SkillstackError(
                f"'{id}' steps its environments together, so it takes neither env.tasks, "
                "env.action_repeat, a group from info nor env.vectorization_mode=sync."
            )
        name, own = recipes[0]
        with _explained(name):
            batched = make_batched(name, num_envs, own, resolve_device(device))
            environment = Environment(batched, groups, frames=frames)
    else:
        _check_alike("Tasks", list(tasks), trials)
        if render and all("rgb_array" in each.metadata.get("render_modes", ()) for each in trials):
            recipes = [(name, own | {"render_mode": "rgb_array"}) for name, own in recipes]
        vector = None
        if not singles_needed and "render_mode" not in recipes[0][1]:
            name, own = recipes[0]
            if name.startswith("skillstack/") and own.get("backend") == "warp":
                own = {"device": str(device)} | own
            vector = _vector_form(trials[0], name, own, num_envs, vectorization_mode == "auto")
        if vector is None:
            in_turn = [recipes[n % len(recipes)] for n in range(num_envs)]
            vector = _instances(in_turn, action_repeat, info_keys)
        environment = Environment(vector, groups, list(map(str, tasks)), frames)
        limits = [_time_limit(each) for each in trials]
        environment.time_limit = math.ceil(max(limits) / action_repeat) if all(limits) else None
    environment.recipe = {
        "id": id,
        "num_envs": num_envs,
        "kwargs": kwargs or {},
        "groups": groups,
        "tasks": tasks,
        "action_repeat": action_repeat,
        "frames": frames,
        "vectorization_mode": vectorization_mode,
    }
    return environment


def make_one(id: str, kwargs: Mapping[str, Any]) -> gymnasium.Env:
    """As `make_environment` makes each of its copies."""
    name, own = _recipe(id, kwargs, "", {})
    with _explained(name):
        return _make(name, own)


def _time_limit(env: gymnasium.Env) -> int:
    """0 if it states none. A robot's depends on its control rate, and so is in its metadata."""
    limits = env.spec and env.spec.max_episode_steps, env.metadata.get("max_episode_steps")
    return min((each for each in limits if each), default=0)


def _single_trials(recipes: list[tuple[str, dict[str, Any]]], skip: bool) -> list[gymnasium.Env]:
    """A checked single environment for each recipe, or none if it exists only as a batch.

    skip: also none if it has a vector form. Some simulators can be started only once.
    """
    with _explained(id := recipes[0][0]):
        if has_no_single_form(id) or (skip and _has_vector_form(registered_spec(id))):
            return []
    trials = [_try(*recipe) for recipe in recipes]
    return [] if is_batched(trials[0]) else trials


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


def _has_vector_form(spec: EnvSpec | None) -> bool:
    # Gymnasium's own batched CartPole is little faster, and could not be resumed exactly.
    entry_point = spec and spec.vector_entry_point
    return bool(entry_point) and not str(entry_point).startswith("gymnasium.")


def _vector_form(
    single: gymnasium.Env, id: str, kwargs: Mapping[str, Any], num_envs: int, must_agree: bool
) -> VectorEnv | None:
    if not _has_vector_form(single.spec):
        return None
    vector = gymnasium.make_vec(id, num_envs, **kwargs)
    agrees = vector.single_action_space == single.action_space and is_space_dtype_shape_equiv(
        vector.single_observation_space, single.observation_space
    )
    if must_agree and not agrees:  # a policy trained on it could not act in `gymnasium.make`'s
        vector.close()
        return None
    return vector


def _instances(
    recipes: list[tuple[str, dict[str, Any]]], action_repeat: int, info_keys: Collection[str]
) -> Instances:
    envs = [Instance(_make(*recipe), action_repeat, info_keys) for recipe in recipes]
    _check_alike("Instances", list(range(len(envs))), envs)
    # Each may have observation bounds of its own.
    makers = [partial(envs.__getitem__, index) for index in range(len(envs))]
    return Instances(makers, observation_mode="different", autoreset_mode=AutoresetMode.DISABLED)


def _make(id: str, kwargs: Mapping[str, Any]) -> gymnasium.Env:
    env = gymnasium.make(id, **{"disable_env_checker": True, **kwargs})
    is_ogbench = type(env.unwrapped).__module__.startswith("ogbench.")
    return OwnGlobalGenerator(env) if is_ogbench else env


def _try(id: str, kwargs: Mapping[str, Any]) -> gymnasium.Env:
    """An environment, checked and closed again, to read spaces and settings from."""
    with _explained(id):
        env = _make(id, kwargs)
    with closing(env), located(f"The environment '{id}'"):
        if not is_batched(env):
            check_environment(env)
    return env


@contextmanager
def _explained(id: str) -> Iterator[None]:
    try:
        with needs_extra(f"The environment '{id}'"):
            yield
    except SkillstackError:
        raise
    except Exception as error:
        raise SkillstackError(f"Cannot make the environment '{id}': {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, gymnasium.error.NameNotFound | ModuleNotFoundError):
        return (
            f"{error} Name your own as MODULE:ID, with MODULE in the current folder or on "
            "PYTHONPATH."
        )
    if isinstance(error, gymnasium.error.Error):
        return str(error)
    return where_raised(error)


def _check_alike(what: str, names: list[Any], envs: Sequence[gymnasium.Env]) -> None:
    for name, env in zip(names[1:], envs[1:], strict=True):
        observations = envs[0].observation_space, env.observation_space
        alike = is_space_dtype_shape_equiv(*observations)
        if not alike or env.action_space != envs[0].action_space:
            raise SkillstackError(
                f"{what} must have the same spaces. '{names[0]}' has {observations[0]} and "
                f"{envs[0].action_space}, and '{name}' has {observations[1]} and "
                f"{env.action_space}."
            )
