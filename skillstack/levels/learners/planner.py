"""Model-predictive control over skills, with a model of what they do (Sharma et al. 2020)."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import torch
from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import (
    SkillstackError,
)
from skillstack.core.groups import Groups
from skillstack.core.optimizer import Optimizer
from skillstack.core.schedules import LearningRate, Schedule, Scheduled
from skillstack.core.settings import (
    BatchSize,
    Fraction,
    Names,
    NotNegative,
    Settings,
    Size,
    takes_settings,
)
from skillstack.core.transitions import SIDES
from skillstack.levels.interface import Interface
from skillstack.levels.learners.dynamics.extrapolated import Extrapolated, check_releases
from skillstack.levels.learners.dynamics.protocol import SkillDynamics
from skillstack.levels.learners.learner import Decision, Learner
from skillstack.levels.pace import Pace, UpdatesPerStep
from skillstack.levels.part import Metrics, build_part
from skillstack.levels.replay import Replay
from skillstack.world_models.reward_model import RewardModel
from skillstack.world_models.search import MPPI
from skillstack.world_models.skill_encoder import CONTEXT

# The reward for going from one observation to the next under a command: [..., size] to [...].
Reward = Callable[[Groups, Groups, Tensor], Tensor]
# The cost of going from one observation to the next with a skill, in the same shapes.
Cost = Callable[[Groups, Groups, Tensor], Tensor]
PROBES = 64


@dataclass(frozen=True)
class GoalDistance(Settings):
    """A given reward: minus the distance between two observation groups after the decision."""

    position: str = "position"
    goal: str = "goal"

    def __call__(self, observation: Groups, next_observation: Groups, command: Tensor) -> Tensor:
        return -(next_observation[self.position] - next_observation[self.goal]).norm(dim=-1)


@dataclass(frozen=True)
class PlanningSettings(Settings):
    reward: Reward | None = None
    """A given reward. By default, it learns the reward of the level's objectives."""
    observations: Names = None
    """The groups that the reward reads. By default all, or the outputs of the skills' encoder."""
    dynamics: Callable[[Interface], SkillDynamics] | None = None
    """A model of its own: +dynamics@levels.NAME.learner.dynamics=learned. By default, DADS's."""
    costs: Mapping[str, Cost] | None = None
    """By name, functions of (observation, next observation, skill) to subtract."""
    failure_cost: NotNegative = 10.0
    """For a termination without success, if the model predicts those."""
    random_fraction: Schedule[Fraction] = 0.3
    """The share of random skills while it explores."""
    search: MPPI = MPPI(horizon=3, samples=128, elites=12, iterations=3, temperature=5.0)
    """Over skills, each held for the control interval of the level below."""


@dataclass(frozen=True)
class RewardFitting(Settings):
    """Of the learned reward."""

    width: Size = 64
    learning_rate: LearningRate = 1e-3
    encoder_rate_factor: NotNegative = 1.0
    """On that rate, for the skills' encoder if it is the planner's."""
    batch_size: BatchSize = 256
    updates_per_step: UpdatesPerStep = 0.004
    """For each environment step."""


def idle_groups(
    reward: Reward, groups: Mapping[str, int], predicted: Collection[str], command: Tensor
) -> list[str]:
    """The groups g that change the reward, but never the difference between two plans' rewards.

    A plan holds every group that is not `predicted` fixed. A goal still matters, since it decides
    which predicted state is better. A separate term in g is the same for all plans.
    """
    random = torch.Generator().manual_seed(0)
    scales = torch.logspace(-2, 2, len(command))[:, None]
    start, first, second, other = (
        {
            name: scales * torch.randn(len(command), n, generator=random)
            for name, n in groups.items()
        }
        for _ in range(4)
    )

    def rewards(now: Groups) -> Tensor:
        ends = ({**now, **{name: end[name] for name in predicted}} for end in (first, second))
        return torch.stack([reward(now, end, command) for end in ends])

    before, idle = rewards(start), []
    for name in (name for name in groups if name not in predicted):
        after = rewards({**start, name: other[name]})
        change, rounding = after - before, 1e-5 * (before.abs() + after.abs()).sum(0)
        if (change.abs() > rounding).any() and ((change[0] - change[1]).abs() <= rounding).all():
            idle.append(name)
    return idle


