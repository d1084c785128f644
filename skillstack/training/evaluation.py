"""Episodes without exploration or learning, and what they show."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.data import default_collate

from skillstack.core.groups import Groups, join
from skillstack.core.randomness import derive_seed, seeded
from skillstack.core.settings import BatchSize, Count, Natural, Positive, checked
from skillstack.envs.vec_env import VecEnv, on_cpu
from skillstack.hierarchy.control import Control
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.objectives.objective import Outcomes
from skillstack.training.skill_metrics import MAX_DIMENSIONS, skill_metrics

DEFAULT_MAX_STEPS = 1000
ROOT = "root position"


class Moment(NamedTuple):
    """When every level has decided, and before the environment steps."""

    observation: Groups
    control: Control
    running: Tensor  # the environments that are still in their episode


@dataclass(frozen=True)
class Episode:
    command: Tensor  # the top level's, held throughout
    rewards: Tensor  # [length], where a repeated action is one step
    steps: int  # of the simulator
    flipped: bool | None  # whether the body ended on its back; None if it cannot
    success: bool | None  # None if the environment does not report it
    terminated: bool
    cut: bool  # by the evaluation, before the environment had ended it
    first: dict[str, Tensor]
    last: dict[str, Tensor]
    mean: dict[str, Tensor]  # of the observations after each step
    path: Tensor  # [length + 1, size]: the stack's `path_groups`, or the simulator's ROOT
    path_name: str
    places: Tensor  # the same of `position` if there is one, or else of ROOT, or else `path`
    learned_path: Tensor  # the same in its learned space, with a size of 0 if it has none


def evaluate(
    stack: Hierarchy,
    environment: VecEnv,
    episodes: int,
    *,
    seed: int = 0,
    max_steps: int | None = None,
    cell_size: float = 1.0,
) -> dict[str, float]:
    """The metrics that `skillstack eval` prints. It resets `environment`, and changes no more."""
    cell_size = checked(Positive, "cell_size", cell_size)
    return summarize(stack, run_episodes(stack, environment, episodes, seed, max_steps), cell_size)


def step_limit(environment: VecEnv, max_steps: int | None) -> int:
    """Where an episode is cut: by default at the registered limit, or at DEFAULT_MAX_STEPS.

    max_steps: of the simulator. In the result, a repeated action is one step.
    """
    if max_steps is None:
        return environment.time_limit or DEFAULT_MAX_STEPS
    return math.ceil(checked(Count, "max_steps", max_steps) / environment.action_repeat)


def run_episodes(
    stack: Hierarchy,
    environment: VecEnv,
    count: int,
    seed: int = 0,
    max_steps: int | None = None,
    watch: Callable[[Moment], None] | None = None,
) -> list[Episode]:
    """`count` episodes in rounds of one for each environment, so that short ones are not favoured.

    A top level that takes commands gets its space's sweep, one command for each episode.
    `watch` is called before each step.
    """
    limit = step_limit(environment, max_steps)
    count, seed = checked(BatchSize, "episodes", count), checked(Natural, "seed", seed)
    num_envs, episodes = environment.num_envs, []
    with seeded(derive_seed(seed)):
        commands = stack.top.interface.command.sweep(count)
        for index in range(math.ceil(count / num_envs)):
            chosen = commands[(index * num_envs + torch.arange(num_envs)) % count]
            episodes += _round(
                stack, environment, chosen, derive_seed(seed, index, 0), limit, watch
            )
    return episodes[:count]


def _round(
    stack: Hierarchy,
    environment: VecEnv,
    commands: Tensor,
    seed: int,
    limit: int,
    watch: Callable[[Moment], None] | None,
) -> list[Episode]:
    num_envs, tracked = environment.num_envs, stack.path_groups
    observation = environment.reset(seed)
    control = Control(stack.levels.values(), num_envs, False, environment.device)
    first = on_cpu(observation)
    last = {name: values.clone() for name, values in first.items()}
    running, success = torch.ones(num_envs, dtype=torch.bool), torch.zeros(num_envs).bool()
    lengths, terminated = torch.zeros(num_envs, dtype=torch.long), torch.zeros_like(running)
    steps, flipped, can_flip = torch.zeros_like(lengths), torch.zeros_like(running), False
    sums = {name: torch.zeros(values.shape) for name, values in first.items()}

    def position() -> tuple[Tensor, Tensor, Tensor]:
        nowhere, learned = torch.zeros(num_envs, 0), stack.embed(last)
        path, place = join(last, tracked) if tracked else nowhere, last.get("position", nowhere)
        return path, place.clone(), nowhere if learned is None else learned

    rewards: list[Tensor] = []
    moves: list[Tensor] = []
    positions = [position()]
    while running.any() and len(rewards) < limit:
        actions = control.decide(observation, commands)
        if watch is not None:
            watch(Moment(observation, control, running))
        step = environment.step(actions)
        control.advance(step)
        observation, step = step.observation, step.cpu()
        for name, values in last.items():
            values[running] = step.outcome[name][running]
            sums[name][running] += values[running]
        rewards.append(step.reward)
        positions.append(position())
        moves.append(environment.root_moves())
        lengths += running
        steps += running * environment.step_lengths
        if (now := environment.flipped()) is not None:
            flipped, can_flip = now.where(running, flipped), True
        success |= step.success & running
        terminated |= step.terminated & running
        running = running & ~step.ended

    environment.check_finite()
    all_rewards = torch.stack(rewards, dim=1)
    paths, places, learned_paths = (torch.stack(x, dim=1) for x in zip(*positions, strict=True))
    roots = torch.stack([moves[0][:, 0], *(each[:, 1] for each in moves)], dim=1)
    places, path_name = (
        next((x for x in (places, roots) if x.shape[-1]), paths),
        " + ".join(tracked),
    )
    if stack.takes_skills and places is roots and not 0 < paths.shape[-1] <= MAX_DIMENSIONS:
        paths, path_name = roots, ROOT
    return [
        Episode(
            command=commands[index],
            rewards=all_rewards[index, :length],
            steps=int(steps[index]),
            flipped=bool(flipped[index]) if can_flip else None,
            success=bool(success[index]) if environment.reports_success else None,
            terminated=bool(terminated[index]),
            cut=bool(running[index]),
            first={name: values[index] for name, values in first.items()},
            last={name: values[index] for name, values in last.items()},
            mean={name: values[index] / length for name, values in sums.items()},
            path=paths[index, : length + 1],
            path_name=path_name,
            places=places[index, : length + 1],
            learned_path=learned_paths[index, : length + 1],
        )
        for index, length in enumerate(lengths.tolist())
    ]


def outcomes_of(episodes: list[Episode]) -> Outcomes:
    return default_collate([Outcomes(e.first, e.last, e.mean, e.command) for e in episodes])


def summarize(
    stack: Hierarchy, episodes: list[Episode], cell_size: float = 1.0
) -> dict[str, float]:
    """cell_size: the side of the cells that `coverage` counts, in the position's units."""
    returns = torch.stack([episode.rewards.double().sum() for episode in episodes])
    metrics = {
        "episodes": len(episodes),
        "return_mean": returns.mean().item(),
        "return_std": returns.std(correction=0).item(),
        "length_mean": sum(episode.steps for episode in episodes) / len(episodes),
        "termination_rate": sum(episode.terminated for episode in episodes) / len(episodes),
    }
    if episodes[0].flipped is not None:
        metrics["flipped_rate"] = sum(bool(x.flipped) for x in episodes) / len(episodes)
    if cut := sum(episode.cut for episode in episodes):
        metrics["cut_rate"] = cut / len(episodes)
    if any(episode.success is not None for episode in episodes):
        metrics["success_rate"] = sum(bool(episode.success) for episode in episodes) / len(episodes)
    for index, name in enumerate(stack.spaces.tasks):
        if own := [n for n, episode in enumerate(episodes) if episode.first["task"][index]]:
            metrics[f"return_mean/{name}"] = returns[own].mean().item()
            if "success_rate" in metrics:
                successes = sum(bool(episodes[n].success) for n in own)
                metrics[f"success_rate/{name}"] = successes / len(own)
    outcomes = outcomes_of(episodes)
    for objective in stack.top.objectives.values():
        metrics |= objective.summarize(outcomes)
    if stack.takes_skills:
        paths, places = [e.path for e in episodes], [e.places for e in episodes]
        metrics |= skill_metrics(stack.top.interface.command, paths, places, cell_size)
    return metrics
