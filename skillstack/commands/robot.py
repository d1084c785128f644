"""`skillstack robot`."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from skillstack.core.errors import SkillstackError
from skillstack.core.writing import replacing
from skillstack.reports import opengl

PER_JOINT = "pose", "action_range", "stiffness", "damping", "torque_limit"
FALLS = (
    "It falls over when its servos only hold the pose. A biped must balance, and may still learn "
    "to. Otherwise give it another pose, or a higher stiffness or torque_limit."
)


def run(arguments: Namespace) -> None:
    has_opengl = opengl.choose_backend()  # before MuJoCo is imported
    from skillstack.sim.legged.robot import load_robot

    robot = load_robot(arguments.file, _overrides(arguments.settings))
    from skillstack.reports.robot_picture import standing_picture

    picture = arguments.out / f"{Path(arguments.file).stem}.png"
    with replacing(picture) as draft:
        standing_picture(robot, has_opengl).savefig(draft, dpi=100)
    report = {
        "file": arguments.file,
        "mass": float(robot.model.body_mass.sum()),
        "height": float(robot.standing[2]),
        "leg_length": robot.leg_length,
        "stands": robot.stands,
        **asdict(robot.settings),
        "notes": robot.notes,
        "picture": str(picture),
    }
    if not robot.stands:
        print(f"Warning: {FALLS}", file=sys.stderr)
    print(json.dumps(report) if arguments.json else _as_text(report))


def _overrides(typed: list[str]) -> dict[str, Any]:
    """In the syntax of `train`, so that a setting can be copied there."""
    try:
        parsed = OverridesParser.create().parse_overrides(typed)
    except HydraException as error:
        raise SkillstackError(f"A setting must be KEY=VALUE, as in rate=50. {error}") from error
    if several := [each.input_line for each in parsed if each.is_sweep_override()]:
        raise SkillstackError(f"Put the list in {several[0]} in square brackets.")
    return {each.key_or_group.removeprefix("env.kwargs."): each.value() for each in parsed}


def _as_text(report: dict[str, Any]) -> str:
    facts = {
        "mass": f"{report['mass']:.1f} kg",
        "stands": f"yes, with its trunk at {report['height']:.3f} m" if report["stands"] else "no",
        "feet": ", ".join(report["feet"]),
        "rate": f"{report['rate']:g} Hz",
        "timestep": f"{report['timestep']:.3g} s",
        "fall_height": f"{report['fall_height']:.3f} m",
        "fall_tilt": f"{report['fall_tilt']:g} degrees",
    }
    width = max(map(len, ["joint", *report["joints"]]))
    table = [f"{'joint':<{width}}" + "".join(f"{key:>14}" for key in PER_JOINT)] + [
        f"{name:<{width}}" + "".join(f"{report[key][index]:>z14.2f}" for key in PER_JOINT)
        for index, name in enumerate(report["joints"])
    ]
    lines = [f"{key:<13}{value}" for key, value in facts.items()]
    return "\n".join([*lines, "", *table, "", *report["notes"], f"Wrote {report['picture']}"])
