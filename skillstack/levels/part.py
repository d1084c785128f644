"""What learners and objectives have in common."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError, located
from skillstack.levels.replay import Replay

Metrics = dict[str, Tensor]
Built = TypeVar("Built")


class Part(nn.Module):
    """A learner or an objective. Its constructor takes the level's `Interface` first.

    groups: the observation groups that it reads, with their sizes.
    """

    # A method from a batch to metrics that may be compiled: see core/compilation/update.py.
    compiled_method: str | None = None
    # Whether its forward pass must stay in single precision there.
    exact_forward = False

    def __init__(self, groups: Mapping[str, int]):
        super().__init__()
        self.groups = dict(groups)

    def borrow(self, **modules: nn.Module) -> None:
        """Set attributes to modules that others own, so that this neither saves nor moves them."""
        vars(self).update(modules)

    def observe(self, batch: TensorDict) -> None:
        """See the transitions stored since the last call, on its device: the place for normalisers.

        Among several processes, one may have none.
        """

    def learn(self, replay: Replay, steps: int) -> Metrics:
        """Run the gradient updates that are due after `steps` more environment steps."""
        return {}

    def gains_by_compiling(self, steps: int) -> bool:
        """Whether so many environment steps bring enough updates to repay the compiler's time."""
        return False


def build_part(key: str, make: Callable[[Any], Built], given: Any) -> Built:
    """A part of a learner, from the setting `key`."""
    with located(key):
        if isinstance(make, nn.Module) or not callable(make):
            raise SkillstackError(
                f"This must be a class or a partial of one, not {make!r}. In a config, add a "
                "packaged one with +GROUP@KEY=NAME, or give _target_ and _partial_: true."
            )
        return make(given)
