"""A knee's angle over the gait cycle."""

from itertools import pairwise

import numpy as np

PHASES = 50


def cycles(reach: np.ndarray, knee: np.ndarray) -> list[np.ndarray]:
    """Degrees at PHASES points from each heel strike to the next: where the ankle's `reach` ahead
    of the hip is furthest, between two times that it is well behind its mean."""
    behind = np.flatnonzero(reach < reach.mean() - reach.std() / 2)
    peaks = [a + reach[a:b].argmax() for a, b in pairwise(behind) if b > a + 1]
    strikes = [peak for peak in peaks if reach[peak] > reach.mean() + reach.std() / 2]
    frames = np.arange(len(knee))
    return [
        np.degrees(np.interp(np.linspace(a, b, PHASES, endpoint=False), frames, knee))
        for a, b in pairwise(strikes)
    ]


def cycle_error(legs: list[list[np.ndarray]], reference: list[np.ndarray]) -> float:
    """RMS degrees between each leg's mean cycle and the reference's, with no shift or offset."""
    if not all(legs):
        return float("nan")
    target = np.mean(reference, axis=0)
    return float(np.sqrt(np.mean([np.square(np.mean(leg, axis=0) - target) for leg in legs])))
