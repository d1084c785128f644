"""How training episodes start and end while a level imitates clips (Peng et al. 2018)."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from skillstack.core.settings import Count, Fraction, Settings
from skillstack.motion.reference import Reference
from skillstack.motion.screening import Body


@dataclass(frozen=True)
class MotionTaskSettings(Settings):
    start_probability: Fraction = 0.8
    """That a training episode starts in a state from the clips."""
    max_rejections: Count | None = None
    """End a training episode after so many transitions in a row that the discriminator rejects."""
    rejection_threshold: Fraction = 0.1
    """It rejects those whose probability of being an expert's is below this."""


@dataclass(frozen=True)
class MotionTask:
    """Reference state initialisation and early termination, in any MuJoCo environment.

    on_clips: is given the clips' features, once they have been read.
    """

    reference: Reference
    settings: MotionTaskSettings
    on_clips: Callable[[Tensor], None]

    def prepare(self, make_body: Callable[[], Body]) -> None:
        """Retarget the clips to the environment's body, unless a stored level has brought them."""
        if not len(self.reference.clip):
            for warning in self.reference.read(make_body()):
                print(f"Warning: {warning}", file=sys.stderr)
            self.on_clips(self.reference.features)

    def starts(self, count: int) -> tuple[Tensor, Tensor, Tensor] | None:
        """Of `count` new episodes: a mask of those that start in a clip, and qpos and qvel."""
        if self.settings.start_probability == 0:
            return None
        frames = self.reference.draw(count)
        chosen = torch.rand(count) < self.settings.start_probability
        return chosen, self.reference.qpos[frames].cpu(), self.reference.qvel[frames].cpu()

    def rejections(self, before: Tensor, logit: Tensor, judged: Tensor) -> Tensor:
        """How many transitions in a row each episode has had rejected, up to those of `logit`."""
        if self.settings.max_rejections is None:
            return before
        rejected = judged & (logit.sigmoid() < self.settings.rejection_threshold)
        return (before + 1) * rejected.cpu()  # the environment must know now, so this waits

    def terminates(self, rejections: Tensor) -> Tensor:
        return rejections >= (self.settings.max_rejections or torch.inf)
