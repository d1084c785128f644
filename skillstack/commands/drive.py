"""`skillstack drive`."""

import threading
from argparse import Namespace
from contextlib import closing
from typing import Annotated

from annotated_types import Ge, Le

from skillstack.commands.stored_run import open_with_environment
from skillstack.core.errors import SkillstackError, needs_extra
from skillstack.core.settings import checked
from skillstack.runs.building.construction import build_environment
from skillstack.runs.config.keys import Config
from skillstack.runs.store.kept_files import MAZE_ENVS, ROBOT_ENVS, TRACKING_ENV

with needs_extra("drive"):
    from skillstack.reports.drive.server import HOST, LocalServer, drive
    from skillstack.reports.drive.session import Session

ENDLESS = 36_000.0  # seconds
WITH_WORLDS = "skillstack/Robot-v0", "skillstack/RobotWalk-v0"


def run(arguments: Namespace) -> None:
    port = checked(Annotated[int, Ge(0), Le(65_535)], "--port", arguments.port)
    stored = open_with_environment(arguments)
    config = for_driving(stored.config, arguments.scene, arguments.terrain)
    with closing(build_environment(config, 1)) as environment:
        session, server = Session(stored.stack, environment), LocalServer(port)
        print(f"Open http://{HOST}:{server.get_port()} in a browser. Ctrl-C stops it.", flush=True)
        try:
            drive(server, session, arguments.run.name, threading.Event())
        finally:
            server.stop()


def for_driving(config: Config, scene: str | None, terrain: str | None) -> Config:
    """One single environment, with no random pushes and, where it can be so, no time limit."""
    env = config["env"]
    first: Config = next(iter(env["tasks"].values()), {})
    kwargs, env_id = env["kwargs"] | first.get("kwargs", {}), first.get("id", env["id"])
    if scene or terrain:
        if env_id not in WITH_WORLDS:
            raise SkillstackError("--scene and --terrain are for a legged robot outside a maze.")
        kwargs |= {"scene": scene, "terrain": terrain}
    if env_id in ROBOT_ENVS and env_id not in (TRACKING_ENV, *MAZE_ENVS):
        kwargs |= {"seconds": ENDLESS} | ({"randomize": False} if "randomize" in kwargs else {})
    elif str(env_id).startswith("skillstack/") and env_id not in ROBOT_ENVS:
        kwargs |= {"max_episode_steps": 10**9}
    tasks = {name: x | {"kwargs": kwargs} if x is first else x for name, x in env["tasks"].items()}
    return config | {
        "env": env
        | {"kwargs": {} if tasks else kwargs, "tasks": tasks, "vectorization_mode": "sync"}
    }
