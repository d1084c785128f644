"""Every benchmark: its methods, each of which measures one seed, and the figures that it shows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from benchmarks import (
    arms,
    bar,
    curves,
    humanoids,
    kills,
    mazes,
    measures,
    reuse,
    robots,
    sbx_peer,
    tdmpc2_speed,
    updates,
    walking,
)
from benchmarks.trials import Figures, Trial, trained


@dataclass(frozen=True)
class Benchmark:
    methods: Mapping[str, Callable[[Trial], Figures]]
    columns: Mapping[str, str]  # each figure's heading
    seeds: Sequence[int] = (0, 1, 2)


TASK, SKILL = "levels.task.learner", "levels.skill"
UNWATCHED = "evaluation.count=0"
SECONDS, RETURN, SUCCESS = (
    {"seconds": "seconds"},
    {"return_mean": "return"},
    {"success_rate": "success"},
)
DISTANCES = {"distance_mean": "mean", "worst_sector_distance": "worst sector"}

METHODS = ("metra", "dads", "diayn", "lsd", "csd", "csf")
COVERAGE = {"coverage": "coverage", "evenness": "evenness"}

PROCESSOR = {"processor_seconds": "processor seconds"}
LEARNER = f"{SKILL}.learner"
FEW_STEPS = "experiment=ant_skills evaluation.count=10"
WITH_SAC = f"learner@{LEARNER}=sac_skills {LEARNER}.warmup_steps=500"
SAC_RATIO = 2  # for about as much processor time as SVG takes
TUNED_SAC = f"{WITH_SAC} {LEARNER}.updates_per_step={SAC_RATIO}"
FROM_GYMNASIUM = (
    f"experiment=skills env.kwargs.exclude_current_positions_from_observation=false {UNWATCHED}"
)
ALONG_X, PLANAR = f"{FROM_GYMNASIUM} env.position=[0]", ("Hopper", "Walker2d", "HalfCheetah")
DIAYN = (
    f"~{SKILL}.objectives.metra +objective@{SKILL}.objectives.diayn=diayn "
    f"{SKILL}.objectives.diayn.observations=[position] "
    f"{SKILL}.objectives.diayn.updates_per_step=0.01"
)
MAZE_FIGURES = SUCCESS | {
    "worst_task": "worst task",
    "unseen": "unseen pairs",
    "flipped": "flipped",
}
FOLLOWING = {
    "speed_error": "speed error (m/s)",
    "yaw_rate_error": "yaw rate error (rad/s)",
    "standing_speed": "speed at zero",
    "falls": "falls",
}
STEERING = {
    "falls": "falls",
    "speed_error": "speed error (m/s)",
    "heading_error": "heading error (degrees)",
    "standing_speed": "standing: speed (m/s)",
    "standing_falls": "standing: falls",
    "knee_error": "knee error (degrees)",
    "pushed_survival": "survive pushes",
}
AT_A_FINE_STEP = ("falls", "speed_error", "knee_error", "pushed_survival")
# TD-MPC2's published returns after 100,000 steps.
HARD_TASKS = {"cheetah-run": 519, "reacher-hard": 414, "finger-turn_easy": 488}
HARD_TASKS |= {"quadruped-walk": 487, "acrobot-swingup": 179, "walker-run": 723}
HARD_TASKS |= {"cartpole-swingup_sparse": 0, "hopper-stand": 28}

BENCHMARKS = {
    "few_steps": Benchmark(
        {
            "SVG": partial(curves.learning_curve, f"{FEW_STEPS} evaluation.count=16"),
            "SAC": partial(curves.learning_curve, f"{FEW_STEPS} steps=25000 {TUNED_SAC}"),
            "TD-MPC2": partial(curves.learning_curve, f"{FEW_STEPS} learner@{LEARNER}=tdmpc2_ant"),
            "PPO": partial(
                curves.learning_curve, "experiment=skills_ppo evaluation.count=10 steps=800000"
            ),
        },
        {"steps_to_threshold": "steps to 7 m", "seconds_to_threshold": "seconds to 7 m"}
        | DISTANCES
        | PROCESSOR,
    ),
    "recipe": Benchmark(
        {
            "Ant": trained(f"experiment=ant_skills {UNWATCHED}", measures.with_skill_model),
            "Ant, 8-D skills": trained(f"experiment=ant_skills {SKILL}.command.size=8 {UNWATCHED}"),
            **{x: trained(f"{ALONG_X} env.id={x}-v5", measures.both_ways) for x in PLANAR},
            "Humanoid": trained(
                f"{FROM_GYMNASIUM} env.id=Humanoid-v5 env.position=[0,1] steps=220000"
            ),
            "crane (mm)": trained(
                f"experiment=skills env.id=benchmarks.crane:Crane-v0 env.position=[1,3] {UNWATCHED}"
            ),
        },
        DISTANCES
        | {"forwards": "forwards", "backwards": "backwards", "termination_rate": "falls"}
        | {"displacement_error": "skill model's error"}
        | PROCESSOR,
    ),
    "one_robot": Benchmark(
        {"Go2": robots.in_one_environment}, DISTANCES | {"falls": "falls"} | PROCESSOR
    ),
    "five_dimensions": Benchmark(
        {"Go2": bar.five_dimensions},
        {
            "dimensions": "dimensions used",
            "termination_rate": "falls",
            "passes": "passes under the bar",
        }
        | {"passes_unaware": "without the cost"}
        | PROCESSOR,
    ),
    "arms": Benchmark(
        {
            **{name: partial(arms.skill_and_towers, name) for name in arms.FILES},
            "flat SAC, bundled": arms.flat_baseline,
        },
        {"placed": "placed", "placed_fine": "placed, fine"}
        | {f"tower_{count}": f"tower of {count}" for count in (3, 5)}
        | {"tower_fine": "of 3, fine", "rebuilt": "rebuilt", "put_back": "put back"}
        | PROCESSOR,
    ),
    "arm_discovery": Benchmark(
        {
            "METRA": trained(f"experiment=arm_discovery {UNWATCHED}", arms.lifting),
            "DIAYN": trained(f"experiment=arm_discovery {UNWATCHED} {DIAYN}", arms.lifting),
        },
        {"lifts": "lifts", "coverage": "coverage"} | PROCESSOR,
    ),
    "adapt": Benchmark(
        {
            f"{domain}, {steps:,} steps": partial(reuse.adapted, domain, steps)
            for domain in reuse.DOMAINS
            for steps in (20_000, 0)
            if (domain, steps) != ("cheetah", 20_000)
        }
        | {
            f"{domain}, from nothing, 40,000 steps": partial(reuse.from_nothing, domain, 40_000)
            for domain in ("walker", "quadruped", "hopper")
        },
        {f"task_{index}": f"task {index + 1}" for index in range(4)}
        | {"mean": "mean", "imagined": "imagined", "processor_seconds": "processor seconds a task"},
    ),
    "from_data": Benchmark(
        {
            "the Ant's skills": reuse.ant_from_data,
            "routes": reuse.routes_from_data,
            "a real Go2's log": reuse.real_log,
            "10 million transitions": reuse.large_set,
            "a changed Go2": reuse.changed_robot,
        },
        {"share": "share", "was": "before adapting", "error": "error (rad)"}
        | {"peak_mb": "peak MB", "run_mb": "the run's MB"}
        | PROCESSOR,
    ),
    "point_latent_joint": Benchmark(
        {
            "trained encoder": trained("experiment=point_latent_joint"),
            "untrained encoder": trained(
                f"experiment=point_latent_joint {TASK}.encoder_rate_factor=0"
            ),
        },
        SUCCESS | SECONDS,
    ),
    "ant_goals": Benchmark(
        {"ant_goals": measures.goals_over_skills}, SUCCESS | {"length_mean": "mean steps"}
    ),
    "robots": Benchmark(
        {
            **{x: partial(robots.everything, x, False) for x in robots.FILES if x != "Go2W"},
            "Go2, randomised": partial(robots.everything, "Go2", True),
        },
        {"distance_mean": "mean (m)", "distance_mean_in_legs": "in legs"}
        | {"worst_sector_distance_in_legs": "worst sector", "falls": "falls"}
        | {"disturbed_falls": "falls if disturbed", "success_rate": "goals", "deployed": "deployed"}
        | {"turn": "turn (degrees)", "action_rate": "action rate (rad/s)"}
        | PROCESSOR,
    ),
    "ant_maze": Benchmark(
        {
            "SAC over frozen skills": measures.maze_stack,
        },
        SUCCESS | RETURN | SECONDS,
    ),
    "ogbench": Benchmark(
        {size: partial(mazes.over_skills, size) for size in ("medium", "large", "giant")},
        MAZE_FIGURES | SECONDS,
    ),
    "walk": Benchmark(
        {
            name: partial(walking.train_walk, name, "terrain=rough", walking.walk)
            for name in ("Go2", "bundled", "A1", "Go1", "Aliengo", "ANYmal C", "Solo12")
        },
        FOLLOWING
        | {f"crosses_{x}": f"crosses {x}" for x in walking.HEIGHTS[1:]}
        | {"tallest_cm": "tallest (cm)"}
        | PROCESSOR,
    ),
    "walk_variants": Benchmark(
        {
            "Go2, fallen=0.5": partial(
                walking.train_walk, "Go2", "env.kwargs.fallen=0.5 steps=600000", walking.getting_up
            ),
            "Go2W": partial(walking.train_walk, "Go2W", "steps=300000", walking.on_the_flat),
        },
        FOLLOWING | {"gets_up": "gets up"} | PROCESSOR,
    ),
    "above_the_walk": Benchmark(
        {
            "the crate": partial(
                walking.above_the_walk,
                "experiment=robot_task scene=docs/crate.xml reward=push.reward "
                "env.kwargs.scatter=0.3",
            ),
            "the ledge": partial(
                walking.above_the_walk, "experiment=robot_maze scene=docs/ledge.xml"
            ),
        },
        SUCCESS | {"length_mean": "mean steps"} | PROCESSOR,
    ),
    "robot_maze": Benchmark(
        {name: partial(mazes.robot_maze, name) for name in robots.FILES},
        SUCCESS | {"length_mean": "mean steps"} | SECONDS,
    ),
    "humanoid_track": Benchmark(
        {
            "walk": partial(humanoids.track, "cmu_02_01_walk.bvh"),
            "run": partial(humanoids.track, "cmu_02_03_run.bvh"),
            "G1, a person's walk": partial(humanoids.track_with_g1, "cmu_02_01_walk.bvh"),
        },
        SECONDS
        | {"peak_mb": "peak MB", "survival": "survive", "joint_error_degrees": "error (degrees)"}
        | {"fine_survival": "survive, fine", "fine_joint_error_degrees": "error, fine"},
    ),
    "humanoid_style": Benchmark(
        {"two walks": humanoids.style},
        SECONDS | STEERING | {f"fine_{key}": f"{STEERING[key]}, fine" for key in AT_A_FINE_STEP},
    ),
    "humanoid_maze": Benchmark(
        {"over that seed's style": humanoids.maze},
        SECONDS | SUCCESS | {"fine_success_rate": "fine"},
    ),
    "humanoid_skills": Benchmark(
        {"humanoid_skills": humanoids.skills},
        SECONDS
        | {"termination_rate": "falls", "goals_seconds": "seconds for goals"}
        | {"goals_success_rate": "goals", "fine_success_rate": "goals, fine"},
    ),
    "ant_methods": Benchmark(
        {x: trained(f"experiment=ant_coverage method={x} steps=1500000") for x in METHODS},
        SECONDS | COVERAGE | DISTANCES,
    ),
    "dmc": Benchmark(
        {
            f"{task} ({published})": trained(
                f"experiment=dmc env.id=dm_control/{task}-v0 {UNWATCHED} evaluation.episodes=30"
            )
            for task, published in HARD_TASKS.items()
        },
        RETURN | PROCESSOR,
        seeds=[0, 1],
    ),
    "kills": Benchmark(
        {name: partial(kills.survive, settings) for name, settings in kills.STACKS.items()},
        {
            "kills": "kills",
            "in_a_save": "in a save",
            "lost": "runs lost",
            "equals_unbroken": "same weights",
        },
        seeds=[0],
    ),
    "torchrl": Benchmark(
        {
            f"{size}, {tdmpc2_speed.work_name(envs)}": partial(
                tdmpc2_speed.beside_torchrl, size, envs
            )
            for size in tdmpc2_speed.SIZES
            for envs in (None, 1, 16)
        },
        {"ours": "ours (ms)", "theirs": "TorchRL's (ms)"},
        seeds=[0],
    ),
    "updates": Benchmark(
        {
            name: partial(updates.measure, settings)
            for name, settings in {
                "SVG, of ant_skills": "experiment=ant_skills",
                "SAC, of skills_sac": "experiment=skills_sac",
                "PPO's step, of humanoid_style": "experiment=humanoid_style",
                "TD-MPC2, on the Ant": "experiment=tdmpc2 env.id=skillstack/Ant-v0",
            }.items()
        },
        {"plain": "plain (ms)", "single": "compiled", "mixed": "with bfloat16"}
        | {"cold_seconds": "seconds to compile", "gflops": "GFLOP/s"}
        | {"peak_single": "peak, in float32", "peak_bfloat16": "in bfloat16"},
        seeds=[0],
    ),
    "sbx": Benchmark(
        {
            f"{name}, {env_id}, {turns * sbx_peer.TURN:,} steps, {envs} at once": partial(
                sbx_peer.steps_a_second, name, env_id, turns, envs
            )
            for name, env_id, turns, envs in [
                ("SAC", "Pendulum-v1", 4, 1),
                ("PPO", "InvertedPendulum-v5", 20, 1),
                ("PPO", "InvertedPendulum-v5", 20, 16),
            ]
        },
        {"ours": "our steps a processor second", "theirs": "SBX's"}
        | {"ours_wall": "ours by the clock", "theirs_wall": "SBX's"}
        | {"our_return": "our return", "their_return": "SBX's"},
    ),
}
