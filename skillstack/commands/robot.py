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
from skillstack.core.settings import checked
from skillstack.core.writing import replacing
from skillstack.reports import opengl


def run(arguments: Namespace) -> None:
    has_opengl = opengl.choose_backend()  # before MuJoCo is imported
    from skillstack.sim.arm.arm import holds_an_arm

    overrides = _overrides(arguments.settings)
    picture = arguments.out / f"{Path(arguments.file).stem}.png"
    examine = _arm if holds_an_arm(arguments.file) else _legged
    report, text, figure = examine(arguments.file, overrides, has_opengl)
    with replacing(picture) as draft:
        figure.savefig(draft, dpi=100)
    report = {"file": arguments.file, **report, "picture": str(picture)}
    print(json.dumps(report) if arguments.json else f"{text}\nWrote {picture}")


def _arm(file: str, overrides: dict[str, Any], has_opengl: bool) -> tuple[dict[str, Any], str, Any]:
    from skillstack.envs.builtin.grip_check import try_grip
    from skillstack.reports.robot_picture import arm_picture
    from skillstack.sim.arm.arm import load_arm
    from skillstack.sim.arm.description import describe

    arm = load_arm(file, 1, overrides.pop("scene", None), overrides)
    flaw, qpos = try_grip(arm)
    if flaw:
        print(
            f"Warning: It cannot hold its object: {flaw}. Try another cube=SIDE.", file=sys.stderr
        )
    text = f"{'grips':<13}{f'no: {flaw}' if flaw else 'yes, it holds a cube'}\n{describe(arm)}"
    return {"holds": not flaw, **asdict(arm.settings)}, text, arm_picture(arm, qpos, has_opengl)


def _legged(
    file: str, overrides: dict[str, Any], has_opengl: bool
) -> tuple[dict[str, Any], str, Any]:
    from skillstack.reports.robot_picture import standing_picture
    from skillstack.sim.legged.description import describe, mass, remedy
    from skillstack.sim.legged.robot import load_robot
    from skillstack.sim.legged.worlds import Terrain, in_world

    scene, terrain = overrides.pop("scene", None), overrides.pop("terrain", None)
    alone = load_robot(file, overrides)
    robot = in_world(alone, scene, checked(Terrain | None, "terrain", terrain))
    report = {
        "mass": mass(robot),
        "height": float(robot.standing[2]),
        "leg_length": robot.leg_length,
        "stands": robot.stands,
        **asdict(robot.settings),
        "notes": robot.notes,
    }
    if not robot.stands:
        print(
            "Warning: It does not stand when its servos only hold the pose: "
            f"{robot.flaw}. {remedy(robot)}",
            file=sys.stderr,
        )
    return report, describe(robot), standing_picture(alone, has_opengl)


def _overrides(typed: list[str]) -> dict[str, Any]:
    """In the syntax of `train`, so that a setting can be copied there."""
    try:
        parsed = OverridesParser.create().parse_overrides(typed)
    except HydraException as error:
        raise SkillstackError(f"A setting must be KEY=VALUE, as in rate=50. {error}") from error
    if several := [each.input_line for each in parsed if each.is_sweep_override()]:
        raise SkillstackError(f"Put the list in {several[0]} in square brackets.")
    return {each.key_or_group.removeprefix("env.kwargs."): each.value() for each in parsed}
