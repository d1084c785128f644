from tests.command_line import QUICK, train


def test_a_run_that_ends_within_its_warm_up_says_so(tmp_path, capsys):
    train(tmp_path / "run", *QUICK, "steps=160")
    assert "levels.skill is untrained" in capsys.readouterr().err
    train(tmp_path / "run", "steps=192")
    assert "untrained" not in capsys.readouterr().err
