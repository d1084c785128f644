import json
import math
from functools import partial

import pytest
import torch
from torch.testing import assert_close

import skillstack
from skillstack import (
    DecoderLoss,
    GradNorm,
    MultiTaskSAC,
    PCGrad,
    RewardLoss,
    SharedEncoder,
    SkillstackError,
    TaskEncoder,
    TransitionLoss,
    evaluate,
    make_environment,
)
from skillstack.commands.cli import main
from skillstack.levels.learners.multitask.gradnorm import gradnorm_loss
from skillstack.runs.store.folder import RunFolder
from tests.command_line import refusal, train
from tests.parts import level, stored_rows, tiny_sac, trained

TASKS = {"left": {"kwargs": {"target": -0.6}}, "right": {"kwargs": {"target": 0.6}}}
tiny = partial(MultiTaskSAC, **tiny_sac.keywords)
encoder = partial(SharedEncoder, size=8, width=16)
AUXILIARY = {"transition": TransitionLoss, "reward": RewardLoss, "decoder": DecoderLoss}


def ready(num_envs=4, **settings):
    """A learner that has had no update, and a batch for it."""
    environment = make_environment("Target-v0", num_envs, tasks=TASKS)
    top = trained(environment, 60, only=level(partial(tiny, **settings), discount=0.5)).top
    return top.learner, top.replay.since(0)


def changed_by(step, learner):
    before = {name: each.clone() for name, each in learner.named_parameters()}
    step()
    after = dict(learner.named_parameters())
    return {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"critic_gradients": PCGrad, "actor_gradients": PCGrad},
        {"critic_gradients": GradNorm, "actor_gradients": partial(GradNorm, asymmetry=0)},
        {"encoder": encoder, "task_encoder": TaskEncoder, "auxiliary": AUXILIARY},
    ],
    ids=["plain", "pcgrad", "gradnorm", "encoders"],
)
@pytest.mark.long_run(but=["pcgrad", "gradnorm"])
def test_it_learns_opposite_tasks(settings):
    environment = make_environment("Target-v0", 5, tasks=TASKS)
    stack = trained(environment, 900, only=level(partial(tiny, **settings), discount=0.5))
    assert stored_rows(stack.top)["observation", "task"][:5].argmax(-1).tolist() == [0, 1, 0, 1, 0]
    figures = evaluate(stack, environment, 10)  # a policy blind to the task gets a mean of -6
    assert figures["return_mean/left"] > -2 and figures["return_mean/right"] > -2


@pytest.mark.parametrize("num_envs", [2, 3, 6])
def test_each_task_has_one_temperature_which_only_its_own_rows_move(num_envs):
    learner, rows = ready(num_envs, actor_interval=1)
    learner.update(rows[rows["observation", "task"][:, 1] == 1])
    assert (learner.log_temperature == math.log(0.05)).tolist() == [True, False]


def test_a_shared_temperature_is_moved_by_any_tasks_rows():
    learner, rows = ready(actor_interval=1, shared_temperature=True)
    metrics = learner.update(rows[rows["observation", "task"][:, 1] == 1])
    assert metrics["temperature"].tolist() == pytest.approx([0.05, 0.05])
    assert (learner.log_temperature - math.log(0.05)).abs().tolist() == pytest.approx(
        [5e-3], rel=0.01
    )


def test_a_rows_target_has_its_own_tasks_temperature_and_bootstraps_unless_terminated():
    learner, rows = ready()
    learner.target_critics.weights[-1].zero_()
    learner.target_critics.biases[-1][:, 0, 0] = torch.tensor([13, 10])
    learner.log_temperature.data = torch.tensor([-30, 5.0])
    rows["discount"][0] = 0
    extra = learner.value_targets(rows) - rows["reward"]
    assert extra[0] == 0
    assert_close(extra[2::2], torch.full((29,), 0.5 * 10))
    assert (extra[1::2] - 5).abs().mean() > 10


def test_the_actor_and_the_targets_wait_for_their_turns():
    learner, rows = ready(actor_interval=2, target_interval=3)
    moved = [changed_by(partial(learner.update, rows), learner) - {"critics"} for _ in range(3)]
    assert moved == [set(), {"actor", "log_temperature"}, {"target_critics"}]


def test_the_actor_leaves_the_shared_encoder_alone_and_its_target_has_its_own_rate():
    learner, rows = ready(encoder=partial(encoder, target_rate=0.75), target_interval=1)
    assert "encoder" not in changed_by(partial(learner._update_actor, rows), learner)
    old = next(learner.encoder.parameters()).clone()
    assert "encoder" in changed_by(partial(learner.update, rows), learner)
    expected = 0.25 * old + 0.75 * next(learner.encoder.parameters())
    assert_close(next(learner.target_encoder.parameters()), expected)


@pytest.mark.parametrize("trained_by", ["critic", "actor", "auxiliary"])
@pytest.mark.parametrize("auxiliary", [None, {"reward": RewardLoss}])
def test_only_the_chosen_losses_train_the_task_encoder(trained_by, auxiliary):
    task_encoder = partial(TaskEncoder, trained_by=[trained_by])
    learner, rows = ready(encoder=encoder, task_encoder=task_encoder, auxiliary=auxiliary)
    by_critics, by_actor = (
        "task_encoder" in changed_by(partial(step, rows), learner)
        for step in (learner._update_critics, learner._update_actor)
    )
    assert by_actor == (trained_by == "actor")
    assert by_critics == (trained_by == "critic" or (trained_by == "auxiliary" and bool(auxiliary)))


