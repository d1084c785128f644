"""Timing functions side by side."""

import statistics
import time
from collections.abc import Callable

import torch


def milliseconds(*functions: Callable[[], object], seconds: float = 5.0) -> list[float]:
    """Medians. The functions take turns, so that they meet the same disturbances."""
    times: list[list[float]] = [[] for _ in functions]
    while len(times[0]) < 2 or sum(sum(each[1:]) for each in times) < seconds:
        for function, each in zip(functions, times, strict=True):
            start = time.perf_counter()
            function()
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            each.append(time.perf_counter() - start)
    return [1000 * statistics.median(each[1:]) for each in times]  # the first call warms up
