"""What each of two processes runs for test_ranks.py: python -m tests.two_ranks FOLDER."""

import sys
from functools import partial

import torch

from skillstack import (
    AMP,
    Box,
    GradNorm,
    MultiTaskSAC,
    PCGrad,
    RecurrentPPO,
    TemporalSmoothness,
    WorstGroup,
    make_environment,
)
from skillstack.core import distributed
from skillstack.core.randomness import seeded
from skillstack.core.resumable import training_state
from skillstack.hierarchy.stack import Hierarchy
from skillstack.training.trainer import Trainer
from tests.environments import clocks
from tests.parts import level, skill_level, tiny_ppo, tiny_sac, tiny_tdmpc2, trained

TASKS = {"a": {"kwargs": {"target": -1}}, "b": {}}


def stacks():
    """Environments and levels. Rare releases and next-step resets put the ranks out of step."""
    point, ppo = "skillstack/PointGoal-v0", partial(tiny_ppo, rollout_size=64, target_kl=0.001)
    skill = skill_level(partial(tiny_tdmpc2, updates_per_step=0.02), termination_probability=0.1)
    sac = partial(tiny_sac, updates_per_step=0.05)
    yield make_environment(point, 2), {"top": level(sac), "skill": skill}
    style = {"amp": partial(AMP, window=3, updates_per_step=0.05, batch_size=16, width=16)}
    yield make_environment("skillstack/Walker-v0", 1), {"style": level(ppo, objectives=style)}
    parts = {"focus": WorstGroup, "regularizers": {"temporal": TemporalSmoothness}}
    recurrent = partial(RecurrentPPO, **ppo.keywords, **parts)
    yield make_environment("Target-v0", 2, tasks=TASKS), {"only": level(recurrent)}
    hooks = {"critic_gradients": GradNorm, "actor_gradients": PCGrad}
    multitask = partial(MultiTaskSAC, **sac.keywords, **hooks)
    yield make_environment("Target-v0", 2, tasks=TASKS), {"only": level(multitask)}


def before_one_update():
    """The same level and rows in any process. Their halves hold different instances."""
    with seeded(0):
        learner = partial(tiny_ppo, epochs=1, minibatches=1, target_kl=0.01)
        environment = clocks(*[{"length": n, "terminates": True} for n in (1, 1, 1, 1)])
        top = trained(environment, 40, only=level(learner, command=Box(1))).top
        rows = top.replay.since(0)
        rows["reward"] = torch.randn(40) + torch.arange(40) % 2
    return top.learner, rows


if __name__ == "__main__":
    torch.set_num_threads(1)
    learner, rows = before_one_update()
    with distributed.launched(torch.device("cpu")):
        kl = learner.update(rows[distributed.own() :: 2])["kl"]
        update = learner.state_dict(), training_state(learner), kl
        found = {"update": update, "weights": [], "actions": []}
        torch.manual_seed(distributed.own())
        for environment, levels in stacks():
            stack = Hierarchy(environment.spaces, levels)
            Trainer(stack, environment, seed=distributed.own()).run(300)
            rates = [each.value for each in stack.modules() if hasattr(each, "adapt")]
            found["weights"].append((stack.state_dict(), rates))
            found["actions"].append(stack.top.replay.since(0)["action"][0].tolist())
        torch.save(found, f"{sys.argv[1]}/{distributed.own()}.pt")
