"""Single Gymnasium environments, stepped one after another as a vector environment."""

import warnings
import zlib
from collections.abc import Collection, Mapping
from typing import Any, cast

import gymnasium
import numpy as np
import torch
from gymnasium.vector import SyncVectorEnv

from skillstack.core.errors import located
from skillstack.envs.adapters.api_check import check_reset, check_step, is_flag
from skillstack.envs.adapters.root_position import has_free_trunk, is_flipped, root_size

SUCCESS_KEYS = ("success", "is_success")
MAX_ACTIONS = 20_000  # of one episode; a longer one cannot be played again


def _success(info: Mapping[str, Any]) -> bool | None:
    """None if it is not reported."""
    key = next((key for key in SUCCESS_KEYS if key in info), None)
    if key is None or info[key] is None or is_flag(info[key]):
        return None if key is None else bool(info[key])
    warnings.warn(f"info['{key}'] is not one bool, so it is not read as success.", stacklevel=1)
    return None


class Instance(gymnasium.Wrapper):
    """One environment of the vector.

    It repeats each action, and gives every episode a seed, which it keeps with the episode's
    actions so that a resumed run can play them again. Of `info` it passes on only success,
    `reward_terms` and, from `reset`, the `info_keys`, since Gymnasium cannot batch values whose
    shape or type varies.
    """

    def __init__(self, env: gymnasium.Env, action_repeat: int, info_keys: Collection[str] = ()):
        super().__init__(env)
        self.action_repeat, self.info_keys = action_repeat, info_keys
        self.latest_step: Any = None  # what the environment's own `step` last returned
        self.root_size = root_size(env)
        self.latest_move: list[np.ndarray] = []  # the root's position around the last `step`
        self.latest_length = 0  # the environment's own steps in that
        own: Any = env.unwrapped
        self.can_flip = has_free_trunk(getattr(own, "model", None)) and hasattr(own, "data")
        self.latest_pose = np.zeros(7)  # of such a body's trunk after it, before any reset

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is None:  # 63 bits, so that no chain of seeds runs into another
            seed = int(np.random.SeedSequence(self.chain).generate_state(1, np.uint64)[0] >> 1)
        self.chain: int = seed
        self.actions: list[Any] = []
        # SyncVectorEnv takes its reset mask out of the options, and leaves an empty dict.
        result = self.env.reset(seed=seed % 2**32, options=options or None)
        check_reset(self.observation_space, result)
        self.latest, info = result
        return self.latest, {key: np.asarray(info[key]) for key in self.info_keys if key in info}

    def step(self, action: Any) -> Any:
        if len(self.actions) < MAX_ACTIONS:
            self.actions.append(np.array(action))
        total, before = 0.0, self._root()
        info: dict[str, Any] = {}
        self.latest_length = 0
        for _ in range(self.action_repeat):
            self.latest_length += 1
            self.latest_step = self.env.step(action)
            self.latest, reward, terminated, truncated, own_info = self.latest_step
            total += float(reward)
            if (success := _success(own_info)) is not None:
                info["success"] = success or info.get("success", False)
            if terminated or truncated:
                break
        if isinstance(terms := own_info.get("reward_terms"), Mapping):
            info["reward_terms"] = {str(name): float(each) for name, each in terms.items()}
        self.latest_move = [before, self._root()]
        if self.can_flip:
            self.latest_pose[:] = cast(Any, self.unwrapped).data.qpos[:7]
        return self.latest, total, bool(terminated), bool(truncated), info

    def _root(self) -> np.ndarray:
        own: Any = self.unwrapped
        return own.data.qpos[: self.root_size].copy() if self.root_size else np.zeros(0)

    @property
    def fingerprint(self) -> int:
        flat = gymnasium.spaces.flatten(self.observation_space, self.latest)
        return zlib.crc32(np.asarray(flat).tobytes())


class Instances(SyncVectorEnv):
    """With auto-reset disabled."""

    envs: list[Instance]  # type: ignore[assignment]

    def step(self, actions: Any) -> Any:
        try:
            return super().step(actions)
        except (TypeError, ValueError, LookupError):
            # Checking every step would cost as much as a small environment does.
            for index, env in enumerate(self.envs):
                if env.latest_step is not None:
                    with located(f"Environment {index}"):
                        check_step(env.observation_space, env.latest_step)
            raise

    def flipped(self) -> np.ndarray | None:
        if not all(env.can_flip for env in self.envs):
            return None
        return np.array(
            [is_flipped(cast(Any, x.unwrapped).model, x.latest_pose) for x in self.envs]
        )

    def training_state(self) -> dict[str, Any]:
        return {
            str(index): {
                "seed": env.chain,
                "actions": torch.tensor(np.array(env.actions)),
                "fingerprint": env.fingerprint,
            }
            for index, env in enumerate(self.envs)
        }

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if an episode went otherwise this time."""
        for env, stored in zip(self.envs, state.values(), strict=True):
            env.reset(seed=stored["seed"])
            ended = any(any(env.step(action)[2:4]) for action in stored["actions"].numpy())
            if ended or len(env.actions) == MAX_ACTIONS or env.fingerprint != stored["fingerprint"]:
                return False
        return True
