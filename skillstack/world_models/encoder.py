"""From observation groups to TD-MPC2's latent state."""

from torch import Tensor, nn

from skillstack.core.errors import SkillstackError
from skillstack.core.groups import Groups
from skillstack.networks.blocks import SimNorm, mlp
from skillstack.networks.inputs import Inputs


def latent_network(
    inputs: int, width: int, latent_size: int, simplex_size: int, depth: int
) -> nn.Sequential:
    """A network whose output is a latent state."""
    if latent_size % simplex_size:
        raise SkillstackError(
            f"latent_size ({latent_size}) must be a multiple of simplex_size ({simplex_size})."
        )
    layers = mlp(inputs, width, latent_size, depth=depth)
    return layers.extend([nn.LayerNorm(latent_size), SimNorm(simplex_size)])


class Encoder(nn.Module):
    def __init__(self, inputs: Inputs, width: int, latent_size: int, simplex_size: int):
        super().__init__()
        self.groups, self.latent_size, self.simplex_size = inputs.groups, latent_size, simplex_size
        self.inputs = inputs
        self.network = latent_network(inputs.size, width, latent_size, simplex_size, depth=1)

    def observe(self, observation: Groups) -> None:
        self.inputs.observe(observation)

    def forward(self, observation: Groups) -> Tensor:
        return self.network(self.inputs(observation))
