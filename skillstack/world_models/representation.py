"""Maps φ from states to a space in which skills are directions."""

from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups, join
from skillstack.networks.blocks import plain_mlp
from skillstack.networks.inputs import Inputs
from skillstack.networks.normalizers import Normalizer

# φ must span an episode's length. Until its steps are long enough for the constraint to bind, its
# main axis outgrows the others, and skills would collapse onto that one.
GAIN = 10
SLOW_WEIGHT = 0.3  # well within the constraint, as a typical change is 1 in the linear term's units


# From numbers of steps, in all and in each episode, to what random actions lead to.
ActAtRandom = Callable[[int, int], Iterable[Groups]]


class Representation(nn.Module):
    """Calling it on the observation `groups` gives φ(s): [..., size]."""

    gains: Tensor  # the matrix that takes changes of φ to the space of skills

    def __init__(self, groups: Mapping[str, int], size: int):
        super().__init__()
        self.groups, self.size = dict(groups), size
        self.register_buffer("gains", torch.eye(size))

    def calibrate(self, act_at_random: ActAtRandom) -> None:
        """Before training, measure whatever must then stay fixed."""

    def observe(self, observation: Groups, next_observation: Groups) -> None:
        """Update its normalisers."""

    def way(self, start: Groups, end: Groups) -> Tensor:
        """The change of φ, in the space of skills."""
        return (self(end) - self(start)) @ self.gains


class EuclideanRepresentation(Representation):
    """A network of the state, for LSD and CSD, which bound Δφ by a distance between states.

    That distance needs units that stay put. As in those papers, they are each dimension's standard
    deviation under random actions, over `calibration_steps` before training.
    """

    def __init__(
        self, groups: Mapping[str, int], size: int, network: nn.Module, calibration_steps: int
    ):
        super().__init__(groups, size)
        self.network, self.normalizer = network, Normalizer(sum(groups.values()))
        self.calibration_steps = calibration_steps

    def calibrate(self, act_at_random: ActAtRandom) -> None:
        if self.normalizer.count:
            return None
        # In short episodes a position gets a small unit, so travel counts for more than a change of
        # pose. An object may take longer to reach.
        for episode_steps in (10, 100, 1000):
            seen = act_at_random(self.calibration_steps, episode_steps)
            states = torch.cat([join(each, self.groups) for each in seen])
            if (states != states[0]).any():
                return self.normalizer.update(states.to(self.gains.device))
        raise SkillstackError(
            f"Random actions never changed {', '.join(self.groups)}, so distances between states "
            "have no unit. Add a group that they do change to the objective's observations."
        )

    def state(self, observation: Groups) -> Tensor:
        """In those units. The floor is for a dimension that has not moved so far."""
        std = self.normalizer.std
        return (join(observation, self.groups) - self.normalizer.mean) / (std + 0.01 * std.mean())

    def forward(self, observation: Groups) -> Tensor:
        return self.network(self.state(observation))


class TemporalRepresentation(Representation):
    """A network of the standardised observation plus a linear term, for METRA and CSF.

    That term measures each dimension in units of its change in one decision. A dimension that
    drifts far in small steps then needs a weight near 1. In standard units it would need one near
    the length of an episode, and tens of thousands of updates to grow it.
    """

    def __init__(self, inputs: Inputs, width: int, depth: int, size: int):
        super().__init__(inputs.groups, size)
        self.inputs = inputs
        self.network = plain_mlp(inputs.size, width, depth, size, nn.ReLU)
        entries = sum(inputs.vectors.values())
        self.change_normalizer = Normalizer(entries, rate=0.02)
        self.linear = nn.Parameter(torch.zeros(entries, size))

    def observe(self, observation: Groups, next_observation: Groups) -> None:
        self.inputs.observe(observation)
        if vectors := self.inputs.vectors:
            self.change_normalizer.update(
                join(next_observation, vectors) - join(observation, vectors)
            )

    @torch.no_grad()
    def use_slow_features(self) -> None:
        """Set the linear term to pick the dimensions x with the greatest var(x) / var(x' - x).

        That is the criterion of slow feature analysis (Wiskott and Sejnowski 2002). On a legged
        body it finds the position, where skills might otherwise settle for varying the pose.
        """
        change = self.change_normalizer.variance
        slowness = torch.where(change > 0, self.inputs.normalizer.variance / change, 0)
        slowest = slowness.topk(min(self.linear.shape)).indices.sort().values
        self.linear.zero_()[:, : len(slowest)].scatter_(0, slowest[None], SLOW_WEIGHT)

    def forward(self, observation: Groups) -> Tensor:
        """[..., size]."""
        place = GAIN * self.network(self.inputs(observation))
        if not self.inputs.vectors:
            return place
        overall, change = self.inputs.normalizer, self.change_normalizer
        # A dimension that never changes within an episode, such as a goal, gets no weight.
        gain = torch.where(change.variance > 0, 1 / (change.std + 1e-3 * overall.std), 0)
        return (
            place + ((join(observation, self.inputs.vectors) - overall.mean) * gain) @ self.linear
        )
