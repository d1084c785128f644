"""Learning curves, with the runs of each group taken together."""

import csv
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from skillstack.reports.statistics import STATISTIC_NAMES, estimate
from skillstack.reports.tables import csv_text

POINTS, COLUMNS = 100, 2


class Curve(NamedTuple):
    steps: np.ndarray
    values: np.ndarray


Methods = Mapping[str, Sequence[Mapping[str, Curve]]]  # by name, each run's curves by metric


def aggregate(
    curves: Sequence[Curve], statistic: str = "mean"
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Steps, the statistic over runs, and the ends of its 95% bootstrap interval.

    Each point is of the runs that had logged up to there, so a run that was cut short does not
    hide the rest of the others.
    """
    steps = np.unique(np.concatenate([each.steps for each in curves]))
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, POINTS).round().astype(int))]
    values = np.stack([np.interp(steps, *each) for each in curves])
    # Environments end episodes at slightly different steps in each run.
    reached = np.stack([steps <= 1.02 * each.steps[-1] for each in curves])
    points = [
        estimate(x[present], statistic) for x, present in zip(values.T, reached.T, strict=True)
    ]
    mean, low, high = np.array(points).T
    return steps, mean, low, high


def write_curves(groups: Methods, metrics: Sequence[str], statistic: str, path: Path) -> None:
    """The points that `curves_figure` draws, as CSV."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["method", "metric", "step", statistic, "low", "high"])
        for label, runs in groups.items():
            for metric in metrics:
                if curves := [run[metric] for run in runs if metric in run]:
                    for step, *values in zip(*aggregate(curves, statistic), strict=True):
                        writer.writerow(
                            [csv_text(label), csv_text(metric), int(step), *map(float, values)]
                        )


def curves_figure(groups: Methods, metrics: Sequence[str], statistic: str = "mean") -> Figure:
    columns = min(len(metrics), COLUMNS)
    batch = math.ceil(len(metrics) / columns)
    figure = Figure(figsize=(6.4 * columns, 4 * batch + 0.3 * len(groups)), layout="constrained")
    handles = {}
    for place, metric in enumerate(metrics):
        axes = figure.add_subplot(batch, columns, place + 1)
        for index, (label, runs) in enumerate(groups.items()):
            if curves := [run[metric] for run in runs if metric in run]:
                steps, mean, low, high = aggregate(curves, statistic)
                marker = "o" if len(steps) < 20 else None
                (line,) = axes.plot(steps, mean, color=f"C{index}", marker=marker, markersize=4)
                axes.fill_between(steps, low, high, color=f"C{index}", alpha=0.2, linewidth=0)
                handles[f"{label} ({len(runs)} run{'s' * (len(runs) > 1)})"] = line
        axes.set_title(metric, parse_math=False)
        axes.set_xlabel("environment steps")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    title = f"{STATISTIC_NAMES[statistic]}, with 95% bootstrap intervals over runs"
    legend = figure.legend(
        handles.values(), [""] * len(handles), loc="outside lower center", title=title
    )
    for text, label in zip(legend.get_texts(), handles, strict=True):
        text.set(text=label, parse_math=False)  # names are the user's
    return figure
