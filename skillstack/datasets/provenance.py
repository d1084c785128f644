"""What a data set says of how it was made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provenance:
    action_repeat: int = 1  # the simulator's steps in each transition
    has_rewards: bool = True
    rewards_of: str | None = None  # the id of an environment, or the name of a reward function

    def has_rewards_of(self, env_id: str | None) -> bool:
        """Rewards of no stated origin are taken to be any environment's."""
        return self.has_rewards and (env_id is None or self.rewards_of in (None, env_id))
