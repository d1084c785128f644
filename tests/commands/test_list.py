from skillstack.commands.cli import main
from tests.command_line import ROOT


def test_every_experiment_and_packaged_model_is_listed_once(capsys):
    main(["list"])
    lines = [x.split() for x in capsys.readouterr().out.splitlines() if x.startswith("  ")]
    experiments = [x.stem for x in ROOT.glob("skillstack/configs/experiment/*.yaml")]
    models = [
        f"skillstack/{x.parent.name}" for x in ROOT.glob("skillstack/pretrained/*/config.yaml")
    ]
    assert sorted(x[0] for x in lines) == sorted(experiments + models)
    times = {x[0]: " ".join(x[1:3]) for x in lines}
    assert [times[x] for x in ("point_skills", "ant_skills", "ant_goals")] == [
        "20 s",
        "4 min",
        "no training",
    ]
