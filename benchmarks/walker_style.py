"""walker_style with and without its style, beside the walk of a person it was not trained on."""

from pathlib import Path

from benchmarks import gait
from benchmarks.measuring import evaluate, parser, print_table, train

# Without its reward, AMP still gives the same starting states.
METHODS = {"style": [], "no_style": ["levels.style.objectives.amp.scale=0"]}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--held-out", type=Path, required=True, help="a BVH file of a walk")
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = arguments.parse_args()
    clip = gait.clip_poses(options.held_out)
    for method in options.methods:
        rows = {}
        for seed in options.seeds:
            run = options.runs / f"walker_{method}" / str(seed)
            settings = ["experiment=walker_style", f"seed={seed}", *METHODS[method]]
            rows[seed] = train(run, *settings, *options.overrides) | evaluate(run)
            walks = gait.settled(gait.episodes(run, gait.speed(clip)))
            rows[seed]["knee_error"] = gait.knee_error(walks, clip)
        columns = ["seconds", "peak_mb", "termination_rate", "tracking_error", "knee_error"]
        print_table(method, rows, columns)
        print(flush=True)
