"""`skillstack export`."""

from argparse import Namespace

from skillstack.commands.stored_run import open_policy
from skillstack.runs.deployment import robot_metadata
from skillstack.runs.folder import RunFolder
from skillstack.runs.onnx_export import export


def run(arguments: Namespace) -> None:
    stack, metadata = open_policy(arguments, "cpu").stack, robot_metadata(RunFolder(arguments.run))
    print(*export(stack, arguments.out, metadata), sep="\n")
    if metadata:
        print(f"Its metadata describes the robot: {', '.join(metadata)}.")
    print(f"Wrote {arguments.out}")
