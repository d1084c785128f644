"""`skillstack export`."""

import json
from argparse import Namespace

from skillstack.core.spaces import Joystick
from skillstack.core.threads import use_threads
from skillstack.runs.building.embodiments import servos_of
from skillstack.runs.config.trust import Trust
from skillstack.runs.loading import open_stack
from skillstack.runs.onnx_export import export
from skillstack.runs.store.checkpoint import reading


def run(arguments: Namespace) -> None:
    stored = open_stack(arguments.run, "cpu", Trust(arguments.trust))
    use_threads(stored.config["threads"])
    with reading(stored.checkpoint.path):
        if servos := servos_of(stored.checkpoint):
            servos["rate"] /= stored.config["env"]["action_repeat"]
    if servos and isinstance(command := stored.stack.top.interface.command, Joystick):
        servos["command_limits"] = command.high
    metadata = {key: json.dumps(value) for key, value in servos.items()}
    print(*export(stored.stack, arguments.out, metadata), sep="\n")
    if metadata:
        print(f"Its metadata describes the robot: {', '.join(metadata)}.")
    print(f"Wrote {arguments.out}")
