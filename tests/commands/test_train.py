import json
import signal

import pytest
import torch

from skillstack import Trainer
from skillstack.commands.cli import main
from skillstack.commands.train import LauncherAdvice
from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, refusal, start, train, weights

GPUS = torch.cuda.device_count()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env.id=skillstack/PointMas-v0", "Did you mean: `PointMass`?"),
        ("env.id=no_such_module:Env-v0", "no_such_module"),
        ("env.kwargs.colour=red", "colour"),
        ("step=5", "Unknown config key 'step'. Did you mean 'steps'?"),
        ("+step=5", "Unknown config key 'step'. Did you mean 'steps'?"),
        ("levels.skill.learner.widht=5", "'levels.skill.learner.widht'. Did you mean 'width'?"),
        ("+levels.skill.learner.widht=5", "'levels.skill.learner.widht'. Did you mean 'width'?"),
        ("levels.skill.learner=planner", "learner@levels.skill.learner=NAME"),
        ("levels.skill.learner.search.samples=0", "samples must be greater than"),
        ("levels.skill.objectives.dads.std=-1", "levels.skill.objectives.dads.std must be"),
        ("levels.skill.objectives.dads.features=[positon]", "Did you mean 'position'?"),
        ("levels.skill.load=nowhere", "No run at nowhere"),
        ("stack=[skil]", "stack names 'skil'"),
        ("steps=-5", "steps must be greater than or equal to 0, not -5"),
        ("steps=many", "steps must be a whole number"),
        ("steps=[1", "["),
        ("levels.skill.replay_capacity=100000000000000", "would take 8,000,000.0 GB"),
        ("cuda_graphs=true device=cpu", "needs device=cuda"),
        (f"device=cuda:{GPUS}" if GPUS else "device=cuda", "CUDA GPU"),
        ("env.id=Pendulum-v1 env.position=[0,3]", "env.position=[0, 3] is out of range"),
        ("env.position=[0,1]", "must name one of this observation's parts"),
    ],
)
def test_a_mistake_gets_a_message_and_leaves_no_folder(tmp_path, overrides, message):
    assert message in refusal("train", f"run_dir={tmp_path / 'run'}", *QUICK, *overrides.split())
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ("ant_skils", "ant_skills"),
        ("skills", "env.id="),
        ("ant_maze", "levels.skill.load: No run"),
    ],
)
def test_an_experiment_that_cannot_start_says_why(experiment, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in refusal("train", f"experiment={experiment}")


def test_a_mistake_is_one_line_and_a_failure_in_a_real_process():
    process = start("train", "steps=-1")
    assert process.communicate() == (
        "",
        "Error: steps must be greater than or equal to 0, not -1.\n",
    )
    assert process.returncode == 1


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR2])
def test_a_signal_saves_and_the_same_command_resumes(tmp_path, stop, monkeypatch, capsys):
    def signalled(trainer, step=Trainer.step):
        if trainer.source.steps == 48:
            signal.raise_signal(stop)
        return step(trainer)

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as end:
        patch.setattr(Trainer, "step", signalled)
        train(tmp_path, *QUICK, "steps=1e9")
    saved = RunFolder(tmp_path).checkpoint().env_steps
    assert (end.value.code, saved) == (128 + stop, 64) and "at step 64" in capsys.readouterr().err
    train(tmp_path, *QUICK, f"steps={saved + 16}")
    assert RunFolder(tmp_path).checkpoint().weights["skill"]["age"] == saved + 16


def test_the_first_ctrl_c_is_answered_while_a_step_hangs(tmp_path):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    hanging = ["env.id=tests.environments:Hanging-v0", f"run_dir={tmp_path}"]
    process = start("train", *QUICK, *hanging, preexec_fn=as_in_a_terminal)
    try:
        assert process.stdout.readline() == "Hanging.\n"
        process.send_signal(signal.SIGINT)
        assert any("Ctrl-C again" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    finally:
        process.kill()


def test_each_job_of_a_sweep_has_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["train", "--multirun", *QUICK, "steps=0", "seed=3,4"])
    runs = [RunFolder(f"runs/point_skills/{job}") for job in (0, 1)]
    assert [run.read_config()["seed"] for run in runs] == [3, 4]


