"""CSF (Zheng et al. 2025): METRA's reward, with a contrastive loss in place of its constraint."""

from collections.abc import Sequence
from dataclasses import replace

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import check_counts, check_positive
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.directions import DirectionalSkills, direction
from skillstack.levels.objectives.skills import skill_size
from skillstack.levels.part import Metrics
from skillstack.networks.inputs import Inputs
from skillstack.networks.vision import Vision
from skillstack.world_models.representation import TemporalRepresentation


def contrast(change: Tensor, others: Tensor) -> Tensor:
    """log Σ_j exp(Δφ·z_j). change: [batch, size]. others: [count, size]."""
    return (change @ others.T).logsumexp(-1)


class CSF(DirectionalSkills):
    """The intrinsic reward is Δφ·z, where φ maximises Δφ·z - ξ log Σ_j exp(Δφ·z_j).

    The z_j come from the skill prior. With ξ = 1 that is InfoNCE, a lower bound on the mutual
    information of skills and transitions. The paper's critic learns successor features ψ, with
    Q = ψ·z. Here the level's own learner takes the reward, whichever it is.
    configs/objective/csf.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        width: int = 128,
        depth: int = 2,
        vision: Vision = Vision(),  # noqa: B008  (immutable)
        learning_rate: Schedule = 1e-3,
        batch_size: int = 256,
        recent_rows: int = 20_000,
        updates_per_step: float = 0.008,
        prior_samples: int = 256,
        contrast_weight: float = 5.0,
        spread: bool = True,
        relabel_fraction: float = 0.5,
        scale: Schedule = 1.0,
    ):
        # A shift between an observation and the next would be taken for motion.
        inputs = Inputs(
            interface.inputs(observations), 0, interface.images, replace(vision, shift=0)
        )
        super().__init__(
            interface,
            TemporalRepresentation(inputs, width, depth, skill_size(self, interface)),
            spread=spread,
            scale=scale,
            batch_size=batch_size,
            recent_rows=recent_rows,
            updates_per_step=updates_per_step,
            relabel_fraction=relabel_fraction,
        )
        check_counts(prior_samples=prior_samples)
        check_positive(contrast_weight=contrast_weight)
        self.prior_samples, self.contrast_weight = prior_samples, contrast_weight
        self.optimizer = Optimizer(
            "representation", [(self.representation.parameters(), 1)], learning_rate
        )

    def _ascend(self, reward: Tensor, change: Tensor, rows: TensorDict) -> Metrics:
        others = self.skills.sample(self.prior_samples, device=change.device)
        penalty = contrast(change, direction(others, self.skills)).mean()
        self.optimizer.step(self.contrast_weight * penalty - reward)
        return {"contrast": penalty.detach()}