def test_auxiliary_losses_fall():
    learner, rows = ready(encoder=encoder, auxiliary=AUXILIARY)
    first, *_, last = [learner.update(rows) for _ in range(60)]
    for name in AUXILIARY:
        assert last[f"{name}_loss"].sum() < first[f"{name}_loss"].sum() / 2


@pytest.mark.parametrize(
    ("second", "expected"),
    # (1, 0) becomes (0.5, 0.5) and (-1, 1) becomes (0, 1). Without a conflict, nothing changes.
    [([-1.0, 1], [0.25, 0.75]), ([1.0, 1], [1, 0.5]), ([0.0, 0], [0.5, 0])],
)
def test_pcgrad_removes_what_conflicts(second, expected):
    weights = torch.zeros(2, requires_grad=True)
    PCGrad(2)(torch.tensor([[1.0, 0], second]) @ weights, [weights]).backward()
    assert weights.grad.tolist() == pytest.approx(expected)


def test_gradnorms_loss_and_its_balance():
    # The mean norm is 2, and the rates are 0.5 and 1.5: the targets are 0.5 and 4.5.
    assert gradnorm_loss(torch.tensor([1.0, 3]), torch.tensor([0.2, 0.6]), 2) == pytest.approx(2)
    weights, gradnorm = torch.ones(2, requires_grad=True), GradNorm(2)
    for _ in range(200):
        combined = gradnorm(weights * torch.tensor([1, 4]), [weights])
    assert torch.autograd.grad(combined, weights)[0].tolist() == pytest.approx([0.8, 0.8], abs=0.03)


RUN = [
    "experiment=sac",
    "learner@levels.task.learner=multitask_sac",
    "env.id=Target-v0",
    "env.tasks={left:{kwargs:{target:-0.6}},right:{kwargs:{target:0.6}}}",
    "levels.task.learner.warmup_steps=40",
    "levels.task.learner.width=16",
    "evaluation.count=0",
]


def test_a_run_with_every_part_resumes_and_is_evaluated_and_used_by_task(tmp_path, capsys):
    parts = [
        f"+{group}@levels.task.learner.{key}={name}"
        for group, key, name in [
            ("encoder", "encoder", "shared"),
            ("task_encoder", "task_encoder", "embedding"),
            ("gradients", "critic_gradients", "gradnorm"),
            ("gradients", "actor_gradients", "pcgrad"),
            ("auxiliary", "auxiliary.decoder", "decoder"),
            ("regularizer", "regularizers.size", "action_size"),
        ]
    ]
    for steps in (60, 80):
        train(tmp_path, *RUN, *parts, f"steps={steps}")
    capsys.readouterr()
    main(["eval", str(tmp_path), "--json", "--episodes", "3"])
    figures = json.loads(capsys.readouterr().out)
    assert (figures["episodes"], figures["env_steps"]) == (4, 80)
    mean = (figures["return_mean/left"] + figures["return_mean/right"]) / 2
    assert figures["return_mean"] == pytest.approx(mean)
    policy = skillstack.load(tmp_path)
    left, right = policy.act([[0, 0]] * 2, task=["left", "right"])
    assert left != right and policy.act([0, 0], task="right") == pytest.approx(right, abs=1e-6)
    with pytest.raises(SkillstackError, match="task must be one of left, right, not None"):
        policy.act([0, 0])


def test_a_run_that_diverges_stops_and_keeps_its_checkpoint(tmp_path):
    wild = "levels.task.learner.learning_rate=1e4"
    message = refusal("train", f"run_dir='{tmp_path}'", *RUN, wild, "steps=400")
    assert "diverged: their loss on the task '" in message
    assert RunFolder(tmp_path).checkpoint().env_steps == 0


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("env.num_envs=1", "2 tasks need env.num_envs of 2"),
        ("env.tasks.third.id=Pendulum-v1", "same spaces"),
        ("env.tasks.left.kwarg=1", "Did you mean 'kwargs'"),
        ("+auxiliary@levels.task.learner.auxiliary.reward=reward", "need an encoder"),
    ],
)
def test_mistakes_are_named(override, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        train(tmp_path, *RUN, override)


def test_the_walkers_tasks_run_with_repeated_actions(tmp_path):
    pytest.importorskip("dm_control")
    settings = ["env.num_envs=3", "steps=6", "evaluation.count=1", "evaluation.max_steps=2"]
    train(tmp_path, "experiment=multitask", "evaluation.episodes=3", *settings)
    assert RunFolder(tmp_path).checkpoint().spaces.tasks == ("stand", "walk", "run")
    environment = make_environment("Still-v0", kwargs={"length": 3}, action_repeat=2)
    environment.reset(0)
    assert [environment.step(torch.zeros(1, 1)).reward.item() for _ in range(3)] == [2, 1, 2]
