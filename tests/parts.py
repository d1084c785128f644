"""Small levels to build stacks from."""

from functools import partial

import torch
from tensordict import TensorDict

from skillstack import DADS, MPPI, PPO, SAC, SVG, TDMPC2, Hierarchy, Level, Sphere, Task, Trainer
from skillstack.levels.learners.learner import Decision, Learner

tiny_tdmpc2 = partial(
    TDMPC2,
    width=32,
    latent_size=16,
    simplex_size=4,
    bins=21,
    symlog_limit=4,
    batch_size=64,
    window=1,
    learning_rate=5e-3,
    target_rate=0.2,
    warmup_steps=100,
    explore_with="prior",
    search=MPPI(horizon=1, samples=16, elites=4, iterations=2),
)
tiny_ppo = partial(PPO, width=32, rollout_size=256, epochs=4, minibatches=2, learning_rate=5e-3)
tiny_sac = partial(
    SAC,
    width=32,
    batch_size=64,
    learning_rate=5e-3,
    target_rate=0.2,
    warmup_steps=100,
    updates_per_step=0.25,
    initial_temperature=0.05,
)
tiny_svg = partial(
    SVG,
    model_width=32,
    model_batch_size=64,
    model_learning_rate=5e-3,
    width=32,
    horizon=2,
    batch_size=32,
    learning_rate=5e-3,
    target_rate=0.2,
    warmup_steps=100,
)
LEARNERS = {"tdmpc2": tiny_tdmpc2, "svg": tiny_svg, "ppo": tiny_ppo, "sac": tiny_sac}


class Counter(Learner):
    """Its action shows the time, its command, and its count of decisions under that command."""

    def __init__(self, interface):
        super().__init__(interface.groups(None))

    def initial_memory(self):
        return torch.zeros(1)

    def act(self, observation, command, memory, explore):
        seen = observation["body"][:, 2:] + command.sum(-1, keepdim=True)
        return Decision((seen + 100 * memory) / 10_000, memory + 1)


class Obedient(Learner):
    """A perfect skill policy for the point mass: its action is its command."""

    def __init__(self, interface):
        super().__init__({})

    def act(self, observation, command, memory, explore):
        return Decision(command, memory)


def level(learner=Counter, **settings):
    return partial(Level, learner=learner, **{"objectives": {"task": Task}} | settings)


def skill_level(learner=Obedient, command=Sphere(2), dads=None, **settings):  # noqa: B008
    objective = partial(DADS, **{"updates_per_step": 0.02, "batch_size": 128} | (dads or {}))
    return level(learner, objectives={"dads": objective}, command=command, **settings)


def trained(environment, steps, **levels):
    stack = Hierarchy(environment.spaces, levels)
    Trainer(stack, environment).run(steps)
    return stack


def stored_rows(level):
    return TensorDict(level.replay.training_state()["rows"], batch_size=[len(level.replay)])


def hold_at(head, two_hot, value):
    """Make an untrained head, whose last weights are zero, predict `value` for any input."""
    weights = -torch.func.grad(two_hot.loss)(torch.zeros(two_hot.bins), torch.tensor(value))
    head[-1].bias.data = (weights + 1 / two_hot.bins).clamp(min=1e-12).log()
