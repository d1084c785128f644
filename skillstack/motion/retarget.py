"""The joint angles with which a MuJoCo body points its segments as a person does."""

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError, suggestion
from skillstack.motion.joint_map import JointMap, Segment
from skillstack.motion.joints import HINGE, SLIDE
from skillstack.motion.keypoints import KeypointClip
from skillstack.motion.skeleton import unit

MAX_ITERATIONS, TOLERANCE, DAMPING = 60, 1e-5, 1e-2
# The pull towards the model's own pose, which settles joints that no segment does.
REST_WEIGHT = 1e-3
# A person has a foot flat on the floor for at least this share of a clip.
STANCE_SHARE = 0.25


def retarget(figure: KeypointClip, joint_map: JointMap, model: "mujoco.MjModel") -> np.ndarray:
    """qpos for each frame, standing on the plane z = 0 and never sunk into it."""
    solver = _Solver(model, joint_map, [_along(each, figure) for each in joint_map.segments])
    directions = [unit(figure[each.end] - figure[each.start]) for each in joint_map.segments]
    hips = joint_map.leg_length * figure["hips"]
    frames = zip(hips, np.stack(directions, axis=1), strict=True)
    poses, lowest = zip(*[solver.solve(*frame) for frame in frames], strict=True)
    sound = np.array(lowest)[~figure.glitches | figure.glitches.all()]
    qpos, floor = np.stack(poses), np.quantile(sound, STANCE_SHARE)
    for pose, bottom in zip(qpos, lowest, strict=True):
        mujoco.mj_integratePos(model, pose, solver.rise, -min(floor, bottom))
    return qpos


def velocities(model: "mujoco.MjModel", qpos: np.ndarray, dt: float) -> np.ndarray:
    """Central differences of frames `dt` apart, one-sided at the ends."""
    qvel = np.zeros((len(qpos), model.nv))
    for frame, row in enumerate(qvel):
        before, after = max(frame - 1, 0), min(frame + 1, len(qpos) - 1)
        mujoco.mj_differentiatePos(model, row, (after - before) * dt, qpos[before], qpos[after])
    return qvel


def bones(
    figure: KeypointClip | None, qpos: np.ndarray, joint_map: JointMap, model: "mujoco.MjModel"
) -> tuple[np.ndarray | None, np.ndarray]:
    """The ends of each segment, of the person and of the body: [frames, segments, 2, 3] in metres.

    The body's start at its own joints, and have the person's lengths, or else those of its geoms.
    """
    segments, person, data = joint_map.segments, None, mujoco.MjData(model)
    lengths = np.array([2 * model.geom_size[model.body(x.body).geomadr].max() for x in segments])
    if figure is not None:
        ends = [np.stack([figure[x.start], figure[x.end]], axis=1) for x in segments]
        person = joint_map.leg_length * np.stack(ends, axis=1)
        lengths = np.linalg.norm(person[0, :, 1] - person[0, :, 0], axis=-1)
    body, hips = np.zeros((len(qpos), len(segments), 2, 3)), data.body(joint_map.hips_body)
    for pose, frame in zip(qpos, body, strict=True):
        data.qpos = pose
        mujoco.mj_kinematics(model, data)
        for bone, segment, length in zip(frame, joint_map.segments, lengths, strict=True):
            part, joint = data.body(segment.body), model.body(segment.body).jntadr[0]
            start = part.xpos if joint < 0 else data.xanchor[joint]
            if segment.start == "hips":
                start = hips.xpos + hips.xmat.reshape(3, 3) @ joint_map.hips_at
            bone[:] = start, start + length * part.xmat.reshape(3, 3) @ segment.along
    return person, body


def _along(segment: Segment, figure: KeypointClip) -> np.ndarray:
    """A flat foot's toe is below its ankle, by an angle that each skeleton has its own of."""
    if not segment.sole:
        return segment.along
    height = figure[segment.start][:, 2]
    standing = height <= np.quantile(height, STANCE_SHARE)
    sine = np.median(unit(figure[segment.end] - figure[segment.start])[standing, 2])
    return unit(np.sqrt(1 - sine**2) * segment.along + [0, 0, sine])


