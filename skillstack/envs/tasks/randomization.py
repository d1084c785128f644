"""Domain randomisation: each episode has a robot and a floor of its own, and pushes."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import torch
from annotated_types import Len
from torch import Tensor

from skillstack.core.errors import SkillstackError, check_keys
from skillstack.core.settings import NotNegative, checked

# Each is drawn uniformly from its range.
RANGES = {
    "mass": (0.8, 1.2),  # a factor on all masses and inertias
    "friction": (0.5, 1.2),  # a factor on the sliding friction of every contact
    "gains": (0.85, 1.15),  # a factor on kp and kd
    "delay": (0.0, 0.02),  # seconds from an action to its servo
    "push": (0.5, 0.5),  # m/s that are added to the trunk's velocity, in a random direction
}
NOISE = 1.0  # a factor on the sensors' noise, of robot_observations.py
Range = NotNegative | Annotated[list[NotNegative], Len(2, 2)]
PRIME = 2**31 - 1
PUSH_INTERVAL, MAX_DELAY = 2.0, 0.5  # seconds


class Randomization:
    """ranges: True for `RANGES`, or a mapping that replaces some of them by a number or a pair.

    absolute_friction: `friction` is the coefficient itself, whatever the file says.
    noisy: whether the robot's sensors can have noise.
    """

    def __init__(self, ranges: Any, absolute_friction: bool = False, noisy: bool = False):
        self.absolute_friction = absolute_friction
        given = checked(bool | Mapping[str, Range], "randomize", ranges)
        given = {} if given is True else given
        check_keys("randomize.", given, [*RANGES, *["noise"] * noisy])
        self.ranges = RANGES | {name: (np.min(x), np.max(x)) for name, x in given.items()}
        self.noise = self.ranges.pop("noise", (NOISE * noisy,) * 2)
        self.max_delay = self.ranges["delay"][1]
        self.push_seconds = PUSH_INTERVAL if self.ranges["push"][1] else None
        if self.max_delay > MAX_DELAY or not self.ranges["mass"][0]:
            raise SkillstackError(
                f"randomize needs a mass above 0, and a delay up to {MAX_DELAY} s."
            )

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """A value of each range, the angle of the first push, and the turn to each next one."""
        return random.uniform(*np.array([*self.ranges.values(), *[(0, 2 * np.pi)] * 2]).T)

    def draw_noise(self, random: np.random.Generator) -> dict[str, np.ndarray]:
        """Its factor and its seed, if there is any."""
        if not self.noise[1]:
            return {}
        return {"noise": np.array([random.uniform(*self.noise), random.integers(2**24)], float)}

    def fields(self, model: Any, drawn: np.ndarray) -> dict[str, np.ndarray]:
        """Those of MuJoCo's model that differ in one episode."""
        mass, friction, gains, delay, *_ = drawn
        of_geoms, of_pairs = model.geom_friction.copy(), model.pair_friction.copy()
        for sliding in (of_geoms[:, :1], of_pairs[:, :2]):
            sliding[:] = friction if self.absolute_friction else friction * sliding
        return {
            "body_mass": mass * model.body_mass,
            "body_inertia": mass * model.body_inertia,
            "geom_friction": of_geoms,
            **({"pair_friction": of_pairs} if model.npair else {}),
            "actuator_gainprm": gains * model.actuator_gainprm,
            "actuator_biasprm": gains * model.actuator_biasprm,
            "actuator_delay": model.actuator_delay + delay,
        }

    def push(self, dt: float, seconds: Tensor, drawn: Tensor) -> Tensor:
        """What to add to the trunk's horizontal velocity before the next step."""
        speed, first, turn = drawn[..., -3:].unbind(-1)
        step, period = (seconds / dt).round(), round(PUSH_INTERVAL / dt)
        angle, due = first + turn * step / period, (step % period == 0) & (step > 0)
        return (speed * due)[..., None] * torch.stack([angle.cos(), angle.sin()], dim=-1)


def sensor_noise(drawn: Tensor, step: Tensor, size: int) -> Tensor:
    """[..., size], uniform between ± the drawn factor. It is a hash of the episode's seed and the
    step, so that observing changes no state and a run resumes exactly."""
    factor, seed = drawn[..., :1], drawn[..., 1:].long()
    mixed = (
        seed * 1009
        + step.long()[..., None] * 7_368_787
        + torch.arange(size, device=drawn.device) * 104_729
    )
    for _ in range(3):
        mixed = ((mixed % PRIME).square() + 1) % PRIME
    return factor * (2 * mixed.to(drawn.dtype) / PRIME - 1)
