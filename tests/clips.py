"""BVH files of a walk whose joint angles are known, as different tools would save them."""

import os
from pathlib import Path

import numpy as np

SHARED = Path(__file__).parents[2] / "shared"
CAPTURES = Path(os.environ.get("SKILLSTACK_CAPTURES", SHARED / "motions"))
RIGS = {
    "motionbuilder": "{Side}UpLeg {Side}Leg {Side}Foot {Side}ToeBase",
    "mixamo": " ".join("mixamorig:{Side}" + name for name in ("UpLeg", "Leg", "Foot", "ToeBase")),
    "daz": "{s}Thigh {s}Shin {s}Foot {s}Toe",
    "genesis": "{s}ThighBend {s}Shin {s}Foot {s}Toe",
    "max": "{Side}Hip {Side}Knee {Side}Ankle {Side}Toe",
    "biped": "Bip01~{S}~Thigh Bip01~{S}~Calf Bip01~{S}~Foot Bip01~{S}~Toe0",
    "unreal": "thigh_{s} calf_{s} foot_{s} ball_{s}",
    "blender": "thigh.{S} shin.{S} foot.{S} toe.{S}",
    "unity": "Actor_{Side}UpperLeg Actor_{Side}LowerLeg Actor_{Side}Foot Actor_{Side}Toes",
    "smpl": "{side}_hip {side}_knee {side}_ankle {side}_foot",
    "makehuman": "UpLeg_{S} LoLeg_{S} Foot_{S} Toe_{S}",
    "leg is thigh": "{Side}Leg {Side}Shin {Side}Foot {Side}Toe",
    "maya": "{S}_hip_jnt {S}_knee_jnt {S}_ankle_jnt {S}_ball_jnt",
    "french": "Cuisse{S}x Genou{S}x Cheville{S}x Orteil{S}x",
}
# Where a file has the directions forward, left and up.
AXES = {"+y": [[0, 0, 1], [1, 0, 0], [0, 1, 0]], "+z": [[0, -1, 0], [1, 0, 0], [0, 0, 1]]}
SPEED, LEG = 1.2, 0.95
# A joint map for Gymnasium's Humanoid-v5.
HUMANOID = """
leg_length: 0.8
hips: {body: pelvis, at: [0, 0, -0.04]}
segments:
  - {body: torso, along: [0, 0, 1], from: hips, to: head}
  - {body: pelvis, along: [0, 0, 1], from: hips, to: head}
  - {body: torso, along: [0, 1, 0], from: right_hip, to: left_hip}
  - {body: pelvis, along: [0, 1, 0], from: right_hip, to: left_hip}
  - {body: right_thigh, along: [0, 0, -1], from: right_hip, to: right_knee}
  - {body: right_shin, along: [0, 0, -1], from: right_knee, to: right_ankle}
"""


def angles(seconds, side):
    """Degrees of hip flexion and of knee extension, the Walker's positive directions."""
    phase = 2 * np.pi * seconds + (np.pi if side == "left" else 0)
    return 25 * np.sin(phase), -35 + 25 * np.cos(phase + 1)


def bvh(
    rig="motionbuilder",
    *,
    seconds=2,
    rate=60,
    up="+y",
    unit=100,
    order="ZXY",
    heading=0,
    positions=False,
    t_pose=False,
    speed=SPEED,
    arms=False,
):
    """positions: give every joint position channels. heading: degrees to the left.
    t_pose: the number of frames for which one is held first."""
    forward, left, upward = np.array(AXES[up], dtype=float)
    times = np.arange(round(seconds * rate) + 1) / rate
    zero, lines, columns = np.zeros_like(times), [], []

    def joint(kind, name, offset, turn=zero, axis=left, path=None):
        channels = [f"{letter}rotation" for letter in order]
        values = [turn * axis["XYZ".index(letter)] for letter in order]
        if positions or path is not None:
            channels = ["Xposition", "Yposition", "Zposition", *channels]
            values = [*(unit * (offset + zero[:, None] if path is None else path)).T, *values]
        lines.extend([f"{kind} {name}", "{", "  OFFSET " + " ".join(map(str, unit * offset))])
        lines.append(f"  CHANNELS {len(channels)} {' '.join(channels)}")
        columns.extend(values)

    def close(joints):
        lines.extend(["End Site", "{", "  OFFSET " + " ".join(map(str, unit * forward / 20))])
        lines.extend(["}"] * (joints + 1))

    course = np.cos(np.radians(heading)) * forward + np.sin(np.radians(heading)) * left
    path = upward + speed * times[:, None] * course
    joint("ROOT", "Hips", 0 * upward, heading + zero, upward, path)
    joint("JOINT", "Head", 0.6 * upward)
    close(1)
    for side, sign in [("left", 1), ("right", -1)]:
        spelt = RIGS[rig].format(side=side, Side=side.title(), s=side[0], S=side[0].upper())
        hip, knee = angles(times, side)
        offsets = [0.1 * sign * left, -0.45 * upward, -0.5 * upward, 0.15 * forward - 0.05 * upward]
        turns = [-hip, -knee, hip + knee, zero]  # the foot stays level
        for name, offset, turn in zip(spelt.split(), offsets, turns, strict=True):
            joint("JOINT", name.replace("~", " "), offset, turn)
        close(4)
        if arms:
            joint("JOINT", f"{side}_shoulder", 0.2 * sign * left + 0.45 * upward, hip / 2)
            joint("JOINT", f"{side}_elbow", -0.3 * upward, zero - 20)
            joint("JOINT", f"{side}_wrist", -0.25 * upward)
            close(3)
    table = np.stack(columns, axis=1)
    if t_pose:
        table = np.concatenate([*[0 * table[:1]] * t_pose, table])
    motion = ["}", "MOTION", f"Frames: {len(table)}", f"Frame Time: {1 / rate:.7f}"]
    frames = [" ".join(f"{value:.6f}" for value in row) for row in table]
    return "\n".join(["HIERARCHY", *lines, *motion, *frames, ""])


def saved(folder, text=None, name="walk.bvh"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((bvh() if text is None else text).encode())
    return path
