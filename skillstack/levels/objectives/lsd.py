"""LSD (Park et al. 2022): skills that go far, as measured in the space of states."""

from collections.abc import Sequence

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import DirectionalSkills
from skillstack.levels.objectives.skills import skill_size
from skillstack.levels.part import Metrics
from skillstack.networks.lipschitz import LipschitzMLP
from skillstack.world_models.representation import EuclideanRepresentation


class LSD(DirectionalSkills):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under ‖Δφ‖ ≤ ‖Δs‖.

    Spectral normalisation of each layer enforces that Lipschitz constraint.
    configs/objective/lsd.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        width: int = 128,
        depth: int = 2,
        learning_rate: Schedule = 1e-3,
        batch_size: int = 256,
        recent_rows: int = 20_000,
        updates_per_step: float = 0.008,
        calibration_steps: int = 5000,
        spread: bool = True,
        relabel_fraction: float = 0.5,
        scale: Schedule = 1.0,
    ):
        groups, size = interface.vector_inputs(observations), skill_size(self, interface)
        network = LipschitzMLP(sum(groups.values()), width, depth, size)
        super().__init__(
            interface,
            EuclideanRepresentation(groups, size, network, calibration_steps),
            spread=spread,
            scale=scale,
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=relabel_fraction,
        )
        self.optimizer = Optimizer("representation", [(network.parameters(), 1)], learning_rate)
        self._estimate_norms = network.estimate_norms

    def _ascend(self, reward: Tensor, change: Tensor, rows: TensorDict) -> Metrics:
        self.optimizer.step(-reward)
        self._estimate_norms()
        return {}
