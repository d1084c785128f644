import torch
from torch import distributions
from torch.testing import assert_close

from skillstack.networks.heads import squashed_log_prob
from skillstack.world_models.skill_model import Mixture, SkillModel, SkillModelSettings


def test_the_mixture_agrees_with_torch():
    mixture = Mixture(
        torch.randn(5, 3).log_softmax(-1), torch.randn(5, 3, 2), torch.rand(5, 3, 2) + 0.2
    )
    reference = distributions.MixtureSameFamily(
        distributions.Categorical(logits=mixture.log_weights),
        distributions.Independent(distributions.Normal(mixture.means, mixture.stds), 1),
    )
    value = torch.randn(5, 2)
    assert_close(mixture.log_prob(value), reference.log_prob(value))
    assert_close(mixture.mean, reference.mean)


def test_the_priors_density_agrees_with_torch():
    mean, log_std, noise = 0.5 * torch.randn(3, 6, 2, dtype=torch.double)
    reference = distributions.TransformedDistribution(
        distributions.Normal(mean, log_std.exp()), distributions.TanhTransform()
    )
    unsquashed = mean + log_std.exp() * noise
    expected = reference.log_prob(unsquashed.tanh()).sum(-1)
    assert_close(squashed_log_prob(noise, log_std, unsquashed), expected)


def test_a_skill_model_learns_means_and_noise_in_the_features_own_units():
    model = SkillModel(
        {"position": 2}, {"wind": 1}, 1, SkillModelSettings(width=32, std=0.01, learn_std=True)
    )
    adam, unit = torch.optim.Adam(model.parameters(), 5e-3), torch.tensor([1e-3, 1e3])
    for _ in range(400):
        skill, wind = torch.rand(2, 256, 1) * 2 - 1
        before = {"position": torch.zeros(256, 2), "wind": wind}
        after = {"position": unit * (torch.cat([skill, wind], -1) + 0.1 * torch.randn(256, 2))}
        model.observe(before, after)
        adam.zero_grad()
        (-model(before, skill).log_prob(model.change(before, after)).mean()).backward()
        adam.step()

    start = {"position": unit[None], "wind": torch.tensor([[-0.5]])}
    predicted = model.predict(start, torch.tensor([[0.5]]), decisions=2)
    assert_close(predicted["position"][0] / unit, torch.tensor([2.0, 0]), atol=0.15, rtol=0)
    noise = model(start, torch.tensor([[0.5]])).stds[0, 0] * model.change_normalizer.std / unit
    assert_close(noise, torch.tensor([0.1, 0.1]), atol=0.03, rtol=0)
