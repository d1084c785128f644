"""A stack that was built in Python, and parts of the user's own, as a run folder."""

import json
from functools import partial

import pytest
import torch
from torch.testing import assert_close

import skillstack as ss
from skillstack.commands.cli import main
from skillstack.runs.store.folder import RunFolder
from tests.command_line import train
from tests.parts import level, skill_level, tiny_ppo, tiny_sac, trained


class Predictable(ss.SkillDiscovery):
    """Rewards moves from which a network can tell the skill. It uses only public names."""

    def __init__(self, interface):
        settings = {"batch_size": 128, "recent_rows": 2000, "updates_per_step": 0.02}
        super().__init__(
            interface, interface.groups(["position"]), relabel_fraction=0.5, **settings
        )
        self.normalizer, self.network = ss.Normalizer(2), ss.mlp(2, 16, 2, depth=0)
        self.optimizer = ss.Optimizer("predictor", [(self.network.parameters(), 1)], 1e-3)
        torch.nn.init.eye_(self.network[0].weight)

    def move(self, rows):
        return rows["next_observation", "position"] - rows["observation", "position"]

    def reward(self, rows):
        return (self.network(self.normalizer(self.move(rows))) * rows["command"]).sum(-1)

    def fit(self, rows):
        self.normalizer.update(self.move(rows))
        loss = (self.network(self.normalizer(self.move(rows))) - rows["command"]).square().mean()
        self.optimizer.step(loss)
        return {"loss": loss.detach()}


def test_an_objective_of_public_parts_learns_is_saved_and_gets_the_skill_metrics(tmp_path, capsys):
    environment = ss.make_environment("skillstack/PointMass-v0", 32)
    learner = partial(tiny_ppo, hide=["position"])
    skill = level(learner, command=ss.Sphere(2), objectives={"own": Predictable}, discount=0.8)
    trainer = ss.Trainer(ss.Hierarchy(environment.spaces, {"skill": skill}), environment)
    trainer.run(6000)
    ss.save(trainer, tmp_path)
    main(["eval", str(tmp_path), "--json", "--trust"])
    figures = json.loads(capsys.readouterr().out)
    assert figures["distance_mean"] > 3 and figures["sectors"] == 8


def test_the_command_resumes_a_saved_trainer_exactly(tmp_path):
    environment = ss.make_environment("skillstack/PointGoal-v0", 4, kwargs={"goal_radius": 2.0})
    levels = {
        "task": level(partial(ss.Planner, reward=ss.GoalDistance(), search=ss.MPPI(samples=8))),
        "skill": skill_level(tiny_sac, ss.Goals([-1, -2], (1, 2)), control_interval=3),
    }
    trainer = ss.Trainer(ss.Hierarchy(environment.spaces, levels), environment)
    for _ in range(2):
        trainer.run(60)
        ss.save(trainer, tmp_path)
    trainer.run(40)
    train(tmp_path, "steps=160", "evaluation.count=0", "device=cpu")
    assert_close(ss.load(tmp_path).stack.state_dict(), trainer.stack.state_dict(), rtol=0, atol=0)


def test_a_stack_alone_loads_and_nothing_is_overwritten(skills_run, tmp_path):
    stack = trained(ss.make_environment("Pendulum-v1", 4), 300, only=level(tiny_ppo))
    ss.save(stack, tmp_path)
    assert ss.load(tmp_path).act([1, 0, 3]) == ss.Policy(stack).act([1, 0, 3])
    for run, message in [(tmp_path, "at step 300 already"), (skills_run, "holds another run")]:
        with pytest.raises(ss.SkillstackError, match=message):
            ss.save(stack, run)
    assert RunFolder(skills_run).checkpoint().env_steps == 320


def test_what_no_config_can_name_is_refused(tmp_path):
    only = level(partial(tiny_ppo, learning_rate=lambda step: 0.1))
    with pytest.raises(
        ss.SkillstackError, match=r"Cannot save levels\.only\.learner\.learning_rate"
    ):
        ss.save(trained(ss.make_environment("Pendulum-v1"), 0, only=only), tmp_path / "run")
    assert not (tmp_path / "run").exists()
