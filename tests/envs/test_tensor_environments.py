"""Vector environments of tensors stay in tensors, on their own device."""

import sys
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec, WrapperSpec

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.envs.spaces import EnvSpaces
from skillstack.sim.scene import State
from tests.command_line import refusal, train
from tests.parts import LEARNERS, level, skill_level, stored_rows, tiny_ppo, trained
from tests.second_device import DEVICE, SecondDevice
from tests.tensor_envs import Reach


def test_ppo_learns_in_4096_environments_and_never_touches_numpy(monkeypatch):
    environment = ss.Environment(Reach(4096))
    learner = partial(tiny_ppo, rollout_size=4096, minibatches=4, epochs=2, learning_rate=0.01)
    stack = ss.Hierarchy(environment.spaces, {"only": level(learner, discount=0.1)})
    trainer = ss.Trainer(stack, environment)
    trainer.step()
    with monkeypatch.context() as patch:
        for owner, name in [
            (torch.Tensor, "numpy"),
            (torch.Tensor, "__array__"),
            (torch, "from_numpy"),
        ]:
            patch.setattr(owner, name, lambda *_, **__: pytest.fail("NumPy was used."))
        trainer.run(30 * 4096)
    figures = ss.evaluate(stack, ss.Environment(Reach(16)), 16)
    assert figures["return_mean"] > 4.5 and figures["success_rate"] == 1
    action = ss.Policy(stack).act({"policy": torch.tensor([-1.0, 0])})  # it needs no `critic`
    assert action == pytest.approx([-2], abs=0.1)
    assert list(stack.top.learner.critic_inputs.groups) == ["critic", "policy"]


def test_a_squashed_policy_reaches_unbounded_actions_by_its_action_scale():
    environment = ss.Environment(Reach(8))
    stack = trained(environment, 1200, only=level(LEARNERS["sac"], discount=0.1, action_scale=3))
    assert ss.evaluate(stack, environment, 8)["return_mean"] > 3.5
    with pytest.raises(ss.SkillstackError, match="above 1 is for actions with no bounds"):
        trained(ss.make_environment("Pendulum-v1"), 0, only=level(action_scale=3))


def test_each_dimension_of_an_action_keeps_the_bounds_that_it_has():
    bounds = np.float32([[0, -np.inf, 5, -np.inf], [10, np.inf, np.inf, 7]])
    spaces = EnvSpaces.of(Reach().observation_space, gymnasium.spaces.Box(*bounds), {})
    actions = spaces.to_native(torch.tensor([[-3.0], [0], [3]]).expand(3, 4))
    assert actions.tolist() == [[0, -3, 5, 3], [5, 0, 6, 6], [10, 3, 9, 7]]


@pytest.mark.parametrize(("final", "last"), [("final_obs", 5), ("final_observation", 5), (None, 4)])
def test_an_episode_ends_in_its_final_observation_or_else_in_the_one_before(final, last):
    rows = stored_rows(trained(ss.Environment(Reach(2, final=final)), 20, only=level(tiny_ppo)).top)
    assert rows["observation", "policy"][::2, 1].tolist() == [0, 1, 2, 3, 4] * 2
    assert rows["next_observation", "policy"][::2, 1].tolist() == [1, 2, 3, 4, last] * 2
    assert rows["truncated"][::2].tolist() == ([False] * 4 + [True]) * 2


def test_mjlabs_own_spaces_are_understood():
    env, box = Reach(2), partial(SimpleNamespace, low=-np.inf, high=np.inf, dtype="float32")
    env.single_action_space = box(shape=(1,))
    env.single_observation_space = SimpleNamespace(spaces={"policy": box(shape=(2,))})
    environment = ss.Environment(env)
    assert environment.step(2 * environment.reset(0)["policy"][:, :1]).reward.tolist() == [1, 1]


@dataclass
class Scene:
    num_envs: int = 4096


@dataclass
class ReachConfig:
    scene: Scene = field(default_factory=Scene)
    final: str | None = None


def isaac_lab(cfg, env_cfg_entry_point):
    return Reach(cfg.scene.num_envs, final=cfg.final)


