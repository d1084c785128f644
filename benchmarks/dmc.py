"""The dmc experiment's returns after 100,000 steps, beside those published for TD-MPC2."""

from benchmarks.measuring import evaluate, parser, print_table, train

PUBLISHED = {
    "cartpole-swingup": 839,
    "reacher-easy": 937,
    "walker-walk": 962,
    "ball_in_cup-catch": 981,
    "finger-spin": 948,
    "walker-stand": 981,
    "cheetah-run": 519,
}

if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", nargs="+", choices=PUBLISHED, default=list(PUBLISHED)[:3])
    options = arguments.parse_args()
    for task in options.tasks:
        rows, settings = {}, ["experiment=dmc", f"env.id=dm_control/{task}-v0", *options.overrides]
        for seed in options.seeds:
            run = options.runs / "dmc" / task / str(seed)
            rows[seed] = train(run, f"seed={seed}", *settings) | evaluate(run)
            rows[seed]["published"] = PUBLISHED[task]
        print_table(task, rows, ["seconds", "return_mean", "published"])
        print(flush=True)
