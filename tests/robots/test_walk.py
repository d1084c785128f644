"""The joystick, its terrain's curriculum, and tasks above a walk."""

import math
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest
import torch
from tensordict import TensorDict

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.envs.tasks.gait_clock import alternating
from skillstack.levels.learners.steering import SteeringSettings, steering_for
from skillstack.sim.scene import State
from tests.command_line import refusal, train
from tests.parts import level, tiny_sac, trained
from tests.robots.test_worlds import CRATE, FLOOR, STEP, beside_robot, world

BRIEF = "env.num_envs=4", "levels.skill.learner.warmup_steps=40", "evaluation.count=0"
GROUPS = {"velocity": 2, "yaw_rate": 1, "position": 2, "heading": 2}
GOAL = '<site name="goal" pos="2 1 0"/>'
PUSH = """
def reward(now, before):
    was, left = ((x["crate"] - x["mark"])[:, :2].norm(dim=-1) for x in (before, now))
    return was - left, left < 0.3
"""


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    train(
        run := tmp_path_factory.mktemp("walk") / "run",
        "experiment=robot_walk",
        "terrain=rough",
        "steps=80",
        *BRIEF,
    )
    return run


def test_the_reward_by_hand():
    joystick = ss.Joystick([2, 1, 4])
    objective = ss.Follow(
        ss.Interface(GROUPS, ss.Box(1), command=joystick), speed_tolerance=0.5, yaw_tolerance=0.25
    )
    after = {"velocity": torch.tensor([[1.3, -0.1]]), "yaw_rate": torch.tensor([[1.0]])}
    batch = TensorDict(
        next_observation=after,
        command=torch.tensor([[0.5, -0.5, 0.5]]),
        env_reward=torch.tensor([0.8]),
        batch_size=[1],
    )
    assert objective.reward(batch).item() == pytest.approx(
        0.8 * math.exp(-0.5 / (0.5 * 1.25**0.5) - 1)
    )
    batch["next_observation", "velocity"] = torch.tensor([[0.5, -0.25]])  # half as fast as told
    assert objective.reward(batch).item() == pytest.approx(0.8 * 0.65 * math.exp(-1 - 1))


def test_the_reward_for_stepping_by_hand():
    groups = GROUPS | {"ground": 6, "gait_error": 1}
    interface = ss.Interface(groups, ss.Box(1), command=ss.Joystick([2, 1, 4]))
    after = {"velocity": torch.tensor([[1.0, 0], [0, 0]]), "yaw_rate": torch.zeros(2, 1)}
    after["ground"] = torch.tensor([[0.3, 0, 1, 0, 1, 1]] * 2)
    after["gait_error"] = torch.full((2, 1), 0.2)
    batch = TensorDict(
        next_observation=after,
        command=torch.tensor([[0.5, 0, 0], [0, 0, 0]]),
        env_reward=torch.ones(2),
        batch_size=[2],
    )
    for resting, at_zero in [(1, 0.25), (0.5, 0.25 + math.log(2))]:
        exponents = -ss.Follow(interface, stepping=3, resting=resting).reward(batch).log()
        assert exponents.tolist() == pytest.approx([0.6, at_zero], abs=1e-5)


def test_a_walk_ignores_the_clock_at_zero_and_only_there(walk):
    env, policy = ss.load_environment(walk), ss.load(walk)
    seen, _ = env.reset(seed=0)
    later = seen | {"clock": -seen["clock"]}
    for command, is_same in [([0, 0, 0], True), ([0, 0, 0.01], False)]:
        assert np.array_equal(*(policy.act(x, command=command) for x in (seen, later))) == is_same


def test_alternate_feet_step_together():
    four = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    assert alternating(four).tolist() == [-1, 1, 1, -1]
    six = np.array([[x, y] for y in (1, -1) for x in (0, 1, -1)])
    assert alternating(six).tolist() == [1, -1, -1, -1, 1, 1]


