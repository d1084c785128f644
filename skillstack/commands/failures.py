"""Which exceptions are the user's to mend, and the one message that each becomes."""

import errno
import re
import traceback
from contextlib import suppress

from skillstack.core.errors import FULL_DISK, SkillstackError

# Where skillstack reads and writes files. From any other of its modules, an OSError has come out
# of the user's own code, and keeps its traceback.
_FILE_HANDLERS = tuple(f"skillstack.{name}." for name in ("commands", "runs", "reports", "motion"))


def is_full_disk(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def keep_mujoco_log_off_disk() -> None:
    """It prints its warnings, and would also append them to a file in the current folder."""
    with suppress(ImportError, AttributeError):  # it is an extra, and this is new in version 4
        import mujoco

        config = mujoco.MjLogConfig.get()
        config.logto_file = False
        config.set()


def message_for(error: Exception) -> str | None:
    """None if it should be raised with its traceback."""
    if isinstance(error, SkillstackError):
        return str(error)
    if isinstance(error, OSError):
        frames = traceback.walk_tb(error.__traceback__)
        modules = [str(frame.f_globals.get("__name__")) for frame, _ in frames]
        own = [name for name in modules if name.startswith("skillstack.")]
        if own[-1].startswith(_FILE_HANDLERS):
            return f"{error}. {FULL_DISK}" if is_full_disk(error) else str(error)
    # NumPy, PyTorch on the CPU and PyTorch on CUDA each have words of their own for it.
    refused = re.search("Unable to allocate|can't allocate memory|out of memory", str(error))
    if refused and isinstance(error, MemoryError | RuntimeError):
        return (
            "Memory ran out. Lower the sizes in the config, such as width, batch_size or "
            f"env.num_envs. {error}"
        )
    return None
