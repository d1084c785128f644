#!/usr/bin/env bash
# Install the last commit outside the checkout, as a user does, and use it: from a wheel with the
# extras for the README's commands, and from a git URL with none.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

install() {
    "${PYTHON:-python3}" -m venv --clear env
    env/bin/pip install --quiet --constraint "$repository/constraints.txt" "$1"
    rm -rf runs
    env/bin/skillstack train experiment=point_skills
    env/bin/skillstack eval runs/point_skills
    env/bin/skillstack play runs/point_skills
    test -s runs/point_skills/play/explorer.html
}

names_extra() {
    local extra=$1
    shift
    { env/bin/skillstack "$@" 2>&1 || true; } | grep "'$extra' extra"
}

install "git+file://$repository"
names_extra mujoco train experiment=ant_goals
names_extra video play runs/point_skills
names_extra export export runs/point_skills --out policy.onnx
names_extra dm-control train experiment=multitask

git clone --quiet "$repository" source
env/bin/pip wheel --quiet --no-deps ./source
rm -rf source
install "$(echo "$PWD"/skillstack-*.whl)[mujoco,video,motion,drive]"
env/bin/skillstack list
env/bin/skillstack play
env/bin/skillstack train experiment=ant_goals
env/bin/skillstack eval runs/ant_goals
short="steps=256 evaluation.count=0 evaluation.episodes=2 evaluation.max_steps=5"
{ timeout 30 env/bin/skillstack drive --port 0 || true; } | grep "Open http://127.0.0.1"
env/bin/skillstack train experiment=robot_walk robot=skillstack/quadruped terrain=rough $short
env/bin/skillstack play runs/robot_walk
env/bin/skillstack train experiment=arm_skills robot=skillstack/arm $short
env/bin/skillstack train experiment=arm_stack objects=3 levels.skill.load=runs/arm_skills
env/bin/skillstack play runs/arm_stack
env/bin/skillstack train experiment=humanoid_style $short
env/bin/skillstack train experiment=humanoid_maze levels.style.load=runs/humanoid_style $short
echo "Both installs work."
