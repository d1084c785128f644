"""Opening the run that `eval`, `play` or `compare` was given."""

import sys
from argparse import Namespace

from skillstack.commands.failures import keep_mujoco_log_off_disk
from skillstack.core.threads import use_threads
from skillstack.runs.loading import Run, open_run
from skillstack.runs.untrained import within_warm_up


def open_with_environment(arguments: Namespace) -> Run:
    """The run's environment can then be made."""
    keep_mujoco_log_off_disk()
    run = open_run(arguments.run, arguments.device, arguments.trust)
    use_threads(run.config["threads"])
    for warning in within_warm_up(run.stack.levels):
        print(f"Warning: {warning}", file=sys.stderr)
    return run
