"""`skillstack plot`."""

import sys
from argparse import Namespace

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.core.writing import replacing
from skillstack.reports.curves import curves_figure, write_curves
from skillstack.runs.logs.scalars import find_runs, read_curves
from skillstack.runs.methods import grouped

# What skills are judged by. The environment's return says nothing of them.
OF_SKILLS = ["evaluation/distance_mean", "evaluation/worst_sector_distance", "evaluation/coverage"]
OF_TASKS = ["evaluation/return_mean", "episode/return", "evaluation/success_rate"]
OF_COMMANDS = ["evaluation/tracking_error", "evaluation/arrival_rate"]


def run(arguments: Namespace) -> None:
    found = {each: read_curves(each) for each in find_runs(arguments.runs)}
    methods = grouped(found, arguments.label, ignored=["steps"])
    groups = {name: [found[each] for each in runs] for name, runs in methods.items()}
    every = [curves for curves in found.values() if curves]
    logged = sorted({tag for curves in every for tag in curves})
    if not logged:
        raise SkillstackError("These runs have logged nothing yet.")
    for folder in (each for each, curves in found.items() if not curves):
        print(f"{folder.path} has logged nothing, and is not drawn.", file=sys.stderr)
    for tag in arguments.metric or ():
        if tag not in logged:
            advice = suggestion(tag, logged) or f" They have {', '.join(logged)}."
            raise SkillstackError(f"No run has logged '{tag}'.{advice}")
    only_skills = all(OF_SKILLS[0] in curves for curves in every)
    usual = [*OF_SKILLS, *([] if only_skills else OF_TASKS), *OF_COMMANDS]
    metrics = arguments.metric or [tag for tag in usual if tag in logged] or logged[:4]
    try:
        with replacing(arguments.out) as draft:
            figure = curves_figure(groups, metrics, arguments.statistic)
            figure.savefig(draft, dpi=130, format=draft.suffix[1:] or "png")
    except ValueError as error:  # an unknown format
        raise SkillstackError(f"{arguments.out}: {error}") from error
    print(f"Wrote {arguments.out}")
    if arguments.data:
        with replacing(arguments.data) as draft:
            write_curves(groups, metrics, arguments.statistic, draft)
        print(f"Wrote {arguments.data}")
