"""`skillstack compare`."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence

from skillstack.commands.eval import evaluated
from skillstack.core.errors import SkillstackError, located, suggestion
from skillstack.reports.tables import FORMATS, Table
from skillstack.runs.logs.scalars import find_runs
from skillstack.runs.methods import grouped
from skillstack.runs.store.folder import RunFolder

# What skills are judged by. The environment's return says nothing of them.
OF_SKILLS = ["coverage", "distance_mean", "worst_sector_distance"]
OF_TASKS = ["return_mean", "success_rate"]
OF_COMMANDS = ["tracking_error", "arrival_rate", "speed_error", "joint_error_degrees"]


def run(arguments: Namespace) -> None:
    given = [x for x in ("episodes", "max_steps") if getattr(arguments, x) is not None]
    methods = grouped(
        find_runs(arguments.runs), arguments.label, [f"evaluation.{x}" for x in given]
    )
    results = {
        name: {str(run.path): _measured(run, arguments) for run in runs}
        for name, runs in methods.items()
    }
    for name, runs in methods.items():
        seeds = [run.read_config()["seed"] for run in runs]
        if len(set(seeds)) < len(seeds):
            _warn(f"The runs of {name} repeat a seed, so its interval may be too narrow.")
    every = [metrics for runs in results.values() for metrics in runs.values()]
    table = Table(results, _metrics(arguments.metric, every), arguments.statistic)
    print(FORMATS["json" if arguments.json else arguments.format](table))


def _measured(run: RunFolder, arguments: Namespace) -> dict[str, float]:
    with located(str(run.path)):
        metrics = evaluated(Namespace(**vars(arguments), run=run.path), f"{run.path}: ")
    if (steps := metrics["env_steps"]) < (planned := run.read_config()["steps"]):
        _warn(f"{run.path} has trained for only {steps:,} of its {planned:,} steps.")
    return metrics


def _metrics(asked: Sequence[str] | None, runs: Sequence[Mapping[str, float]]) -> list[str]:
    known = list(dict.fromkeys(name for metrics in runs for name in metrics))
    chosen = [name.removeprefix("evaluation/") for name in asked or ()]  # as `plot` calls them
    for name in chosen:
        if name not in known:
            advice = suggestion(name, known) or f" They have {', '.join(known)}."
            raise SkillstackError(f"No run has the metric '{name}'.{advice}")
    only_skills = all("distance_mean" in metrics for metrics in runs)
    usual = [*OF_SKILLS, *([] if only_skills else OF_TASKS), *OF_COMMANDS]
    return chosen or [name for name in usual if name in known]


def _warn(text: str) -> None:
    print(f"Warning: {text}", file=sys.stderr)
