"""A learning rate that follows how far each step moves the policy."""

from typing import Any

from skillstack.core.errors import SkillstackError
from skillstack.core.resumable import Resumable

FACTOR = 1.5


class AdaptiveRate(Resumable):
    """Divides `value` by 1.5 when the KL is over twice its target, and multiplies it under half."""

    def __init__(self, initial: float, target_kl: float, minimum: float, maximum: float):
        super().__init__()
        if not minimum <= initial <= maximum:
            raise SkillstackError(
                f"learning_rate ({initial}) must lie between min_learning_rate ({minimum}) and "
                f"max_learning_rate ({maximum})."
            )
        self.value, self.target_kl, self.minimum, self.maximum = (
            initial,
            target_kl,
            minimum,
            maximum,
        )

    def adapt(self, kl: float) -> None:
        if kl > 2 * self.target_kl:
            self.value = max(self.value / FACTOR, self.minimum)
        elif kl < self.target_kl / 2:
            self.value = min(self.value * FACTOR, self.maximum)

    def training_state(self) -> dict[str, Any]:
        return {"value": self.value}

    def load_training_state(self, state: dict[str, Any]) -> None:
        self.value = state["value"]
