"""How far a world model's predictions are from what happened."""

import torch
from matplotlib.figure import Figure

from skillstack.core.groups import Groups

MAX_GROUPS, SHOWN_ENTRIES = 6, 3


def errors_figure(errors: Groups, unchanged: Groups, predicted: Groups, real: Groups) -> Figure:
    """Each group's error against the horizon, and one prediction. All are [horizon, size]."""
    names = sorted(errors, key=lambda name: -errors[name].shape[1])[:MAX_GROUPS]
    figure = Figure(figsize=(max(3.6 * len(names), 6), 6.4), layout="constrained")
    for name, (top, bottom) in zip(
        names, figure.subplots(2, len(names), squeeze=False).T, strict=True
    ):
        steps = torch.arange(len(errors[name])) + 1
        top.plot(steps, errors[name].square().mean(-1).sqrt(), label="the model")
        top.plot(
            steps,
            unchanged[name].square().mean(-1).sqrt(),
            ":",
            color="grey",
            label="nothing changes",
        )
        top.set_title(name, parse_math=False)
        top.set(ylabel="root mean square error", ylim=0)
        for index, entry in enumerate(
            torch.linspace(0, real[name].shape[1] - 1, SHOWN_ENTRIES).long().unique()
        ):
            bottom.plot(steps, real[name][:, entry], color=f"C{index}", label=f"entry {entry}")
            bottom.plot(steps, predicted[name][:, entry], "--", color=f"C{index}")
        bottom.set(xlabel="actions ahead", title="one start: real, and predicted (dashed)")
        bottom.title.set_fontsize(10)
        for axes in (top, bottom):
            axes.grid(alpha=0.3)
            axes.legend(fontsize=8)
    return figure
