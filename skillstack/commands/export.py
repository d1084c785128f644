"""`skillstack export`."""

from argparse import Namespace

from skillstack.runs.exporting import export
from skillstack.runs.loading import open_run


def run(arguments: Namespace) -> None:
    stack = open_run(arguments.run, "cpu", arguments.trust).stack
    print(*export(stack, arguments.out), f"Wrote {arguments.out}", sep="\n")
