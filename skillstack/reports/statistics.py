"""A statistic over runs, with its confidence interval (Agarwal et al. 2021)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import trim_mean

RESAMPLES = 2000
STATISTICS: dict[str, Callable[..., np.ndarray]] = {
    "mean": np.mean,
    "iqm": partial(trim_mean, proportiontocut=0.25),
}
STATISTIC_NAMES = {"mean": "Means", "iqm": "Interquartile means"}


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def estimate(values: np.ndarray, statistic: str = "mean") -> Estimate:
    """With a 95% percentile bootstrap interval, which the order of `values` does not change."""
    of = STATISTICS[statistic]
    draws = np.random.default_rng(0).choice(np.sort(values), (RESAMPLES, len(values)))
    low, high = np.quantile(of(draws, axis=1), [0.025, 0.975])
    return Estimate(float(of(values, axis=0)), float(low), float(high))
