"""A body's left-right symmetry, as its environment describes it."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from skillstack.core.errors import SkillstackError


def read_mirrors(learner: str, metadata: Mapping[str, Any], like: Tensor) -> dict[str, Tensor]:
    """The metadata's `mirror`: a matrix for the `action`, and one for each group that a reflection
    changes. It is None for a lopsided robot, and the result is then empty."""
    if "mirror" not in metadata:
        raise SkillstackError(
            f"{learner} must be the bottom level, in an environment whose metadata has a "
            "`mirror`, such as a legged robot's or a humanoid's."
        )
    return {name: torch.tensor(each).to(like) for name, each in (metadata["mirror"] or {}).items()}
