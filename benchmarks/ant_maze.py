"""AntMaze's sparse reward: SAC over frozen skills, and flat PPO and SAC for as many steps."""

from pathlib import Path

from omegaconf import OmegaConf

import skillstack
from benchmarks.measuring import Row, evaluate, parser, print_table, train

EXPERIMENTS = Path(skillstack.__file__).parent / "configs" / "experiment"
MAZE = OmegaConf.load(EXPERIMENTS / "ant_maze.yaml")
BUDGET = MAZE.steps + OmegaConf.load(EXPERIMENTS / "maze_skills.yaml").steps

# The flat learners see what the stack sees, and look as far ahead.
FLAT = [
    f"steps={BUDGET}",
    f"env.id={MAZE.env.id}",
    f"env.num_envs={MAZE.env.num_envs}",
    f"env.position={MAZE.env.position}",
    *(f"+env.groups.{name}='{cut}'" for name, cut in MAZE.env.groups.items()),
    "levels.task.learner.observations=[body,position,goal]",
    f"levels.task.discount={MAZE.levels.task.discount}",
    f"evaluation.episodes={MAZE.evaluation.episodes}",
    "evaluation.count=0",
]
# SAC's default ratio is for far shorter runs. These are the settings of skills_sac.
FLAT_SETTINGS = {"ppo": [], "sac": ["learner@levels.task.learner=sac_skills"]}


def stack(runs: Path, seed: int, overrides: list[str]) -> Row:
    skills, maze = (runs / name / str(seed) for name in ("maze_skills", "ant_maze"))
    first = train(skills, "experiment=maze_skills", f"seed={seed}") | evaluate(skills)
    settings = ["experiment=ant_maze", f"levels.skill.load='{skills}'", f"seed={seed}"]
    second = train(maze, *settings, *overrides) | evaluate(maze)
    return first | second | {name: first[name] + second[name] for name in ("seconds", "env_steps")}


def flat(runs: Path, learner: str, seed: int, overrides: list[str]) -> Row:
    run = runs / f"flat_{learner}" / str(seed)
    settings = [f"experiment={learner}", *FLAT_SETTINGS[learner], *FLAT, f"seed={seed}"]
    return train(run, *settings, *overrides) | evaluate(run)


if __name__ == "__main__":
    arguments = parser(__doc__)
    methods = ["stack", *FLAT_SETTINGS]
    arguments.add_argument("--methods", nargs="+", choices=methods, default=methods)
    options = arguments.parse_args()
    for method in options.methods:
        columns = ["success_rate", "return_mean", "env_steps", "seconds"]
        if method == "stack":
            rows = {seed: stack(options.runs, seed, options.overrides) for seed in options.seeds}
            columns += ["distance_mean", "worst_sector_distance"]
        else:
            rows = {s: flat(options.runs, method, s, options.overrides) for s in options.seeds}
        print_table(method, rows, columns)
        print(flush=True)
