"""The ids of the bundled environments. Registering imports none of them."""

from typing import Any

import gymnasium


def register_environments() -> None:
    point = "skillstack.envs.point_mass:PointMass"
    gymnasium.register("skillstack/PointMass-v0", point, max_episode_steps=50)
    gymnasium.register(
        "skillstack/PointGoal-v0", point, max_episode_steps=100, kwargs={"goal_radius": 3.0}
    )
    gymnasium.register("skillstack/PointPixels-v0", f"{point}Pixels", max_episode_steps=50)
    bodies: list[tuple[str, str, int | None, dict[str, Any]]] = [
        ("Ant", "Ant", 200, {"goal_radius": None}),
        ("AntGoal", "Ant", 400, {"goal_radius": 5.0}),
        ("MetraAnt", "Ant", 200, {"gear": 150}),
        ("Push", "Push", 100, {}),
        ("OgbenchAnt", "OgbenchAnt", 200, {}),
        ("Walker", "Walker", 300, {}),
        ("WalkerPacer", "Walker", 300, {"pacer": True}),
        ("Robot", "Robot", None, {}),  # its limit is in seconds
        *[(name, name, None, {}) for name in ("Maze", "Humanoid", "HumanoidMaze", "HumanoidTrack")],
    ]
    for name, body, steps, kwargs in bodies:
        gymnasium.register(
            f"skillstack/{name}-v0",
            f"skillstack.envs.bundled:{body}",
            vector_entry_point=f"skillstack.envs.bundled:batched_{body.lower()}",
            max_episode_steps=steps,
            kwargs=kwargs,
        )