def test_standing_is_out_of_time_with_the_clock_which_a_run_keeps(walk):
    env = gymnasium.make("skillstack/Robot-v0", robot=str(walk), terrain="flat")
    env.reset(seed=0)
    seen = [env.step(np.zeros(12, np.float32))[0] for _ in range(25)][-1]
    phase = 2 * math.pi * 2.46  # after a second
    assert seen["clock"] == pytest.approx([math.cos(phase), math.sin(phase)], abs=1e-3)
    assert seen["gait_error"][0] == pytest.approx(abs(math.sin(phase)) / 2, abs=0.02)


class Cart(gymnasium.Env):
    """Its action is its velocity and its yaw rate."""

    action_space = gymnasium.spaces.Box(-1, 1, (3,))
    observation_space = gymnasium.spaces.Dict(
        {x: gymnasium.spaces.Box(-1, 1, (GROUPS[x],)) for x in ("velocity", "yaw_rate")}
    )

    def reset(self, *, seed=None, options=None):
        return self.step(np.zeros(3, np.float32))[0], {}

    def step(self, action):
        return {"velocity": action[:2], "yaw_rate": action[2:]}, 1.0, False, False, {}


gymnasium.register("Cart-v0", Cart, max_episode_steps=10)


def test_it_learns_to_follow():
    environment = ss.make_environment("Cart-v0", 8)
    top = level(
        tiny_sac, objectives={"follow": ss.Follow}, command=ss.Joystick([0.8, 0.5, 0.8]), discount=0
    )
    metrics = ss.evaluate(trained(environment, 2400, only=top), environment, 16)
    assert metrics["speed_error"] < 0.12 and metrics["yaw_rate_error"] < 0.12


def test_the_joystick_suits_the_legs_and_mirrors_as_a_body_does(walk):
    top = ss.load(walk).stack.top
    assert top.interface.command.high == pytest.approx([0.99, 0.54, 1.2], abs=0.02)
    assert (top.interface.command.sample(2000) == 0).all(-1).float().mean() == pytest.approx(
        0.13, abs=0.03
    )
    stack = ss.Hierarchy(
        ss.make_environment("skillstack/RobotWalk-v0", kwargs={"terrain": "rough"}).spaces,
        {
            "skill": level(
                partial(ss.SAC, symmetry=ss.Symmetry()),
                objectives={"follow": ss.Follow},
                command=ss.Joystick(),
            )
        },
    )
    assert stack.top.mirror.command.diag().tolist() == pytest.approx([1, -1, -1])
    assert (stack.top.mirror.of_group("scan").sum(0) == 1).all()


def test_steering_turns_towards_the_target_and_moves_there():
    steering = steering_for(ss.Interface(GROUPS, ss.Joystick([1, 0.5, 1])), SteeringSettings())
    seen = {"position": torch.ones(2, 2), "heading": torch.tensor([[0.0, 1], [1, 0]])}
    commands = steering.toward(seen, torch.tensor([[1.0, 5]] * 2))
    assert commands.flatten().tolist() == pytest.approx([0.7, 0, 0, 0, 0.7, 1], abs=1e-6)


def test_the_curriculum_follows_how_an_episode_went():
    env = gymnasium.make("skillstack/RobotWalk-v0", terrain="rough").unwrapped
    task, random = env.task, np.random.default_rng(0)
    env.reset(seed=0)

    def next_lanes(x, z, is_first=0):
        env.set_state(np.r_[x, -20, z, task.body.robot.standing[3:]], 0 * env.data.qvel)
        last, draws = (
            State(*(each[0] for each in env.simulator.state)),
            {"lane": torch.tensor([3.0, 1, 1, 1, is_first])},
        )
        return {int(task.draw_next(random, last, draws).draws["lane"][0]) for _ in range(30)}

    assert (next_lanes(4, 0.27), next_lanes(1.5, 0.27), next_lanes(4, 0.05)) == ({4}, {2, 3}, {2})
    assert next_lanes(-2, 0.27) == {2, 3}  # as far, but the other way
    assert (next_lanes(4, 0.27, True), next_lanes(1.5, 0.27, True)) == ({4}, {-1})


