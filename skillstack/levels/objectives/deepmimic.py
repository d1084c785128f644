"""DeepMimic's reward (Peng et al. 2018): following a clip, frame by frame."""

from collections.abc import Sequence

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_not_negative, check_positive
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes

TERMS = "joint angles", "joint velocities", "orientation", "velocity", "height"


class DeepMimic(Objective):
    """r = scale * Σ_i weights[i] * exp(-errors[i] / tolerances[i]²), in the next state.

    `errors` is the group of mean squared differences from the clip that skillstack/HumanoidTrack-v0
    gives. The paper's terms for the hands, feet and centre of mass are replaced by the root's.
    configs/objective/deepmimic.yaml describes each setting.
    """

    _weights: Tensor
    _tolerances: Tensor

    def __init__(
        self,
        interface: Interface,
        *,
        weights: Sequence[float] = (0.3, 0.05, 0.3, 0.3, 0.05),
        tolerances: Sequence[float] = (0.15, 2.0, 0.3, 0.5, 0.05),
        scale: Schedule = 1.0,
    ):
        if interface.observations.get("errors") != len(TERMS):
            raise SkillstackError(
                "DeepMimic needs the group `errors` of skillstack/HumanoidTrack-v0."
            )
        super().__init__(interface.vectors(["errors"]))
        for name, values, check in [
            ("weights", weights, check_not_negative),
            ("tolerances", tolerances, check_positive),
        ]:
            if not isinstance(values, Sequence) or len(values) != len(TERMS):
                raise SkillstackError(f"{name} needs a number for each of: {', '.join(TERMS)}.")
            check(**{f"{name}[{index}]": each for index, each in enumerate(values)})
            self.register_buffer(f"_{name}", torch.tensor(values).float(), persistent=False)
        self.scale = Scheduled("scale", scale)

    def reward(self, rows: TensorDict) -> Tensor:
        terms = (-rows["next_observation", "errors"] / self._tolerances.square()).exp()
        return self.scale.value * terms @ self._weights

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        joints, _, orientation, velocity, _ = outcomes.mean["errors"].mean(0).sqrt()
        return {
            "joint_error_degrees": joints.rad2deg().item(),
            "orientation_error_degrees": orientation.rad2deg().item(),
            "velocity_error": velocity.item(),
        }
