"""SAC that also learns from mirror images of its transitions (Abdolhosseini et al. 2019, DUP)."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.core.spaces import Discrete
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.learners.mirrors import read_mirrors
from skillstack.levels.learners.sac import SAC
from skillstack.levels.part import Metrics


class MirroredSAC(SAC):
    """A robot that has learned to step to its left also learns to step to its right.

    Half of each batch has (s, z, a, r, s') replaced by (M s, M z, M a, r, M s'), where M swaps left
    and right. M negates every second entry of a command z, so a skill's first entry comes to mean
    forwards or backwards, and its second sideways. The environment gives the rest of M, as
    `read_mirrors` describes. For a lopsided robot it learns as SAC does. `settings` are SAC's.
    """

    def __init__(self, interface: Interface, **settings: Any):
        check_keys("", settings, inspect.signature(SAC).parameters)
        super().__init__(interface, **settings)
        spaces = interface.action, interface.command
        if self.critic_inputs.images or any(isinstance(each, Discrete) for each in spaces):
            raise SkillstackError(
                "MirroredSAC needs continuous actions and commands, and reads no images. Use SAC."
            )
        self._command_size = interface.command.size
        self._mirrors: dict[str | tuple[str, str], Tensor] = {}  # by a batch's key

    def read_metadata(self, metadata: Mapping[str, Any]) -> None:
        if not (mirrors := read_mirrors("MirroredSAC", metadata, self.log_temperature)):
            return
        signs = self.log_temperature.new_tensor([(-1) ** n for n in range(self._command_size)])
        self._mirrors = {"action": mirrors["action"], "command": signs.diag()}
        for name in mirrors.keys() & self.groups.keys():
            self._mirrors |= {(side, name): mirrors[name] for side in SIDES}

    def update(self, batch: TensorDict) -> Metrics:
        return super().update(self.half_mirrored(batch))

    def half_mirrored(self, batch: TensorDict) -> TensorDict:
        """Every second transition, since the first half may be the relabelled ones."""
        batch = batch.copy()
        is_mirrored = torch.arange(len(batch), device=self.log_temperature.device)[:, None] % 2 == 1
        for key, mirror in self._mirrors.items():
            batch[key] = torch.where(is_mirrored, batch[key] @ mirror.T, batch[key])
        return batch
