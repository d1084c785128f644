"""Hierarchical, model-based skill learning.

Importing registers the `skillstack/...` environments. The names in `__all__` are the public
surface; each is imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skillstack.envs.registry import register_environments

if TYPE_CHECKING:
    from skillstack.core.errors import SkillstackError
    from skillstack.core.optimizer import Optimizer
    from skillstack.core.spaces import Box, Discrete, Goals, Space, Sphere
    from skillstack.envs.environment import Environment
    from skillstack.envs.factory import make_environment
    from skillstack.hierarchy.policy import Policy
    from skillstack.hierarchy.skill_env import SkillEnv, SkillVectorEnv
    from skillstack.hierarchy.stack import Hierarchy
    from skillstack.levels.interface import Interface
    from skillstack.levels.learners.compass import Compass
    from skillstack.levels.learners.focus import WorstGroup
    from skillstack.levels.learners.learner import Decision, Learner
    from skillstack.levels.learners.multitask.auxiliary import (
        DecoderLoss,
        RewardLoss,
        TransitionLoss,
    )
    from skillstack.levels.learners.multitask.encoders import SharedEncoder, TaskEncoder
    from skillstack.levels.learners.multitask.gradnorm import GradNorm
    from skillstack.levels.learners.multitask.pcgrad import PCGrad
    from skillstack.levels.learners.multitask.sac import MultiTaskSAC
    from skillstack.levels.learners.planner import GoalDistance, Planner
    from skillstack.levels.learners.ppo import PPO
    from skillstack.levels.learners.recurrent_ppo import RecurrentPPO
    from skillstack.levels.learners.regularizers.action_size import ActionSize
    from skillstack.levels.learners.regularizers.caps import SpatialSmoothness, TemporalSmoothness
    from skillstack.levels.learners.regularizers.regularizer import Actions, Regularizer
    from skillstack.levels.learners.regularizers.symmetry import MirrorSymmetry
    from skillstack.levels.learners.sac import SAC
    from skillstack.levels.learners.tdmpc2 import TDMPC2
    from skillstack.levels.level import Level
    from skillstack.levels.objectives.amp import AMP
    from skillstack.levels.objectives.dads import DADS
    from skillstack.levels.objectives.encoders import LearnerEncoder, PlannerEncoder
    from skillstack.levels.objectives.goal import Goal
    from skillstack.levels.objectives.metra import METRA
    from skillstack.levels.objectives.objective import Objective, Outcomes
    from skillstack.levels.objectives.task import Task
    from skillstack.levels.objectives.track import Track
    from skillstack.levels.pace import Pace
    from skillstack.levels.replay import Replay
    from skillstack.networks.vision import Vision
    from skillstack.runs.loading import load
    from skillstack.training.evaluation import evaluate
    from skillstack.training.trainer import Trainer
    from skillstack.world_models.search import MPPI

_HOMES = {
    "AMP": "levels.objectives.amp",
    "ActionSize": "levels.learners.regularizers.action_size",
    "Actions": "levels.learners.regularizers.regularizer",
    "Box": "core.spaces",
    "Compass": "levels.learners.compass",
    "DADS": "levels.objectives.dads",
    "Decision": "levels.learners.learner",
    "DecoderLoss": "levels.learners.multitask.auxiliary",
    "Discrete": "core.spaces",
    "Environment": "envs.environment",
    "Goal": "levels.objectives.goal",
    "GoalDistance": "levels.learners.planner",
    "Goals": "core.spaces",
    "GradNorm": "levels.learners.multitask.gradnorm",
    "Hierarchy": "hierarchy.stack",
    "Interface": "levels.interface",
    "Learner": "levels.learners.learner",
    "LearnerEncoder": "levels.objectives.encoders",
    "Level": "levels.level",
    "METRA": "levels.objectives.metra",
    "MPPI": "world_models.search",
    "MirrorSymmetry": "levels.learners.regularizers.symmetry",
    "MultiTaskSAC": "levels.learners.multitask.sac",
    "Objective": "levels.objectives.objective",
    "Optimizer": "core.optimizer",
    "Outcomes": "levels.objectives.objective",
    "PCGrad": "levels.learners.multitask.pcgrad",
    "PPO": "levels.learners.ppo",
    "Pace": "levels.pace",
    "Planner": "levels.learners.planner",
    "PlannerEncoder": "levels.objectives.encoders",
    "Policy": "hierarchy.policy",
    "RecurrentPPO": "levels.learners.recurrent_ppo",
    "Regularizer": "levels.learners.regularizers.regularizer",
    "Replay": "levels.replay",
    "RewardLoss": "levels.learners.multitask.auxiliary",
    "SAC": "levels.learners.sac",
    "SharedEncoder": "levels.learners.multitask.encoders",
    "SkillEnv": "hierarchy.skill_env",
    "SkillVectorEnv": "hierarchy.skill_env",
    "SkillstackError": "core.errors",
    "Space": "core.spaces",
    "SpatialSmoothness": "levels.learners.regularizers.caps",
    "Sphere": "core.spaces",
    "TDMPC2": "levels.learners.tdmpc2",
    "Task": "levels.objectives.task",
    "TaskEncoder": "levels.learners.multitask.encoders",
    "TemporalSmoothness": "levels.learners.regularizers.caps",
    "Track": "levels.objectives.track",
    "Trainer": "training.trainer",
    "TransitionLoss": "levels.learners.multitask.auxiliary",
    "Vision": "networks.vision",
    "WorstGroup": "levels.learners.focus",
    "evaluate": "training.evaluation",
    "load": "runs.loading",
    "make_environment": "envs.factory",
}

__all__ = [
    "AMP",
    "DADS",
    "METRA",
    "MPPI",
    "PPO",
    "SAC",
    "TDMPC2",
    "ActionSize",
    "Actions",
    "Box",
    "Compass",
    "Decision",
    "DecoderLoss",
    "Discrete",
    "Environment",
    "Goal",
    "GoalDistance",
    "Goals",
    "GradNorm",
    "Hierarchy",
    "Interface",
    "Learner",
    "LearnerEncoder",
    "Level",
    "MirrorSymmetry",
    "MultiTaskSAC",
    "Objective",
    "Optimizer",
    "Outcomes",
    "PCGrad",
    "Pace",
    "Planner",
    "PlannerEncoder",
    "Policy",
    "RecurrentPPO",
    "Regularizer",
    "Replay",
    "RewardLoss",
    "SharedEncoder",
    "SkillEnv",
    "SkillVectorEnv",
    "SkillstackError",
    "Space",
    "SpatialSmoothness",
    "Sphere",
    "Task",
    "TaskEncoder",
    "TemporalSmoothness",
    "Track",
    "Trainer",
    "TransitionLoss",
    "Vision",
    "WorstGroup",
    "evaluate",
    "load",
    "make_environment",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skillstack' has no attribute '{name}'")
    return getattr(import_module(f"skillstack.{_HOMES[name]}"), name)


register_environments()
