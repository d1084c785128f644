"""One task on either simulator. Warp runs on the CPU here."""

import gymnasium
import numpy as np
import pytest
import torch

import skillstack as ss
from skillstack.envs.builtin.vector import TensorVectorEnv
from skillstack.envs.tasks.ant import AntTask
from skillstack.sim.backends.threads import ThreadedSimulator
from tests.parts import level, stored_rows, tiny_ppo, trained


def on_cpu(num_envs, limit):
    task = AntTask(goal_radius=5.0)
    return ss.Environment(TensorVectorEnv(task, ThreadedSimulator(task.scene, num_envs), limit))


def test_the_tensor_form_resets_in_the_same_step_and_keeps_the_final_observation():
    rows = stored_rows(trained(on_cpu(3, 4), 36, only=level(tiny_ppo)).top).view(12, 3)
    before, after = rows["observation"], rows["next_observation"]
    assert rows["truncated"][:, 0].tolist() == [False, False, False, True] * 3
    goes_on = (after["body"][:-1] == before["body"][1:]).all(-1)
    assert torch.equal(goes_on, ~rows["truncated"][:-1]) and torch.equal(
        before["goal"], after["goal"]
    )
    assert len(before["goal"].flatten(0, 1).unique(dim=0)) == 9
    distances = [(each["position"] - each["goal"]).norm(dim=-1) for each in (before, after)]
    np.testing.assert_allclose(rows["env_reward"], distances[0] - distances[1], atol=1e-5)


@pytest.mark.long_run
def test_warp_agrees_with_the_cpu_over_20_steps_of_the_ant():
    """To 1 mm and 1 mrad, from a drop onto the floor and under random torques."""
    pytest.importorskip("mujoco_warp")
    options = {"backend": "warp", "device": "cpu", "max_episode_steps": 21}
    both = ss.make_environment("skillstack/AntGoal-v0", 4, kwargs=options), on_cpu(4, 21)
    for environment in both:
        environment.reset(0)
    for actions in 2 * torch.rand(20, 4, 8) - 1:
        warp, cpu = (environment.step(actions) for environment in both)
        np.testing.assert_allclose(
            warp.outcome["body"][:, :13], cpu.outcome["body"][:, :13], atol=1e-3
        )
        np.testing.assert_allclose(warp.outcome["position"], cpu.outcome["position"], atol=1e-3)
        np.testing.assert_allclose(warp.reward, cpu.reward, atol=1e-3)
    warp, cpu = (environment.step(actions) for environment in both)
    assert warp.truncated.all() and cpu.outcome["body"][:, 0].max() < 0.7
    np.testing.assert_allclose(warp.observation["body"], cpu.observation["body"], atol=1e-6)


def test_randomisation_and_pushes_act_on_warp_as_on_the_cpu(monkeypatch):
    """Each robot has a mass, gains, a friction and a delay of its own, in each of two episodes."""
    pytest.importorskip("mujoco_warp")
    monkeypatch.setattr("warp.config.optimization_level", 0)  # compiling is most of this test
    monkeypatch.setattr("skillstack.envs.builtin.vector.POOLED_STARTS", 16)
    monkeypatch.setattr("skillstack.envs.tasks.randomization.PUSH_INTERVAL", 0.12)
    settings = {"randomize": {"mass": [0.5, 2], "delay": [0, 0.04]}, "seconds": 0.2}
    warp = gymnasium.make_vec("skillstack/Robot-v0", 3, backend="warp", device="cpu", **settings)
    cpu = TensorVectorEnv(warp.task, ThreadedSimulator(warp.task.scene, 3), 5)
    plain = TensorVectorEnv(warp.task, ThreadedSimulator(warp.task.scene, 3), 5)
    plain.simulator.vary = lambda *_: None
    actions, joints = torch.rand(9, 3, 12) - 0.5, []
    for env in (warp, cpu, plain):
        env.reset(seed=0)
        joints.append(
            torch.stack([env.step(each)[4]["final_obs"]["body"][:, :12] for each in actions])
        )
    assert (joints[0] - joints[1]).abs().max() < 5e-3 < 0.05 < (joints[1] - joints[2]).abs().max()
    np.testing.assert_allclose(
        warp.simulator.state.qvel[:, :2], cpu.simulator.state.qvel[:, :2], atol=0.03
    )


@pytest.mark.long_run
def test_warp_starts_an_episode_afresh_without_its_slow_reset(monkeypatch):
    mujoco_warp = pytest.importorskip("mujoco_warp")
    options = {"backend": "warp", "device": "cpu"}
    environment, paths = ss.make_environment("skillstack/AntGoal-v0", 4, kwargs=options), []
    monkeypatch.delattr(mujoco_warp, "reset_data")
    for _ in range(2):
        environment.reset(0)
        paths.append([environment.step(torch.ones(4, 8)).outcome["body"] for _ in range(5)])
    assert torch.equal(*map(torch.stack, paths))


@pytest.mark.long_run
def test_contacts_that_warp_has_no_room_for_are_an_error(monkeypatch):
    pytest.importorskip("mujoco_warp")
    from skillstack.sim.backends import warp

    assert warp.capacity(AntTask().scene.model)[0] == 4 * 13
    options = {"backend": "warp", "device": "cpu"}
    environment = ss.make_environment("skillstack/AntGoal-v0", 4, kwargs=options)
    environment.reset(0)
    environment.step(torch.zeros(4, 8))
    environment.check_finite()
    simulator = environment.vector.unwrapped.simulator
    simulator._data.naconmax = 2  # a smaller allotment, with no new kernels to compile
    simulator.state.qpos[:, 2] = 0.2
    environment.step(torch.zeros(4, 8))
    with pytest.raises(ss.SkillstackError, match="contacts each that Warp has room for"):
        environment.check_finite()
