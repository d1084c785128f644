"""An environment as a user writes it trains, or ends in one message that names the cause."""

import itertools
import json
import os
import runpy
import uuid
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.core.threads import use_threads
from tests.command_line import ROOT, refusal, train
from tests.environments import Clock
from tests.parts import LEARNERS, level, trained

PPO = ["experiment=ppo", "steps=80", "env.num_envs=4", "evaluation.count=0"]
SAMPLES = Path(os.environ.get("SKILLSTACK_INPUTS", ROOT.parent / "shared" / "inputs"))
SEEN = np.zeros(3, np.float32)


def registered(base=Clock, limit=None, vector=None, **members):
    """The id of a subclass of `base`."""
    name = f"Own{uuid.uuid4().hex}-v0"
    gymnasium.register(name, type("Own", (base,), members), None, max_episode_steps=limit)
    gymnasium.spec(name).vector_entry_point = vector
    return name


def stepping(*result):
    return {"step": lambda self, action: result}


def observing(value, **more):
    return {"_observe": lambda self: value, **more}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"reset": lambda self: SEEN}, "reset must take seed and options"),
        ({"reset": lambda self, seed, options: SEEN}, "reset must return (observation, info)"),
        ({"reset": lambda self, seed, options: None}, "and it returned None"),
        (stepping(SEEN, 0.0, False, {}), "`done` is now terminated and truncated"),
        (stepping(SEEN, np.ones(1), False, False, {}), "reward from step must be one number"),
        (stepping(SEEN, None, False, False, {}), "reward from step must be one number"),
        (stepping(SEEN, 0.0, np.ones(2) > 0, False, {}), "terminated from step must be one bool"),
        (stepping(SEEN, 0.0, False, False, None), "info from step must be a dict"),
        (stepping(SEEN[:2], 0.0, False, False, {}), "from step has shape (2,), but"),
        (observing(1.0), "is a scalar, but observation_space has shape (3,)"),
        (observing({"a": SEEN}), "must be numbers, not a dict"),
        (observing(SEEN, observation_space=Box(0, 9, (3,), np.uint8)), "has dtype float32, but"),
        (observing(5, observation_space=Discrete(3)), "is 5, which is not in Discrete(3)"),
        (observing({}, observation_space=Dict(a=Discrete(3))), "lacks the key 'a'"),
        ({"_observe": lambda self: np.zeros(3 + (self.t > 1))}, "from step has shape (4,), but"),
        ({"__init__": lambda self: 1 / 0}, "ZeroDivisionError: division by zero (at"),
    ],
)
def test_a_mistake_gets_one_message(members, message, tmp_path):
    name = registered(limit=20, **members)
    assert message in refusal("train", f"run_dir={tmp_path}", *PPO, f"env.id={name}")


def own_bounds(self, sizes=itertools.count(50)):  # noqa: B008
    Clock.__init__(self)
    self.observation_space = Box(0, next(sizes), (3,))


def with_info(make):
    return {"step": lambda self, action: (*Clock.step(self, action)[:4], make(action[0] > 0))}


@pytest.mark.parametrize(
    "members",
    [
        with_info(lambda coin: {"contacts": np.zeros((int(coin), 3))}),
        with_info(lambda coin: {"touched": 3 if coin else None, "success": coin or None}),
        {"__init__": own_bounds},
        observing([0, 1, 2.5]),
        stepping(SEEN, 0, np.array([False]), None, {}),
    ],
)
def test_a_valid_environment_trains(members, tmp_path):
    train(tmp_path, *PPO, f"env.id={registered(**members)}")
    assert ss.load(tmp_path).stack.top.age == 80


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="SKILLSTACK_INPUTS has no sample environments")
def test_the_sample_environments(tmp_path):
    runpy.run_path(str(SAMPLES / "odd_envs.py"))
    for name in ("Control", "RaggedInfo", "NoneInInfo", "OwnBounds", "KeyClash", "OwnTimeLimit"):
        train(tmp_path / name, *PPO, f"env.id={name}-v0")
    for name, cause in {
        "OldReset": "seed and options",
        "ResetWithoutInfo": "(observation, info)",
        "FourValueStep": "five values",
        "ArrayReward": "reward",
        "ScalarObservation": "scalar",
        "WrongShape": "shape (5,)",
        "FloatsInByteBox": "uint8",
    }.items():
        assert cause in refusal("train", f"run_dir={tmp_path / name}", *PPO, f"env.id={name}-v0")


def test_an_error_in_the_users_step_keeps_its_traceback(tmp_path):
    name = registered(step=lambda self, action: (tmp_path / "no_such_port").read_bytes())
    with pytest.raises(FileNotFoundError):
        train(tmp_path / "run", *PPO, f"env.id={name}")


def test_a_same_step_vector_environment_must_give_its_final_observations():
    class Silent(VectorWrapper):
        def step(self, actions):
            return *self.env.step(actions)[:4], {}

    environment = ss.Environment(
        Silent(SyncVectorEnv([Clock], autoreset_mode=AutoresetMode.SAME_STEP))
    )
    with pytest.raises(ss.SkillstackError, match="needs `final_obs`"):
        trained(environment, 5, only=level())


