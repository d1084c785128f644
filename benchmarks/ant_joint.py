"""The learning curve of a planner and the Ant's skills that learn together."""

from collections import defaultdict

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from benchmarks.measuring import Row, evaluate, parser, print_table, train

if __name__ == "__main__":
    options, rows = parser(__doc__).parse_args(), {}
    curve: dict[int, Row] = defaultdict(dict)
    for seed in options.seeds:
        run = options.runs / "ant_joint" / str(seed)
        rows[seed] = train(run, "experiment=ant_joint", f"seed={seed}", *options.overrides)
        rows[seed] |= evaluate(run)
        events = EventAccumulator(str(run / "tensorboard")).Reload()
        for point in events.Scalars("evaluation/success_rate"):
            curve[round(point.step, -3)][f"seed {seed}"] = point.value
    print_table("steps", curve, [f"seed {seed}" for seed in options.seeds])
    print()
    print_table("seed", rows, ["seconds", "peak_mb", "success_rate", "length_mean"])
