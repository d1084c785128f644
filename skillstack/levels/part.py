"""What learners and objectives have in common."""

from collections.abc import Mapping

from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.levels.replay import Replay

Metrics = dict[str, Tensor]


class Part(nn.Module):
    """A learner or an objective. Its constructor takes the level's `Interface` first.

    groups: the observation groups that it reads, with their sizes.
    """

    def __init__(self, groups: Mapping[str, int]):
        super().__init__()
        self.groups = dict(groups)

    def observe(self, rows: TensorDict) -> None:
        """See new rows, on this part's device, as they are stored: the place for normalisers."""

    def learn(self, replay: Replay, steps: int) -> Metrics:
        """Do the updates that `steps` more environment steps have earned."""
        return {}
