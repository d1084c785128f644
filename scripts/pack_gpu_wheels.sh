#!/usr/bin/env bash
# For a GPU machine that has Python 3.12, torch, NumPy, SciPy and Matplotlib, but no package registry.
#   here:   scripts/pack_gpu_wheels.sh
#   there:  pip install --no-index --no-deps --target /tmp/packages build/wheels/*.whl
#           PYTHONPATH=/tmp/packages python -m pytest tests/test_cuda.py
set -euo pipefail
cd "$(dirname "$0")/.."
rm -rf build/wheels
python -m pip download --quiet --dest build/wheels --constraint constraints.txt --no-deps \
    --only-binary :all: --python-version "${PYTHON_VERSION:-3.12}" \
    --platform manylinux2014_x86_64 --platform manylinux_2_28_x86_64 \
    torchrl tensordict pyvers hoptorch cloudpickle \
    gymnasium farama-notifications hydra-core "omegaconf<2.4" pyyaml packaging safetensors \
    filelock lazy-loader psutil tqdm tensorboard protobuf absl-py pillow mujoco mujoco-core pyopengl glfw \
    platformdirs tabulate pydantic pydantic-core annotated-types typing-{extensions,inspection} \
    pytest pluggy iniconfig pygments hypothesis sortedcontainers
python -m pip wheel --quiet --wheel-dir build/wheels "antlr4-python3-runtime==4.9.*"  # source only
size=$(du -sm build/wheels | cut -f1)
echo "build/wheels takes $size MiB."
test "$size" -lt 64
