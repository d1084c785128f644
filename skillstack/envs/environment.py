"""Any Gymnasium vector environment, in tensors and with one way of ending episodes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate
from torch import Tensor

from skillstack.envs.frames import FrameStack
from skillstack.envs.instances import SUCCESS_KEYS
from skillstack.envs.observations import Selection
from skillstack.envs.spaces import EnvSpaces
from skillstack.errors import SkillstackError, located


class Step(NamedTuple):
    """What a batch of actions led to."""

    outcome: dict[str, Tensor]  # the true next observation, also at an episode's end
    reward: Tensor
    terminated: Tensor
    truncated: Tensor
    success: Tensor
    # False where a next-step auto-reset ignored the action and began an episode instead.
    moved: Tensor
    observation: dict[str, Tensor]  # what to act on next

    @property
    def ended(self) -> Tensor:
        return self.terminated | self.truncated


class Environment:
    """Wraps `vector`, in whichever auto-reset mode it has.

    groups: for each group to make, the indices to cut from a Box or the Dict key to rename.
    tasks: names that the instances take in turn. The one-hot group `task` says which each has.
    frames: how many of an image's latest frames its group holds.
    """

    def __init__(
        self,
        vector: VectorEnv,
        groups: Mapping[str, Selection] | None = None,
        tasks: Sequence[str] = (),
        frames: int = 3,
    ):
        self.vector, self.num_envs = vector, vector.num_envs
        self.spaces = EnvSpaces.of(
            vector.single_observation_space, vector.single_action_space, groups or {}, tasks, frames
        )
        self._frames = FrameStack(self.spaces.images)
        self.task = torch.arange(self.num_envs) % max(len(tasks), 1)  # of each instance
        self.action_repeat = 1  # the simulator's steps in each of this one's
        self.time_limit = vector.spec.max_episode_steps if vector.spec else None
        self.steps = 0  # the simulator's, summed over instances
        self.resets = 0  # of all instances at once
        self.reports_success = False
        # A SyncVectorEnv shares its metadata with every other one of the same environment class.
        mode = getattr(vector.unwrapped, "autoreset_mode", vector.metadata.get("autoreset_mode"))
        self._mode = AutoresetMode(mode or AutoresetMode.NEXT_STEP)
        self._resetting = torch.zeros(self.num_envs, dtype=torch.bool)
        # The instances whose latest observation is the first of an episode.
        self.fresh = torch.zeros(self.num_envs, dtype=torch.bool)

    def reset(self, seed: int) -> dict[str, Tensor]:
        # Gymnasium gives instance i seed + i: unhashed, neighbouring seeds would share streams.
        first = int(np.random.SeedSequence(seed).generate_state(1)[0] >> 1)
        self.resets += 1
        self._resetting, self.fresh = torch.zeros_like(self.fresh), torch.ones_like(self.fresh)
        return self._frames.restart(self._groups(self.vector.reset(seed=first)[0]))

    def restart(self, instances: Tensor) -> dict[str, Tensor]:
        """Begin a new episode where the mask `instances` says, and observe every instance."""
        self.fresh = self.fresh | instances
        native, _ = self.vector.reset(options={"reset_mask": instances.numpy()})
        return self._frames.restart(self._groups(native), instances)

    def step(self, actions: Tensor) -> Step:
        native, rewards, terminations, truncations, info = self.vector.step(
            self.spaces.to_native(actions)
        )
        moved = ~self._resetting
        self.steps += int(moved.sum()) * self.action_repeat
        groups = self._groups(native)
        reward = torch.tensor(rewards, dtype=torch.float32)
        if not reward.isfinite().all():
            instance = int((~reward.isfinite()).nonzero()[0])
            raise SkillstackError(
                f"{self._when}: the reward of instance {instance} is not finite: "
                f"{rewards[instance]}."
            )
        terminated, truncated = (torch.tensor(each).bool() for each in (terminations, truncations))
        ended, success = terminated | truncated, self._success(info)

        self.fresh = ended
        if self._mode == AutoresetMode.NEXT_STEP:
            self._resetting, self.fresh = ended, ~moved
            self._frames.push(groups)
            observation = outcome = self._frames.restart(groups, self.fresh)
        elif not ended.any():
            observation = outcome = self._frames.push(groups)
        elif self._mode == AutoresetMode.SAME_STEP:
            if "final_obs" not in info:
                raise SkillstackError(
                    "This vector environment resets in the same step, so its info needs "
                    "`final_obs`: the last observation of each episode that has ended."
                )
            final = self._groups(self._with_final(native, info["final_obs"], ended))
            outcome, observation = self._frames.push(final), self._frames.restart(groups, ended)
            success = torch.where(ended, self._success(info.get("final_info", {})), success)
        else:
            outcome, observation = self._frames.push(groups), self.restart(ended)
        return Step(
            outcome, reward * moved, terminated, truncated, success & moved, moved, observation
        )

    def training_state(self) -> dict[str, Any]:
        """Empty, unless the vector environment has these two methods as well."""
        if not hasattr(self.vector, "training_state"):
            return {}
        return {
            "vector": self.vector.training_state(),
            "resetting": self._resetting.clone(),
            "fresh": self.fresh.clone(),
            "frames": self._frames.stacks,
        }

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """False if the instances could not be put back, and so need a reset."""
        load = getattr(self.vector, "load_training_state", None)
        if not (state and load and load(state["vector"])):
            return False
        self._resetting, self.fresh = state["resetting"], state["fresh"]
        self._frames.stacks = state["frames"]
        return True

    def close(self) -> None:
        self.vector.close()

    @property
    def _when(self) -> str:
        return f"At environment step {self.steps}"

    def _groups(self, native: Any) -> dict[str, Tensor]:
        with located(self._when):
            return self.spaces.to_groups(native, self.task)

    def _with_final(self, native: Any, final: np.ndarray, ended: Tensor) -> Any:
        space = self.vector.single_observation_space
        each = zip(iterate(self.vector.observation_space, native), final, ended, strict=True)
        chosen = [last if has_ended else current for current, last, has_ended in each]
        batch: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, chosen, batch)

    def _success(self, info: Mapping[str, Any]) -> Tensor:
        for key in SUCCESS_KEYS:
            if key in info:
                self.reports_success = True
                return torch.tensor(np.asarray(info[key], dtype=bool))
        return torch.zeros(self.num_envs, dtype=torch.bool)
