"""Opening the run that `eval`, `play` or `export` was given."""

from argparse import Namespace

from skillstack.core.threads import use_threads
from skillstack.core.user_modules import make_importable
from skillstack.runs.folder import RunFolder
from skillstack.runs.loading import HOW_TO_TRUST, Run, open_run
from skillstack.runs.named_code import environment_modules, part_modules, refuse_code_in_run


def open_policy(arguments: Namespace, device: str) -> Run:
    config = RunFolder(arguments.run).read_config()
    if arguments.trust:
        make_importable(part_modules(config))
    use_threads(config["threads"])
    return open_run(arguments.run, device, arguments.trust)


def open_with_environment(arguments: Namespace) -> Run:
    """The run's environment can then be made."""
    run = open_policy(arguments, arguments.device)
    if not arguments.trust:
        refuse_code_in_run(run.config, RunFolder(arguments.run).path, HOW_TO_TRUST)
    make_importable(environment_modules(run.config))
    return run