def test_keys_that_would_make_one_name_are_both_kept():
    space = Dict(arm=Dict(pos=Box(0, 9, (1,))), arm_pos=Box(0, 9, (1,)))
    name = registered(**observing({"arm": {"pos": [1]}, "arm_pos": [2]}, observation_space=space))
    seen = ss.make_environment(name).reset(0)
    assert {key: each.item() for key, each in seen.items()} == {"arm__pos": 1, "arm_pos": 2}


def test_every_reset_gets_no_options():
    options = []

    def reset(self, **given):
        options.append(given["options"])
        return Clock.reset(self, **given)

    trained(ss.make_environment(registered(reset=reset)), 7, only=level())
    assert options == [None] * 4  # the check's, the first, and two more


def test_a_success_within_a_repeated_action_counts():
    environment = ss.make_environment(registered(), kwargs={"success_at": 1}, action_repeat=2)
    stack = ss.Hierarchy(environment.spaces, {"only": level()})
    figures = ss.evaluate(stack, environment, 2)
    assert (figures["success_rate"], figures["return_mean"], figures["length_mean"]) == (1, 3, 3)


@pytest.mark.parametrize("success", [{"grasp": False}, np.array([True, False])])
def test_a_success_that_is_not_one_bool_is_not_counted(success):
    environment = ss.make_environment(registered(**with_info(lambda _: {"success": success})))
    with pytest.warns(match="not one bool"):
        figures = ss.evaluate(ss.Hierarchy(environment.spaces, {"only": level()}), environment, 1)
    assert "success_rate" not in figures


def test_evaluation_says_that_it_cut_episodes_and_can_be_told_not_to(tmp_path, capsys):
    train(tmp_path, *PPO, "steps=0", f"env.id={registered()}", "env.kwargs.length=1100")
    main(["eval", str(tmp_path), "--json", "--episodes", "1"])
    output, errors = capsys.readouterr()
    assert json.loads(output.splitlines()[-1])["cut_rate"] == 1 and "after 1000 steps" in errors
    main(["eval", str(tmp_path), "--json", "--episodes", "1", "--max-steps", "2000"])
    figures = json.loads(capsys.readouterr().out)
    assert figures["return_mean"] == 1100 and "cut_rate" not in figures


@pytest.mark.parametrize("changed", [Box(-5, 5, (1,)), Box(-1, 1, (2,)), Discrete(2)], ids=str)
def test_changed_actions_are_refused_everywhere(changed, tmp_path):
    settings = [*PPO, f"env.id={(name := registered())}", "+command@levels.task.command=box"]
    train(run := tmp_path / "run", *settings)
    gymnasium.spec(name).entry_point.action_space = changed
    for command in [
        ["eval", run],
        ["train", f"run_dir={run}", *settings, "steps=160"],
        ["train", f"run_dir={tmp_path / 'new'}", *settings, f"levels.task.load={run}"],
    ]:
        assert f"they were Box(-1.0, 1.0, (1,), float32) and are {changed}" in refusal(*command)
    with pytest.raises(ss.SkillstackError, match="actions have changed"):
        ss.SkillEnv(gymnasium.make(name), ss.load(run))


@pytest.mark.parametrize(("name", "binary"), [("ppo", False), ("ppo", True), ("sac", False)])
@pytest.mark.long_run(but=["ppo-False", "ppo-True"])
def test_several_choices_at_once_are_learned(name, binary):
    environment = ss.make_environment("Switches-v0", 16, kwargs={"binary": binary})
    stack = trained(environment, 2600, only=level(LEARNERS[name], discount=0.1))
    assert ss.evaluate(stack, environment, 16)["return_mean"] > 9
    spaces = type(stack.spaces).from_json(json.loads(json.dumps(stack.spaces.to_json())))
    assert spaces.native_action == stack.spaces.native_action


def stacked(num_envs):
    """A vector form with other observations than the single environment's, as Atari's has."""
    return SyncVectorEnv([lambda: gymnasium.wrappers.FrameStackObservation(Clock(), 2)] * num_envs)


def test_a_vector_form_is_taken_only_if_its_spaces_agree():
    other = registered(vector=stacked)
    assert ss.make_environment(other, 2).spaces.groups == {"body": 3}
    forced = ss.make_environment(other, 2, vectorization_mode="vector_entry_point")
    assert forced.spaces.groups == {"body": 6}
    same = registered(vector=lambda num_envs: SyncVectorEnv([Clock] * num_envs))
    assert type(ss.make_environment(same, 2).vector) is SyncVectorEnv


def test_a_task_that_gymnasium_robotics_cannot_build_gets_one_message():
    with pytest.raises(ss.SkillstackError, match=r"Cannot make.*mujoco_utils.py, line"):
        ss.make_environment("gymnasium_robotics:FetchPush-v4")


def test_a_batched_simulation_takes_the_threads_that_it_is_given():
    use_threads(1)
    try:
        assert ss.make_environment("skillstack/Ant-v0", 4).vector.simulator.batch.nthread == 1
    finally:
        use_threads(None)
    assert torch.get_num_threads() == 1
