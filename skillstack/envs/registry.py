"""The ids of the bundled environments. Registering imports none of them."""

import gymnasium


def register_environments() -> None:
    point = "skillstack.envs.point_mass:PointMass"
    gymnasium.register("skillstack/PointMass-v0", point, max_episode_steps=50)
    gymnasium.register(
        "skillstack/PointGoal-v0", point, max_episode_steps=100, kwargs={"goal_radius": 3.0}
    )
    for name, steps, goal_radius in [("Ant", 200, None), ("AntGoal", 400, 5.0)]:
        gymnasium.register(
            f"skillstack/{name}-v0",
            "skillstack.envs.ant:Ant",
            vector_entry_point="skillstack.envs.ant:BatchedAnt",
            max_episode_steps=steps,
            kwargs={"goal_radius": goal_radius},
        )
