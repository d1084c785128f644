"""The ids of the bundled environments. Registering imports none of them."""

from typing import Any

import gymnasium


def register_environments() -> None:
    point = "skillstack.envs.builtin.point_mass:PointMass"
    gymnasium.register("skillstack/PointMass-v0", point, max_episode_steps=50)
    gymnasium.register(
        "skillstack/PointGoal-v0", point, max_episode_steps=100, kwargs={"goal_radius": 3.0}
    )
    gymnasium.register("skillstack/PointPixels-v0", f"{point}Pixels", max_episode_steps=50)
    tasks: list[tuple[str, str, int | None, dict[str, Any]]] = [
        ("Ant", "ant", 200, {"goal_radius": None}),
        ("UprightAnt", "ant", 200, {"terminate_on_flip": True}),
        ("AntGoal", "ant", 400, {"goal_radius": 5.0}),
        ("MetraAnt", "ant", 200, {"gear": 150}),
        ("Push", "push", 100, {}),
        ("OgbenchAnt", "ogbench_ant", 200, {}),
        ("Walker", "walker", 300, {}),
        ("WalkerPacer", "walker", 300, {"pacer": True}),
        ("Robot", "robot", None, {}),  # from here on, the limit is in seconds
        ("RobotWalk", "walk", None, {}),
        ("Maze", "maze", None, {}),
        ("Arm", "arm", None, {}),
        ("ArmStack", "tower", None, {}),
        ("Humanoid", "humanoid", None, {}),
        ("HumanoidMaze", "humanoid_maze", None, {}),
        ("HumanoidTrack", "humanoid_track", None, {}),
    ]
    for name, task, steps, kwargs in tasks:
        gymnasium.register(
            f"skillstack/{name}-v0",
            "skillstack.envs.builtin.entry_points:single",
            vector_entry_point="skillstack.envs.builtin.entry_points:vector",
            max_episode_steps=steps,
            kwargs={"task": task, **kwargs},
        )
