"""Write docs/overview.gif, from the packaged Ant and a run of humanoid_maze in its default map.

MUJOCO_GL=osmesa python -m scripts.overview_animation runs/humanoid_maze
"""

import sys
from pathlib import Path

import gymnasium
from PIL import Image, ImageDraw

import skillstack

SIZE, SECONDS, RATE = 300, 7, 10
SKILLS = [(1, 0), (0, 1), (-1, 0), (0, -1)]


def film(run, env_id, size, label, command=None, start_seconds=0):
    policy, env = skillstack.load(run), gymnasium.make(env_id, render_mode="rgb_array")
    (observation, _), rate, frames = env.reset(seed=0), env.metadata["render_fps"], []
    for step in range((start_seconds + SECONDS) * rate):
        if step >= start_seconds * rate and step % (rate // RATE) == 0:
            frames.append(Image.fromarray(env.render()).resize((size - 2, size - 2)))
            ImageDraw.Draw(frames[-1]).text(
                (5, 3), label, font_size=14, stroke_width=2, stroke_fill="black"
            )
        observation, *_ = env.step(policy.act(observation, command))
    env.close()
    return frames


tiles = {
    (index % 2 * SIZE // 2, index // 2 * SIZE // 2): film(
        "skillstack/ant_skills", "skillstack/Ant-v0", SIZE // 2, f"skill {skill}", skill
    )
    for index, skill in enumerate(SKILLS)
}
tiles[SIZE, 0] = film(sys.argv[1], "skillstack/HumanoidMaze-v0", SIZE, "humanoid_maze", None, 3)
sheets = [Image.new("RGB", (2 * SIZE, SIZE), "white") for _ in range(SECONDS * RATE)]
for corner, frames in tiles.items():
    for sheet, frame in zip(sheets, frames, strict=True):
        sheet.paste(frame, corner)
palette = sheets[0].quantize(48)
first, *rest = (x.quantize(palette=palette, dither=Image.Dither.NONE) for x in sheets)
out = Path(__file__).parents[1] / "docs" / "overview.gif"
first.save(out, save_all=True, append_images=rest, duration=1000 // RATE, loop=0)
