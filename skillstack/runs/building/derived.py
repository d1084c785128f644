"""A config's keys that follow from others: from a pretrained run, data and the control rate."""

import copy
from contextlib import closing

from skillstack.core.errors import SkillstackError, located
from skillstack.core.randomness import seeded
from skillstack.runs.building.construction import build_environment
from skillstack.runs.building.data import has_other_kwargs, has_rewards, provenance
from skillstack.runs.config.keys import MISSING, Config, RunSteps, assign, flatten
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import has_environment, is_frozen
from skillstack.runs.config.targets import parts
from skillstack.runs.config.trust import Trust
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.origin import with_its_files

ACTIONS_A_SECOND, OFFLINE_STEPS = 25, 40_000
# With no real step to correct it, SVG must look further into its model than one short rollout.
SVG_OFFLINE = {"imagined_starts": 0.5, "model_horizon": 4}
SHAPE_A_MODEL = {"observations", "hide", "privileged", "angles", "heading", "model_width"}


def derived(config: Config, request: Request) -> Config:
    config = copy.deepcopy(config)
    if config["pretrained"] not in (None, MISSING):
        with located("pretrained"):
            _take_pretrained(config, request)
    env, has_data = config["env"], config["data"] is not None
    if has_data:
        _choose_offline_steps(config, request)
        _fit_svg_to_data_alone(config, request)
    elif config["offline_steps"] and request.wrote("offline_steps"):
        raise SkillstackError("offline_steps has no effect without data=PATH.")
    if env["action_repeat"] == "auto":
        repeat = provenance(config).action_repeat if has_data else _usual_action_repeat(config)
        _count_actions(config, request, repeat)
    elif has_data and config["pretrained"] is None and not request.wrote("env.action_repeat"):
        env["action_repeat"] = provenance(config).action_repeat
    return config


def _takes_no_real_step(config: Config) -> bool:
    return config["steps"] == 0 or not has_environment(config)


def _choose_offline_steps(config: Config, request: Request) -> None:
    """A level that needs the environment's reward has nothing to learn from data without it."""
    level = config["levels"][config["stack"][-1]]
    if config["offline_steps"] is None:
        config["offline_steps"] = OFFLINE_STEPS * (config["steps"] == 0 and not is_frozen(level))
    objectives = [each for _, each in parts(level.get("objectives") or {})]
    if is_frozen(level) or all(each["_target_"] != "skillstack.Task" for each in objectives):
        return
    is_offline = _takes_no_real_step(config)
    if is_offline and config["env"]["reward"] is None and has_other_kwargs(config):
        raise SkillstackError(
            "What env.kwargs change is known only from steps in the environment. Give some."
        )
    if not has_rewards(config):
        if is_offline or (config["offline_steps"] and request.wrote("offline_steps")):
            raise SkillstackError(
                f"{config['data']} does not hold this task's rewards, so they are known only from "
                "steps in the environment. Give some, and no offline_steps, or give the reward as "
                "a function: env.reward=MODULE.FUNCTION."
            )
        config["offline_steps"] = 0


def _fit_svg_to_data_alone(config: Config, request: Request) -> None:
    learner = config["levels"][name := config["stack"][-1]].get("learner")
    is_svg = isinstance(learner, dict) and learner.get("_target_") == "skillstack.SVG"
    if is_svg and config["steps"] == 0 < config["offline_steps"]:
        for key, value in SVG_OFFLINE.items():
            if not request.wrote(f"levels.{name}.learner.{key}"):
                learner[key] = value


def _take_pretrained(config: Config, request: Request) -> None:
    folder, env = RunFolder(str(config["pretrained"])), config["env"]
    stored = folder.read_config()
    own = with_its_files(stored, folder)["env"]
    is_other = request.wrote("env.id") and env["id"] != own["id"]
    for key in env.keys() - {"num_envs", "reward", "kwargs"}:
        env[key] = env[key] if request.wrote(f"env.{key}") else own[key]
    env["kwargs"] = ({} if is_other else own["kwargs"]) | env["kwargs"]
    if not (is_other or request.wrote("env.reward")):
        env["reward"] = own["reward"]
    if env["action_repeat"] != own["action_repeat"]:
        raise SkillstackError(f"Its model is of env.action_repeat={own['action_repeat']}.")
    _take_model(config, stored, request)
    if not request.wrote("data"):
        is_offline = stored["data"] and _takes_no_real_step(stored)
        config["data"] = stored["data"] if is_offline else str(config["pretrained"])


def _take_model(config: Config, stored: Config, request: Request) -> None:
    """With the settings that gave it its shape."""
    level = config["levels"][name := config["stack"][-1]]
    if level.get("load") is not None:
        raise SkillstackError(f"It brings a model, as levels.{name}.load does: give only one.")
    level["load_model"] = str(config["pretrained"])
    own = stored["levels"][stored["stack"][-1]].get("learner") or {}
    for key in SHAPE_A_MODEL.intersection(own, level["learner"]):
        if not request.wrote(f"levels.{name}.learner.{key}"):
            level["learner"][key] = own[key]


def _usual_action_repeat(config: Config) -> int:
    if config["env"]["id"] in (None, MISSING):
        return 1
    config = config | {"env": config["env"] | {"action_repeat": 1}}
    admitted = Trust.of_command(config).admit_environment(
        config, RunFolder(str(config["run_dir"])).path
    )
    with seeded(0), closing(build_environment(admitted, len(config["env"]["tasks"]) or 1)) as made:
        rate = made.spaces.embodiment and made.spaces.embodiment.rate
        is_single = hasattr(made.vector, "envs")
    return max(round((rate or 0) / ACTIONS_A_SECOND), 1) if is_single else 1


def _count_actions(config: Config, request: Request, repeat: int) -> None:
    """Counts of steps that the user has not written become counts of actions."""
    config["env"]["action_repeat"] = repeat
    if repeat == 1:
        return
    for key, value in list(flatten(config)):
        if type(value) not in (int, float) or isinstance(value, RunSteps) or request.wrote(key):
            continue
        if key in ("steps", "offline_steps") or key.endswith(".warmup_steps"):
            assign(config, key, value * repeat)
        elif key.removesuffix(".start").removesuffix(".end").endswith(".updates_per_step"):
            assign(config, key, value / repeat)
