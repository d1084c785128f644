"""The planner in a skill-level model of METRA's skills, with and without a user's costs."""

from contextlib import closing
from dataclasses import replace

import torch

from benchmarks.mazes import skills_for
from benchmarks.trials import Figures, Trial
from skillstack.runs.building.construction import build_environment
from skillstack.runs.loading import open_run
from skillstack.training.evaluation import run_episodes, summarize

EPISODES = 100
DISC_CENTRE, DISC_RADIUS = torch.tensor([2.0, 0.0]), 1.0


def with_cost(cost: str | None, trial: Trial) -> Figures:
    """cost: a function of docs/my_costs.py. Nothing is trained with it."""
    skills, _ = skills_for(trial, "ant_latent_skills")
    fitted = replace(trial, method="model")
    if not fitted.run.exists():
        fitted.train(
            "experiment=ant_latent_planner", f"levels.skill.load={skills}", "evaluation.count=0"
        )
    added = (
        f"++levels.task.learner.costs={{{cost}:{{_target_:docs.my_costs.{cost},_partial_:true}}}}"
    )
    loaded = [f"levels.{name}.load={fitted.run}" for name in ("task", "skill")]
    trial.train("experiment=ant_latent_planner", "steps=0", *loaded, *[added] * bool(cost))

    run, leans = open_run(trial.run, "cpu", trust=True), []

    def watch(moment) -> None:
        sines = moment.observation["body"][moment.running, 2:4].norm(dim=-1)
        leans.append(2 * sines.clamp(max=1).asin().rad2deg())

    with closing(build_environment(run.config, EPISODES // 2)) as environment:
        episodes = run_episodes(run.stack, environment, EPISODES, seed=1, watch=watch)
    clear = [x for x in episodes if (x.first["goal"] - DISC_CENTRE).norm() > DISC_RADIUS]
    entered = [((x.path - DISC_CENTRE).norm(dim=-1) < DISC_RADIUS).any() for x in clear]
    return summarize(run.stack, episodes) | {
        "entered": float(torch.stack(entered).float().mean()),
        "lean": float(torch.cat(leans).mean()),
        "median_lean": float(torch.cat(leans).median()),
    }
