import re

import yaml

from skillstack.commands.cli import main
from tests.command_line import ROOT, refusal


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
        "2 min",
        "no training",
    ]


def test_a_parts_keys_are_explained_as_yaml_with_their_defaults(capsys):
    main(["list", "multitask_sac"])
    text = capsys.readouterr().out
    assert yaml.safe_load(text)["vision"]["shift"] == 0.05
    # Its own default, under the meaning that it inherits from SAC's.
    assert re.search(r"warmup_steps: 2000 +# Environment steps with no updates", text)
    assert re.search(r"learning_rate: 0.001 +# \(schedule\)", text)
    assert "learner/sac," in refusal("list", "sca")
