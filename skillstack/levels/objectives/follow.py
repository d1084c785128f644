"""Moving as a joystick says."""

from dataclasses import dataclass

from tensordict import TensorDict
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import join
from skillstack.core.schedules import Schedule, Scheduled
from skillstack.core.settings import Fraction, NotNegative, Positive, takes_settings
from skillstack.core.spaces import Joystick
from skillstack.levels.interface import Interface
from skillstack.levels.objectives.objective import Objective, Outcomes, Scaled
from skillstack.levels.offers import ObjectiveOffer
from skillstack.levels.replay import Replay

WAITING, RISING, MOTION = 0.7, 0.3, ("velocity", "yaw_rate")


@dataclass(frozen=True)
class FollowSettings(Scaled):
    speed_tolerance: Schedule[Positive] = 0.5
    """The error at which the reward has fallen to 1/e, as a share of the commanded speed, and
    at least of half the top speed. So standing still earns little, whatever the command."""
    yaw_tolerance: Schedule[Positive] = 0.8
    """The same, as a share of the top yaw rate."""
    stepping: Schedule[NotNegative] = 3.0
    """Where a robot has a gait's clock, the weight of stepping in time with it."""
    resting: Schedule[Fraction] = 1.0
    """A factor on the reward under a command of zero. If it is high at first, standing pays so much
    more than a clumsy walk that the policy braces."""
    relabel_fraction: Fraction = 0.3
    """The share of an off-policy learner's samples that get a new command."""


class Follow(Objective):
    """r = scale r_env (1 - 0.7 s) exp(-‖v - v*‖ / speed_tolerance - |ω - ω*| / yaw_tolerance - c).

    The environment's reward is a factor, so a good gait pays only where the command is met, and no
    penalty makes a fall pay. The errors are not squared, so that the last cm/s still counts.
    s, from 0 to 1, is the share by which the speed along v* falls short. Without it, waiting below
    a stair pays almost as well as an unsteady climb. c is `stepping` times the group
    `gait_error` or, at rest, times a third of the share of feet that are up. At rest,
    `resting` takes the place of 1 - 0.7 s.

    Where a robot may lie fallen, 0.3 scale times the group `upright` is added. As a factor it would
    teach nothing, since the others are all near zero there.
    """

    @takes_settings
    def __init__(self, interface: Interface, settings: FollowSettings):
        of_steps = ["ground", "gait_error"] * ("gait_error" in interface.observations)
        upright = ["upright"] * ("upright" in interface.observations)
        super().__init__(interface.vectors([*MOTION, *of_steps, *upright]))
        if not isinstance(interface.command, Joystick):
            raise SkillstackError("This objective needs +command@levels.NAME.command=joystick.")
        self.joystick, self.scale = interface.command, Scheduled(settings.scale)
        self.speed_tolerance = Scheduled(settings.speed_tolerance)
        self.yaw_tolerance = Scheduled(settings.yaw_tolerance)
        self.stepping = Scheduled(settings.stepping)
        self.resting = Scheduled(settings.resting)
        self.relabel_fraction = settings.relabel_fraction

    def offer(self) -> ObjectiveOffer:
        return ObjectiveOffer(goal_groups=MOTION)

    def reward(self, batch: TensorDict) -> Tensor:
        wanted, (top, _, rate) = self.joystick.place(batch["command"]), self.joystick.high
        error = join(batch["next_observation"], MOTION) - wanted
        speed = wanted[..., :2].norm(dim=-1).clamp(min=top / 2)
        exponent = error[..., :2].norm(dim=-1) / (speed * self.speed_tolerance.value)
        exponent = exponent + error[..., 2].abs() / (rate * self.yaw_tolerance.value)
        rests = ~self.joystick.is_moving(batch["command"])
        if "gait_error" in self.groups:
            up = 1 - batch["next_observation", "ground"][..., 2:].mean(-1)
            missteps = (up / 3).where(rests, batch["next_observation", "gait_error"][..., 0])
            exponent = exponent + self.stepping.value * missteps
        shortfall = -(error[..., :2] * wanted[..., :2]).sum(-1) / speed.square()
        progress = 1 - WAITING * shortfall.clamp(0, 1) - (1 - self.resting.value) * rests
        reward = batch["env_reward"] * progress * (-exponent).exp()
        if "upright" in self.groups:
            reward = reward + RISING * batch["next_observation", "upright"][..., 0]
        return self.scale.value * reward

    def relabel(self, windows: TensorDict, replay: Replay) -> Tensor:
        commands = windows["command"].clone()
        count = round(self.relabel_fraction * commands.shape[-2])
        commands[..., :count, :] = self.joystick.sample(count, device=commands.device)
        return commands

    def summarize(self, outcomes: Outcomes) -> dict[str, float]:
        """Of each episode's mean velocities, with its start from rest."""
        error = join(outcomes.mean, MOTION) - self.joystick.place(outcomes.commands)
        return {
            "speed_error": error[:, :2].norm(dim=-1).mean().item(),
            "yaw_rate_error": error[:, 2].abs().mean().item(),
        }
