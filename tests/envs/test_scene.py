"""Tasks read a scene by name, and their reward terms add up and are logged."""

from dataclasses import replace

import gymnasium
import mujoco
import numpy as np
import pytest
import torch

import skillstack as ss
from skillstack.envs.tasks.robot_observations import Legged
from skillstack.sim.backends.single import SingleSimulator
from skillstack.sim.legged.robot import load_robot
from skillstack.sim.scene import Scene
from tests.parts import level

TWO_BODIES = """<mujoco><worldbody>
<body name="ball" pos="1 2 3"><freejoint/><geom size=".1"/></body>
<body name="arm"><joint name="a"/><geom size=".1"/>
<body><joint name="b"/><geom size=".1"/></body></body>
</worldbody><sensor>
<framepos name="ball" objtype="body" objname="ball"/>
<jointpos name="angles#0" joint="a"/><jointpos name="angles#1" joint="b"/>
</sensor></mujoco>"""


def test_entities_and_sensors_are_found_by_name():
    scene = Scene(mujoco.MjModel.from_xml_string(TWO_BODIES), 1, {"ball": 1, "arm": 2})
    simulator = SingleSimulator(scene)
    simulator.pose(np.r_[1, 2, 3, 1, 0, 0, 0, 0.25, 0.5], np.arange(8.0))
    mujoco.mj_forward(simulator.model, simulator.data)
    state, (ball, arm) = simulator.state, scene.entities.values()
    assert arm.qpos(state).tolist() == scene.sense(state, "angles").tolist() == [[0.25, 0.5]]
    assert arm.qvel(state).tolist() == [[6, 7]] and ball.qvel(state).shape == (1, 6)
    assert scene.above_ground(scene.sense(state, "ball")).tolist() == [3]


class Slope:
    def height(self, xy):
        return 0.1 * xy[..., 0]


def test_a_robots_height_and_fall_are_measured_from_the_ground():
    robot = load_robot("skillstack/quadruped", {})
    body = Legged(replace(robot, scene=replace(robot.scene, ground=Slope())))
    simulator = SingleSimulator(body.scene)
    for x, has_fallen in [(-1, False), (2, True)]:
        simulator.pose(np.r_[x, robot.standing[1:]], np.zeros(robot.model.nv))
        height = body.observe(simulator.state, {})["ground"][0, 0].item()
        assert height == pytest.approx(robot.standing[2] - 0.1 * x)
        assert body.has_fallen(simulator.state).item() == has_fallen


def test_the_named_terms_add_up_to_the_reward():
    env = gymnasium.make("skillstack/Robot-v0", costs={"torque": 0}, survival_reward=2)
    env.reset(seed=0)
    _, reward, *_, info = env.step(np.ones(12))
    terms = info["reward_terms"]
    assert len(terms) == 16 and sum(terms.values()) == pytest.approx(reward)
    assert terms["alive"] == 2 and terms["torque"] == 0 > terms["action_rate"]


@pytest.mark.parametrize("mode", ["auto", "sync"])
def test_training_reports_the_mean_of_each_term(mode):
    kwargs = {"seconds": 0.2, "survival_reward": 2}
    environment = ss.make_environment(
        "skillstack/Robot-v0", 2, kwargs=kwargs, vectorization_mode=mode
    )
    trainer = ss.Trainer(ss.Hierarchy(environment.spaces, {"only": level(ss.PPO)}), environment)
    for _ in range(2):
        metrics = next(filter(None, iter(trainer.step, None)))
        terms = [each for name, each in metrics.items() if name.startswith("reward/")]
        assert metrics["reward/alive"] == 2
        torch.testing.assert_close(5 * sum(terms), metrics["episode/return"].mean())
