"""A config's keys that follow from others: from a pretrained run, and from the control rate."""

import copy
from contextlib import closing

from skillstack.core.errors import SkillstackError, located
from skillstack.core.randomness import seeded
from skillstack.envs.urlb import OF_ENVIRONMENTS
from skillstack.runs.building.construction import build_environment
from skillstack.runs.config.keys import MISSING, Config, RunSteps, assign, flatten
from skillstack.runs.config.request import Request
from skillstack.runs.config.run_steps import is_frozen
from skillstack.runs.config.trust import Trust
from skillstack.runs.store.folder import RunFolder
from skillstack.runs.store.origin import with_its_files

ACTIONS_A_SECOND, OFFLINE_STEPS = 25, 40_000
SHAPE_A_MODEL = {"observations", "hide", "privileged", "angles", "heading", "model_width"}


def derived(config: Config, request: Request) -> Config:
    config = copy.deepcopy(config)
    if config["pretrained"] not in (None, MISSING):
        with located("pretrained"):
            _take_pretrained(config, request)
    if config["data"] is not None and config["offline_steps"] is None:
        learns = not is_frozen(config["levels"][config["stack"][-1]])
        config["offline_steps"] = OFFLINE_STEPS * (config["steps"] == 0 and learns)
    if config["offline_steps"] and config["data"] is None and request.wrote("offline_steps"):
        raise SkillstackError("offline_steps has no effect without data=PATH.")
    if config["env"]["action_repeat"] == "auto":
        _choose_action_repeat(config, request)
    return config


def has_same_reward(config: Config, stored: Config) -> bool:
    """Whether the rewards that a run has stored are those of the config's environment."""
    return all(config["env"][key] == stored["env"][key] for key in ("id", "reward"))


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
        config["data"] = stored["data"] if own["id"] is None else str(config["pretrained"])
    is_known = env["reward"] or env["id"] in OF_ENVIRONMENTS or has_same_reward(config, stored)
    if not is_known and config["data"] == str(config["pretrained"]):
        if config["steps"] == 0:
            raise SkillstackError(
                f"The reward of {env['id']} is known only from steps in it. Give some, or give it "
                "as a function: reward=MODULE.FUNCTION."
            )
        config["offline_steps"] = 0


def _take_model(config: Config, stored: Config, request: Request) -> None:
    """With the settings that gave it its shape."""
    level = config["levels"][name := config["stack"][-1]]
    level["load_model"] = str(config["pretrained"])
    own = stored["levels"][stored["stack"][-1]].get("learner") or {}
    for key in SHAPE_A_MODEL & own.keys() & level["learner"].keys():
        if not request.wrote(f"levels.{name}.learner.{key}"):
            level["learner"][key] = own[key]


def _choose_action_repeat(config: Config, request: Request) -> None:
    """Counts of steps that the user has not written are then counts of actions."""
    config["env"]["action_repeat"] = 1
    if config["env"]["id"] in (None, MISSING):
        return
    admitted = Trust.of_command(config).admit_environment(
        config, RunFolder(str(config["run_dir"])).path
    )
    with seeded(0), closing(build_environment(admitted, len(config["env"]["tasks"]) or 1)) as made:
        rate = made.spaces.embodiment and made.spaces.embodiment.rate
        is_single = hasattr(made.vector, "envs")
    if not is_single or (repeat := round((rate or 0) / ACTIONS_A_SECOND)) < 2:
        return
    config["env"]["action_repeat"] = repeat
    for key, value in list(flatten(config)):
        if type(value) not in (int, float) or isinstance(value, RunSteps) or request.wrote(key):
            continue
        if key == "steps" or key.endswith(".warmup_steps"):
            assign(config, key, value * repeat)
        elif key.removesuffix(".start").removesuffix(".end").endswith(".updates_per_step"):
            assign(config, key, value / repeat)
