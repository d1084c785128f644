"""Two real processes, on this machine's loopback."""

import os
import socket
import subprocess
import sys
import time

import pytest
import torch
from torch.testing import assert_close

from skillstack.core.resumable import training_state
from skillstack.runs.store.folder import RunFolder
from tests.command_line import QUICK, ROOT, start
from tests.two_ranks import before_one_update


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={port}"]
    command = [sys.executable, *launcher, "-m", *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, text=True, capture_output=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    torchrun("tests.two_ranks", folder)
    return [torch.load(folder / f"{rank}.pt") for rank in (0, 1)]


def test_ranks_that_see_different_things_end_with_equal_weights_normalisers_and_rates(found):
    assert_close(found[0]["weights"], found[1]["weights"], rtol=0, atol=0)
    assert all(a != b for a, b in zip(found[0]["actions"], found[1]["actions"], strict=True))


def test_an_update_equals_that_of_one_process_on_the_joined_batch(found):
    learner, rows = before_one_update()
    kl = learner.update(rows)["kl"]
    expected = (
        learner.state_dict(),
        training_state(learner),
        kl,
    )  # Adam's moments hold the gradients
    for each in found:
        assert_close(each["update"], expected, rtol=1e-3, atol=1e-5)


@pytest.mark.long_run
def test_when_one_rank_dies_the_run_ends_and_then_resumes(tmp_path):
    settings = [f"run_dir='{tmp_path}'", *QUICK, "checkpoint_seconds=0.2"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    first, second = (
        start("train", *settings, "steps=1e9", env=os.environ | shared | {"RANK": rank})
        for rank in "01"
    )
    try:
        while first.poll() is None and not list(tmp_path.glob("checkpoints/[1-9]*")):
            time.sleep(0.1)
        second.kill()
        _, message = first.communicate(timeout=60)
    finally:
        first.kill()
        second.kill()
    assert first.returncode == 1 and "Lost touch" in message and "Traceback" not in message
    steps = RunFolder(tmp_path).checkpoint().env_steps + 64
    said = torchrun("skillstack", "train", *settings, f"steps={steps}")
    assert said.count(f"is at step {steps}.") == 1
    assert len(list(tmp_path.glob("tensorboard/*"))) == 2  # one for each start
