"""`skillstack play`."""

import sys
from argparse import Namespace
from pathlib import Path

from skillstack.core.errors import SkillstackError
from skillstack.reports import opengl


def run(arguments: Namespace) -> None:
    has_opengl = opengl.choose_backend()
    # Only now, because TorchRL imports MuJoCo.
    from skillstack.commands.stored_run import open_with_environment
    from skillstack.runs.media import (
        write_explorer,
        write_map,
        write_plot,
        write_style,
        write_video,
    )
    from skillstack.runs.store.folder import RunFolder

    stored = open_with_environment(arguments)
    folder = RunFolder(arguments.run)
    home = RunFolder(Path("runs/pretrained", folder.path.name)) if folder.packaged else folder
    out = arguments.out or home.subfolder("play")
    print("Running its episodes.", file=sys.stderr)
    episodes = write_plot(stored, arguments.episodes, out / "paths.png")
    print(f"Wrote {out / 'paths.png'}")
    title = folder.path.resolve().name
    if found := write_explorer(stored, title, len(episodes), out / "explorer.html"):
        write_map(found, out / "map.png")
        print(f"Wrote {out / 'map.png'}")
    print(f"Wrote {out / 'explorer.html'}")
    if write_style(stored, out / "style.png"):
        print(f"Wrote {out / 'style.png'}")
    if arguments.no_video:
        return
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
