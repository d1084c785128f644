"""DeepMimic's reward (Peng et al. 2018): following a clip, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import torch
from annotated_types import Len
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.schedules import Scheduled
from skillstack.core.settings import NotNegative, Positive, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes, Scaled

TERMS = 5


@dataclass(frozen=True)
class DeepMimicSettings(Scaled):
    weights: Annotated[Sequence[NotNegative], Len(TERMS, TERMS)] = (0.3, 0.05, 0.3, 0.3, 0.05)
    """Of the joints' angles and velocities, and the root's orientation, velocity and height."""
    tolerances: Annotated[Sequence[Positive], Len(TERMS, TERMS)] = (0.15, 2.0, 0.3, 0.5, 0.05)
    """For each, the error in SI units at which its term has fallen to 1/e."""


class DeepMimic(Objective):
    """r = scale * Σ_i weights[i] * exp(-errors[i] / tolerances[i]²), in the next state.

    `errors` is the group of mean squared differences from the clip that skillstack/HumanoidTrack-v0
    gives. The paper's terms for the hands, feet and centre of mass are replaced by the root's.
    """

    _weights: Tensor
    _tolerances: Tensor

    @takes_settings
    def __init__(self, interface: Interface, settings: DeepMimicSettings):
        if interface.observations.get("errors") != TERMS:
            raise SkillstackError(
                "DeepMimic needs the group `errors` of skillstack/HumanoidTrack-v0."
            )
        super().__init__(interface.vectors(["errors"]))
        self.register_buffer("_weights", torch.tensor(settings.weights), persistent=False)
        self.register_buffer("_tolerances", torch.tensor(settings.tolerances), persistent=False)
        self.scale = Scheduled(settings.scale)

    def reward(self, batch: TensorDict) -> Tensor:
        terms = (-batch["next_observation", "errors"] / self._tolerances.square()).exp()
        return self.scale.value * terms @ self._weights

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        joints, _, orientation, velocity, _ = outcomes.mean["errors"].mean(0).sqrt()
        return {
            "joint_error_degrees": joints.rad2deg().item(),
            "orientation_error_degrees": orientation.rad2deg().item(),
            "velocity_error": velocity.item(),
        }
