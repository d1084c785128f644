"""What `skillstack robot` and `skillstack train` say of a robot."""

from skillstack.sim.joint_table import joint_table
from skillstack.sim.legged.robot import LeggedRobot
from skillstack.sim.legged.servos import GUESSED_TORQUE

PER_JOINT = (
    *("pose", "action_range", "stiffness", "damping"),
    *("torque_limit", "armature", "lag", "speed_limit"),
)


def mass(robot: LeggedRobot) -> float:
    return float(robot.alone.body_mass.sum())


def remedy(robot: LeggedRobot) -> str:
    """For one that does not stand."""
    enough = GUESSED_TORQUE * mass(robot) * -robot.alone.opt.gravity[2] * robot.leg_length
    if len(robot.settings.feet) < 3:
        return "A biped must balance, and may still learn to."
    if min(robot.settings.torque_limit) < enough / 2:
        advice = f"Its weight calls for about torque_limit={enough:.2g}"
    else:
        advice = (
            f"Give it another pose, as in 'pose={{knee:-1.5}}', or about stiffness={enough:.2g}"
        )
    return (
        f"{advice}. `skillstack robot FILE KEY=VALUE` tries that, and `train` takes "
        "env.kwargs.KEY=VALUE."
    )


def describe(robot: LeggedRobot) -> str:
    settings = robot.settings
    facts = {
        "mass": f"{mass(robot):.3g} kg",
        "leg length": f"{robot.leg_length:.3f} m",
        "stands": f"no: {robot.flaw}"
        if robot.flaw
        else f"yes, with its trunk at {robot.standing[2]:.3f} m",
        "feet": ", ".join(settings.feet),
        "wheels": ", ".join(settings.wheels),
        "sensors": ", ".join(robot.scene.own_sensors),
        "scan": f"{len(settings.scan)} heights" if settings.scan else "",
        "clock": f"{settings.clock:g} strides a second" if settings.clock else "",
        "rate": f"{settings.rate:g} Hz",
        "timestep": f"{settings.timestep:.3g} s",
        "fall_height": f"{settings.fall_height:.3f} m",
        "fall_tilt": f"{settings.fall_tilt:g} degrees",
    }
    table = joint_table(settings.joints, {key: getattr(settings, key) for key in PER_JOINT})
    lines = [f"{key:<13}{value}" for key, value in facts.items() if value]
    return "\n".join([*lines, "", table, "", *robot.notes])
