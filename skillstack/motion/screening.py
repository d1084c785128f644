"""Which frames of a retargeted clip can be learned from, and what to warn of."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor

from skillstack.motion.joints import horizontal_entries

if TYPE_CHECKING:
    from skillstack.sim.humanoid.humanoid import Humanoid

BACKWARD_SPEED = -0.2  # m/s


class Body(Protocol):
    """The environments of a MuJoCo environment. Each method leaves them in need of a reset."""

    model: Any
    dt: float  # seconds for each step
    humanoid: "Humanoid | None"  # if its clips are three-dimensional

    def observations(self, qpos: np.ndarray, qvel: np.ndarray) -> dict[str, Tensor]:
        """The groups that the environment gives in each of these states."""

    def falls(self, qpos: np.ndarray) -> np.ndarray:
        """Whether an episode that starts at rest in each pose terminates in its first step."""

    def determined_by_pose(self) -> dict[str, Tensor]:
        """For each group, which dimensions follow from qpos and qvel alone."""


class Screening(NamedTuple):
    pieces: list[slice]  # the runs of usable frames
    speed: float  # m/s over those, and below 0 if the person moves backwards
    warnings: list[str]


def screen(qpos: np.ndarray, glitches: np.ndarray, body: Body) -> Screening:
    """qpos: [frames, nq]. glitches: [frames]."""
    if body.humanoid:
        return screen_for_humanoid(qpos, glitches, body.humanoid)
    pieces, warnings = _pieces(glitches, body.falls(qpos), body.dt)
    horizontal = horizontal_entries(body.model)
    way = sum(
        ((qpos[x.stop - 1] - qpos[x.start])[horizontal] for x in pieces), np.zeros(len(horizontal))
    )
    seconds = _seconds(pieces, body.dt)
    speed = float(np.copysign(np.linalg.norm(way), way[:1].sum()) / seconds)
    if way[:1].sum() / seconds < BACKWARD_SPEED:
        warnings.append(
            f"The person moves backwards, at {speed:.2f} m/s. A level that is commanded forward "
            "speeds cannot keep this style: leave the clip out, or command speeds below 0."
        )
    return Screening(pieces, speed, warnings)


def screen_for_humanoid(qpos: np.ndarray, glitches: np.ndarray, robot: "Humanoid") -> Screening:
    """It needs no environment. A humanoid may turn, so its speed is along its path."""
    pieces, warnings = _pieces(glitches, robot.has_fallen(qpos), robot.dt)
    steps = (np.linalg.norm(np.diff(qpos[x, :2], axis=0), axis=1).sum() for x in pieces)
    return Screening(pieces, float(sum(steps) / _seconds(pieces, robot.dt)), warnings)


def _seconds(pieces: list[slice], dt: float) -> float:
    return dt * max(sum(x.stop - 1 - x.start for x in pieces), 1)


def _pieces(glitches: np.ndarray, falls: np.ndarray, dt: float) -> tuple[list[slice], list[str]]:
    falls, warnings = falls & ~glitches, []
    for wrong, cause in [
        (
            glitches,
            "The capture has a glitch (the body jumps or turns over faster than a person can)",
        ),
        (falls, "The environment counts the pose as a fall"),
    ]:
        if wrong.any():
            times = [f"{x.start * dt:.2f} to {(x.stop - 1) * dt:.2f} s" for x in runs(wrong)]
            listed = ", ".join(times[:4]) + ", ..." * (len(times) > 4)
            warnings.append(f"{cause} at {listed}. Training leaves those {wrong.sum()} frames out.")
    return runs(~(falls | glitches)), warnings


def runs(mask: np.ndarray) -> list[slice]:
    """Where it is true."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]
