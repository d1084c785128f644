"""`skillstack export`."""

from argparse import Namespace

from skillstack.commands.stored_run import open_policy
from skillstack.runs.onnx_export import export


def run(arguments: Namespace) -> None:
    stack = open_policy(arguments, "cpu").stack
    print(*export(stack, arguments.out), f"Wrote {arguments.out}", sep="\n")
