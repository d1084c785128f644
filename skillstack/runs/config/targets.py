"""The classes that a config names with `_target_`."""

import inspect
from collections.abc import Iterator
from typing import Any

import skillstack
from skillstack.core.spaces import Space
from skillstack.levels.learners.focus import Focus
from skillstack.levels.learners.multitask.auxiliary import Auxiliary
from skillstack.levels.learners.multitask.encoders import SharedEncoder, TaskEncoder
from skillstack.levels.learners.multitask.gradients import TaskGradients
from skillstack.levels.learners.planner import GoalDistance
from skillstack.levels.learners.regularizers.regularizer import Regularizer
from skillstack.levels.part import Part
from skillstack.levels.symmetry import Symmetry
from skillstack.networks.vision import Vision
from skillstack.world_models.search import MPPI
from skillstack.world_models.skill_encoder import SkillEncoder

# What a stored run may name without being trusted: the public classes that a stack is made of.
_KINDS_OF_PART = (
    *(Part, Space, MPPI, Vision, GoalDistance, Regularizer, Focus, SkillEncoder),
    *(Auxiliary, TaskGradients, SharedEncoder, TaskEncoder, Symmetry),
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


def _walk(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    yield path, node
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _walk(child, f"{path}.{key}")
