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
    from skillstack.hierarchy.skill_env import SkillEnv, SkillVectorEnv
    from skillstack.hierarchy.stack import Hierarchy
    from skillstack.hierarchy.trainer import Trainer
    from skillstack.levels.learners.planner import GoalDistance, Planner
    from skillstack.levels.learners.ppo import PPO
    from skillstack.levels.learners.sac import SAC
    from skillstack.levels.learners.tdmpc2 import TDMPC2
    from skillstack.levels.level import Level
    from skillstack.levels.objectives.amp import AMP
    from skillstack.levels.objectives.dads import DADS
    from skillstack.levels.objectives.goal import Goal
    from skillstack.levels.objectives.task import Task
    from skillstack.levels.objectives.track import Track
    from skillstack.runs.loading import load
    from skillstack.spaces import Box, Discrete, Goals, Sphere
    from skillstack.world_models.search import MPPI

_HOMES = {
    "AMP": "levels.objectives.amp",
    "Box": "spaces",
    "DADS": "levels.objectives.dads",
    "Discrete": "spaces",
    "Environment": "envs.environment",
    "Goal": "levels.objectives.goal",
    "GoalDistance": "levels.learners.planner",
    "Goals": "spaces",
    "Hierarchy": "hierarchy.stack",
    "Level": "levels.level",
    "MPPI": "world_models.search",
    "PPO": "levels.learners.ppo",
    "Planner": "levels.learners.planner",
    "Policy": "hierarchy.policy",
    "SAC": "levels.learners.sac",
    "SkillEnv": "hierarchy.skill_env",
    "SkillVectorEnv": "hierarchy.skill_env",
    "SkillstackError": "errors",
    "Sphere": "spaces",
    "TDMPC2": "levels.learners.tdmpc2",
    "Task": "levels.objectives.task",
    "Track": "levels.objectives.track",
    "Trainer": "hierarchy.trainer",
    "evaluate": "hierarchy.evaluation",
    "load": "runs.loading",
    "make_environment": "envs.environment",
}

__all__ = [
    "AMP",
    "DADS",
    "MPPI",
    "PPO",
    "SAC",
    "TDMPC2",
    "Box",
    "Discrete",
    "Environment",
    "Goal",
    "GoalDistance",
    "Goals",
    "Hierarchy",
    "Level",
    "Planner",
    "Policy",
    "SkillEnv",
    "SkillVectorEnv",
    "SkillstackError",
    "Sphere",
    "Task",
    "Track",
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