REGISTRATIONS = {
    "made batched": {"entry_point": Reach},
    "only a vector form": {"vector_entry_point": Reach},
    "Isaac Lab": {"entry_point": isaac_lab, "kwargs": {"env_cfg_entry_point": ReachConfig}},
    "ManiSkill": {
        "entry_point": Reach,
        "vector_entry_point": Reach,
        "additional_wrappers": (WrapperSpec("Plain", "gymnasium:Wrapper", {}),),
    },
}


@pytest.mark.parametrize("kind", REGISTRATIONS)
def test_the_commands_take_each_way_of_registering_one(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(gymnasium.envs.registration, "registry", registry := {})
    monkeypatch.setattr(gymnasium, "registry", registry)
    gymnasium.register("Reach-v0", **REGISTRATIONS[kind])
    settings = ["experiment=ppo", "env.id=Reach-v0", "env.kwargs.final=final_obs", "env.num_envs=6"]
    for steps in ("steps=30", "steps=60"):
        train(tmp_path, *settings, steps, "evaluation.count=1")
    assert ss.load(tmp_path).stack.top.age == 60
    main(["play", str(tmp_path), "--no-video"])
    assert "env.action_repeat" in refusal(
        "train", f"run_dir={tmp_path}/other", *settings, "env.action_repeat=2"
    )


@pytest.fixture
def second_device(monkeypatch):
    monkeypatch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
    return SecondDevice()


def on_second_device(make_level, environment):
    return ss.Trainer(
        ss.Hierarchy(environment.spaces, {"only": make_level}).to(DEVICE), environment
    )


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.long_run(but=["svg", "ppo"])
def test_collecting_with_one_level_reads_nothing_back(name, second_device):
    never = {"rollout_size": 10_000} if name == "ppo" else {"warmup_steps": 10_000}
    skills = skill_level(
        partial(LEARNERS[name], **never), dads={"updates_per_step": 0}, termination_probability=0.3
    )
    with second_device:
        trainer = on_second_device(skills, ss.Environment(Reach(100, DEVICE, "final_obs")))
        second_device.reads.clear()
        trainer.run(3000)
        assert second_device.reads == []
        rows = trainer.stack.top.replay.since(0)
        assert rows["action"].device == DEVICE
        assert rows["observation", "policy"][::100, 1].tolist() == [0, 1, 2, 3, 4] * 6
        continued, successor = (~rows["released"][:-100]).cpu(), rows["successor"][:-100].cpu()
    assert torch.equal(successor, torch.where(continued, torch.arange(100, 3000), -1))


@pytest.mark.parametrize("environment_there", [True, False])
@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.long_run(but=["svg-True", "sac-False", "ppo-True"])
def test_two_levels_learn_with_their_replay_on_a_second_device(
    name, environment_there, second_device
):
    early = (
        {"rollout_size": 24} if name == "ppo" else {"warmup_steps": 40, "updates_per_step": 0.04}
    )
    learner = partial(LEARNERS[name], **early)
    levels = {"task": level(learner), "skill": skill_level(learner, control_interval=2)}
    with second_device:
        environment = ss.Environment(Reach(8, DEVICE if environment_there else "cpu"))
        stack = ss.Hierarchy(environment.spaces, levels).to(DEVICE)
        before = [each.cpu() for each in stack.top.parameters()]
        ss.Trainer(stack, environment, replay_on_device=True).run(96)
        assert not all(map(torch.equal, before, (each.cpu() for each in stack.top.parameters())))
        assert ss.evaluate(stack, environment, 8)["length_mean"] == 5


def test_a_style_on_a_second_device_reads_back_only_its_actions(second_device):
    amp = partial(ss.AMP, updates_per_step=0, start_probability=0)
    environment = ss.make_environment("skillstack/Walker-v0", 2)
    stack = ss.Hierarchy(environment.spaces, {"only": level(tiny_ppo, objectives={"amp": amp})})
    ss.Trainer(stack, environment)  # which reads the clips
    with second_device:
        trainer = ss.Trainer(stack.to(DEVICE), environment)
        second_device.reads.clear()
        trainer.run(100)
    assert {each.partition(":")[0] for each in second_device.reads} <= {"act", "<dictcomp>"}
    assert len(second_device.reads) >= 2 * 50


def test_episodes_and_faults_on_a_second_device_are_reported_at_the_next_update(second_device):
    learner = partial(LEARNERS["sac"], warmup_steps=47, updates_per_step=1, batch_size=4)
    with second_device:
        trainer = on_second_device(level(learner), ss.Environment(Reach(4, DEVICE)))
        assert not any(trainer.step() for _ in range(11))
        assert trainer.step()["episode/length"].tolist() == [5] * 8
        trainer = on_second_device(level(learner), ss.Environment(Reach(4, DEVICE, nan_at=3)))
        trainer.run(20)
        with pytest.raises(ss.SkillstackError, match=r"step 12: .* entry 0 of instance 1 is NaN"):
            trainer.training_state()


class Approach:
    """In ManiSkill's conventions: nearness pays at each step, and success ends the episode."""

    max_episode_length = 30
    single_observation_space = single_action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, num_envs):
        self.num_envs = num_envs

    def reset(self, *, seed=None, options=None):
        self.gap, self.steps = torch.ones(self.num_envs, 1), torch.zeros(self.num_envs)
        return self.gap, {}

    def step(self, action):
        gap, self.steps = (self.gap - 0.15 * action).clamp(0, 1), self.steps + 1
        success, late = gap[:, 0] < 0.1, self.steps >= self.max_episode_length
        reward = torch.where(success, 1, 0.8 * (1 - gap[:, 0]))
        self.gap, self.steps = (
            gap.masked_fill((success | late)[:, None], 1),
            self.steps * ~(success | late),
        )
        info = {"success": success, "final_observation": gap, "final_info": {"success": success}}
        return self.gap, reward, success, late, info