def test_starts_on_rough_terrain_are_clear_of_it_and_few_topple():
    envs = gymnasium.make_vec("skillstack/RobotWalk-v0", 64, terrain="rough")
    seen, _ = envs.reset(seed=0)
    heights = seen["ground"][:, 0]  # partway up a flight, the highest foot's step decides
    assert np.median(heights) == pytest.approx(0.3, abs=0.02)
    assert 0.24 < heights.min() < heights.max() < 0.45 and np.ptp(envs.get_state()[0][:, 2]) > 0.3
    data = mujoco.MjData(model := envs.task.scene.model)
    for data.qpos[:] in envs.get_state()[0]:
        mujoco.mj_forward(model, data)
        assert (data.contact.dist >= 0).all()
    # On a stair's edge, a robot that does nothing may fall.
    assert sum(envs.step(np.zeros((64, 12)))[2].sum() for _ in range(10)) <= 2


@pytest.mark.parametrize(("yaw", "slope"), [(0, 0.1 / 2 / 0.327), (math.pi / 2, 0)])
def test_facing_a_step_pays_and_walking_along_it_does_not(tmp_path, yaw, slope):
    env = gymnasium.make("skillstack/RobotWalk-v0", scene=world(tmp_path, FLOOR + STEP)).unwrapped
    env.reset(seed=0)
    pose = env.task.body.placed(env.task.body.robot.standing, np.array([0.15, 0, 0.3, yaw]))
    env.set_state(pose, 0 * env.data.qvel)
    state = env.simulator.state
    assert env.task.outcome(state, state, {}).terms["climbing"].item() == pytest.approx(
        2 * slope, abs=0.01
    )


def test_a_fallen_start_lies_there_and_earns_less():
    rewards, upright = [], []
    for fallen in (1.0, 1e-9):
        envs = gymnasium.make_vec("skillstack/RobotWalk-v0", 16, fallen=fallen)
        envs.reset(seed=0)
        seen, reward, ended, *_ = envs.step(np.zeros((16, 12)))
        rewards.append(np.median(reward))
        upright.append(np.median(seen["upright"]))
        assert not ended.any()
    assert rewards[0] < 0.1 and rewards[1] > 0.6
    assert upright[0] < 0.4 and upright[1] > 0.95


def test_getting_up_pays_where_the_gait_earns_nothing():
    spaces = ss.make_environment("skillstack/RobotWalk-v0", kwargs={"fallen": 0.5}).spaces
    walk = level(tiny_sac, objectives={"follow": ss.Follow}, command=ss.Joystick())
    follow = ss.Hierarchy(spaces, {"skill": walk}).top.objectives["follow"]
    seen = {name: torch.zeros(2, size) for name, size in follow.groups.items()}
    seen["upright"] = torch.tensor([[0.0], [0.5]])
    batch = TensorDict(next_observation=seen, command=torch.ones(2, 3), env_reward=torch.zeros(2))
    assert follow.reward(batch).tolist() == pytest.approx([0, 0.15])


def test_noise_is_bounded_new_at_each_step_and_leaves_the_physics_alone():
    def bodies(noise):
        env = gymnasium.make("skillstack/RobotWalk-v0", randomize={"noise": noise})
        env.reset(seed=0)
        return np.array([env.step(np.zeros(12))[0]["body"] for _ in range(100)])

    noise = bodies(1) - bodies(0)
    most = np.repeat([0.01, 1.0, 0.05, 0.2, 0], [12, 12, 3, 3, 12])
    assert (abs(noise) <= most + 1e-6).all() and noise.std(0) == pytest.approx(
        most / 3**0.5, rel=0.25
    )
    assert abs(np.corrcoef(noise[1:, :30].T, noise[:-1, :30].T) - np.eye(60)).max() < 0.5


