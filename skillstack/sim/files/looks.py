"""Making a robot's scene fit to be filmed."""

import mujoco
import numpy as np

FLOOR = "skillstack_floor"  # the name of its material, and of its geom if the file has none
VISIBLE_GROUPS = 3  # MuJoCo draws the geoms of the groups below this


def paint(spec: mujoco.MjSpec, floor: str) -> None:
    """Squares of half a metre on the floor show how far the robot goes."""
    spec.add_texture(
        name=FLOOR,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.78, 0.8, 0.84],
        rgb2=[0.62, 0.66, 0.72],
        width=64,
        height=64,
    )
    if not any(each.type == mujoco.mjtTexture.mjTEXTURE_SKYBOX for each in spec.textures):
        spec.add_texture(
            name="skillstack_sky",
            type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
            rgb1=[0.6, 0.75, 0.9],
            rgb2=[1, 1, 1],
            width=32,
            height=192,
        )
    material = spec.add_material(name=FLOOR, texuniform=True, texrepeat=[2, 2], specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = FLOOR
    geom = spec.geom(floor)
    geom.material, geom.rgba, geom.group = FLOOR, [1, 1, 1, 1], 0
    for light in spec.lights:
        spec.delete(light)
    light_up(spec)


def light_up(spec: mujoco.MjSpec) -> None:
    directional = mujoco.mjtLightType.mjLIGHT_DIRECTIONAL
    if not spec.lights:
        spec.worldbody.add_light(
            pos=[0, 0, 5], dir=[0.2, 0.4, -1], type=directional, diffuse=[0.5] * 3
        )
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.3] * 3, [0.4] * 3
    spec.visual.quality.offsamples = 0
    spec.visual.global_.offwidth = spec.visual.global_.offheight = 640


def reveal(spec: mujoco.MjSpec, model: mujoco.MjModel, root: int) -> None:
    """A file whose meshes were removed has little to show but its hidden collision shapes."""
    own = np.flatnonzero(model.body_rootid[model.geom_bodyid] == root)
    links = model.body_weldid[model.geom_bodyid[own]]
    if 2 * len(set(links[model.geom_group[own] < VISIBLE_GROUPS])) < len(set(links)):
        for geom in (spec.geom(model.geom(each).name) for each in own):
            geom.group, geom.material, geom.rgba = 0, "", [0.25, 0.35, 0.5, 1]
