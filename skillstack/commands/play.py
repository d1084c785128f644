"""`skillstack play`."""

import sys
from argparse import Namespace

from skillstack.errors import SkillstackError
from skillstack.reports import opengl


def run(arguments: Namespace) -> None:
    has_opengl = opengl.choose_backend()
    # Only now, because TorchRL imports MuJoCo.
    from skillstack.runs.loading import open_run
    from skillstack.runs.showing import write_plot, write_style, write_video

    stored = open_run(arguments.run, arguments.device, arguments.trust)
    out = arguments.out or arguments.run.expanduser() / "play"
    out.mkdir(parents=True, exist_ok=True)
    episodes = write_plot(stored, out / "paths.png")
    print(f"Wrote {out / 'paths.png'}")
    if write_style(stored, out / "style.png"):
        print(f"Wrote {out / 'style.png'}")
    try:
        write_video(stored, episodes, out / "video.mp4")
    except SkillstackError as error:
        print(f"No video was written. {error}", file=sys.stderr)
    except Exception:  # each renderer has its own way of failing without OpenGL
        if has_opengl:
            raise
        print(f"No video was written. {opengl.ADVICE}", file=sys.stderr)
    else:
        print(f"Wrote {out / 'video.mp4'}")
