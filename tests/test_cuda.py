"""CUDA against the CPU. These need a GPU, and none of the extras but MuJoCo."""

import copy
from functools import partial

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close

import skillstack as ss
import tests.environments  # noqa: F401  (registers them)
from skillstack.training.acceleration import Acceleration
from tests.command_line import QUICK, train, weights
from tests.parts import LEARNERS, level, skill_level, tiny_ppo, trained
from tests.tensor_envs import Reach

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
QUIET = ["device=cuda", "evaluation.count=0"]


class CpuRandomness(TorchFunctionMode):
    """Draws on the CPU, so that both devices get the same numbers."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function in (torch.rand, torch.randn, torch.randint, torch.randperm):
            return function(*args, **kwargs | {"device": "cpu"}).to(kwargs.get("device") or "cpu")
        if function is torch.randn_like:
            return torch.randn(args[0].shape).to(args[0])
        return function(*args, **kwargs)


def twins(name):
    """One level with the same weights and rows, and no optimiser state, on each device."""
    environment = ss.make_environment("skillstack/PointMass-v0", 8)
    source = trained(environment, 400, only=skill_level(LEARNERS[name])).top
    for device in ("cpu", "cuda"):
        top = ss.Hierarchy(environment.spaces, {"only": skill_level(LEARNERS[name])}).top
        top.load_state_dict(source.state_dict())
        top.replay.load_training_state(copy.deepcopy(source.replay.training_state()))
        yield top.to(device)


def a_batch(top):
    return top.replay.sample(64, 1) if top.learner.off_policy else top.replay.since(256)[None]


def update(top, batch):
    return top.learner.update(batch if isinstance(top.learner, ss.TDMPC2 | ss.SVG) else batch[0])


@pytest.mark.parametrize("name", LEARNERS)
def test_rewards_actions_and_an_update_agree_with_the_cpus(name):
    found = []
    for top in twins(name):
        torch.manual_seed(0)
        with CpuRandomness():
            batch, memory = a_batch(top), top.learner.initial_memory().to(top.age.device)
            rows = batch[0, :4]
            action = top.act(
                rows["observation"], rows["command"], memory.expand(4, *memory.shape), False
            ).action
            found.append((batch["reward"], action, update(top, batch)))
    assert_close(*found, check_device=False, atol=5e-3, rtol=5e-3)


@pytest.mark.parametrize("name", LEARNERS)
def test_an_update_and_a_search_never_wait_for_the_gpu(name):
    *_, top = twins(name)
    batch, memory = a_batch(top), top.learner.initial_memory().cuda()
    rows = batch[0, :4]
    top.objectives["dads"].fit(batch[0])  # whose eigendecomposition does wait
    update(top, batch)
    torch.cuda.set_sync_debug_mode("error")
    try:
        metrics = update(top, top.label(batch))
        with torch.no_grad():
            top.learner.act(
                rows["observation"], rows["command"], memory.expand(4, *memory.shape), False
            )
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(value.is_cuda for value in metrics.values())


def test_a_gradient_that_is_not_finite_stops_the_run_and_changes_no_weight():
    environment = ss.make_environment("skillstack/PointMass-v0", 4)
    stack = ss.Hierarchy(environment.spaces, {"only": level(LEARNERS["sac"])}).cuda()
    weight = next(stack.top.learner.critics.parameters())
    weight.register_hook(lambda gradient: gradient / 0)
    before = weight.clone()
    with pytest.raises(ss.SkillstackError, match="gradient of the critics"):
        ss.Trainer(stack, environment).run(200)
    assert torch.equal(weight, before)


@pytest.mark.parametrize("option", vars(Acceleration()))
def test_it_learns_under_each_option(option):
    environment = ss.make_environment("Mimic-v0", 4)
    learner = partial(LEARNERS["tdmpc2"], entropy_weight={"start": 0.01, "end": 0, "steps": 800})
    stack = ss.Hierarchy(environment.spaces, {"only": level(learner, discount=0.5)}).cuda()
    ss.Trainer(stack, environment, **{option: True}).run(1600)
    assert ss.evaluate(stack, environment, 8)["return_mean"] > 8


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learners_update_is_replayed_as_a_graph(name):
    environment = ss.make_environment("skillstack/PointMass-v0", 8)
    stack = ss.Hierarchy(environment.spaces, {"only": skill_level(LEARNERS[name])}).cuda()
    ss.Trainer(stack, environment, cuda_graphs=True).run(800)
    compiled = getattr(stack.top.learner, stack.top.learner.compiled_method)
    assert compiled.obstacle is None and compiled._programs


@pytest.mark.parametrize(
    "settings",
    [
        "experiment=three_levels replay_on_device=true",
        "experiment=ant_latent_skills",
        "experiment=pixel_skills",
        "experiment=point_latent_joint",
        "experiment=walker_gaits",
        "experiment=ppo env.id=Pendulum-v1 learner@levels.task.learner=recurrent_ppo",
    ],
)
def test_an_experiment_trains_on_cuda_and_loads_on_the_cpu(settings, tmp_path):
    train(tmp_path, *settings.split(), *QUIET, "steps=5120")
    assert ss.load(tmp_path).stack.top.age >= 5120


def test_a_run_resumes_on_either_device(tmp_path):
    for steps, device in [(320, "cuda"), (400, "cpu"), (480, "cuda")]:
        train(tmp_path, *QUICK, f"device={device}", f"steps={steps}")
        assert ss.load(tmp_path, "cuda").stack.top.age == steps


def test_a_run_resumes_bit_for_bit(tmp_path):
    constant = [*QUICK[2:5], "experiment=sac", "env.id=Pendulum-v1", "device=cuda"]
    for run, steps in [("whole", 400), ("parts", 304), ("parts", 400)]:
        train(tmp_path / run, *constant, f"steps={steps}")
    assert weights(tmp_path / "whole", "task") == weights(tmp_path / "parts", "task")


def test_ppo_learns_in_an_environment_on_the_gpu_and_collects_with_no_wait():
    environment = ss.Environment(Reach(4096, "cuda", "final_obs"))
    learner = partial(tiny_ppo, rollout_size=4 * 4096, minibatches=16, learning_rate=0.01)
    stack = ss.Hierarchy(environment.spaces, {"only": level(learner, discount=0.1)}).to("cuda")
    trainer = ss.Trainer(stack, environment)
    trainer.run(40 * 4096)
    torch.cuda.set_sync_debug_mode("error")
    try:
        trainer.run(3 * 4096)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert ss.evaluate(stack, environment, 64)["return_mean"] > 4


def test_the_ant_trains_on_warp(tmp_path):
    pytest.importorskip("mujoco_warp")
    train(
        tmp_path, "experiment=skills_ppo", "env.kwargs.backend=warp", "steps=12800", "device=cuda"
    )
    assert ss.load(tmp_path).stack.top.age == 12800
