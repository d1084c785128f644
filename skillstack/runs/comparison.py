"""Finding runs, sorting them into groups that differ only by seed, and reading their curves."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from skillstack.reports.curves import Curve
from skillstack.runs.folder import RunFolder
from skillstack.runs.settings import Config, flatten, what_it_learns

MAX_KEYS_IN_LABEL = 2


def find_runs(paths: Iterable[Path]) -> list[RunFolder]:
    """A folder that is no run stands for the runs inside it, as a sweep leaves them."""
    found = {}
    for path in paths:
        inside = [each.parent.parent for each in sorted(path.expanduser().rglob("checkpoints/*"))]
        runs = [RunFolder(each) for each in ([path] if RunFolder(path).exists else inside)]
        for run in [each for each in runs if each.exists] or [RunFolder(path)]:
            found[run.path.resolve()] = run
    return list(found.values())


def grouped(runs: Iterable[RunFolder]) -> dict[str, list[RunFolder]]:
    """A label is the settings that tell groups apart or, if those are many, the runs' names."""
    members, settings = defaultdict(list), {}
    for run in runs:
        own = _settings(run.read_config())
        members[key := repr(sorted(own.items()))].append(run)
        settings[key] = own
    keys = dict.fromkeys(key for each in settings.values() for key in each)
    varied = [key for key in keys if len({each.get(key) for each in settings.values()}) > 1]
    groups: dict[str, list[RunFolder]] = {}
    for key, group in members.items():
        label = re.sub(r"[/_-]*\d+$", "", str(group[0].path))  # without a seed or a job's number
        if 0 < len(varied) <= MAX_KEYS_IN_LABEL:
            label = ", ".join(f"{name}={settings[key].get(name)}" for name in varied)
        groups[label if label and label not in groups else f"{group[0].path}, ..."] = group
    return groups


def read_curves(run: RunFolder) -> dict[str, Curve]:
    if not run.events.is_dir():
        return {}
    events, curves = EventAccumulator(str(run.events), {"scalars": 0}).Reload(), {}
    for tag in events.Tags()["scalars"]:
        # The later value wins where a resumed run has logged a step again.
        if points := {each.step: each.value for each in events.Scalars(tag)}:
            curves[tag] = Curve(*np.array(sorted(points.items())).T)
    return curves


def _settings(config: Config) -> dict[str, str]:
    """Each seed may have loaded the skills of its own seed."""
    pairs = flatten(what_it_learns(config))
    return {key: str(value) for key, value in pairs if key != "seed" and not key.endswith(".load")}
