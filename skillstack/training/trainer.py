"""Collecting and learning, in turns."""

from typing import Any

from skillstack.core import distributed
from skillstack.core.errors import SkillstackError, located
from skillstack.core.memory import check_fits
from skillstack.core.randomness import load_random_state, random_state
from skillstack.core.resumable import load_training_state, training_state
from skillstack.envs.adapters.environment import Environment
from skillstack.hierarchy.stack import Hierarchy
from skillstack.levels.part import Metrics
from skillstack.training.acceleration import Acceleration
from skillstack.training.rollouts import Rollouts
from skillstack.training.source import Source


class Trainer:
    """Trains `stack` on its own rollouts in `environment`, whose episodes start from `seed`.

    Any other `Source` of transitions may take the environment's place.
    speed: the command's `compile`, `mixed_precision`, `cuda_graphs` and `replay_on_device`.
    """

    def __init__(
        self,
        stack: Hierarchy,
        environment: Environment | Source,
        seed: int = 0,
        **speed: bool | None,
    ):
        self.stack, self._planned_steps = stack, 0
        self.acceleration = Acceleration(**speed)  # type: ignore[arg-type]
        self.acceleration.prepare(stack)
        distributed.copy_first(stack)
        for level in stack.levels.values():
            level.begin_run()
        if isinstance(environment, Environment):
            environment = Rollouts(stack, environment, seed)
        self.source: Source = environment
        self.replay_bytes = sum(level.replay_bytes() for level in stack.levels.values())
        check_fits("Replay", self.replay_bytes, stack.top.replay.storage_device)

    def plan(self, steps: int) -> None:
        """Compile the updates that would gain by it in a run of so many steps. `run` calls this."""
        self.acceleration.compile_updates(self.stack, steps)
        self._planned_steps = steps

    def run(self, steps: int) -> None:
        """Train for `steps` more environment steps, summed over the environments."""
        end = self.source.steps + steps
        self.plan(end)
        while self.source.steps < end:
            self.step()

    def step(self) -> Metrics:
        """Collect once, and run the updates that are then due."""
        if self.source.steps >= self._planned_steps:  # a caller's own loop, of unknown length
            self.plan(self.source.steps + 1000)
        steps = self.source.collect()
        try:
            with located(f"At environment step {self.source.steps}"):
                metrics = self.stack.learn(steps)
        except SkillstackError:
            self.source.check_finite()  # which would be the real cause
            raise
        return metrics | self.source.report(has_waited=bool(metrics))

    def training_state(self) -> dict[str, Any]:
        """All that `load_training_state` needs beside the weights."""
        self.source.check_finite()
        own = {"stack": training_state(self.stack), "random": random_state(self.stack.device)}
        return self.source.training_state() | own

    def load_training_state(self, state: dict[str, Any]) -> bool:
        """True if it will go on exactly as it would have."""
        load_training_state(self.stack, state["stack"])
        if is_exact := self.source.load_training_state(state):
            load_random_state(state["random"], self.stack.device)
        return is_exact
