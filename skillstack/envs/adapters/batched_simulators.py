"""Making the environments that are batched by themselves, each as its own library does."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import gymnasium
import torch
from gymnasium.envs.registration import EnvSpec, load_env_creator

from skillstack.core.errors import SkillstackError, check_keys, suggestion
from skillstack.envs.adapters.api_check import without_added_wrappers

MJLAB = "mjlab:"
ISAAC_LAB_CONFIG = "env_cfg_entry_point"


def registered_spec(id: str) -> EnvSpec | None:
    """Of MODULE:ID or ID, exactly as it is spelt."""
    module, _, name = id.rpartition(":")
    if module:
        import_module(module)
    return gymnasium.registry.get(name)


def has_no_single_form(id: str) -> bool:
    if id.startswith(MJLAB):
        return True
    spec = registered_spec(id)
    return spec is not None and (spec.entry_point is None or ISAAC_LAB_CONFIG in spec.kwargs)


def is_batched(env: gymnasium.Env) -> bool:
    """Isaac Lab and ManiSkill derive from `gymnasium.Env`, but step many at once."""
    return all(map(env.has_wrapper_attr, ["num_envs", "single_action_space"]))


def make_batched(id: str, num_envs: int, kwargs: Mapping[str, Any], device: torch.device) -> Any:
    """device: for mjlab and Isaac Lab, unless `kwargs` names one."""
    name = f"cuda:{device.index or 0}" if device.type == "cuda" else "cpu"
    if id.startswith(MJLAB):
        return _mjlab(id.removeprefix(MJLAB), num_envs, {"device": name, **kwargs})
    spec = registered_spec(id)
    if spec and ISAAC_LAB_CONFIG in spec.kwargs:
        config = _loaded(spec.kwargs[ISAAC_LAB_CONFIG])
        config = _with_presets_resolved(config() if callable(config) else config)
        if hasattr(config, "sim"):
            config.sim.device = name
        config = _configured(config, num_envs, kwargs)
        return without_added_wrappers(gymnasium.make(id, cfg=config, disable_env_checker=True))
    if spec and not spec.vector_entry_point:
        made = gymnasium.make(id, num_envs=num_envs, disable_env_checker=True, **kwargs)
        return without_added_wrappers(made)
    if spec and spec.additional_wrappers:  # as ManiSkill's have, which `make_vec` refuses
        return _loaded(spec.vector_entry_point)(num_envs=num_envs, **kwargs)
    return gymnasium.make_vec(id, num_envs, **kwargs)


def _mjlab(task: str, num_envs: int, kwargs: dict[str, Any]) -> Any:
    from mjlab.envs import ManagerBasedRlEnv
    from mjlab.tasks.registry import list_tasks, load_env_cfg

    if task not in list_tasks():
        raise SkillstackError(f"mjlab has no task '{task}'.{suggestion(task, list_tasks())}")
    device = kwargs.pop("device")
    return ManagerBasedRlEnv(_configured(load_env_cfg(task), num_envs, kwargs), device=device)


def _with_presets_resolved(config: Any) -> Any:
    """From Isaac Lab 3 on, a config holds alternatives until this picks their defaults."""
    try:
        from isaaclab_tasks.utils.hydra import resolve_presets
    except ImportError:
        return config
    return resolve_presets(config)


def _configured(config: Any, num_envs: int, settings: Mapping[str, Any]) -> Any:
    """mjlab and Isaac Lab describe a task by nested dataclasses, in which `settings` are set."""
    config.scene.num_envs = num_envs
    _update(config, settings, "env.kwargs.")
    return config


def _update(node: Any, settings: Mapping[str, Any], prefix: str) -> None:
    fields = node if isinstance(node, dict) else vars(node)
    check_keys(prefix, settings, list(fields))
    for key, value in settings.items():
        if isinstance(value, Mapping):
            _update(fields[key], value, f"{prefix}{key}.")
        else:
            fields[key] = value


def _loaded(entry_point: Any) -> Any:
    return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point
