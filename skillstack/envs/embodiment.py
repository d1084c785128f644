"""The body that a policy controls, and at what rate. A policy is of no use on another."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

JOINT = 0  # MuJoCo's type of transmission
Robot = Mapping[str, list[float]]  # a MuJoCo model's numbers, by what they describe


@dataclass(frozen=True)
class Embodiment:
    """Its fields are stored with a run, as JSON. What an environment does not show is left out."""

    action_repeat: int = 1
    rate: float | None = None  # the environment's steps a second, before any repeat
    robots: Sequence[Robot] = ()  # several, if tasks differ in theirs
    servos: Mapping[str, Any] = field(default_factory=dict)  # what deploying the policy needs

    @classmethod
    def of(cls, envs: Sequence[Any], action_repeat: int) -> "Embodiment":
        """envs: one single environment for each task, or one vector environment."""
        own = [getattr(env, "unwrapped", env) for env in envs]
        models = [getattr(each, "model", None) for each in own]
        robots = _distinct([_robot(x) for x in models if hasattr(x, "actuator_trnid")])
        servos = _distinct([(getattr(x, "metadata", None) or {}).get("servos", {}) for x in own])
        dt = getattr(own[0], "dt", None)
        rate = round(1 / dt, 6) if isinstance(dt, float) and dt > 0 else None
        return cls(action_repeat, rate, robots, servos[0] if len(servos) == 1 else {})

    def differences(self, now: "Embodiment") -> Iterator[str]:
        """Phrases for the user, on where `now` is not what a policy of this one expects."""
        if self.action_repeat != now.action_repeat:
            yield f"env.action_repeat was {self.action_repeat} and is now {now.action_repeat}"
        if self.rate and now.rate and not np.isclose(self.rate, now.rate, rtol=1e-3):
            yield f"the control rate was {self.rate:g} Hz and is now {now.rate:g}"
        for robot in now.robots if self.robots else ():
            if unlike := min((_unlike(each, robot) for each in self.robots), key=len):
                yield f"the robot differs in its {', '.join(unlike)}"
                break


def _robot(model: Any) -> Robot:
    """Of the bodies that the actuators move, without the floor, objects or contact settings."""
    joints = model.actuator_trnid[model.actuator_trntype == JOINT, 0]
    roots = model.body_rootid[model.jnt_bodyid[joints] if len(joints) else model.jnt_bodyid]
    bodies = np.isin(model.body_rootid, roots)
    links = bodies & (model.body_parentid > 0)  # where the trunk starts is no part of the body
    own, dofs = bodies[model.jnt_bodyid], bodies[model.dof_bodyid]
    numbers = {
        "masses": [model.body_mass[bodies]],
        "shape": [model.body_pos[links], model.body_quat[links], model.jnt_axis[own]],
        "joints": [model.jnt_range[own], model.dof_damping[dofs], model.dof_armature[dofs]],
        "pose": [model.actuator_biasprm[:, 0] / model.actuator_biasprm[:, 1].clip(max=-1e-9)],
        "actuators": [
            joints - np.argmax(own),
            model.actuator_gear[:, 0],
            model.actuator_gainprm[:, 0],
            model.actuator_biasprm[:, 1:3],
            model.actuator_forcerange,
        ],
    }
    return {
        name: [float(f"{x:.5g}") + 0.0 for part in parts for x in part.flat]
        for name, parts in numbers.items()
    }


def _unlike(one: Robot, other: Robot) -> list[str]:
    return [
        name
        for name, numbers in other.items()
        if len(one.get(name, ())) != len(numbers) or not np.allclose(one[name], numbers, 1e-3, 1e-5)
    ]


def _distinct(values: list[Any]) -> list[Any]:
    return list({json.dumps(each): each for each in values}.values())
