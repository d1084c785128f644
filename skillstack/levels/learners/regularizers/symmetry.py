"""The mirror-symmetry loss (Yu, Turk and Liu 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor

from skillstack.core.settings import Settings, takes_settings
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import Actions, Regularizer, Weighted
from skillstack.levels.symmetry import MirrorMap, Symmetry


@dataclass(frozen=True)
class MirrorMaps(Settings):
    observation: Mapping[str, MirrorMap]
    """A map for each group that a reflection changes: {swap: [[0, 3], [1, 4]], negate: [2]}, or
    {matrix: ROWS}."""
    action: MirrorMap
    """Actions are negated about the middle of their range."""
    command: MirrorMap | None = None


class MirrorSymmetry(Regularizer):
    """‖π(M s, M z) - M π(s, z)‖², where the maps of M are those of a `Symmetry`.

    Without a map for it, the command stays as it is.
    """

    @takes_settings
    def __init__(self, interface: Interface, maps: MirrorMaps, settings: Weighted):
        super().__init__(interface, settings)
        vectors = {x: n for x, n in interface.observations.items() if x not in interface.images}
        mirror = Symmetry(maps.observation, maps.action, maps.command or {}).mirror(
            interface.seeing(vectors)
        )
        assert mirror is not None
        self.mirror = mirror

    def loss(self, actions: Actions) -> Tensor:
        seen = dict(actions.rows["observation"].items())
        mirrored = actions.at(
            seen | self.mirror.observation(seen), self.mirror.commands(actions.rows["command"])
        )
        return (mirrored - actions.now @ self.mirror.action.T).square().sum(-1).mean()
