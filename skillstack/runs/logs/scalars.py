"""Finding runs, and reading their curves."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from skillstack.core.reading import check_file, check_size
from skillstack.reports.curves import Curve
from skillstack.runs.store.checkpoint import reading
from skillstack.runs.store.folder import RunFolder

MAX_LOG_BYTES = 1_000_000_000


def find_runs(paths: Iterable[Path]) -> list[RunFolder]:
    """A folder that is no run stands for the runs inside it, as a sweep leaves them."""
    found = {}
    for path in paths:
        inside = [each.parent.parent for each in sorted(path.expanduser().rglob("checkpoints/*"))]
        runs = [RunFolder(each) for each in ([path] if RunFolder(path).exists else inside)]
        for run in [each for each in runs if each.exists] or [RunFolder(path)]:
            found[run.path.resolve()] = run
    return list(found.values())


def read_curves(run: RunFolder) -> dict[str, Curve]:
    if not run.events.is_dir():
        return {}
    with reading(run.events):
        files = [check_file(each, MAX_LOG_BYTES) for each in run.events.glob("*tfevents*")]
        check_size(run.events, sum(each.stat().st_size for each in files), MAX_LOG_BYTES)
        events, curves = EventAccumulator(str(run.events), {"scalars": 0}).Reload(), {}
    for tag in events.Tags()["scalars"]:
        # The later value wins where a resumed run has logged a step again.
        if points := {each.step: each.value for each in events.Scalars(tag)}:
            curves[tag] = Curve(*np.array(sorted(points.items())).T)
    return curves
