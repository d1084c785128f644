"""Batched environments of tensors, in the conventions of other people's simulators."""

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import Box, Dict


class Reach(gymnasium.Env):
    """As in Isaac Lab: a `gymnasium.Env` that steps many, resets them in the same step, and writes
    into the same buffers each time. It pays for an action of twice the cue, beyond any usual bound.

    The policy's group is [cue, t], and the critic's adds the environment's index.
    final: the key of `info` that holds the final observations, if any.
    """

    max_episode_length = 5

    def __init__(self, num_envs=1, device="cpu", final=None, nan_at=None):
        self.num_envs, self.device, self.final, self.nan_at = num_envs, device, final, nan_at
        groups = {"policy": Box(-np.inf, np.inf, (2,)), "critic": Box(-np.inf, np.inf, (3,))}
        self.observation_space = self.single_observation_space = Dict(groups)
        self.action_space = self.single_action_space = Box(-np.inf, np.inf, (1,))
        self.state, self.steps = torch.zeros(num_envs, 3, device=device), 0
        self.state[:, 2] = torch.arange(num_envs, device=device)

    def reset(self, *, seed=None, options=None):
        self.state[:, 0], self.state[:, 1] = self._cues(), 0
        return self._observe(self.state), {}

    def step(self, action):
        assert action.device == self.state.device
        reward = 1 - (action[:, 0] - 2 * self.state[:, 0]).abs()
        self.state[:, 0], self.steps = self._cues(), self.steps + 1
        self.state[:, 1] += 1
        if self.steps == self.nan_at:
            self.state[1, 0] = torch.nan
        truncated = self.state[:, 1] >= self.max_episode_length
        info = {"log": {}, "success": reward > 0.5}
        if self.final:  # it means nothing where no episode has ended
            info[self.final] = self._observe(self.state.masked_fill(~truncated[:, None], torch.nan))
        self.state[:, 1] *= ~truncated
        return self._observe(self.state), reward, torch.zeros_like(truncated), truncated, info

    def _cues(self):
        return torch.randn(self.num_envs, device=self.device).sign()

    @staticmethod
    def _observe(state):
        return {"policy": state[:, :2], "critic": state}
