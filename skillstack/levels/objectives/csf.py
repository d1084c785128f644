"""CSF (Zheng et al. 2025): METRA's reward, with a contrastive loss in place of its constraint."""

from dataclasses import dataclass

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.optimizer import Optimizer
from skillstack.core.settings import Many, Positive, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import (
    DirectionalSettings,
    DirectionalSkills,
    direction,
    temporal_representation,
)
from skillstack.levels.objectives.skills import SeeingNetwork, skill_size
from skillstack.levels.part import Metrics


@dataclass(frozen=True)
class CSFNetwork(SeeingNetwork):
    prior_samples: Many = 256
    """The other skills in the contrastive loss."""
    contrast_weight: Positive = 5.0
    """ξ."""


def contrast(change: Tensor, others: Tensor) -> Tensor:
    """log Σ_j exp(Δφ·z_j). change: [batch, size]. others: [count, size]."""
    return (change @ others.T).logsumexp(-1)


class CSF(DirectionalSkills):
    """The intrinsic reward is Δφ·z, where φ maximises Δφ·z - ξ log Σ_j exp(Δφ·z_j).

    The z_j come from the skill prior. With ξ = 1 that is InfoNCE, a lower bound on the mutual
    information of skills and transitions. The paper's critic learns successor features ψ, with
    Q = ψ·z. Here the level's own learner takes the reward, whichever it is.
    """

    @takes_settings
    def __init__(self, interface: Interface, network: CSFNetwork, settings: DirectionalSettings):
        size = skill_size(self, interface)
        super().__init__(interface, temporal_representation(interface, network, size), settings)
        self.prior_samples, self.contrast_weight = network.prior_samples, network.contrast_weight
        trained = [(self.representation.parameters(), 1)]
        self.optimizer = Optimizer("representation", trained, network.learning_rate)

    def _ascend(self, reward: Tensor, change: Tensor, batch: TensorDict) -> Metrics:
        others = self.skills.sample(self.prior_samples, device=change.device)
        penalty = contrast(change, direction(others, self.skills)).mean()
        self.optimizer.step(self.contrast_weight * penalty - reward)
        return {"contrast": penalty.detach()}
