"""How well DADS's skill model predicts what a held skill does, which a planner relies on."""

from pathlib import Path

import torch

from benchmarks.trials import Figures
from skillstack.runs.episodes import sample_episodes
from skillstack.runs.loading import open_run

CONTROL_INTERVAL, SKILLS, EPISODES_PER_SKILL = 10, 32, 8


def accuracy(run: Path) -> Figures:
    """Each skill is held for whole episodes. Its real displacement is the mean of the intervals'.

    distance_ratio: the predicted distances over the real ones.
    displacement_error: the length of predicted minus real displacement, over the real distance.
    """
    opened = open_run(run, "cpu", trust=False)
    real = torch.zeros(SKILLS, 2)
    for seed in range(1, EPISODES_PER_SKILL + 1):
        episodes = sample_episodes(opened.config, opened.stack, SKILLS, seed)
        each_step = torch.stack([each.path.diff(dim=0).mean(0) for each in episodes])
        real += CONTROL_INTERVAL * each_step / EPISODES_PER_SKILL
    model = opened.stack.top.objectives["dads"].skill_model
    origin, skills = torch.zeros_like(real), torch.stack([each.command for each in episodes])
    with torch.no_grad():
        predicted = model.predict({"position": origin}, skills, CONTROL_INTERVAL)["position"]
    distance = real.norm(dim=-1).mean()
    return {
        "distance_ratio": float(predicted.norm(dim=-1).mean() / distance),
        "displacement_error": float((predicted - real).norm(dim=-1).mean() / distance),
    }
