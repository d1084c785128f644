"""A run's world model on its own, in its environment's units."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.core.randomness import seeded
from skillstack.levels.interface import Interface
from skillstack.levels.recorded import Rows, windows_from
from skillstack.runs.building.stored_levels import stored_model
from skillstack.runs.store.checkpoint import Checkpoint

MAX_STARTS, USUAL_HORIZON = 2000, 100


class Errors(NamedTuple):
    """Root mean squares for each group: [horizon, size]."""

    model: dict[str, Tensor]
    unchanged: dict[str, Tensor]  # of taking the start for the prediction
    starts: Tensor  # how many have that many more steps: [horizon]
    example: tuple[dict[str, Tensor], dict[str, Tensor]]  # predicted and real, from one start


class WorldModel:
    """Made by `load_model`."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device):
        name, spaces = checkpoint.config["stack"][-1], checkpoint.spaces
        with seeded(0):
            model = stored_model(checkpoint, name, Interface(spaces.groups, spaces.action))
        if model is None:
            raise SkillstackError(
                f"{checkpoint.path.parents[1]} keeps no model of its observations. SVG learns one, "
                "as in experiment=pretrain. For a run of 0.2.0 or before, resume it for a step."
            )
        self._model, self._device = model.to(device), device
        self._action_scale = checkpoint.config["levels"][name]["action_scale"]
        self.spaces = replace(
            spaces, sources={x: y for x, y in spaces.sources.items() if x in model.shape.outputs}
        )

    def predict(self, observation: Any, actions: ArrayLike) -> Any:
        """The mean observation after each action: [batch, steps, ...], as NumPy arrays.

        observation: a batch, [batch, ...], as the environment gives them, also in a dictionary.
        actions: [batch, steps, size]. With `env.action_repeat`, each stands for so many steps.
        """
        start = self.spaces.to_groups(observation)
        actions = actions.detach().cpu() if isinstance(actions, Tensor) else actions
        given = np.asarray(actions, float)
        count, size = len(next(iter(start.values()))), self.spaces.action.size
        if given.ndim != 3 or given.shape[::2] != (count, size) or not given.size:
            raise SkillstackError(
                f"actions must be of the shape [{count}, steps, {size}] for these observations. "
                f"Theirs is {list(given.shape)}."
            )
        if not np.isfinite(given).all():
            raise SkillstackError("actions must be finite.")
        members = self.spaces.from_native(given).view(count, -1, size)
        paths = self.roll_out(start, members.transpose(0, 1))
        return self.spaces.to_observation({x: each.transpose(0, 1) for x, each in paths.items()})

    @torch.no_grad()
    def roll_out(self, start: Groups, actions: Tensor) -> dict[str, Tensor]:
        """In groups and members of the action space: [steps, batch, size]."""
        path = [{name: start[name].to(self._device) for name in self._model.shape.outputs}]
        for action in actions.to(self._device) / self._action_scale:
            path.append(dict(self._model(path[-1], action).observation))
        return {name: torch.stack([each[name] for each in path[1:]]).cpu() for name in path[0]}

    def errors(self, rows: Rows, horizon: int | None = None) -> Errors:
        """From evenly spaced starts, given the recorded actions. Each counts until its episode
        ends. The default horizon is one that half of them reach."""
        starts = torch.linspace(0, len(rows) - 1, min(len(rows), MAX_STARTS)).round().long()
        indices, valid = windows_from(rows, starts, horizon or USUAL_HORIZON)
        lengths = valid.sum(0)
        horizon = horizon or int(lengths.median())
        if horizon > (longest := int(lengths.max())):
            raise SkillstackError(f"No episode has {horizon} actions. Try --horizon {longest}.")
        indices, valid = indices[:horizon], valid[:horizon, :, None]
        batch = rows.take(indices.flatten())
        start, real = (
            {x: batch[side][x].unflatten(0, indices.shape) for x in self._model.shape.outputs}
            for side in ("observation", "next_observation")
        )
        start = {name: each[0] for name, each in start.items()}
        predicted = self.roll_out(start, batch["action"].unflatten(0, indices.shape))

        def error(guess: Tensor, truth: Tensor) -> Tensor:
            return ((guess - truth).where(valid, 0).square().sum(1) / valid.sum(1)).sqrt()

        model, unchanged = ({x: error(y[x], real[x]) for x in real} for y in (predicted, start))
        first, second = (
            {x: each[:, lengths.argmax()] for x, each in paths.items()}
            for paths in (predicted, real)
        )
        return Errors(model, unchanged, valid.sum((1, 2)), (first, second))
