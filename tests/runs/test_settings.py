"""A config key takes effect or is refused, and a mistake gets one message and claims no folder."""

import copy
import functools
import math
import os
import random
import re
import shutil
from itertools import islice

import pytest
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

import skillstack
from skillstack.commands.cli import main
from skillstack.commands.train import _for_hydra
from skillstack.runs.config.defaults import completed, level_settings, settings_of
from skillstack.runs.config.keys import assign, flatten, select
from skillstack.runs.config.request import Request
from skillstack.runs.config.schema import normalized
from skillstack.runs.config.targets import OWN_TARGETS, parts
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.training import train as train_on
from tests.command_line import QUICK, refusal, train
from tests.stored.make import settings as command_of

STACKS = [
    *("three_levels", "planner_encoder", "learner_encoder", "recurrent", "multitask", "svg"),
    *("walker_style", "walker_gaits", "pixel_skills", "given_reward", "compass", "routes"),
    *("baselines", "humanoid_track", "humanoid_skills", "humanoid_style", "box_skills", "walk"),
    *("arm", "tower", "pretrain", "adapt"),
]
# Wrong for every key, whatever its type.
WRONG = [math.nan, math.inf, [[{"no_such": 1}]]]
# Wrong for most keys. One that takes it must store it.
DOUBTFUL = [None, True, False, -1, 0, 1, 0.5, -0.5, 1e1, 1e15, "", "7", [], [0, 1], ["body"], {}]
DOUBTFUL += [{"no_such": [True]}, "no such/thing"]
# With these, a run is of another kind, or takes long.
NOT_VARIED = ("steps", "compile", "run_dir", "_target_", "_partial_")


@functools.cache
def composed(name):
    overrides = [*command_of(name), "steps=36", "run_dir=unset", "device=cpu"]
    with initialize_config_module("skillstack.configs", version_base="1.3"):
        config = compose("config", [_for_hydra(each, False) for each in overrides])
    config = completed(normalized(OmegaConf.to_container(config, resolve=True)))
    for key in [key for key, _ in flatten(config) if key.endswith(".calibration_steps")]:
        assign(config, key, 20)
    return config


@functools.cache
def keys_by_owner():
    """For each part, a level and the run itself: the first stack that has it, and its keys
    there."""
    config = composed(STACKS[0])
    found = {"level": (STACKS[0], [f"levels.skill.{key}" for key in level_settings()])}
    found["run"] = STACKS[0], [key for key, _ in flatten(config | {"levels": {}})]
    for name in STACKS:
        for path, part in parts(composed(name)["levels"], "levels"):
            keys = [f"{path}.{key}" for key in settings_of(part["_target_"])]
            found.setdefault(part["_target_"], (name, keys))
    return found


def changed(stack, key, value):
    assign(config := copy.deepcopy(composed(stack)), key, value)
    return config


def check_message(stack, key, value):
    """What the config's check says of `key=value`, if anything. It builds and trains nothing."""
    try:
        completed(normalized(changed(stack, key, value)))
    except skillstack.SkillstackError as error:
        return str(error)
    return None


OWNERS = ["run", "level", *sorted(OWN_TARGETS)]


@pytest.mark.parametrize("owner", OWNERS)
def test_a_wrong_value_of_any_key_is_refused_under_that_key(owner):
    stack, keys = keys_by_owner()[owner]
    # Their own readers check these two, and name the file or the group that they do not find.
    for index, key in enumerate(x for x in keys if not x.endswith((".motions", "env.position"))):
        assert key in (check_message(stack, key, WRONG[index % len(WRONG)]) or "nothing")


