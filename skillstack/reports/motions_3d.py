"""A picture of a person's clip and of a humanoid's copy of it. It needs no OpenGL."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillstack.motion.joint_names import SIDES
from skillstack.motion.keypoints import KeypointClip

POSES, STRIP_SECONDS, SPACING = 9, 1.2, 1.3  # the last is in leg lengths
AZIMUTH, ELEVATION = np.radians([35, 15])
COLOURS = {"left": "tab:blue", "right": "tab:orange"}
LIMBS = ["hips", "hip", "knee", "ankle", "toe"], ["shoulders", "shoulder", "elbow", "wrist"]


def preview_figure_3d(
    title: str,
    person: KeypointClip,
    body: KeypointClip,
    leg_length: float,
    degrees: Mapping[str, np.ndarray],
    dt: float,
) -> Figure:
    """Poses from the middle of the clip with their shadows, the path from above, and `degrees`."""
    figure = Figure(figsize=(11, 8.5), dpi=100, layout="constrained")
    figure.suptitle(title, parse_math=False)
    axes = figure.subplot_mosaic([["person"] * 2, ["body"] * 2, ["path", "angles"]])
    count = len(body["hips"])
    span = min(round(STRIP_SECONDS / dt), count - 1)
    frames = np.linspace(0, span, POSES).round().astype(int) + (count - 1 - span) // 2
    _strip(axes["person"], person, frames, dt, "the clip (left limbs are blue)")
    _strip(axes["body"], body, frames, dt, "the body")

    axes["path"].plot(*leg_length * body["hips"][:, :2].T, color="black")
    for side in SIDES:
        axes["path"].plot(
            *leg_length * body[f"{side}_ankle"][:, :2].T, ".", color=COLOURS[side], ms=3
        )
    axes["path"].set(title="the body's hips and ankles, from above", xlabel="m", ylabel="m")
    axes["path"].axis("equal")
    for name, values in degrees.items():
        axes["angles"].plot(np.arange(count) * dt, values, label=name.replace("$", r"\$"))
    axes["angles"].set(xlabel="seconds", ylabel="degrees")
    axes["angles"].legend(loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=8, ncols=2)
    return figure


def _strip(axes: Axes, clip: KeypointClip, frames: np.ndarray, dt: float, title: str) -> None:
    """Seen from ahead and to the right of the way that the hips face in the middle pose."""
    across = (clip["left_hip"] - clip["right_hip"])[frames].mean(0)
    angle = np.arctan2(across[1], across[0]) + AZIMUTH
    away = np.array([np.cos(angle), np.sin(angle), 0])
    view = np.stack(
        [np.cross(away, [0, 0, 1]), np.sin(ELEVATION) * away + [0, 0, np.cos(ELEVATION)]]
    )
    floor = min(clip[f"{side}_{x}"][frames, 2].min() for side in SIDES for x in ("ankle", "toe"))
    known = {"hips", *clip.points} | ({"shoulders"} if "left_shoulder" in clip.points else set())
    lines = [("black", ["hips", "shoulders", "head"])] + [
        (COLOURS[side], [root, *(f"{side}_{part}" for part in parts)])
        for side in SIDES
        for root, *parts in LIMBS
    ]
    for place, frame in enumerate(frames):
        for colour, names in lines:
            points = np.reshape([clip[x][frame] for x in names if x in known], (-1, 3))
            points = points - [*clip["hips"][frame, :2], floor]
            shift = [[SPACING * place], [0]]
            axes.plot(*view @ (points * [1, 1, 0]).T + shift, color="0.8", linewidth=3, zorder=1)
            axes.plot(*view @ points.T + shift, color=colour, linewidth=2, marker="o", markersize=3)
    axes.set(title=title, aspect="equal", yticks=[])
    axes.set_xticks(SPACING * np.arange(len(frames)), [f"{each:.1f} s" for each in frames * dt])
