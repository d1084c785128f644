"""walker_gaits under each command: its speed, its falls, and how its knees move."""

import numpy as np

from benchmarks import gait
from benchmarks.measuring import parser, print_table, train

GAITS = ["walk", "run"]
EPISODE_STEPS = 300

if __name__ == "__main__":
    options, rows = parser(__doc__).parse_args(), {}
    for seed in options.seeds:
        run = options.runs / "walker_gaits" / str(seed)
        rows[seed] = row = train(run, "experiment=walker_gaits", f"seed={seed}", *options.overrides)
        for command, name in enumerate(GAITS):
            episodes = gait.episodes(run, command)
            moving = gait.settled(episodes) or episodes
            row[f"{name}_falls"] = np.mean([len(each) < EPISODE_STEPS for each in episodes])
            row[f"{name}_speed"] = np.mean([gait.speed(each) for each in moving])
            knees = np.concatenate(moving)[:, [4, 7]]
            row[f"{name}_knee_bend"] = -np.degrees(np.quantile(knees, 0.02))
    figures = [f"{name}_{each}" for name in GAITS for each in ("falls", "speed", "knee_bend")]
    print_table("seed", rows, ["seconds", *figures])
