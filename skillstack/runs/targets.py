"""The classes that a config names with `_target_`: which may be imported, and calling them."""

import inspect
from collections.abc import Collection, Iterator
from typing import Any

import hydra.utils
from hydra.errors import InstantiationException

import skillstack
from skillstack.core.errors import SkillstackError, check_keys, located
from skillstack.core.spaces import Space
from skillstack.levels.learners.focus import Focus
from skillstack.levels.learners.multitask.auxiliary import Auxiliary
from skillstack.levels.learners.multitask.encoders import SharedEncoder, TaskEncoder
from skillstack.levels.learners.multitask.gradients import TaskGradients
from skillstack.levels.learners.planner import GoalDistance
from skillstack.levels.learners.regularizers.regularizer import Regularizer
from skillstack.levels.part import Part
from skillstack.networks.vision import Vision
from skillstack.world_models.search import MPPI
from skillstack.world_models.skill_encoder import SkillEncoder

# What a stored run may name without being trusted: the public classes that a stack is made of.
_KINDS_OF_PART = (
    *(Part, Space, MPPI, Vision, GoalDistance, Regularizer, Focus, SkillEncoder),
    *(Auxiliary, TaskGradients, SharedEncoder, TaskEncoder),
)
OWN_TARGETS = {
    f"skillstack.{name}"
    for name in dir(skillstack)
    if name[0].isupper()
    and issubclass(each := getattr(skillstack, name), _KINDS_OF_PART)
    and not inspect.isabstract(each)
}


def parts(node: Any, path: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Each mapping with a `_target_`, outermost first, and its dotted key."""
    for key, each in _walk(node, path):
        if isinstance(each, dict) and "_target_" in each:
            yield key, each


def refuse_foreign_code(node: Any, how_to_trust: str, trusted: Collection[str] = ()) -> None:
    """trusted: targets that the user has named as well."""
    allowed = {*OWN_TARGETS, *trusted, "None"}
    for _, each in _walk(node, ""):
        if isinstance(each, dict) and str(each.get("_target_")) not in allowed:
            named = each["_target_"]
        elif isinstance(each, str) and "${" in each:  # Hydra could build a target from this
            named = each
        else:
            continue
        raise SkillstackError(
            f"This run names code outside skillstack, {named}, which loading would run. "
            f"If you trust it, {how_to_trust}."
        )


def instantiate(key: str, node: Any) -> Any:
    """The part at `key` in the config. Mistakes get a message with the key."""
    if not isinstance(node, dict) or "_target_" not in node:
        group = "objective" if ".objectives." in key else key.rpartition(".")[2]
        raise SkillstackError(
            f"{key} must be a config with a _target_, not {node!r}. "
            f"To pick a packaged one, write {group}@{key}=NAME."
        )
    for path, each in parts(node, key):
        _check_arguments(path, each)
    with located(key):
        try:
            return hydra.utils.instantiate(node, _convert_="all")
        except InstantiationException as error:
            raise SkillstackError(str(error.__cause__ or error)) from error


def _check_arguments(path: str, node: dict[str, Any]) -> None:
    try:
        target = hydra.utils.get_object(str(node["_target_"]))
        parameters = inspect.signature(target).parameters
    except (ImportError, TypeError, ValueError) as error:
        raise SkillstackError(
            f"{path}._target_: cannot import the class {node['_target_']}: {error}"
        ) from error
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values()):
        check_keys(f"{path}.", node, [*parameters, "_target_", "_partial_"])


def _walk(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _walk(child, f"{path}.{key}")
