"""One measurement of one method on one seed, which runs the command as a user does."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Figures = dict[str, float]
COMMAND = [sys.executable, "-m", "skillstack"]


@dataclass(frozen=True)
class Trial:
    runs: Path
    benchmark: str
    method: str
    seed: int
    device: str = "cpu"
    overrides: Sequence[str] = ()

    @property
    def run(self) -> Path:
        return self.runs / self.benchmark / re.sub(r"\W+", "_", self.method) / str(self.seed)

    def train(self, *settings: str) -> Figures:
        """The wall time, processor time and peak memory of the whole command, start-up included."""
        if self.run.exists():
            sys.exit(f"{self.run} exists, and would only be resumed. Delete it, or use --runs.")
        own = [f"run_dir='{self.run}'", f"seed={self.seed}", f"device={self.device}"]
        start = time.monotonic()
        command = [*COMMAND, "train", *own, *settings, *self.overrides]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
        if status:
            sys.exit(f"Training {self.run} failed.")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return {
            "seconds": time.monotonic() - start,
            "processor_seconds": usage.ru_utime + usage.ru_stime,
            "peak_mb": peak_bytes / 1e6,
        }


def evaluate(run: Path) -> Figures:
    # Not seed 0, whose episodes are the ones that training shows.
    return json.loads(subprocess.check_output([*COMMAND, "eval", run, "--json", "--seed", "1"]))


def trained(
    settings: str, measure: Callable[[Path], Figures] = evaluate
) -> Callable[[Trial], Figures]:
    """The method that trains with `settings`, separated by spaces, and measures the run."""
    return lambda trial: trial.train(*settings.split()) | measure(trial.run)
