"""Hierarchical, model-based skill learning.

Importing registers the `skillstack/...` environments. The names in `__all__` are the public
surface; each is imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skillstack.envs.registry import register_environments

if TYPE_CHECKING:
    from skillstack.envs.environment import Environment, make_environment
    from skillstack.errors import SkillstackError
    from skillstack.hierarchy.evaluation import evaluate
    from skillstack.hierarchy.policy import Policy
    from skillstack.hierarchy.stack import Hierarchy
    from skillstack.hierarchy.trainer import Trainer
    from skillstack.levels.learners.planner import GoalDistance, Planner
    from skillstack.levels.learners.tdmpc2 import TDMPC2
    from skillstack.levels.level import Level
    from skillstack.levels.objectives.dads import DADS
    from skillstack.levels.objectives.task import Task
    from skillstack.runs.loading import load
    from skillstack.spaces import Box, Discrete, Sphere
    from skillstack.world_models.search import MPPI

_HOMES = {
    "Box": "spaces",
    "DADS": "levels.objectives.dads",
    "Discrete": "spaces",
    "Environment": "envs.environment",
    "GoalDistance": "levels.learners.planner",
    "Hierarchy": "hierarchy.stack",
    "Level": "levels.level",
    "MPPI": "world_models.search",
    "Planner": "levels.learners.planner",
    "Policy": "hierarchy.policy",
    "SkillstackError": "errors",
    "Sphere": "spaces",
    "TDMPC2": "levels.learners.tdmpc2",
    "Task": "levels.objectives.task",
    "Trainer": "hierarchy.trainer",
    "evaluate": "hierarchy.evaluation",
    "load": "runs.loading",
    "make_environment": "envs.environment",
}

__all__ = [
    "DADS",
    "MPPI",
    "TDMPC2",
    "Box",
    "Discrete",
    "Environment",
    "GoalDistance",
    "Hierarchy",
    "Level",
    "Planner",
    "Policy",
    "SkillstackError",
    "Sphere",
    "Task",
    "Trainer",
    "evaluate",
    "load",
    "make_environment",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skillstack' has no attribute '{name}'")
    return getattr(import_module(f"skillstack.{_HOMES[name]}"), name)


register_environments()
