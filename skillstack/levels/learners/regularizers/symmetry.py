"""The mirror-symmetry loss (Yu, Turk and Liu 2018)."""

from collections.abc import Mapping

from torch import Tensor

from skillstack.core.schedules import Schedule
from skillstack.levels.interface import Interface
from skillstack.levels.learners.regularizers.regularizer import Actions, Regularizer
from skillstack.levels.symmetry import MirrorMap, Symmetry


class MirrorSymmetry(Regularizer):
    """‖π(M s, M z) - M π(s, z)‖², where the maps of M are those of a `Symmetry`.

    Without a map for it, the command stays as it is.
    """

    def __init__(
        self,
        interface: Interface,
        *,
        observation: Mapping[str, MirrorMap],
        action: MirrorMap,
        command: MirrorMap | None = None,
        weight: Schedule = 1.0,
    ):
        super().__init__(interface, weight=weight)
        vectors = {x: n for x, n in interface.observations.items() if x not in interface.images}
        mirror = Symmetry(observation, action, command or {}).mirror(interface.seeing(vectors))
        assert mirror is not None
        self.mirror = mirror

    def loss(self, actions: Actions) -> Tensor:
        seen = dict(actions.rows["observation"].items())
        mirrored = actions.at(
            seen | self.mirror.observation(seen), self.mirror.commands(actions.rows["command"])
        )
        return (mirrored - actions.now @ self.mirror.action.T).square().sum(-1).mean()
