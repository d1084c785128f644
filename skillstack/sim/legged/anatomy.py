"""What can be measured on a robot that is held in a pose above the floor."""

from functools import cached_property

import mujoco
import numpy as np

from skillstack.core.errors import SkillstackError

ROOT = 1  # the robot is the world's first body
SOLE = 0.1  # a foot is what lies within this share of the trunk's height from the floor
FAR = 1000.0  # metres


class Anatomy:
    """A *link* is a jointed body with all that is fixed to it, and is named by that body's id."""

    def __init__(self, model: mujoco.MjModel, floor: str, joints: list[str]):
        self.model, self.floor = model, model.geom(floor).id
        self.joints = np.array([model.joint(name).id for name in joints])
        self.angles, self.dofs = model.jnt_qposadr[self.joints], model.jnt_dofadr[self.joints]
        self.mass = float(model.body_subtreemass[ROOT])
        self.gravity = float(np.linalg.norm(model.opt.gravity))
        if not model.opt.gravity[2] < -0.99 * self.gravity:
            raise SkillstackError("Its gravity must point down the z axis.")
        self.data = mujoco.MjData(model)

    @cached_property
    def solid(self) -> np.ndarray:
        """The geoms that can touch the floor."""
        model, floor = self.model, self.model.geom(self.floor)
        can = (model.geom_contype & floor.conaffinity) | (model.geom_conaffinity & floor.contype)
        pairs = np.stack([model.pair_geom1, model.pair_geom2], axis=1)
        can[pairs[(pairs == self.floor).any(1)]] = 1
        if not len(geoms := np.flatnonzero((can != 0) & (model.geom_bodyid > 0))):
            raise SkillstackError(
                "None of its geoms can touch the floor. Give its feet a contype and a conaffinity."
            )
        return geoms

    @cached_property
    def links(self) -> np.ndarray:
        """Of the `solid` geoms."""
        return self.model.body_weldid[self.model.geom_bodyid[self.solid]]

    def chain(self, body: int) -> list[int]:
        """The bodies from the trunk, which is left out, down to `body`."""
        return [] if body <= ROOT else [*self.chain(self.model.body_parentid[body]), int(body)]

    @cached_property
    def limb_ends(self) -> list[int]:
        inner = {body for link in self.links for body in self.chain(link)[:-1]}
        return sorted(set(self.links.tolist()) - inner - {ROOT})

    def place(self, qpos: np.ndarray) -> mujoco.MjData:
        self.data.qpos = qpos
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        return self.data

    def heights(self, qpos: np.ndarray) -> np.ndarray:
        """Of the lowest point of each `solid` geom."""
        data = self.place(qpos)
        return np.array(
            [mujoco.mj_geomDistance(self.model, data, self.floor, x, FAR, None) for x in self.solid]
        )

    def grounded(self, qpos: np.ndarray) -> np.ndarray:
        """`qpos` above the origin, with its lowest point on the floor."""
        qpos = np.r_[0, 0, qpos[2:]]
        qpos[2] -= self.heights(qpos).min()
        return qpos

    def feet(self, qpos: np.ndarray) -> list[int]:
        """The ends of limbs that are at the floor in a grounded pose, or else the lowest end."""
        heights = self.heights(qpos)
        lowest = {end: heights[self.links == end].min() for end in self.limb_ends}
        if not lowest:
            raise SkillstackError("It has no limb that can touch the floor.")
        limit = min(lowest.values()) + 2 * SOLE * self.centre_of_mass(qpos)[2]
        return [end for end, height in lowest.items() if height <= limit]

    def sole(self, foot: int, qpos: np.ndarray) -> np.ndarray:
        """The geoms of a link that are meant to touch the floor, the lowest first."""
        own = self.links == foot
        geoms, heights = self.solid[own], self.heights(qpos)[own]
        near = heights <= heights.min() + SOLE * self.centre_of_mass(qpos)[2]
        return geoms[near][np.argsort(heights[near], kind="stable")]

    def centre_of_mass(self, qpos: np.ndarray) -> np.ndarray:
        return self.place(qpos).subtree_com[ROOT].copy()

    def leg_length(self, feet: list[int], qpos: np.ndarray) -> float:
        """The mean distance from the centre of mass to a foot, which is the robot's scale."""
        soles, centre = [self.sole(foot, qpos)[0] for foot in feet], self.centre_of_mass(qpos)
        return float(np.linalg.norm(self.data.geom_xpos[soles] - centre, axis=1).mean())

    def in_legs(self, feet: list[int]) -> np.ndarray:
        """For each driven joint, whether it lies between the trunk and a foot."""
        bodies = [body for foot in feet for body in self.chain(foot)]
        return np.isin(self.model.jnt_bodyid[self.joints], bodies)

    def inertias(self, qpos: np.ndarray) -> np.ndarray:
        """What each driven joint moves, its rotor included: the mass matrix's diagonal."""
        mujoco.mj_makeM(self.model, data := self.place(qpos))
        units, columns = np.eye(self.model.nv), np.zeros((self.model.nv, self.model.nv))
        for unit, column in zip(units, columns, strict=True):
            mujoco.mj_mulM(self.model, data, column, unit)
        return columns.diagonal()[self.dofs]

    def wheel_radii(self, qpos: np.ndarray) -> np.ndarray:
        """For each driven joint, 0 unless it has no limits and turns a limb's end that is round."""
        model, radii = self.model, np.zeros(len(self.joints))
        for index, joint in enumerate(self.joints):
            link, data = model.jnt_bodyid[joint], self.place(qpos)
            hinge = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE.value
            endless = not model.jnt_limited[joint] or np.ptp(model.jnt_range[joint]) > 1000
            if hinge and endless and link in self.limb_ends and abs(data.xaxis[joint, 2]) < 0.5:
                hub, turned, reach = data.xanchor[joint, 2], qpos.copy(), []
                for angle in range(7):
                    turned[self.angles[index]] = angle
                    reach.append(hub - self.heights(turned)[self.links == link].min())
                radii[index] = np.mean(reach) if np.ptp(reach) < 0.1 * np.mean(reach) else 0
        return radii

    def tip(self, link: int) -> np.ndarray:
        """The middle of the far end of a link, in its own frame."""
        data, ends = self.place(self.model.qpos0), []
        for geom in self.solid[self.links == link]:
            centre, half = self.model.geom_aabb[geom].reshape(2, 3)
            along = np.eye(3)[half.argmax()] * (half.max() - np.median(half))
            ends += list(
                data.geom_xpos[geom]
                + [centre - along, centre + along] @ data.geom_xmat[geom].reshape(3, 3).T
            )
        far = max(ends, key=lambda end: float(np.linalg.norm(end - data.xpos[link])))
        return (far - data.xpos[link]) @ data.xmat[link].reshape(3, 3)

    def limb_length(self, end: int) -> float:
        """Along its joints, from the first to its tip."""
        tip, data = self.tip(end), self.place(self.model.qpos0)
        anchors = data.xanchor[np.isin(self.model.jnt_bodyid, self.chain(end))]
        points = np.vstack([anchors, data.xpos[end] + data.xmat[end].reshape(3, 3) @ tip])
        return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())

    def ranges(self) -> np.ndarray:
        """[2, joints]: the limits of the driven joints, infinite where they have none."""
        limited = self.model.jnt_limited[self.joints]
        return np.where(limited, self.model.jnt_range[self.joints].T, [[-np.inf], [np.inf]])
