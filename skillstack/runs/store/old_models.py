"""Formats 1 and 2 kept a world model inside its learner, and with fewer outputs than `Model` has.

    SVG's                 mean of (s' - s, r), its deviation, termination
    `LearnedDynamics`'s   mean of (s' - s, k), failure
    `Model`'s             mean of (s' - s, r, k), its deviation, termination, failure

A new output starts at 0, or as a copy of the other kind of ending.
"""

from typing import Any

import torch
from torch import Tensor

from skillstack.world_models.model import UNTRAINED_END_LOGIT

_SVG, _PLANNER = "learner.model.", "learner.dynamics."
_OLD_FAILURE_LOGIT = -4.0
_WIDE_VARIANCE = 100.0  # of a target that has no statistics, so that it outweighs no other
Sources = list[int | None]  # for each new output, the old one


def upgrade_model(tensors: dict[str, Tensor]) -> None:
    """In place, in a level's weights."""
    if f"{_SVG}linear.weight" in tensors and f"{_SVG}normalizer.mean" in tensors:
        model = _taken(tensors, _SVG)
        for key in ("mean", "variance", "count"):  # it read the actor's inputs
            model[f"inputs.normalizer.{key}"] = tensors[f"learner.inputs.normalizer.{key}"].clone()
        of_y, of_heads = _sources(len(model["normalizer.mean"]) - 1, is_svg=True)
    elif f"{_PLANNER}target_normalizer.mean" in tensors:
        model = {
            key.replace("input_", "inputs.").replace("target_", ""): each
            for key, each in _taken(tensors, _PLANNER).items()
        }
        of_y, of_heads = _sources(len(model["normalizer.mean"]) - 1, is_svg=False)
        bias = model[f"{_last_layer(model)}.bias"]
        bias[-1] += _OLD_FAILURE_LOGIT - UNTRAINED_END_LOGIT
        model["linear.weight"] = torch.zeros(len(bias), model["network.0.weight"].shape[1])
    else:
        return
    for key in (f"{_last_layer(model)}.weight", f"{_last_layer(model)}.bias", "linear.weight"):
        model[key] = _rows(model[key], of_heads)
    model["normalizer.mean"] = _rows(model["normalizer.mean"], of_y)
    model["normalizer.variance"] = _rows(model["normalizer.variance"], of_y, _WIDE_VARIANCE)
    tensors |= {f"model.{key}": each for key, each in model.items()}


def upgrade_model_optimizer(
    modules: dict[str, Any], level: str, tensors: dict[str, Tensor]
) -> None:
    """In place, in the resume state of a stack's modules. tensors: the level's, upgraded."""
    if "model.normalizer.mean" not in tensors:
        return
    for path, is_svg in [("learner.model_optimizer", True), (f"{_PLANNER}optimizer", False)]:
        _, of_heads = _sources(len(tensors["model.normalizer.mean"]) - 2, is_svg)
        # Those of the last layer, and of SVG's linear term.
        for moments in list(modules.get(f"levels.{level}.{path}", {}).values())[-2 - is_svg :]:
            if len(moments["mean"]) != len(of_heads):
                moments |= {key: _rows(moments[key], of_heads) for key in ("mean", "square")}


def _sources(size: int, is_svg: bool) -> tuple[Sources, Sources]:
    """Of y, and of the network's outputs, for a model of `size` dimensions of the observation."""
    if is_svg:
        of_y: Sources = [*range(size + 1), None]
        return of_y, [*of_y, *range(size + 1, 2 * size + 2), None, 2 * size + 2, 2 * size + 2]
    of_y = [*range(size), None, size]
    return of_y, [*of_y, *[None] * len(of_y), size + 1, size + 1]


def _rows(old: Tensor, sources: Sources, fill: float = 0.0) -> Tensor:
    return torch.stack([torch.full_like(old[0], fill) if x is None else old[x] for x in sources])


def _taken(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {x.removeprefix(prefix): tensors.pop(x) for x in list(tensors) if x.startswith(prefix)}


def _last_layer(model: dict[str, Tensor]) -> str:
    return f"network.{max(int(x.split('.')[1]) for x in model if x.startswith('network.'))}"
