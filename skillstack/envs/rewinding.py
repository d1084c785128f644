"""Bringing any environment back to where it was, by playing its episode again."""

import zlib
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.vector import SyncVectorEnv

MAX_ACTIONS = 20_000  # of one episode; a longer one cannot be played again


class Recorded(gymnasium.Wrapper):
    """Gives every episode a seed, and keeps it with the episode's actions."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is None:  # 63 bits, so that no chain of seeds runs into another
            seed = int(np.random.SeedSequence(self.chain).generate_state(1, np.uint64)[0] >> 1)
        self.chain: int = seed
        self.actions: list[Any] = []
        self.latest, info = self.env.reset(seed=seed % 2**32, options=options)
        return self.latest, info

    def step(self, action: Any) -> Any:
        if len(self.actions) < MAX_ACTIONS:
            self.actions.append(np.array(action))
        result = self.env.step(action)
        self.latest = result[0]
        return result

    @property
    def fingerprint(self) -> int:
        flat = gymnasium.spaces.flatten(self.observation_space, self.latest)
        return zlib.crc32(np.asarray(flat).tobytes())


class RewindableVectorEnv(SyncVectorEnv):
    """Of `Recorded` instances, with auto-reset disabled."""

    envs: list[Recorded]  # type: ignore[assignment]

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
