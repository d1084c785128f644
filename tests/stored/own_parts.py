"""A user's own part, whose stored weights depend on the order of its groups."""

import torch

import skillstack as ss


class Linear(ss.Learner):
    def __init__(self, interface):
        super().__init__(interface.groups(["position", "body"]))
        self.policy = torch.nn.Linear(sum(self.groups.values()), interface.action.size)

    def act(self, observation, command, memory, explore):
        seen = torch.cat([observation[name] for name in self.groups], dim=-1)
        return ss.Decision(self.policy(seen).tanh(), memory)
