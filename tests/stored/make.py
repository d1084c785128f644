"""Write the runs that the current format version still lacks."""

import io
import json
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import gymnasium

import skillstack
from skillstack.commands.cli import main
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.migrations import FORMAT_VERSION
from tests.command_line import train


def under(prefix, *settings):
    return [f"{prefix}.{each}" for each in settings]


def small(level, *settings):
    return under(f"levels.{level}", "learner.width=8", *settings)


def added(group, key, name):
    return f"+{group}@levels.task.learner.{key}={name}"


EARLY = "learner.warmup_steps=20"
SHORT_ROLLOUTS = "learner.rollout_size=32", "learner.minibatch_size=32"
TASKS = ["env.id=Pendulum-v1", "env.tasks.light.kwargs.g=5", "env.tasks.heavy.kwargs.g=12"]
FIGURES = "return_mean", "distance_mean", "tracking_error", "joint_error_degrees"
GOALS = "env.id=skillstack/PointGoal-v0"
# Each run's experiment and overrides. Paths start from the repository's root.
COMMANDS = {
    "walk": [
        "robot_walk",
        "terrain=rough",
        "env.kwargs.randomize=true",
        "env.kwargs.seconds=1",
        *under("levels.skill.learner", "width=16", "warmup_steps=20", "batch_size=16"),
    ],
    "arm": ["arm_skills", "env.kwargs.seconds=1", *small("skill", EARLY, "learner.batch_size=16")],
    "tower": ["arm_stack", "objects=2", "levels.skill.load=tests/stored/format_3/arm"],
    "pretrain": [
        "pretrain",
        "env.id=skillstack/PointMass-v0",
        *small("skill", EARLY, "learner.model_width=8", "objectives.novelty.width=8"),
        "levels.skill.objectives.novelty.slowness=0",
    ],
    "slow_novelty": [
        "pretrain",
        "env.id=skillstack/PointMass-v0",
        *small("skill", EARLY, "learner.model_width=8", "objectives.novelty.width=8"),
        "levels.skill.objectives.novelty.slowness=2",
    ],
    "adapt": [
        "adapt",
        "pretrained=tests/stored/format_3/pretrain",
        "offline_steps=50",
        *small("task", EARLY, "learner.model_width=8", "objectives.doubt.width=8"),
    ],
    "imagined_starts": [
        "adapt",
        "pretrained=tests/stored/format_3/slow_novelty",
        "offline_steps=50",
        *small("task", EARLY, "learner.model_width=8", "objectives.doubt.width=8"),
        *under("levels.task", "data_focus=0.5", "learner.imagined_starts=0.5"),
    ],
    "robot_values": [
        "robot_skills",
        "levels.skill.command.size=3",
        *under("levels.skill.objectives.dads", "features=[position]", "values=[height]"),
        *small("skill", EARLY, "learner.model_width=8"),
    ],
    "three_levels": [
        "three_levels",
        *small("task", EARLY),
        *small("goal", EARLY),
        *small("skill", EARLY),
    ],
    "point_skills": [
        "point_skills",
        *small("skill", EARLY, "learner.latent_size=8", "learner.act_with=prior"),
    ],
    "walker_style": ["walker_style", *small("style", *SHORT_ROLLOUTS, "objectives.amp.width=8")],
    "pixel_skills": [
        "pixel_skills",
        *small("skill", EARLY, "objectives.metra.width=8"),
        *under("levels.skill", "learner.vision.channels=2", "objectives.metra.vision.channels=2"),
    ],
    "planner_encoder": [
        "point_latent_joint",
        *small("task"),
        *small("skill", EARLY, "objectives.dads.width=8", "objectives.dads.encoder.width=8"),
    ],
    "learner_encoder": [
        "point_skills",
        "command@levels.skill.command=discrete",
        "+skill_encoder@levels.skill.objectives.dads.encoder=learner",
        *small("skill", EARLY, "learner.latent_size=16", "learner.q_heads=3"),
        *under("levels.skill.objectives.dads", "width=8", "encoder.context_size=8"),
    ],
    "given_reward": ["ant_goals", GOALS, "levels.skill.load=tests/stored/format_1/point_skills"],
    "latent_skills": [
        "ant_latent_skills",
        "env.id=skillstack/PointMass-v0",
        *small("skill", *SHORT_ROLLOUTS, "learner.value_clip=0.2", "objectives.metra.width=8"),
        "levels.skill.objectives.metra.updates_per_step=0.1",
    ],
    "compass": [
        "ant_latent_goals",
        GOALS,
        "levels.skill.load=tests/stored/format_1/latent_skills",
    ],
    "recurrent": [
        "ppo",
        *TASKS,
        "learner@levels.task.learner=recurrent_ppo",
        *small("task", *SHORT_ROLLOUTS, "learner.memory_size=4", "learner.target_kl=0.01"),
        added("focus", "focus", "worst_group"),
        *(added("regularizer", f"regularizers.{x}", x) for x in ("temporal", "spatial")),
        added("regularizer", "regularizers.size", "action_size"),
    ],
    "multitask": [
        "sac",
        *TASKS,
        "learner@levels.task.learner=multitask_sac",
        added("encoder", "encoder", "shared"),
        added("task_encoder", "task_encoder", "embedding"),
        added("gradients", "critic_gradients", "gradnorm"),
        added("gradients", "actor_gradients", "pcgrad"),
        *(added("auxiliary", f"auxiliary.{x}", x) for x in ("transition", "reward", "decoder")),
        *small("task", EARLY, "learner.encoder.width=8", "learner.encoder.size=4"),
        *under("levels.task.learner.auxiliary", "transition.width=8", "reward.width=8"),
        "levels.task.learner.auxiliary.decoder.width=8",
    ],
    "svg": [
        "ant_latent_joint",
        GOALS,
        *small("task"),
        *small("skill", EARLY, "learner.model_width=8", "learner.noise_correlation=0.5"),
        *under("levels.skill.objectives.dads", "width=8", "encoder.width=8"),
    ],
    "robot": [
        "robot_skills",
        "env.kwargs.randomize=true",
        *small("skill", EARLY, "objectives.dads.width=8"),
    ],
    "mirrored_robot": ["robot_skills", *small("skill", EARLY, "objectives.dads.width=8")],
    "routes": [
        "explore",
        GOALS,
        "env.position=null",
        "~env.groups.goal",
        added("dynamics", "dynamics", "learned"),
        *under(
            "levels.task",
            "learner.dynamics.width=8",
            "learner.dynamics.updates_per_step=0.05",
            "learner.warmup_decisions=4",
        ),
        *under("levels.skill", "load=tests/stored/format_1/point_skills", "control_interval=1"),
    ],
    "humanoid_track": [
        "humanoid_track",
        "motions=skillstack/run",
        *small("track", *SHORT_ROLLOUTS),
    ],
    "humanoid_skills": [
        "humanoid_skills",
        "motions=skillstack/run",
        *small("skill", *SHORT_ROLLOUTS, "objectives.amp.width=8", "objectives.ase.width=8"),
    ],
    "humanoid_style": [
        "humanoid_style",
        "motions=skillstack/run",
        *small("style", *SHORT_ROLLOUTS, "objectives.amp.width=8"),
    ],
    "humanoid_maze": [
        "humanoid_maze",
        "levels.style.load=tests/stored/format_2/humanoid_style",
        "levels.steering.control_interval=1",
        "levels.style.control_interval=1",
        "levels.route.learner.warmup_decisions=4",
    ],
    "baselines": [
        "push_coverage",
        "method=diayn",
        *(f"+objective@levels.skill.objectives.{x}={x}" for x in ("lsd", "csd", "csf")),
        *small("skill", *SHORT_ROLLOUTS),
        *(f"levels.skill.objectives.{x}.width=8" for x in ("diayn", "lsd", "csd", "csf")),
        *(f"levels.skill.objectives.{x}.updates_per_step=0.05" for x in ("lsd", "csd", "csf")),
    ],
    "discrete_actions": ["sac", "env.id=CartPole-v1", *small("task", EARLY)],
    "walker_gaits": [
        "walker_gaits",
        "+regularizer@levels.style.learner.regularizers.mirror=walker_symmetry",
        *small("style", *SHORT_ROLLOUTS, "objectives.amp.width=8", "objectives.amp.window=3"),
        "levels.style.objectives.amp.updates_per_step=0.05",
    ],
    "scene": [
        "robot_skills",
        "robot=tests/stored/scene.xml",
        "env.kwargs.randomize={friction:[0.9,1.1]}",
        *small("skill", EARLY, "objectives.dads.width=8"),
    ],
    "scene_goals": [
        "robot_goals",
        "levels.skill.load=tests/stored/format_2/scene",
    ],
    "scene_maze": [
        "robot_maze",
        "levels.skill.load=tests/stored/format_2/scene",
        "levels.task.learner.warmup_decisions=4",
    ],
    "scene_tasks": [
        "sac",
        "env.id=skillstack/Robot-v0",
        "env.kwargs.robot=tests/stored/scene.xml",
        *under("env.tasks", "light.kwargs.stiffness=10", "heavy.kwargs.stiffness=20"),
        *small("task", EARLY),
    ],
    "joystick": [
        "sac",
        "env.id=skillstack/Robot-v0",
        "env.groups.turn='body[29:30]'",
        "+command@levels.task.command=goals",
        *under("levels.task.command", "low=[-0.8,-0.5,-1]", "high=[0.8,0.5,1]"),
        "+objective@levels.task.objectives.track=track",
        *small("task", EARLY, "objectives.track.features=[velocity,turn]"),
    ],
    "box_skills": [
        "ant_skills",
        "command@levels.skill.command=box",
        "env.action_repeat=2",
        *small("skill", EARLY, "learner.model_width=8", "objectives.dads.width=8"),
    ],
    "tuned_under_ppo": [
        "three_levels",
        "stack=[task,skill]",
        "learner@levels.task.learner=ppo",
        *(f"~levels.task.learner.{x}" for x in ("updates_per_step", "initial_temperature")),
        *small("task", "learner.rollout_size=8", "learner.minibatch_size=8"),
        *under("levels.skill", "load=tests/stored/format_1/point_skills", "frozen=false"),
        "levels.skill.control_interval=3",
    ],
    "own_learner": [
        "sac",
        "env.id=skillstack/PointMass-v0",
        "~levels.task.learner",
        "+levels.task.learner={_target_:tests.stored.own_parts.Linear,_partial_:true}",
    ],
}


