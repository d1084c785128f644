"""The schema of a transition: one decision of one level, from its start to its end.

At the bottom level a transition is one environment step. Above it, it lasts until the level below
gives control back, as an option does in a semi-Markov decision process.

Stored in replay:

    observation        the groups that the level reads, when it decided: s
    command            what the level above, or the skill prior, had asked of it: z
    action             what it chose: a
    next_observation   the groups when the decision ended, before any reset: s'
    duration           environment steps that the decision lasted: k
    env_reward         sum_{t<k} discount^t r_t, of the environment's rewards. NaN in a data set
                       that lacks them
    terminated         the episode ended in a terminal state
    truncated          the episode was cut off, as by a time limit
    released           the command ended here (option termination), for any reason
    success            the environment reported success in any of its steps
    notes              whatever the learner kept of how it acted, such as a log-probability
    serial             its number in replay

Added whenever it is sampled:

    reward             the sum of the objectives' rewards, as they are now
    discount           discount^k, or 0 if terminated: the factor on the value of s'
    valid              false where a sampled sequence has run past the end of its command
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import torch
from tensordict import TensorDict
from torch import Tensor

# A batch of them. While acting it is nested dictionaries, which are quicker to build than the
# TensorDict that learners and objectives are given.
Transitions: TypeAlias = TensorDict | dict[str, Any]
SIDES = "observation", "next_observation"
NO_TRANSITION = -1  # in place of the index of one


def concatenated(batches: Sequence[Transitions], size: int) -> TensorDict:
    """size: the number of transitions in all."""
    return TensorDict(_concatenated(batches), [size])


def has_next_observation(transitions: TensorDict, groups: Iterable[str]) -> Tensor:
    """False where s' is only a copy of s, so that no model of `groups` should learn from it.

    A copy stands in at an episode's end, if a simulator resets and gives no final observation.
    """
    before, after = (transitions[side] for side in SIDES)
    changed = torch.stack([(before[name] != after[name]).any(-1) for name in groups]).any(0)
    return changed | ~(transitions["terminated"] | transitions["truncated"])


def with_next_observations(transitions: TensorDict) -> TensorDict:
    """A batch of the same size, [batch], in which others take the place of those that lack s'."""
    known = has_next_observation(transitions, transitions["observation"].keys())
    if not len(known) or (known.is_cpu and known.all()):
        return transitions
    own = torch.arange(len(known), device=known.device)
    latest = own.where(known, known.byte().argmax()).cummax(0).values
    return transitions.exclude("serial")[latest]


def _concatenated(nodes: Sequence[Any]) -> Tensor | Mapping[str, Any]:
    if isinstance(nodes[0], Tensor):
        return nodes[0] if len(nodes) == 1 else torch.cat(list(nodes))
    return {key: _concatenated([node[key] for node in nodes]) for key, _ in nodes[0].items()}