def test_a_reward_function_sees_the_named_parts(tmp_path):
    scope = {}
    exec(PUSH, scope)
    path = world(tmp_path, FLOOR + CRATE + '<site name="mark" pos="0 2 0"/>')
    env = gymnasium.make("skillstack/Robot-v0", scene=path, reward=scope["reward"]).unwrapped
    assert env.reset(seed=0)[0]["parts"] == pytest.approx([0, 1, 0, 2], abs=1e-3)
    env.data.qvel[19] = 3.0
    steps = [env.step(np.zeros(12)) for _ in range(10)]
    assert sum(each[1] for each in steps) == pytest.approx(env.data.qpos[20] - 1, abs=1e-3)
    env.data.qpos[20] = 1.9
    assert env.step(np.zeros(12))[4]["success"]
    for function, message in [
        (lambda now, _: now["crat"], "Did you mean 'crate'"),
        (lambda now, _: now["crate"], "one number for each"),
    ]:
        with pytest.raises(ss.SkillstackError, match=message):
            gymnasium.make("skillstack/Robot-v0", scene=path, reward=function)


def test_a_task_above_the_walk_trains_and_its_function_needs_trust(walk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_push.py").write_text(PUSH)
    path = world(tmp_path, FLOOR + CRATE + '<site name="mark" pos="0 2 0"/>')
    settings = (
        f"levels.skill.load={walk}",
        f"scene={path}",
        "reward=own_push.reward",
        "env.kwargs.seconds=1",
    )
    train(
        run := tmp_path / "run",
        "experiment=robot_task",
        *settings,
        "steps=200",
        "env.num_envs=2",
        "levels.task.learner.warmup_steps=50",
        "evaluation.count=0",
    )
    del sys.modules["own_push"]
    assert "own_push.reward" in refusal("eval", run) and "own_push" not in sys.modules
    with pytest.raises(ss.SkillstackError, match="If you trust it"):
        ss.load_environment(run)
    main(["eval", str(run), "--trust", "--episodes", "2"])
    assert ss.load(run).stack.top.learner.groups.keys() == {"parts", "velocity", "yaw_rate"}


def test_a_route_planner_takes_a_scene(walk, tmp_path):
    settings = "experiment=robot_maze", f"levels.skill.load={walk}", "steps=100"
    assert 'name="goal"' in refusal(
        "train", *settings, f"scene={world(tmp_path, FLOOR)}", f"run_dir={tmp_path / 'no'}"
    )
    train(run := tmp_path / "run", *settings, f"scene={world(tmp_path, FLOOR + STEP + GOAL)}")
    (tmp_path / "world.xml").unlink()
    assert ss.load_environment(run).reset()[0]["goal"].tolist() == [2, 1]
    train(tmp_path / "maze", *settings)


def test_the_exported_walk_is_driven_in_the_original_scene(walk, tmp_path):
    pytest.importorskip("onnxruntime")
    main(["export", str(walk), "--out", str(tmp_path / "walk.onnx")])
    script = Path(__file__).parents[2] / "docs" / "drive_robot.py"
    path = beside_robot(tmp_path, FLOOR + STEP + '<site name="start" pos=".3 1 0"/>')
    report = "print(*scan(data)); print(*data.qpos)"
    (tmp_path / "drive.py").write_text(script.read_text() + report)
    command = [sys.executable, tmp_path / "drive.py", tmp_path / "walk.onnx", path, "1"]
    *_, scan, qpos = subprocess.check_output(command, text=True).splitlines()
    env = ss.load_environment(walk, scene=world(tmp_path, FLOOR + STEP)).unwrapped
    env.reset()
    env.set_state(np.array(qpos.split(), float), env.data.qvel)
    errors = abs(env._get_obs()["scan"] - np.array(scan.split(), float))
    assert np.ptp(env._get_obs()["scan"]) > 0.09 and np.quantile(errors, 0.9) < 1e-3
