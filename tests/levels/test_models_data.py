"""What models are fitted to: rare large targets whole, and no step that did not happen."""

from functools import partial

import pytest
import torch
from tensordict import TensorDict
from torch.testing import assert_close

import skillstack as ss
from skillstack.core.transitions import NO_TRANSITION, with_next_observations
from skillstack.world_models.model import Model, ModelShape
from tests.parts import level, stored_rows, tiny_svg, tiny_tdmpc2, trained
from tests.tensor_envs import Reach

COUNT = 1000


def transitions(change, reward, ended):
    zeros, no = torch.zeros(COUNT, 1), torch.zeros(COUNT, dtype=torch.bool)
    return TensorDict(
        observation={"body": zeros},
        next_observation={"body": change[:, None]},
        action=(torch.arange(COUNT) == 0).float()[:, None],
        env_reward=reward,
        duration=torch.ones(COUNT, dtype=torch.long),
        terminated=no,
        truncated=ended,
        success=no,
        batch_size=[COUNT],
    )


def fitted(batch):
    model = Model(ModelShape({"body": 1}, {"body": 1}, 1, width=16))
    optimizer = ss.Optimizer("model", [(model.parameters(), 1)], 3e-2)
    model.observe(batch)
    for _ in range(400):
        optimizer.step(model.losses(batch)["model_loss"])
    return model(batch["observation"], batch["action"])


ONCE, NEVER = (torch.arange(COUNT) == 0).float(), torch.zeros(COUNT, dtype=torch.bool)


def test_svgs_model_learns_a_reward_that_comes_once_in_a_thousand_steps():
    assert fitted(transitions(ONCE, ONCE, NEVER)).env_reward[0].item() == pytest.approx(1, abs=0.05)


def test_the_skill_level_model_learns_a_change_that_is_as_rare():
    batch, interface = transitions(ONCE, ONCE, NEVER), ss.Interface({"body": 1}, ss.Box(1))
    model = ss.LearnedDynamics(interface, width=16, learning_rate=2e-2, batch_size=1000)
    (replay := ss.Replay(COUNT, lambda x: x)).add(batch, torch.full([COUNT], NO_TRANSITION))
    model.model.observe(batch)
    model.learn(replay, 4000)
    after = model.predict(batch["observation"], batch["action"]).observation["body"]
    assert after[0].item() == pytest.approx(1, abs=0.1)


def test_a_last_step_with_no_final_observation_teaches_its_reward_and_no_change():
    ended = torch.arange(COUNT) % 2 == 1
    prediction = fitted(transitions((~ended).float(), ended.float(), ended))
    assert prediction.observation["body"][1].item() == pytest.approx(1, abs=0.02)
    assert prediction.env_reward[1].item() == pytest.approx(0.5, abs=0.02)


def test_skill_models_and_td_mpc2_leave_such_steps_out():
    top = trained(ss.Environment(Reach(4)), 40, only=level(tiny_tdmpc2)).top
    rows = stored_rows(top)
    assert rows["truncated"].sum() == 8
    kept = with_next_observations(rows)
    assert len(kept) == 40 and not kept["truncated"].any()
    last = top.label(rows[rows["truncated"]][None]).set("valid", torch.ones(1, 8, dtype=torch.bool))
    assert_close(top.learner.model_losses(last)[0]["consistency"], torch.tensor(0.0))


class Written(ss.Objective):
    def __init__(self, interface, reward):
        super().__init__(interface.groups(["body"]))
        self.written = reward

    def reward(self, rows):
        return self.written(rows["next_observation", "body"], rows)


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda body, rows: body, r"objectives\.mine must be a tensor with one number for each"),
        (lambda body, rows: body[:, 0], "one number for each"),
        (lambda body, rows: body @ torch.ones(3), r"reward failed.*test_models_data\.py, line"),
        (lambda body, rows: torch.tensor(body.numpy()[..., 0]), "imagined.*carry gradients"),
        (lambda body, rows: rows["success"].float(), "imagined.*only what a model predicts"),
    ],
)
def test_a_mistake_in_a_users_reward_is_named_for_what_it_is(reward, message):
    only = level(tiny_svg, objectives={"mine": partial(Written, reward=reward)})
    with pytest.raises(ss.SkillstackError, match=message):
        trained(ss.make_environment("skillstack/PointMass-v0"), 0, only=only)
