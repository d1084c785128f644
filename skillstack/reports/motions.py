"""Pictures of motions. They need no OpenGL."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Hinges = Mapping[str, tuple[int, int]]  # each one's dimensions of qpos and qvel
Bones = np.ndarray  # [frames, bones, 2 ends, 3]
POSES, STRIP_SECONDS, CURVE_SECONDS = 12, 1.2, 10


def preview_figure(
    title: str,
    person: Bones | None,
    body: Bones,
    sides: list[str],
    qpos: np.ndarray,
    hinges: Hinges,
    dt: float,
) -> Figure:
    """Poses from the middle of a clip, the body's below them, and its joint angles."""
    figure = Figure(figsize=(11, 7.5), dpi=100, layout="constrained")
    figure.suptitle(title, parse_math=False)
    *tops, middle, bottom = figure.subplots(2 if person is None else 3)
    span = min(round(STRIP_SECONDS / dt), len(qpos) - 1)
    frames = np.linspace(0, span, POSES).round().astype(int) + (len(qpos) - 1 - span) // 2
    if person is not None:
        _strip(tops[0], person[frames], sides, frames * dt, "the clip (left limbs are blue)")
    _strip(middle, body[frames], sides, frames * dt, "the body")
    seconds = np.arange(len(qpos)) * dt
    shown = np.abs(seconds - seconds[-1] / 2) <= CURVE_SECONDS / 2
    for name, (entry, _) in hinges.items():
        bottom.plot(seconds[shown], np.degrees(qpos[shown, entry]), label=name.replace("$", r"\$"))
    bottom.set(xlabel="seconds", ylabel="degrees")
    bottom.grid(alpha=0.3)
    bottom.legend(
        loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, ncols=len(hinges) // 12 + 1
    )
    return figure


def _strip(axes: Axes, poses: Bones, sides: list[str], seconds: np.ndarray, title: str) -> None:
    height = np.ptp(poses[..., 2])
    places = 0.6 * height * np.arange(len(poses))
    for place, bones in zip(places, poses, strict=True):
        x, z = bones[..., 0] - bones[0, :, 0].mean() + place, bones[..., 2] - poses[..., 2].min()
        for index, side in enumerate(sides):
            colour = {"left": "tab:blue", "right": "tab:orange"}.get(side, "black")
            axes.plot(x[index], z[index], color=colour, linewidth=2, marker="o", markersize=3)
    axes.set(title=title, aspect="equal", ylabel="m")
    axes.set_xticks(places, [f"{each:.1f} s" for each in seconds])


def style_figure(
    policy: tuple[np.ndarray, np.ndarray], reference: tuple[np.ndarray, np.ndarray], hinges: Hinges
) -> Figure:
    """Each joint's angle against its velocity, from the qpos and qvel of both. A gait is a loop."""
    columns = min(len(hinges), 3 if len(hinges) <= 9 else 5)
    batch = math.ceil(len(hinges) / columns)
    figure = Figure(figsize=(3.4 * columns, 3 * batch + 0.4), dpi=100, layout="constrained")
    layers = [("policy", policy, "tab:orange", 0.25), ("reference", reference, "black", 0.8)]
    for index, (name, (angle, velocity)) in enumerate(hinges.items()):
        axes = figure.add_subplot(batch, columns, index + 1)
        for label, (qpos, qvel), colour, alpha in layers:
            x, y = np.degrees(qpos[:, angle]), np.degrees(qvel[:, velocity])
            axes.scatter(x, y, s=5, color=colour, alpha=alpha, linewidths=0, label=label)
        axes.set_title(name, parse_math=False)
        axes.set(xlabel="degrees", ylabel="degrees a second")
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=2, markerscale=4)
    return figure
