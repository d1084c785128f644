"""What the user sees of a run in progress: a bar, warnings, TensorBoard and another logger."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from skillstack.levels.part import Metrics
from skillstack.runs.config.keys import Config
from skillstack.runs.config.run_steps import total_steps
from skillstack.runs.logs.loggers import ExtraLog
from skillstack.runs.store.folder import RunFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS_PER_RUN = 200
MAX_STEPS_PER_POINT = 10_000


class Monitor:
    def __init__(self, folder: RunFolder, config: Config, start: int):
        total = total_steps(config)
        # Events past the checkpoint that a run resumes from belong to steps that were lost.
        self._writer = SummaryWriter(
            str(folder.subfolder(folder.events.name)), purge_step=start + 1
        )
        self._bar = tqdm(
            total=total,
            initial=start,
            unit="step",
            unit_scale=True,
            smoothing=0,
            mininterval=0.5 if sys.stderr.isatty() else 15,
            disable=start >= total,
        )
        self._period = min(total / POINTS_PER_RUN, MAX_STEPS_PER_POINT)
        self._steps = self._logged_at = start
        self._pending: dict[str, list[Tensor]] = defaultdict(list)
        self._warned: set[str] = set()
        self._extra = ExtraLog(folder, config, start, lambda text: self.warn([text]))

    def record(self, steps: int, metrics: Metrics) -> bool:
        """Take one step's metrics. True if their means since the last point were written."""
        self._bar.update(min(steps, self._bar.total) - self._bar.n)
        self._steps = steps
        for name, value in metrics.items():
            self._pending[name].append(value.flatten())
        if steps - self._logged_at < self._period:
            return False
        self._write_means()
        return True

    def warn(self, concerns: Iterable[str]) -> None:
        """Print each concern once."""
        for concern in sorted(set(concerns) - self._warned):
            self._warned.add(concern)
            self._bar.write(f"Warning at step {self._steps}: {concern}", file=sys.stderr)
            self._writer.add_text("warnings", concern, self._steps)

    def evaluation(self, metrics: Mapping[str, float], plot: "Figure") -> None:
        shown = {name: value for name, value in metrics.items() if name != "episodes"}
        self._write({f"evaluation/{name}": value for name, value in shown.items()})
        self._extra.plot(plot, self._steps)
        self._writer.add_figure("evaluation/episodes", plot, self._steps)
        line = ", ".join(f"{name} {value:.3g}" for name, value in shown.items())
        self._bar.write(f"Step {self._steps}: {line}", file=sys.stderr)

    def close(self) -> None:
        self._write_means()
        self._extra.close()
        self._bar.close()
        self._writer.close()

    def _write_means(self) -> None:
        self._write({name: torch.cat(x).mean().item() for name, x in self._pending.items()})
        self._pending.clear()
        self._logged_at = self._steps

    def _write(self, scalars: dict[str, float]) -> None:
        for name, value in scalars.items():
            self._writer.add_scalar(name, value, self._steps)
        self._extra.scalars(scalars, self._steps)
