"""Where training's transitions come from."""

from typing import Any, Protocol

from skillstack.levels.part import Metrics


class Source(Protocol):
    """It fills the replay of a stack's levels. `Rollouts` does so by acting in an environment."""

    @property
    def steps(self) -> int:
        """The environment steps that it has stood for so far, over all processes."""

    def collect(self) -> int:
        """Add the next transitions, and return the environment steps that they stand for."""

    def check_finite(self) -> None:
        """Raise if any of its data so far was not finite. It may wait for a GPU."""

    def report(self, has_waited: bool) -> Metrics:
        """What to log since the last call. It may hold that back, unless an update has just had to
        wait for the GPU anyway."""

    def training_state(self) -> dict[str, Any]: ...

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """True if it will go on exactly as it would have."""
