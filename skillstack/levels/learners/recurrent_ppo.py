"""PPO whose actor and critic each have a GRU or an LSTM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from tensordict import TensorDict
from torch import Tensor, nn

from skillstack.core import distributed
from skillstack.core.groups import Groups
from skillstack.core.settings import Settings, Size, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.learners.learner import Decision
from skillstack.levels.learners.ppo import PPO, PPOLoss, PPONetworks, PPOUpdates
from skillstack.levels.learners.regularizers.regularizer import Actions
from skillstack.networks.recurrent import Layout, Recurrent

EXACT = 2**24  # a float32 holds every whole number below this


@dataclass(frozen=True)
class MemorySettings(Settings):
    cell: Literal["gru", "lstm"] = "gru"
    memory_size: Size = 32
    sequence_length: Size = 16
    """Decisions that a gradient reaches back over. A minibatch holds whole sequences."""


class RecurrentPPO(PPO):
    """Its memory lasts through an episode, across commands.

    While acting, it cuts episodes into sequences of `sequence_length` decisions, gives each a
    random name, and notes in each transition the name, the step and the states before it. An update
    unrolls each sequence from the states of its first transition.
    """

    actor: Recurrent
    critic: Recurrent
    remembers_episode = True
    compiled_method = None  # its minibatches differ in shape

    @takes_settings
    def __init__(
        self,
        interface: Interface,
        memory: MemorySettings,
        networks: PPONetworks,
        loss: PPOLoss,
        updates: PPOUpdates,
    ):
        self.memory = memory
        super().__init__(interface, networks, loss, updates)
        self._layout = [self.actor.state_size, self.critic.state_size, 2, 1]

    def initial_memory(self) -> Tensor:
        return torch.zeros(sum(self._layout))

    def act(self, observation: Groups, command: Tensor, memory: Tensor, explore: bool) -> Decision:
        actor_state, critic_state, name, step = memory.split(self._layout, dim=-1)
        outputs, actor_after = self.actor(self.actor_inputs(observation, command), actor_state)
        critic_after = critic_state
        if explore:  # only learning needs these, and the critic may read what a robot cannot
            name = torch.where(step == 0, torch.randint_like(name, EXACT), name)
            _, critic_after = self.critic(self.critic_inputs(observation, command), critic_state)
        policy = self.head(outputs)
        notes = self._notes(outputs, policy.sample() if explore else policy.mode) | {
            "actor_state": actor_state,
            "critic_state": critic_state,
            "sequence": name[:, 0].long() * EXACT + name[:, 1].long(),
            "step": step[:, 0].long(),
        }
        after = [actor_after, critic_after, name, (step + 1) % self.memory.sequence_length]
        return Decision(self.head.action(notes["draw"]), torch.cat(after, dim=-1), notes)

    def values(self, rollout: TensorDict) -> tuple[Tensor, Tensor]:
        values, state = [], rollout["notes", "critic_state"]
        for key in ("observation", "next_observation"):
            value, state = self.critic(self.critic_inputs(rollout[key], rollout["command"]), state)
            values.append(self.return_normalizer.restore(value)[:, 0])
        return values[0], values[1]

    def _network(self, inputs: int, width: int, depth: int, outputs: int) -> nn.Module:
        return Recurrent(self.memory.cell, self.memory.memory_size, inputs, width, depth, outputs)

    def _run(self, network: str, inputs: Tensor, batch: TensorDict) -> Tensor:
        return self._unroll(network, inputs, batch)[0]

    def _minibatches(self, batch: TensorDict) -> Sequence[TensorDict]:
        names, sequence = batch["notes", "sequence"].unique(return_inverse=True)
        count = self._minibatch_count(sum(distributed.each(len(batch))))
        count = min(count, *distributed.each(len(names)))
        share = torch.randperm(len(names), device=names.device)[sequence] % count
        return [batch[share == index] for index in range(count)]

    def _actions(self, batch: TensorDict) -> Actions:
        def following() -> Tensor:
            _, state = self._unroll("actor", self._inputs("actor", batch), batch)
            inputs = self.actor_inputs(batch["next_observation"], batch["command"])
            return self.head.mean(self.actor(inputs, state)[0])

        return Actions(batch, super()._actions(batch).at, following)

    def _unroll(self, network: str, inputs: Tensor, batch: TensorDict) -> tuple[Tensor, Tensor]:
        notes = batch["notes"]
        layout = Layout.of(notes["sequence"], notes["step"])
        return getattr(self, network).unroll(inputs, notes[f"{network}_state"], layout)