@pytest.mark.parametrize("is_terminal", [False, True])
def test_success_under_a_positive_reward_is_not_learned_to_be_put_off(is_terminal):
    def environment():
        (made := Approach(32)).metadata = {"success_is_terminal": is_terminal}
        return ss.Environment(made)

    stack = trained(environment(), 10_000, only=level(tiny_ppo, discount=0.9))
    assert ss.evaluate(stack, environment(), 32)["success_rate"] == (0 if is_terminal else 1)


def test_isaac_labs_presets_are_resolved_before_the_overrides(monkeypatch):
    presets = SimpleNamespace(default=ReachConfig())
    hydra = SimpleNamespace(resolve_presets=lambda config: config.default)
    monkeypatch.setitem(sys.modules, "isaaclab_tasks.utils.hydra", hydra)
    spec = EnvSpec("Presets-v0", isaac_lab, kwargs={"env_cfg_entry_point": lambda: presets})
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert ss.make_environment(spec.id, 3, kwargs={"final": "a"}).vector.final == "a"


@pytest.mark.parametrize(("device", "expected"), [("cpu", "cpu"), ("cuda:1", "cuda:1")])
def test_mjlab_is_put_on_the_runs_device(device, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    tasks = SimpleNamespace(list_tasks=lambda: ["Go"], load_env_cfg=lambda _: ReachConfig())
    envs = SimpleNamespace(ManagerBasedRlEnv=lambda config, device: Reach(final=device))
    monkeypatch.setitem(sys.modules, "mjlab.tasks.registry", tasks)
    monkeypatch.setitem(sys.modules, "mjlab.envs", envs)
    assert ss.make_environment("mjlab:Go", device=device).vector.final == expected


def test_a_legged_tasks_step_copies_no_constant_to_the_device(second_device, monkeypatch):
    task = gymnasium.make("skillstack/Robot-v0").unwrapped.task
    model = task.scene.model
    sizes = (model.nq,), (model.nv,), (), (12,), (model.nsensordata,)
    arrivals, dispatch = [], SecondDevice.__torch_dispatch__

    def noting(self, function, types, args=(), kwargs=None):
        is_copy = function.overloadpacket is torch.ops.aten._to_copy and args[0].is_cpu
        arrivals.extend([function] * (is_copy or "lift_fresh" in str(function)))
        return dispatch(self, function, types, args, kwargs)

    monkeypatch.setattr(SecondDevice, "__torch_dispatch__", noting)
    counts = []
    with second_device:
        state = State(*(torch.ones(2, *x).to(DEVICE) for x in sizes))
        for _ in range(2):
            arrivals.clear()
            task.outcome(state, state, {}), task.observe(state, {})
            counts.append(len(arrivals))
    assert counts[0] > 0 == counts[1]
