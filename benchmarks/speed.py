"""Every speed table, under the machine and the versions. It takes about an hour."""

import argparse
import os
import platform
import subprocess
import sys
from importlib.metadata import version

import torch

PACKAGES = ["torch", "torchrl", "tensordict", "mujoco"]

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--device", default="cpu", help="cuda gives TD-MPC2's tables alone")
    device = arguments.parse_args().device
    name = torch.cpu.get_capabilities()["cpu_name"]
    tables = [["tdmpc2_speed", "--device", device]]
    tables.append([*tables[0], "--options", "mixed_precision"])
    if device == "cpu":
        tables += [["overheads"], *(["model_free", "--learner", each] for each in ("ppo", "sac"))]
    else:
        name += f", {torch.cuda.get_device_name(device)}"
        tables += [[*tables[0], "--options", each] for each in ("compile", "cuda_graphs")]
    print(
        f"{name}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
    )
    print(
        ", ".join(
            f"{each} {version(each)}"
            for each in PACKAGES + ["stable-baselines3"] * (device == "cpu")
        )
    )
    for module, *options in tables:
        print("\n" + " ".join([module, *options]) + "\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *options], check=True)