def settings(name):
    experiment, *overrides = COMMANDS[name]
    return [f"experiment={experiment}", "env.num_envs=2", "evaluation.count=0", *overrides]


def actions(run):
    policy, config = skillstack.load(run, trust=True), RunFolder(run).read_config()["env"]
    kept = {"robot": run} if RunFolder(run).kept().robot.exists() else {}
    kept |= {"motions": run} if RunFolder(run).kept().motions.exists() else {}
    kept |= {"objects": config["kwargs"]["objects"]} if "objects" in config["kwargs"] else {}
    kept |= {"goal_radius": 5.0} if "goal_radius" in config["kwargs"] else {}
    env, space = gymnasium.make(config["id"], **kept), policy.stack.top.interface.command
    command = 1 if isinstance(space, skillstack.Discrete) else [0.8] * space.size or None
    (observation, _), taken = env.reset(seed=0), []
    for _ in range(5):
        action = policy.act(observation, command, task="heavy" if config["tasks"] else None)
        taken.append(action.tolist())
        observation, *_ = env.step(taken[-1])
    return taken


def figures(run):
    """Of short episodes in the run's own environment, which `actions` leaves at its defaults."""
    steps = 12 * RunFolder(run).read_config()["env"]["action_repeat"]
    with redirect_stdout(io.StringIO()) as printed:
        main(["eval", str(run), "--json", "--trust", "--episodes=2", f"--max-steps={steps}"])
    found = json.loads(printed.getvalue())
    return {name: found[name] for name in FIGURES if name in found}


if __name__ == "__main__":
    for name in sys.argv[1:] or COMMANDS:
        if (run := Path(f"tests/stored/format_{FORMAT_VERSION}/{name}")).exists():
            continue
        train(run, *settings(name), "steps=80")
        for folder in ("tensorboard", "checkpoints/0"):
            shutil.rmtree(run / folder)
        (run / ".lock").unlink(missing_ok=True)
        (run / "actions.json").write_text(json.dumps(actions(run)))
        (run / "figures.json").write_text(json.dumps(figures(run)))
