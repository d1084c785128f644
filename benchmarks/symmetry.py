"""How unlike each other the Walker's legs move, without and with the symmetry loss."""

from pathlib import Path

import numpy as np

from benchmarks import gait
from benchmarks.measuring import Row, compare, evaluate

TASK = ["experiment=walker_style", "steps=1000000", "evaluation.count=0"]
LOSS = "+regularizer@levels.style.learner.regularizers.mirror=walker_symmetry"


def unevenness(run: Path) -> Row:
    """RMS degrees between the sorted angles of each left joint and its right one, at 1.1 m/s."""
    angles = np.sort(np.concatenate(gait.settled(gait.episodes(run, 1.1, 4)))[:, 3:], axis=0)
    gap = np.degrees(angles[:, :3] - angles[:, 3:])
    return evaluate(run) | {"unevenness": float(np.sqrt(np.square(gap).mean()))}


if __name__ == "__main__":
    columns = ["termination_rate", "tracking_error", "unevenness"]
    compare(__doc__, "symmetry", TASK, {"plain": [], "loss": [LOSS]}, columns, unevenness)
