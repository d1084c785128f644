"""Learning curves, with the runs of each group taken together."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

POINTS, RESAMPLES, COLUMNS = 100, 2000, 2


class Curve(NamedTuple):
    steps: np.ndarray
    values: np.ndarray


def aggregate(curves: Sequence[Curve]) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Steps, the mean over runs, and the ends of its 95% bootstrap interval.

    Each point is of the runs that had logged up to there, so a run that was cut short does not
    hide the rest of the others.
    """
    steps = np.unique(np.concatenate([each.steps for each in curves]))
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, POINTS).round().astype(int))]
    values = np.stack([np.interp(steps, *each) for each in curves])
    # Environments end episodes at slightly different steps in each run.
    reached = np.stack([steps <= 1.02 * each.steps[-1] for each in curves])
    points = []
    for column, present in zip(values.T, reached.T, strict=True):
        draws = np.random.default_rng(0).choice(column[present], (RESAMPLES, present.sum()))
        points.append([column[present].mean(), *np.quantile(draws.mean(1), [0.025, 0.975])])
    mean, low, high = np.array(points).T
    return steps, mean, low, high


def curves_figure(
    groups: Mapping[str, Sequence[Mapping[str, Curve]]], metrics: Sequence[str]
) -> Figure:
    """groups: for each label, each run's curves by metric."""
    columns = min(len(metrics), COLUMNS)
    batch = math.ceil(len(metrics) / columns)
    figure = Figure(figsize=(6.4 * columns, 4 * batch + 0.3 * len(groups)), layout="constrained")
    handles = {}
    for place, metric in enumerate(metrics):
        axes = figure.add_subplot(batch, columns, place + 1)
        for index, (label, runs) in enumerate(groups.items()):
            if curves := [run[metric] for run in runs if metric in run]:
                steps, mean, low, high = aggregate(curves)
                marker = "o" if len(steps) < 20 else None
                (line,) = axes.plot(steps, mean, color=f"C{index}", marker=marker, markersize=4)
                axes.fill_between(steps, low, high, color=f"C{index}", alpha=0.2, linewidth=0)
                handles[f"{label} ({len(runs)} run{'s' * (len(runs) > 1)})"] = line
        axes.set_title(metric, parse_math=False)
        axes.set_xlabel("environment steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    title = "Means, with 95% bootstrap intervals over runs"
    legend = figure.legend(
        handles.values(), [""] * len(handles), loc="outside lower center", title=title
    )
    for text, label in zip(legend.get_texts(), handles, strict=True):
        text.set(text=label, parse_math=False)  # names are the user's
    return figure
