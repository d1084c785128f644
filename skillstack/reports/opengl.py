"""Finding an OpenGL for MuJoCo, which reads MUJOCO_GL once, when it is imported."""

import os
import subprocess
import sys

ADVICE = (
    "There is no OpenGL to draw with. Install one that needs no display (on Debian or Ubuntu: "
    "apt install libegl1 libgl1-mesa-dri), leave MUJOCO_GL unset, and play again."
)
_PROBE = """
import mujoco
mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>"), 8, 8).close()
"""


def choose_backend() -> bool:
    """Set MUJOCO_GL to a backend that works, the user's own if it is set. False if none does.

    Each is tried in another process, since a broken driver can abort the one that loads it.
    """
    defaults = ["egl", "osmesa", "glfw"] if sys.platform == "linux" else ["glfw"]
    for backend in [os.environ["MUJOCO_GL"]] if os.environ.get("MUJOCO_GL") else defaults:
        environment = os.environ | {"MUJOCO_GL": backend}
        probe = subprocess.run([sys.executable, "-c", _PROBE], env=environment, capture_output=True)
        if probe.returncode == 0:
            os.environ["MUJOCO_GL"] = backend
            return True
    os.environ["MUJOCO_GL"] = "disable"
    return False
