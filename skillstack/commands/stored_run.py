"""Opening the run that `eval`, `play` or `export` was given."""

from argparse import Namespace
from dataclasses import replace

from skillstack.commands.failures import keep_mujoco_log_off_disk
from skillstack.core.threads import use_threads
from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import Run, open_run
from skillstack.runs.origin import with_its_files
from skillstack.runs.trust import Trust


def open_policy(arguments: Namespace, device: str) -> Run:
    run = open_run(arguments.run, device, Trust(arguments.trust))
    use_threads(run.config["threads"])
    return run


def open_with_environment(arguments: Namespace) -> Run:
    """The run's environment can then be made."""
    keep_mujoco_log_off_disk()
    run, folder = open_policy(arguments, arguments.device), RunFolder(arguments.run)
    Trust(arguments.trust).admit_environment(run.config, folder.path)
    return replace(run, config=with_its_files(run.config, folder))