class _Solver:
    """Damped Gauss-Newton within the joints' limits, each frame from the one before."""

    def __init__(self, model: "mujoco.MjModel", joint_map: JointMap, alongs: list[np.ndarray]):
        self.model, self.data = model, mujoco.MjData(model)
        self.hips, self.hips_at = _body(model, joint_map.hips_body), joint_map.hips_at
        self.bodies = [_body(model, segment.body) for segment in joint_map.segments]
        self.alongs = np.stack(alongs)
        scalar = np.isin(model.jnt_type, [HINGE, SLIDE])
        limited = scalar & model.jnt_limited.astype(bool)
        self.limited, self.limited_dofs = model.jnt_qposadr[limited], model.jnt_dofadr[limited]
        self.low, self.high = model.jnt_range[limited].T
        self.turning = model.jnt_qposadr[(model.jnt_type == HINGE) & ~limited]
        own = model.body_rootid[model.geom_bodyid] == model.body_rootid[self.hips]
        self.geoms = np.flatnonzero(own)
        floors = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
        if not len(floors):
            raise SkillstackError("The body's model has no plane to stand on.")
        self.floor = floors[0]
        # The velocity that lifts the whole body at 1 m/s: only translations leave it unturned.
        self._place()
        moves, turns = np.zeros((2, 3, model.nv))
        mujoco.mj_jacBody(model, self.data, moves, turns, self.hips)
        self.rise = moves[2] * ~turns.any(0)
        height = self._hips_point()[2] - self._lowest()
        if not 0.4 * height < joint_map.leg_length < 2.5 * height:
            raise SkillstackError(
                f"The joint map's leg_length is {joint_map.leg_length:g} m, but this body's hips "
                f"are {height:.2f} m above its feet."
            )

    def solve(self, hips: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, float]:
        """qpos, and the height of the body's lowest point."""
        model, qpos, to_rest = self.model, self.data.qpos, np.zeros(self.model.nv)
        for _ in range(MAX_ITERATIONS):
            jacobian, error = self._linearised(hips, directions)
            mujoco.mj_differentiatePos(model, to_rest, 1, qpos, model.qpos0)
            pull = jacobian.T @ error
            pull[self.limited_dofs] += REST_WEIGHT * to_rest[self.limited_dofs]
            # A joint that is pulled against its limit stays there, and the others make up for it.
            angles, towards = qpos[self.limited], pull[self.limited_dofs]
            stuck = np.where(towards > 0, angles >= self.high, angles <= self.low)
            jacobian[:, self.limited_dofs[stuck]] = pull[self.limited_dofs[stuck]] = 0
            step = np.linalg.solve(jacobian.T @ jacobian + DAMPING * np.eye(model.nv), pull)
            mujoco.mj_integratePos(model, qpos, step, min(1, 0.5 / (np.abs(step).max() + 1e-12)))
            qpos[self.limited] = qpos[self.limited].clip(self.low, self.high)
            self._place()
            if np.abs(step).max() < TOLERANCE:
                break
        # A whole turn is the same pose, but not the same observation.
        turns = (qpos[self.turning] - model.qpos0[self.turning]) / (2 * np.pi)
        qpos[self.turning] -= 2 * np.pi * turns.round()
        return qpos.copy(), self._lowest()

    def _lowest(self) -> float:
        return min(
            mujoco.mj_geomDistance(self.model, self.data, self.floor, geom, 1e3, None)
            for geom in self.geoms
        )

    def _hips_point(self) -> np.ndarray:
        return self.data.xpos[self.hips] + self.data.xmat[self.hips].reshape(3, 3) @ self.hips_at

    def _linearised(
        self, hips: np.ndarray, directions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        model, data = self.model, self.data
        point = self._hips_point()
        pointing = (data.xmat[self.bodies].reshape(-1, 3, 3) @ self.alongs[..., None])[..., 0]
        jacobians = np.zeros((1 + len(self.bodies), 3, model.nv))
        mujoco.mj_jac(model, data, jacobians[0], None, point, self.hips)
        for jacobian, body in zip(jacobians[1:], self.bodies, strict=True):
            mujoco.mj_jacBody(model, data, None, jacobian, body)
        jacobians[1:] = np.cross(jacobians[1:], pointing[..., None], axis=1)
        error = np.concatenate([[hips - point], directions - pointing])
        return jacobians.reshape(-1, model.nv), error.ravel()

    def _place(self) -> None:
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)


def _body(model: "mujoco.MjModel", name: str) -> int:
    names = [model.body(index).name for index in range(model.nbody)]
    if name not in names:
        raise SkillstackError(
            f"The joint map names the body '{name}', but this environment's are "
            f"{', '.join(filter(None, names[1:]))}.{suggestion(name, names)} A body other than the "
            "Walker needs a joint map of its own."
        )
    return names.index(name)
