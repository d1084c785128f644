"""The goals that a planner reaches, with no training, on the runs of benchmarks.ant_skills."""

from benchmarks.measuring import evaluate, parser, print_table, train

if __name__ == "__main__":
    options, rows = parser(__doc__).parse_args(), {}
    for seed in options.seeds:
        skills, run = (options.runs / name / str(seed) for name in ("ant_skills", "ant_goals"))
        train(run, "experiment=ant_goals", f"levels.skill.load='{skills}'", *options.overrides)
        rows[seed] = evaluate(run)
    print_table("seed", rows, ["episodes", "success_rate", "length_mean", "env_steps"])
