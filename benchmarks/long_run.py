"""Peak memory of point_skills at its usual steps and at ten times those, beside replay's size."""

import skillstack
from benchmarks.measuring import parser, print_table, train

if __name__ == "__main__":
    options, rows = parser(__doc__).parse_args(), {}
    for steps in (8000, 80_000):
        run = options.runs / "long_run" / str(steps)
        rows[steps] = train(run, "experiment=point_skills", f"steps={steps}", *options.overrides)
        rows[steps]["replay_mb"] = skillstack.load(run).stack.top.replay_bytes() / 1e6
    print_table("steps", rows, ["peak_mb", "replay_mb"])
