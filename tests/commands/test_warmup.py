from skillstack.commands.cli import main
from tests.command_line import QUICK, train


def test_a_run_that_ends_within_its_warm_up_says_so(tmp_path, capsys):
    train(tmp_path / "run", *QUICK, "steps=160")
    assert "levels.skill is untrained" in capsys.readouterr().err
    train(tmp_path / "run", "steps=192")
    assert "untrained" not in capsys.readouterr().err


def test_so_does_a_stack_over_such_a_run(skills_run, tmp_path, capsys):
    train(tmp_path / "short", *QUICK, "steps=160")
    for skills, warns in [(tmp_path / "short", True), (skills_run, False)]:
        capsys.readouterr()
        train(tmp_path / str(warns), *QUICK[:5], f"levels.skill.load={skills}", "steps=0")
        assert ("levels.skill is untrained" in capsys.readouterr().err) == warns
        main(["eval", str(skills)])
        assert ("levels.skill is untrained" in capsys.readouterr().err) == warns
