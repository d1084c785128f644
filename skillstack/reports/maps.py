"""A route planner's graph and episodes, among the walls of its environment."""

from typing import Any

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from skillstack.core.groups import Groups
from skillstack.levels.learners.routes.planner import RoutePlanner
from skillstack.training.evaluation import Episode

WALL, FAILED, ROUTE, REACHED, MISSED = "#c3c8d2", "#d1495b", "#1d2430", "#1b8a5a", "#e07b00"


@torch.no_grad()
def places_and_goals(planner: RoutePlanner, observation: Groups) -> np.ndarray:
    """[environments, 2, dimensions], in the space of the graph."""
    seen = {name: observation[name].to(planner.warmed_up.device) for name in planner.groups}
    return torch.stack([planner.steering.place(seen), planner.goal_place(seen)], 1).cpu().numpy()


def map_of(
    planner: RoutePlanner, episodes: list[Episode], noted: np.ndarray, model: Any
) -> dict[str, Any]:
    """In JSON values, and in the first two dimensions.

    noted: `places_and_goals` before each step, as [episodes, steps, 2, dimensions].
    model: MuJoCo's, if there is one. Its walls are left out of a learned space.
    """
    graph, is_learned = planner.graph, planner.steering.is_learned
    digits = 2 - int(np.floor(np.log10(float(graph.cell) or np.abs(noted).max() / 100 or 1)))

    def flat(points: Any) -> Any:
        points = np.asarray(points, float)
        padding = [(0, 0)] * (points.ndim - 1) + [(0, 1)]
        return np.pad(points, padding)[..., :2].round(digits).tolist()

    def edges(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.nonzero(mask)[0], graph.neighbours[mask]

    places, visited = graph.places(), graph.visits > 0
    starts, ends = edges(
        (graph.crossings > 0) & (graph.neighbours > np.arange(len(graph))[:, None])
    )
    found = np.maximum(graph.found_at[starts], graph.found_at[ends]) / max(graph.visits.sum(), 1)
    tried, blocked = edges(graph.failures > graph.crossings)
    last = places_and_goals(planner, torch.utils.data.default_collate([x.last for x in episodes]))
    return {
        "space": "the learned space" if is_learned else planner.position,
        "cells": int(visited.sum()),
        "walls": [] if is_learned or model is None else flat(_walls(model)),
        "edges": flat(np.stack([places[starts], places[ends]], 1)),
        "found": found.round(4).tolist(),  # when each edge's ends were, as a share of training
        "failures": flat((places[tried] + places[blocked]) / 2),
        "failed_from": (graph.found_at[tried] / max(graph.visits.sum(), 1)).round(4).tolist(),
        "episodes": [
            {
                "path": flat(np.vstack([steps[: len(episode.rewards), 0], end[0]])),
                "route": flat(planner.route(*steps[0])),
                "outcome": outcome(episode),
                "colour": REACHED if episode.success else MISSED,
            }
            for episode, steps, end in zip(episodes, noted, last, strict=True)
        ],
    }


def outcome(episode: Episode) -> str:
    if episode.success:
        return f"reached the goal in {episode.steps} steps"
    ending = (
        ("terminated" if episode.flipped is None else "fell")
        if episode.terminated
        else "ran out of time"
    )
    return f"{'ended on its back' if episode.flipped else ending} after {episode.steps} steps"


def _walls(model: Any) -> np.ndarray:
    """[walls, 4, 2]: the corners of the solid boxes that are fixed to the world, from above."""
    import mujoco  # an extra

    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    fixed = (model.body_weldid[model.geom_bodyid] == 0) & (
        model.geom_type == mujoco.mjtGeom.mjGEOM_BOX.value
    )
    fixed &= (model.geom_contype | model.geom_conaffinity) != 0
    corners = (
        np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]]) * model.geom_size[fixed, None]
    )
    turned = corners @ data.geom_xmat[fixed].reshape(-1, 3, 3).transpose(0, 2, 1)
    return (data.geom_xpos[fixed, None] + turned)[..., :2]


def map_figure(found: dict[str, Any]) -> Figure:
    """The graph as it grew, beside each episode's route and path. `found` is from `map_of`."""
    figure = Figure(figsize=(13, 6), dpi=100, layout="constrained")
    grown, used = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes in (grown, used):
        axes.add_collection(PolyCollection(found["walls"], color=WALL))
        axes.set_xlabel(f"{found['space']}, first dimension", parse_math=False)
        axes.set_aspect("equal")
    grown.set_ylabel("second dimension")

    edges = LineCollection(found["edges"], cmap=colormaps["viridis"], linewidths=0.8)
    edges.set_array(100 * np.array(found["found"]))
    grown.add_collection(edges)
    grown.scatter(*np.reshape(found["failures"], (-1, 2)).T, s=10, c=FAILED, marker="x", lw=0.8)
    grown.set_title(f"The graph of {found['cells']:,} cells; crosses are moves that failed")
    bar, label = (
        grown.inset_axes((0.15, -0.22, 0.7, 0.04)),
        "found after this share of training (%)",
    )
    figure.colorbar(edges, cax=bar, orientation="horizontal", label=label)

    for episode in found["episodes"]:
        path, route = np.array(episode["path"]), np.array(episode["route"])
        used.plot(*path.T, color=episode["colour"], lw=1, marker="o", ms=4, markevery=[-1])
        used.plot(*route.T, color=ROUTE, lw=0.6, ls="--", zorder=3)
        used.plot(*route[-1], color=ROUTE, marker="*", ms=9, zorder=3)
    reached = sum(each["colour"] == REACHED for each in found["episodes"])
    used.set_title(f"{reached} of {len(found['episodes'])} episodes reached the goal")
    key = {
        "planned route": Line2D([], [], color=ROUTE, lw=0.8, ls="--"),
        "goal": Line2D([], [], color=ROUTE, marker="*", ls=""),
        "reached": Line2D([], [], color=REACHED),
        "missed": Line2D([], [], color=MISSED),
    }
    used.legend(key.values(), key, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.15))
    used.autoscale_view()
    return figure
