"""TorchRL's own TD-MPC2, at the sizes of one of ours."""

from collections.abc import Callable
from types import SimpleNamespace

import torch
from hydra.utils import instantiate
from tensordict import TensorDict
from torchrl.modules import TdMpc2Planner
from torchrl.objectives.tdmpc2 import TdMpc2Loss
from torchrl.trainers.algorithms.configs import modules
from torchrl.trainers.algorithms.tdmpc2 import TdMpc2OptimizationStepper

from skillstack import TDMPC2


class Peer:
    def __init__(self, ours: TDMPC2, device: torch.device):
        model, search = ours.model, ours.acting.search
        width, bins = model.policy[0].out_features, model.two_hot.bins
        self.observations = sum(ours.groups.values())
        sizes = {
            "latent_dim": model.encoder.latent_size,
            "action_dim": ours.action_space.size,
            "mlp_dim": width,
            "device": str(device),
        }
        configs = {
            "world_model": modules.TdMpc2WorldModelConfig(
                observation_dim=self.observations, encoder_dim=width, num_bins=bins, **sizes
            ),
            "policy_prior": modules.TdMpc2PolicyPriorConfig(**sizes),
            "q_ensemble": modules.TdMpc2QEnsembleConfig(
                num_q=len(model.q), num_bins=bins, dropout=0.0, **sizes
            ),
        }
        parts = {name: instantiate(config) for name, config in configs.items()}
        self.loss = TdMpc2Loss(**parts, horizon=ours.updates.window).to(device)
        self.planner = TdMpc2Planner(
            **parts,
            horizon=search.horizon,
            num_samples=search.samples + ours.acting.prior_trajectories,
            num_elites=search.elites,
            num_pi_trajs=ours.acting.prior_trajectories,
            iterations=search.iterations,
        )
        learned = [*parts["world_model"].parameters(), *parts["q_ensemble"].parameters()]
        optimizers = [
            torch.optim.Adam([each for each in group if each.requires_grad], fused=True)
            for group in (learned, parts["policy_prior"].parameters())
        ]
        self.stepper = TdMpc2OptimizationStepper(self.loss, *optimizers)

    def update(self, batch: TensorDict) -> Callable[[], object]:
        """A function that makes one update on our `batch`."""
        facts = {
            "observation": batch["observation", "body"],
            "action": batch["action"],
            "next": {
                "observation": batch["next_observation", "body"],
                "reward": batch["reward"][..., None],
                "terminated": batch["terminated"][..., None],
            },
        }
        theirs = TensorDict(facts, batch.shape).transpose(0, 1).contiguous()
        trainer = SimpleNamespace(loss_module=self.loss, clip_norm=20.0, clip_grad_norm=True)
        return lambda: self.stepper.step(trainer, theirs)

    def plan(self, observation: torch.Tensor) -> Callable[[], object]:
        state = TensorDict({"observation": observation}, [len(observation)])
        return torch.no_grad()(lambda: self.planner(state.copy()))
