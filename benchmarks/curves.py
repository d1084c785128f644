"""How far skills go against steps and against processor time, and the plot of that."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.trials import Figures, Trial, evaluate
from skillstack.runs.store.folder import RunFolder

THRESHOLD = 7.0  # metres
AXES = {"steps": "environment steps", "seconds": "processor seconds"}


def first_crossing(x: np.ndarray, distances: np.ndarray) -> float | None:
    """Where the line through the evaluations, from (0, 0), first reaches THRESHOLD."""
    x, distances = np.r_[0, x], np.r_[0, distances]
    if not (index := int(np.argmax(distances >= THRESHOLD))):
        return None
    return float(np.interp(THRESHOLD, distances[index - 1 : index + 1], x[index - 1 : index + 1]))


def learning_curve(settings: str, trial: Trial) -> Figures:
    """The run's processor time is shared out among its evaluations by the clock."""
    figures = trial.train(*settings.split())
    events = EventAccumulator(str(RunFolder(trial.run).events)).Reload()
    points = [(x.step, x.wall_time, x.value) for x in events.Scalars("evaluation/distance_mean")]
    steps, clock, distances = np.array(points).T
    seconds = figures["processor_seconds"] * (1 - (clock[-1] - clock) / figures["seconds"])
    curve = {"steps": steps, "seconds": seconds, "distances": distances}
    for axis in AXES:
        if (crossing := first_crossing(curve[axis], distances)) is not None:
            figures[f"{axis}_to_threshold"] = crossing
    curve = {name: values.round(2).tolist() for name, values in curve.items()}
    return figures | evaluate(trial.run) | {"curve": curve}


def plot(records: list[dict], path: Path) -> None:
    """A line for each method's mean over its seeds, and a band from the least to the most."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for panel, (axis, label) in zip(panels, AXES.items(), strict=True):
        for method in dict.fromkeys(each["method"] for each in records):
            curves = [each["figures"]["curve"] for each in records if each["method"] == method]
            x = np.mean([each[axis] for each in curves], axis=0)
            distances = np.array([each["distances"] for each in curves])
            panel.plot(x, distances.mean(0), label=method)
            panel.fill_between(x, distances.min(0), distances.max(0), alpha=0.2, linewidth=0)
        panel.axhline(THRESHOLD, color="grey", linestyle=":", linewidth=1)
        panel.set(xlabel=label, ylim=(0, None), xscale="log" if axis == "steps" else "linear")
    panels[0].set(ylabel="mean distance of a skill (m)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=100)