@pytest.mark.parametrize("owner", OWNERS)
def test_a_value_that_passes_that_check_is_stored_or_refused_by_its_part(owner, tmp_path):
    """One key of each, and with SKILLSTACK_EXHAUSTIVE=1 every key at every value."""
    stack, keys = keys_by_owner()[owner]
    pairs = [(x, value) for x in keys if x not in NOT_VARIED for value in DOUBTFUL]
    random.Random(owner).shuffle(pairs)
    passing = (pair for pair in pairs if check_message(stack, *pair) is None)
    for key, value in islice(passing, None if os.environ.get("SKILLSTACK_EXHAUSTIVE") else 1):
        shutil.rmtree(run := tmp_path / "run", ignore_errors=True)
        try:
            train_on(Request(changed(stack, key, value) | {"run_dir": str(run)}, typed=[key]))
        except skillstack.SkillstackError as error:
            assert owner == "run" or "levels." in str(error) or key.split(".")[-1] in str(error)
        else:
            assert select(RunFolder(run).read_config(), key) == value, key


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("levels.skill.learner.hide=[postion]", "Did you mean 'position'?"),
        ("levels.skill.learner.hide=[goal]", "no observation group 'goal'"),
        ("levels.skill.learner.hide=[0,1]", "hide.0 must be a name"),
        ("levels.skill.learner.hide=[body,position]", "must read body, position"),
        ("levels.skill.learner.angles=[bdy]", "Did you mean 'body'?"),
        ("levels.skill.learner.angles=[position]", "does not read position"),
        ("+levels.skil.discount=0.9", "no level 'skil', only skill. Did you mean 'skill'?"),
        ("+level@levels.other=base", "no level 'other'"),
        ("levels.skill.objectives.dads.features=[0,1]", "features.0 must be a name"),
        ("levels.skill.learner.warmup_steps=abc", "warmup_steps must be a whole number"),
        ("levels.skill.objectives=null", "objectives must be a mapping"),
        ("levels.skill=null", "levels.skill must be a mapping"),
        ("levels.skill.learner.width=100000", "width must be less than or equal to 16384"),
        ("levels.skill.replay_capacity=8", "less than env.num_envs (16)"),
        ("env.num_envs=10000000", "env.num_envs must be less than"),
        ("~seed", "seed cannot be removed"),
        ("env.position=body +env.groups.position=body", "give only one"),
    ],
)
def test_a_mistake_is_named_at_once(overrides, message, tmp_path):
    assert message in refusal("train", f"run_dir={tmp_path / 'run'}", *QUICK, *overrides.split())
    assert not (tmp_path / "run").exists()


def test_any_count_may_be_written_with_an_exponent(tmp_path):
    counts = ["levels.skill.replay_capacity=1e5", "levels.skill.learner.warmup_steps=1e3"]
    for steps in ("steps=1e1", "steps=2e1"):
        train(tmp_path, *QUICK, *counts, "env.num_envs=1e1", steps)
    level = skillstack.load(tmp_path).stack.top
    assert (level.replay.capacity, level.learner.pace.warmup_steps, level.age) == (10**5, 1000, 20)


def test_a_cost_on_a_group_that_no_plan_can_change_is_refused(skills_run, tmp_path):
    planner = ["experiment=ant_goals", "env.id=skillstack/PointGoal-v0", f"run_dir={tmp_path}"]
    cost = [f"levels.skill.load={skills_run}", "+levels.task.learner.reward.position=body"]
    reads = "levels.task.learner.observations=[body,goal]"
    assert "predicts only position" in refusal("train", *planner, *cost, reads)


MINE = """# @package _global_
defaults:
  - point_skills
  - _self_
steps: 16
evaluation:
  count: 0
levels:
  skill:
    learner:
      learning_rate: 0.002
"""
OWN = ["--config-dir", "configs", "experiment=mine"]


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs/experiment").mkdir(parents=True)
    (path := tmp_path / "configs/experiment/mine.yaml").write_text(MINE)
    return path


