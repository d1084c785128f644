"""What skills should vary: four choices on the Ant, with the learner and steps of ant_skills."""

from benchmarks.measuring import compare

OBJECTIVES = "levels.skill.objectives"
SEES_ALL = "levels.skill.learner.hide=[]"
CONSTANT_RATE = "levels.skill.learner.learning_rate=3e-3"  # the ramp was chosen for `position`
METHODS = {
    "position": [],
    "whole": [SEES_ALL, f"{OBJECTIVES}.dads.features=[body,position]"],
    "latent": [SEES_ALL, f"+skill_encoder@{OBJECTIVES}.dads.encoder=learner"],
    "metra": [
        SEES_ALL,
        f"~{OBJECTIVES}.dads",
        f"+objective@{OBJECTIVES}.metra=metra",
        f"{OBJECTIVES}.metra.scale=0.2",
        f"{OBJECTIVES}.metra.updates_per_step=0.002",
    ],
}

if __name__ == "__main__":
    columns = ["seconds", "distance_mean", "worst_sector_distance", "sectors"]
    task = ["experiment=ant_skills", "evaluation.count=0", CONSTANT_RATE]
    compare(__doc__, "skill_features", task, METHODS, columns)