def test_a_sweep_may_name_its_folders(tmp_path):
    train(tmp_path / "seed_3", *QUICK, "steps=16", "seed=3")
    main(
        [
            "train",
            "-m",
            *QUICK,
            "steps=32",
            "seed=3,4",
            f"run_dir={tmp_path}/seed_${{seed}}",
            f"hydra.sweep.dir={tmp_path}",
        ]
    )
    assert [RunFolder(tmp_path / x).checkpoint().env_steps for x in ("seed_3", "seed_4")] == [
        32,
        32,
    ]


def test_a_users_own_experiment_and_environment_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_module.py").write_text(
        "import gymnasium\n"
        "gymnasium.register('Mine-v0', 'gymnasium.envs.classic_control:PendulumEnv')"
    )
    (tmp_path / "configs/experiment").mkdir(parents=True)
    (tmp_path / "configs/experiment/mine.yaml").write_text(
        "# @package _global_\ndefaults: [skills, _self_]\nsteps: 32\nevaluation: {count: 0}\n"
        "env: {id: 'own_module:Mine-v0', position: [0, 1]}"
    )
    main(["train", "--config-dir", "configs", "experiment=mine"])
    assert RunFolder("runs/mine").checkpoint().spaces.groups == {"body": 1, "position": 2}


@pytest.mark.parametrize(
    "launcher", [["joblib", "hydra.launcher.n_jobs=2"], ["submitit_local"]], ids=lambda x: x[0]
)
@pytest.mark.long_run
def test_hydras_launchers_give_each_job_a_run_folder(launcher, tmp_path):
    sweep = [f"hydra/launcher={launcher[0]}", *launcher[1:], f"hydra.sweep.dir='{tmp_path}'"]
    process = start("train", "-m", f"run_dir='{tmp_path}'", *QUICK, "steps=16", "seed=3,4", *sweep)
    errors = process.communicate(timeout=200)[1]
    assert process.returncode == 0
    assert ("gpus_per_node=1" in errors) == (launcher == ["submitit_local"])
    assert [RunFolder(tmp_path / job).read_config()["seed"] for job in "01"] == [3, 4]


def test_the_experiments_that_no_other_test_runs(tmp_path):
    def trained_steps(name, *overrides):
        short = ["env.num_envs=2", "steps=120", "evaluation.count=1", "evaluation.episodes=2"]
        train(tmp_path / name, f"experiment={name}", *short, "evaluation.max_steps=3", *overrides)
        state = RunFolder(tmp_path / name).checkpoint().training_state()["stack"]
        return max(
            (each["0"]["step"] for key, each in state.items() if "0" in each and "learner" in key),
            default=0,
        )

    rollouts = [f"levels.skill.learner.{key}=64" for key in ("rollout_size", "minibatch_size")]
    assert trained_steps("skills_ppo", *rollouts) == 4
    assert trained_steps("maze_skills", "levels.skill.learner.warmup_steps=56") == 2
    assert trained_steps("ant_latent_skills", *rollouts) == 4
    trained_steps("ant_latent_goals", f"levels.skill.load={tmp_path / 'ant_latent_skills'}")
    assert weights(tmp_path / "ant_latent_goals") == weights(tmp_path / "ant_latent_skills")
    pytest.importorskip("dm_control")
    control_suite = [
        "env.id=dm_control/cartpole-swingup-v0",
        "levels.task.learner.warmup_steps=100",
        "levels.task.learner.updates_per_step=0.16",
    ]
    assert trained_steps("dmc", *control_suite) == 3


def test_the_job_returns_a_score_for_a_sweeper(tmp_path, monkeypatch, capsys):
    returned = []
    monkeypatch.setattr(
        LauncherAdvice,
        "on_job_end",
        lambda _, job_return, **__: returned.append(job_return.return_value),
    )
    for name, more in {"distance_mean": [], "coverage": ["evaluation.score=coverage"]}.items():
        train(tmp_path / name, *QUICK, "steps=16", "evaluation.count=1", *more)
        main(["eval", str(tmp_path / name), "--json", "--device=auto"])
        assert returned[-1] == json.loads(capsys.readouterr().out.splitlines()[-1])[name]


def test_svg_says_what_to_type_where_it_cannot_learn(tmp_path):
    command = ["experiment=skills", "env.id=MountainCar-v0", "env.position=[0]", "steps=0"]
    assert "learner@levels.NAME.learner=tdmpc2_skills" in refusal(
        "train", f"run_dir={tmp_path}", *command
    )
    train(tmp_path, *command, "learner@levels.skill.learner=tdmpc2_skills")
