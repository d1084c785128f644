"""Episodes of a run's policy, in its environment's own units."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from skillstack.core.errors import SkillstackError
from skillstack.core.randomness import derive_seed, seeded
from skillstack.core.spaces import Box
from skillstack.envs.adapters.environment import Environment
from skillstack.envs.vec_env import on_cpu
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy


def recorded_episodes(
    stack: Hierarchy, environment: Environment, steps: int, noise: float, limit: int, seed: int
) -> Iterator[dict[str, Any]]:
    """`steps` actions in all, as the fields of Minari's episodes. Commands change as in training.

    noise: the standard deviation of what is added to each action, whose bounds are -1 and 1.
    limit: the most actions in an episode.
    """
    spaces, count = environment.spaces, environment.num_envs
    if spaces.images or spaces.tasks:
        raise SkillstackError("Episodes with images, or of env.tasks, cannot be recorded.")
    if noise and not isinstance(spaces.action, Box):
        raise SkillstackError("Noise is for continuous actions.")
    for index in range(steps):  # rounds of one episode in each environment
        with seeded(derive_seed(seed, index)):
            seen, taken = _round(stack, environment, noise, limit, derive_seed(seed, index, 1))
        actions, rewards, terminated, ended = map(torch.stack, zip(*taken, strict=True))
        for env in range(count):
            length = min(int((~ended[:-1, env]).cumprod(0).sum()) + 1, steps)
            is_last, terminal = np.arange(length) == length - 1, bool(terminated[length - 1, env])
            groups = {
                x: torch.stack([each[x][env] for each in seen[: length + 1]]) for x in seen[0]
            }
            yield {
                "observations": spaces.to_observation(groups),
                "actions": spaces.to_native(actions[:length, env]),
                "rewards": rewards[:length, env].double().numpy(),
                "terminations": is_last & terminal,
                "truncations": is_last & (not terminal),
            }
            if not (steps := steps - length):
                return


def _round(
    stack: Hierarchy, environment: Environment, noise: float, limit: int, seed: int
) -> tuple[list[Any], list[Any]]:
    observation = environment.reset(seed)
    control = Control(stack.levels.values(), environment.num_envs, False, environment.device)
    seen, taken = [on_cpu(observation)], list[tuple[torch.Tensor, ...]]()
    over = torch.zeros(environment.num_envs, dtype=torch.bool)
    while len(taken) < limit and not over.all():
        actions = control.decide(observation)
        if noise:
            actions = (actions + noise * torch.randn_like(actions)).clamp(-1, 1)
        control.advance(step := environment.step(actions))
        observation, step = step.observation, step.cpu()
        seen.append(step.outcome)
        taken.append((actions.cpu(), step.reward, step.terminated, step.ended))
        over |= step.ended
    environment.check_finite()
    return seen, taken
