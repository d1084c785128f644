"""A skill-level world model that is fitted to the upper level's own transitions."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import check_counts
from skillstack.core.groups import Groups, join
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import Schedule
from skillstack.core.transitions import has_next_observation
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.protocol import Prediction, SkillDynamics
from skillstack.levels.pace import Pace
from skillstack.levels.part import Metrics
from skillstack.levels.replay import Replay
from skillstack.networks.blocks import mlp
from skillstack.networks.normalizers import Normalizer

INITIAL_FAILURE_LOGIT = -4.0  # most decisions do not fail


class LearnedDynamics(SkillDynamics):
    """A network f(s, z) for the change s' - s of every group, the duration k, and failure.

    The loss is the mean squared error of the standardised (s' - s, k), plus the cross-entropy of
    failure, which is termination without success. It needs nothing of the level below, so it serves
    any skills. configs/dynamics/learned.yaml describes each setting.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observations: Sequence[str] | None = None,
        hide: Sequence[str] = ("position", "goal"),
        width: int = 128,
        depth: int = 2,
        learning_rate: Schedule = 1e-3,
        batch_size: int = 256,
        updates_per_step: Schedule = 0.1,
    ):
        check_counts(width=width, depth=depth, batch_size=batch_size)
        groups = interface.vector_inputs(observations)
        super().__init__(groups, predicted=groups)
        self.inputs = interface.inputs(groups, hide)
        inputs, targets = sum(self.inputs.values()), sum(groups.values()) + 1
        self.input_normalizer, self.target_normalizer = Normalizer(inputs), Normalizer(targets)
        self.network = mlp(
            inputs + interface.action.size, width, targets + 1, depth=depth, zero_output=True
        )
        self.optimizer = Optimizer("skill dynamics", [(self.parameters(), 1)], learning_rate)
        self.batch_size, self.pace = batch_size, Pace(updates_per_step)

    def forward(self, observation: Groups, skill: Tensor) -> tuple[Tensor, Tensor]:
        """The standardised (s' - s, k), and the logit of failure."""
        state = self.input_normalizer(join(observation, self.inputs))
        outputs = self.network(torch.cat([state, skill], dim=-1))
        return outputs[..., :-1], outputs[..., -1] + INITIAL_FAILURE_LOGIT

    def predict(self, observation: Groups, skill: Tensor) -> Prediction:
        standardised, logit = self(observation, skill)
        sizes = [*self.groups.values(), 1]
        *changes, duration = self.target_normalizer.restore(standardised).split(sizes, dim=-1)
        moved = {name: observation[name] + x for name, x in zip(self.groups, changes, strict=True)}
        return Prediction({**observation, **moved}, duration[..., 0].clamp(min=1), logit.sigmoid())

    def observe(self, rows: TensorDict) -> None:
        self.input_normalizer.update(join(rows["observation"], self.inputs))
        self.target_normalizer.update(self._targets(rows))

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics: Metrics = {}
        for _ in range(self.pace.advance(steps)):
            batch = replay.sample_recent(self.batch_size, replay.capacity).to(self._device)
            standardised, logit = self(batch["observation"], batch["action"])
            failed = (batch["terminated"] & ~batch["success"]).float()
            errors = standardised - self.target_normalizer.standardize(self._targets(batch))
            error = (has_next_observation(batch, self.groups)[:, None] * errors.square()).mean()
            failure_loss = F.binary_cross_entropy_with_logits(logit, failed)
            self.optimizer.step(error + failure_loss)
            metrics = {"dynamics_loss": error.detach(), "failure_loss": failure_loss.detach()}
        return metrics

    @property
    def _device(self) -> torch.device:
        return self.input_normalizer.mean.device

    def _targets(self, batch: TensorDict) -> Tensor:
        before, after = batch["observation"], batch["next_observation"]
        change = join(after, self.groups) - join(before, self.groups)
        return torch.cat([change, batch["duration"][..., None]], dim=-1)
