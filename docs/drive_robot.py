"""Drive an exported policy with MuJoCo and onnxruntime alone: POLICY.onnx ROBOT.xml COUNT.

ROBOT.xml may be a scene that includes the robot. It holds each of COUNT commands for 10 s, and
prints where the robot ends. They point evenly round the circle, and the first is forwards.
"""

import json
import sys

import mujoco
import numpy as np
import onnxruntime

policy = onnxruntime.InferenceSession(sys.argv[1])
meta = {key: json.loads(text) for key, text in policy.get_modelmeta().custom_metadata_map.items()}
sizes = {each.name: each.shape[1] for each in policy.get_inputs()}
pose, kp, kd, reach, lag = (
    np.array(meta[key]) for key in ("pose", "stiffness", "damping", "action_range", "lag")
)
wheels, speed_limit = np.isin(meta["joints"], meta["wheels"]), np.array(meta["speed_limit"])
most_change = np.where((speed_limit > 0) & ~wheels, speed_limit / meta["rate"] / reach, np.inf)

spec = mujoco.MjSpec.from_file(sys.argv[2])
if not spec.worldbody.geoms and len(spec.worldbody.bodies) == 1:
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], conaffinity=1)
model = spec.compile()
model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION  # the torques are applied below
angles = [model.joint(name).qposadr[0] for name in meta["joints"]]
dofs = [model.joint(name).dofadr[0] for name in meta["joints"]]
model.dof_armature[dofs] = meta["armature"]
trunk = model.body(model.body_rootid[model.joint(meta["joints"][0]).bodyid[0]])
root = model.jnt_qposadr[trunk.jntadr[0]] + np.arange(7)  # other bodies may come before it
spin = trunk.dofadr[0] + np.arange(3, 6)
# Rays see group 0, which is made all that is fixed and solid.
model.geom_group = (model.body_treeid[model.geom_bodyid] >= 0) | (
    model.geom_conaffinity + model.geom_contype == 0
)


def rotated(vector, quaternion):
    mujoco.mju_rotVecQuat(result := np.zeros(3), np.array(vector, float), quaternion)
    return result


def above_ground(data, point, headroom):
    """The height of a point above whatever is below, or up to `headroom` above it."""
    down, groups = np.array([0.0, 0, -1]), np.eye(6, dtype=np.uint8)[0]
    distance = mujoco.mj_ray(model, data, point - headroom * down, down, groups, 1, -1, None)
    return distance - headroom if distance >= 0 else np.inf


def scan(data):
    nose = rotated(
        rotated([1, 0, 0], meta["root_pose"][3:] * np.array([1, -1, -1, -1])), data.qpos[root[3:]]
    )
    ahead = np.r_[nose[:2], 0] / np.linalg.norm(nose[:2])
    points = data.qpos[root[:3]] + np.array(meta["scan_points"]) @ [
        ahead,
        np.cross([0, 0, 1], ahead),
    ]
    leg = meta["leg_length"]
    return np.clip([above_ground(data, each, leg) for each in points], 0, 2 * leg)


for turn in np.linspace(0, 2 * np.pi, int(sys.argv[3]), endpoint=False):
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    start = data.site("start").xpos.copy() if spec.site("start") else np.r_[data.qpos[root[:2]], 0]
    start[2] -= np.nan_to_num(above_ground(data, start, meta["root_pose"][2]), posinf=0)
    data.qpos[root], data.qpos[angles] = meta["root_pose"] + np.r_[start, 0, 0, 0, 0], pose
    command = np.array([np.cos(turn), np.sin(turn)])
    if sizes["command"] == 3:  # a joystick's, at half of its limits and with no yaw rate
        command = np.r_[command, 0] * meta["command_limits"] / 2
    action, target, state = 0 * pose, pose, np.zeros((1, sizes["state"]), np.float32)
    for step in range(1, round(10 * meta["rate"]) + 1):
        gravity = rotated([0, 0, -1], data.qpos[root[3:]] * [1, -1, -1, -1])
        body = np.r_[
            (data.qpos[angles] - pose) * ~wheels, data.qvel[dofs], gravity, data.qvel[spin], action
        ]
        inputs = {"observation.body": [body], "command": [command], "state": state}
        inputs |= {"observation.scan": [scan(data)]} if "observation.scan" in sizes else {}
        if "observation.clock" in sizes:
            phase = 2 * np.pi * meta["clock"] * data.time
            inputs["observation.clock"] = [[np.cos(phase), np.sin(phase)]]
        (wanted,), state = policy.run(None, {name: np.float32(x) for name, x in inputs.items()})
        action = wanted.clip(action - most_change, action + most_change)
        while data.time < step / meta["rate"] - 1e-9:
            aim = np.clip(pose + reach * action, meta["min_target"], meta["max_target"])
            target = aim + (target - aim) * np.exp(-model.opt.timestep / lag.clip(1e-9))
            torque = kp * (target - data.qpos[angles]) + kd * (
                wheels * reach * action - data.qvel[dofs]
            )
            data.qfrc_applied[dofs] = torque.clip(meta["min_torque"], meta["torque_limit"])
            mujoco.mj_step(model, data)
    print(f"command {command.round(2)} ends at x, y = {data.qpos[root[:2]].round(2)} m")
