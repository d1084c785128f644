"""Building a level, or its world model, with the weights that a checkpoint holds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from skillstack.core.errors import SkillstackError
from skillstack.envs.spaces import EnvSpaces
from skillstack.levels.interface import Interface
from skillstack.levels.level import Level
from skillstack.runs.store.checkpoint import MODEL, Checkpoint, describe_space, model_weights
from skillstack.world_models.model import Model


def restored(
    build: Callable[..., Level],
    checkpoint: Checkpoint,
    name: str,
    spaces: EnvSpaces,
    below: Interface,
) -> Level:
    """build: from an interface, and a `model` if the checkpoint describes one."""
    groups, weights = checkpoint.levels[name]["groups"], checkpoint.weights[name]
    _check_fit(checkpoint, name, spaces, below)
    model = stored_model(checkpoint, name, below)
    # The level is blind to groups that it was not trained with, such as a new task's goal.
    seen = groups | dict(model.shape.outputs if model else {})
    below = replace(
        below, observations=seen, privileged=checkpoint.spaces.privileged, restored=True
    )
    with _size_limit(checkpoint, name):
        level = build(below, model=model)
    own = {} if model is None else model.state_dict(prefix=MODEL)
    if checkpoint.levels[name].get("has_new_objectives"):
        weights = {key: each for key, each in weights.items() if not key.startswith("objectives.")}
        own |= {x: each for x, each in level.state_dict().items() if x.startswith("objectives.")}
    _load(level, weights | own, checkpoint)
    return level


def with_model_of(
    build: Callable[..., Level], checkpoint: Checkpoint, name: str, below: Interface
) -> Level:
    """A new level, but for its world model."""
    if not (weights := model_weights(checkpoint.weights.get(name, {}))):
        raise SkillstackError(
            f"{checkpoint.path.parents[1]} has no world model of a level '{name}'."
        )
    _check_actions(checkpoint, name, below)
    if (model := stored_model(checkpoint, name, below)) is not None:
        return build(below, model=model)
    level = build(below)  # formats 1 and 2 stored no shape, so a new one's must do
    if level.model is None:
        raise SkillstackError("This level is given a world model, and its learner uses none.")
    _load(level.model, weights, checkpoint)
    return level


def stored_model(checkpoint: Checkpoint, name: str, below: Interface) -> Model | None:
    """Without the outputs that this environment lacks."""
    if (shape := checkpoint.model_shape(name)) is None:
        return None
    with _size_limit(checkpoint, name):
        model = Model(shape)
    _load(model, model_weights(checkpoint.weights[name]), checkpoint)
    return model.within(below.observations)


def _load(module: nn.Module, weights: dict[str, Tensor], checkpoint: Checkpoint) -> None:
    try:
        module.load_state_dict(weights)
    except (RuntimeError, KeyError) as error:
        first_cause = str(error).splitlines()[:2][-1].strip()
        raise SkillstackError(
            f"The weights in {checkpoint.path} do not fit these settings: {first_cause}"
        ) from error


@contextmanager
def _size_limit(checkpoint: Checkpoint, name: str) -> Iterator[None]:
    """Refuses networks that far outgrow the weights that they are built for.

    A few characters in a config could otherwise ask for all of the machine's memory.
    """
    left = 10**7 + 4 * sum(each.numel() for each in checkpoint.weights[name].values())

    def count(module: Any, name: str, parameter: Tensor) -> None:
        nonlocal left
        if (left := left - parameter.numel()) < 0:
            raise SkillstackError(f"The weights in {checkpoint.path} do not fit these settings.")

    with register_module_parameter_registration_hook(count):
        yield


def _check_fit(checkpoint: Checkpoint, name: str, spaces: EnvSpaces, below: Interface) -> None:
    stored, run = checkpoint.levels[name], checkpoint.path.parents[1]
    for group, size in stored["groups"].items():
        here = below.observations.get(group)
        if here != size:
            found = (
                f"({here},)" if here else f"missing: the groups are {', '.join(below.observations)}"
            )
            raise SkillstackError(
                f"The observation group '{group}' had shape ({size},) when this level was trained "
                f"in {run}, but here it is {found}. env.position and env.groups.NAME make groups."
            )
        old, new = checkpoint.spaces.images.get(group), spaces.images.get(group)
        if old != new:
            raise SkillstackError(
                f"The observation group '{group}' was {old or 'no image'} when this level was "
                f"trained in {run}, but here it is {new or 'no image'}."
            )
    _check_actions(checkpoint, name, below)
    if "task" in stored["groups"] and checkpoint.spaces.tasks != below.tasks:
        raise SkillstackError(
            f"This level was trained on the tasks {list(checkpoint.spaces.tasks)}, in that order, "
            f"not on {list(below.tasks)}."
        )


def _check_actions(checkpoint: Checkpoint, name: str, below: Interface) -> None:
    if (stored := checkpoint.levels[name]["action"]) != describe_space(below.action):
        fields = ", ".join(f"{key}={x}" for key, x in stored.items() if key != "kind")
        raise SkillstackError(
            f"In {checkpoint.path.parents[1]}, this level had actions in "
            f"{stored['kind']}({fields}), not {below.action}."
        )
