"""Every speed table, under the machine and the versions. On two cores it takes four hours."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from importlib.metadata import version

import torch

PACKAGES = ["torch", "torchrl", "tensordict", "mujoco"]
PARTS = ["torchrl", "options", "overheads", "ant_skills", "sb3", "dmc"]
CPU_ONLY = {"overheads", "sb3"}


def commands(device: str, runs: str) -> dict[str, list[list[str]]]:
    """For each part, the benchmarks and their arguments."""
    timing = ["tdmpc2_speed", "--device", device]
    training = ["--runs", runs, f"device={device}"]
    options = ["compile", "mixed_precision", *["cuda_graphs"] * (device != "cpu")]
    return {
        "torchrl": [timing],
        "options": [[*timing, "--instances", "1", "16", "--options", each] for each in options],
        "overheads": [["overheads"]],
        "ant_skills": [["ant_skills", *training, "steps=480000"]],
        "sb3": [["model_free", "--learner", each, *training] for each in ("ppo", "sac")],
        "dmc": [["dmc", *training]],
    }


def print_machine(device: str, packages: list[str]) -> None:
    name = torch.cpu.get_capabilities()["cpu_name"]
    if device != "cpu":
        name += f", {torch.cuda.get_device_name(device)}"
    python = platform.python_version()
    print(f"{name}, {os.cpu_count()} cores, {platform.system()}, Python {python}")
    print(", ".join(f"{each} {version(each)}" for each in packages))


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N")
    arguments.add_argument("--parts", nargs="+", choices=PARTS, help="default: all for the device")
    chosen = arguments.parse_args()
    parts = chosen.parts or [x for x in PARTS if chosen.device == "cpu" or x not in CPU_ONLY]
    print_machine(chosen.device, PACKAGES + ["stable-baselines3"] * ("sb3" in parts))
    with tempfile.TemporaryDirectory() as runs:
        for part in parts:
            for module, *rest in commands(chosen.device, runs)[part]:
                print("\n" + " ".join([module, *rest]) + "\n", flush=True)
                subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *rest], check=True)
