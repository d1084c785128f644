"""LSD (Park et al. 2022): skills that go far, as measured in the space of states."""

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.optimizer import Optimizer
from skillstack.core.settings import takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import (
    CalibratedNetwork,
    DirectionalSettings,
    DirectionalSkills,
)
from skillstack.levels.objectives.skills import skill_size
from skillstack.levels.part import Metrics
from skillstack.networks.lipschitz import LipschitzMLP
from skillstack.world_models.representation import EuclideanRepresentation


class LSD(DirectionalSkills):
    """The intrinsic reward is (φ(s') - φ(s))·z, where φ maximises it under ‖Δφ‖ ≤ ‖Δs‖.

    Spectral normalisation of each layer enforces that Lipschitz constraint.
    """

    @takes_settings
    def __init__(
        self, interface: Interface, network: CalibratedNetwork, settings: DirectionalSettings
    ):
        groups, size = interface.vector_inputs(network.observations), skill_size(self, interface)
        layers = LipschitzMLP(sum(groups.values()), network.width, network.depth, size)
        representation = EuclideanRepresentation(groups, size, layers, network.calibration_steps)
        super().__init__(interface, representation, settings)
        trained = [(layers.parameters(), 1)]
        self.optimizer = Optimizer("representation", trained, network.learning_rate)
        self._estimate_norms = layers.estimate_norms

    def _ascend(self, reward: Tensor, change: Tensor, batch: TensorDict) -> Metrics:
        self.optimizer.step(-reward)
        self._estimate_norms()
        return {}
