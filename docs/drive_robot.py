"""Drive an exported policy with MuJoCo and onnxruntime alone: POLICY.onnx ROBOT.xml SKILLS.

It holds each of so many skills for 10 s, and prints where the robot ends.
"""

import json
import sys

import mujoco
import numpy as np
import onnxruntime

policy = onnxruntime.InferenceSession(sys.argv[1])
meta = {key: json.loads(text) for key, text in policy.get_modelmeta().custom_metadata_map.items()}
pose, kp, kd, limit, reach = (
    np.array(meta[key]) for key in ("pose", "stiffness", "damping", "torque_limit", "action_range")
)
spec = mujoco.MjSpec.from_file(sys.argv[2])
if not any(geom.type == mujoco.mjtGeom.mjGEOM_PLANE for geom in spec.geoms):
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], conaffinity=1)
model = spec.compile()
model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION  # the torques are applied below
angles = [model.joint(name).qposadr[0] for name in meta["joints"]]
dofs = [model.joint(name).dofadr[0] for name in meta["joints"]]
model.dof_armature[dofs] = meta["armature"]
trunk = model.body(model.body_rootid[model.joint(meta["joints"][0]).bodyid[0]])
root = model.jnt_qposadr[trunk.jntadr[0]] + np.arange(7)  # other bodies may come before it
spin = trunk.dofadr[0] + np.arange(3, 6)

for turn in np.linspace(0, 2 * np.pi, int(sys.argv[3]), endpoint=False):
    data = mujoco.MjData(model)
    data.qpos[root], data.qpos[angles] = meta["root_pose"], pose
    skill, action, gravity = np.float32([[np.cos(turn), np.sin(turn)]]), 0 * pose, np.zeros(3)
    state = np.zeros((1, policy.get_inputs()[-1].shape[1]), np.float32)
    for step in range(1, round(10 * meta["rate"]) + 1):
        mujoco.mju_rotVecQuat(
            gravity, np.array([0.0, 0, -1]), data.qpos[root[3:]] * [1, -1, -1, -1]
        )
        body = np.r_[data.qpos[angles] - pose, data.qvel[dofs], gravity, data.qvel[spin], action]
        inputs = {"observation.body": np.float32([body]), "command": skill, "state": state}
        (action,), state = policy.run(None, inputs)
        while data.time < step / meta["rate"] - 1e-9:
            torque = kp * (pose + reach * action - data.qpos[angles]) - kd * data.qvel[dofs]
            data.qfrc_applied[dofs] = torque.clip(-limit, limit)
            mujoco.mj_step(model, data)
    print(f"skill {skill[0].round(2)} ends at x, y = {data.qpos[root[:2]].round(2)} m")