class Planner(Learner):
    """MPPI finds the skills z_t that maximise a return, and takes the first:

        sum_t discount^(steps before t) [r(s_t, s_{t+1}) - sum of costs(s_t, s_{t+1}, z_t)]

    s_{t+1} is the prediction of `dynamics` for holding z_t, by default from the DADS model below.
    Without a given `reward`, r is a model fitted to the reward of this level's objectives. If the
    skills have an encoder, it plans in that space, and r's loss trains the encoder unless it is
    frozen. If the dynamics predict failure, it costs `failure_cost`, and after it positive terms
    are lost while negative ones still count, so that falling over is never a way to escape a cost.
    """

    has_policy = False

    @takes_settings
    def __init__(self, interface: Interface, planning: PlanningSettings, fitting: RewardFitting):
        model = (
            build_part("dynamics", planning.dynamics, interface)
            if planning.dynamics
            else Extrapolated(interface)
        )
        check_releases(interface)
        encoder, observations, reward = model.encoder, planning.observations, planning.reward
        reward_groups = interface.vector_inputs(
            [] if observations is None and encoder else observations
        )
        super().__init__(reward_groups | model.groups)
        self.dynamics, self.state_groups = model, reward_groups | model.state_groups
        self.skills, self.search = interface.action, planning.search
        self.discount, self.step_discount = interface.action_discount, interface.discount
        self.costs, self.failure_cost = dict(planning.costs or {}), planning.failure_cost
        for name, cost in self.costs.items():
            self._try(f"The cost '{name}'", cost, interface, interface.action.size, strict=True)
        self.random_fraction = Scheduled(planning.random_fraction)
        self.batch_size, self.pace = fitting.batch_size, Pace(fitting.updates_per_step)
        self.reward: Reward
        if reward is None:
            self.reward = RewardModel(
                self.state_groups, model.predicted, interface.command.size, fitting.width
            )
            borrowed = (
                [each for each in encoder.parameters() if each.requires_grad] if encoder else []
            )
            trained = [(self.reward.parameters(), 1), (borrowed, fitting.encoder_rate_factor)]
            self.optimizer = Optimizer("reward model", trained, fitting.learning_rate)
        elif isinstance(reward, GoalDistance) and encoder:
            raise SkillstackError(
                f"These skills predict a latent state and not '{reward.position}'. Let the planner "
                "learn its reward: reward=null."
            )
        else:
            self.reward = reward
            strict = not interface.restored  # a stored run with such a reward must still load
            self._try("The reward", reward, interface, interface.command.size, strict)

    def _try(
        self, what: str, function: Reward, interface: Interface, last_size: int, strict: bool
    ) -> None:
        """Fail now, with a message, if a given reward or cost reads a group to no purpose."""
        predicted, last = self.dynamics.predicted, torch.zeros(PROBES, last_size)
        try:
            zeros = {name: torch.zeros(PROBES, size) for name, size in self.state_groups.items()}
            result = function(zeros, zeros, last)
            if not isinstance(result, Tensor) or result.shape not in ((), (PROBES,)):
                raise SkillstackError(
                    f"{what} must return a tensor with one number for each transition: from "
                    f"groups of shape [..., size], the shape [...]."
                )
            idle = idle_groups(function, self.state_groups, predicted, last)
        except KeyError as error:
            if interface.restored:
                message = f"{what} reads {error}, and this level was trained without that group."
                raise SkillstackError(message) from error
            interface.groups(error.args)
            raise SkillstackError(f"{what} reads {error}: add it to observations.") from error
        if idle and strict:
            raise SkillstackError(
                f"{what} depends on {', '.join(idle)}, which no plan can change: the skills' "
                f"model predicts only {', '.join(predicted)}. Put the cost on those, or let the "
                "planner learn a model of every group: "
                "+dynamics@levels.NAME.learner.dynamics=learned."
            )

    def initial_memory(self) -> Tensor:
        return torch.zeros(self.search.horizon, self.skills.size)

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        start = self.dynamics.encode(observation)

        def score(plans: Tensor) -> Tensor:
            shape = (-1, plans.shape[2], -1)
            state: Groups = {name: start[name][:, None].expand(shape) for name in self.state_groups}
            total = plans.new_zeros(plans.shape[1:3])
            discount: Tensor | float = 1.0
            alive: Tensor | float = 1.0  # the probability of no failure so far
            for skill in plans:
                before, (state, duration, failure, *_) = state, self.dynamics.predict(state, skill)
                gain = self.reward(before, state, command[:, None].expand(shape))
                for cost in self.costs.values():
                    gain = gain - cost(before, state, skill)
                if failure is not None:
                    gain = gain.clamp(max=0) + alive * (gain.relu() - self.failure_cost * failure)
                    alive = alive * (1 - failure)
                total += discount * gain
                discount = discount * self.step_discount**duration
            return total

        skill, memory = self.search(score, self.skills, memory)
        if explore:
            # The skills below need practice, and their model needs data, in every direction.
            random = torch.rand_like(skill[:, :1]) < self.random_fraction.value
            skill = torch.where(random, self.skills.sample(len(skill), device=skill.device), skill)
        return Decision(skill, memory)

    def observe(self, batch: TensorDict) -> None:
        self.dynamics.observe(batch)

    def learn(self, replay: Replay, steps: int) -> Metrics:
        metrics = self.dynamics.learn(replay, steps)
        if isinstance(self.reward, RewardModel):
            for _ in range(self.pace.advance(steps)):
                metrics |= self._update(self.reward, replay.sample(self.batch_size))
        return metrics

    def _update(self, model: RewardModel, batch: TensorDict) -> Metrics:
        before, after = (self.dynamics.encode(batch[side]) for side in SIDES)
        model.observe(before, after, batch["command"], batch["reward"])
        losses = {"reward_loss": model.loss(before, after, batch["command"], batch["reward"])}
        if CONTEXT in self.state_groups:  # a plan holds it fixed, so it should not move
            drift, spread = after[CONTEXT] - before[CONTEXT], before[CONTEXT].var((0, 1))
            losses["context_loss"] = (drift.square() / (spread + 1e-8)).mean()
        self.optimizer.step(torch.stack(list(losses.values())).sum())
        return {name: loss.detach() for name, loss in losses.items()}
