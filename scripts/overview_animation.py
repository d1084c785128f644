"""Write docs/overview.gif, from the packaged walk and a run of arm_stack over the packaged skill.

skillstack train experiment=arm_stack objects=3 levels.skill.load=skillstack/arm_skills
MUJOCO_GL=osmesa python -m scripts.overview_animation runs/arm_stack
"""

import sys
import tempfile
from pathlib import Path

import mujoco
from PIL import Image, ImageDraw

import skillstack

WIDTH, HEIGHT, SECONDS, RATE = 360, 270, 10, 10
STEPS, RISE, TREAD = 5, 0.08, 0.24


def film(run, label, camera, command=None, **kwargs):
    policy, env = skillstack.load(run), skillstack.load_environment(run, **kwargs)
    (observation, _), body, frames, ended = env.reset(seed=0), env.unwrapped, [], False
    with mujoco.Renderer(body.model, HEIGHT, WIDTH - 2) as renderer:
        for step in range(round(SECONDS / body.dt)):
            if step * body.dt * RATE >= len(frames):
                mujoco.mj_forward(body.model, body.data)
                renderer.update_scene(body.data, camera)
                frames.append(Image.fromarray(renderer.render()))
                ImageDraw.Draw(frames[-1]).text(
                    (6, 4), label, font_size=15, stroke_width=2, stroke_fill="black"
                )
            if not ended:
                observation, _, ended, *_ = env.step(policy.act(observation, command))
    env.close()
    return frames


def camera(**settings):
    made = mujoco.MjvCamera()
    for name, value in settings.items():
        setattr(made, name, value)
    return made


boxes = "".join(
    f'<geom type="box" pos="2.3 0 {(n + 1) * RISE / 2}" rgba="0.8 0.7 0.55 1" '
    f'size="{0.4 + TREAD * (STEPS - 1 - n)} 1.2 {(n + 1) * RISE / 2}"/>'
    for n in range(STEPS)
)
with tempfile.TemporaryDirectory() as folder:
    (stairs := Path(folder, "stairs.xml")).write_text(
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{boxes}</worldbody></mujoco>'
    )
    following = camera(
        type=mujoco.mjtCamera.mjCAMERA_TRACKING,
        trackbodyid=1,
        distance=1.6,
        azimuth=70,
        elevation=-15,
    )
    left = film("skillstack/robot_walk", "robot_walk", following, [0.5, 0, 0], scene=str(stairs))
above = camera(lookat=[0.25, 0, 0.13], distance=0.85, azimuth=140, elevation=-20)
right = film(sys.argv[1], "arm_stack", above)

sheets = [Image.new("RGB", (2 * WIDTH, HEIGHT), "white") for _ in left]
for sheet, *frames in zip(sheets, left, right, strict=True):
    for index, frame in enumerate(frames):
        sheet.paste(frame, (index * (WIDTH + 2), 0))
palette = sheets[len(sheets) // 2].quantize(64)
first, *rest = (x.quantize(palette=palette, dither=Image.Dither.NONE) for x in sheets)
out = Path(__file__).parents[1] / "docs" / "overview.gif"
first.save(out, save_all=True, append_images=rest, duration=1000 // RATE, loop=0)