def train_own(*overrides):
    main(["train", *OWN, *overrides])
    return dict(flatten(RunFolder("runs/mine").read_config()))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "---\n" + text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# A comment\n\n" + text,
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    ],
)
def test_how_an_experiment_file_was_saved_changes_nothing(mine, resave):
    mine.write_bytes(resave(MINE).encode())
    assert train_own()["levels.skill.learner.learning_rate"] == 0.002


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  count", "\tcount", r'(?s)mine\.yaml", line 7.*not tabs'),
        ("# @package _global_\n", "", "must begin with the line '# @package _global_'"),
        ("  skill:", "  skil:", "no level 'skil'"),
        ("learning_rate: 0.002", "hide: [goal]", "no observation group 'goal'"),
    ],
)
def test_a_mistake_in_an_experiment_file_is_named(mine, old, new, message):
    mine.write_text(MINE.replace(old, new))
    assert re.search(message, refusal("train", *OWN))


def test_a_files_keys_reach_a_loaded_level_and_packaged_ones_do_not(mine, skills_run):
    mine.write_text(MINE.replace("learning_rate", "lerning_rate"))
    assert "Did you mean 'learning_rate'" in refusal(
        "train", *OWN, f"levels.skill.load={skills_run}"
    )
    mine.write_text(MINE)
    config = train_own(f"levels.skill.load={skills_run}", "levels.skill.frozen=false")
    assert config["levels.skill.learner.learning_rate"] == 0.002
    assert config["levels.skill.learner.width"] == 16


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.002", "0.004"),
        ("      learning_rate: 0.002\n", "      width: 128\n"),
        ("  - _self_\n", "  - _self_\n  - override /learner@levels.skill.learner: sac\n"),
    ],
)
def test_a_changed_experiment_file_is_named_and_the_run_can_still_be_resumed(mine, old, new):
    train_own()
    mine.write_text(MINE.replace(old, new))
    assert "your experiment/mine.yaml has changed" in refusal("train", *OWN)
    train("runs/mine", "steps=32")
    mine.write_text(MINE.replace("steps: 16", "steps: 48  # more"))
    assert train_own()["levels.skill.learner.learning_rate"] == 0.002
    assert RunFolder("runs/mine").checkpoint().env_steps == 48


def test_a_part_that_a_file_adds_reaches_a_loaded_level(mine, skills_run):
    added = "  - /objective@levels.skill.objectives.task: task\n  - _self_"
    mine.write_text(MINE.replace("  - _self_", added))
    assert train_own(f"levels.skill.load={skills_run}")["levels.skill.objectives.task.scale"] == 1


def test_a_files_stack_may_leave_out_a_level_but_spares_no_misspelt_one(mine):
    narrowed = MINE.replace("point_skills", "three_levels") + "  task: {discount: 0.5}\n"
    mine.write_text(narrowed + "  skil: {discount: 0.5}\nstack: [goal, skill]")
    assert "no level 'skil'" in refusal("train", *OWN)
    mine.write_text(narrowed + "stack: [goal, skill]")
    assert train_own()["stack"] == ["goal", "skill"]


def test_a_resumed_run_keeps_what_is_not_typed_again_and_says_so(run, capsys):
    train(run, "experiment=point_skills", "steps=336")
    assert "width was 16 and is now 128" in capsys.readouterr().err
    assert skillstack.load(run).stack.top.age == 336
    assert "not made by experiment=sac" in refusal("train", f"run_dir={run}", "experiment=sac")


def test_a_run_that_failed_before_it_saved_yields_to_the_corrected_command(tmp_path):
    ppo = ["experiment=ppo", "env.id=Pendulum-v1", "env.num_envs=3", "evaluation.count=0"]
    ppo += ["steps=300", "levels.task.learner.rollout_size=256"]
    tight = "levels.task.replay_capacity=256"
    assert "does not fit" in refusal("train", f"run_dir={tmp_path}", *ppo, tight)
    train(tmp_path, *ppo)
    assert skillstack.load(tmp_path).stack.top.replay.capacity == 20_000
