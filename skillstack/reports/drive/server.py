"""Serving a session to a browser on this machine, in real time."""

import io
import re
import threading
import time
from collections import deque
from contextlib import redirect_stdout
from functools import partial
from unittest.mock import patch

import viser
import websockets.asyncio.server

from skillstack.reports.drive.panel import Panel
from skillstack.reports.drive.session import Session
from skillstack.reports.drive.view import View

HOST = "127.0.0.1"
OWN_PAGES = [re.compile(r"http://(127\.0\.0\.1|localhost)(:\d+)?")]
FIGURES_SECONDS, FRAME_SECONDS = 0.2, 0.03


class LocalServer(viser.ViserServer):
    """viser would let any web page that the user visits connect, and open a public tunnel."""

    def __init__(self, port: int):
        serve = partial(websockets.asyncio.server.serve, origins=[None, *OWN_PAGES])
        with (
            patch.object(websockets.asyncio.server, "serve", serve),
            redirect_stdout(io.StringIO()),
        ):
            super().__init__(HOST, port, label="skillstack", verbose=False)
        self.gui.configure_theme(show_logo=False, show_share_button=False)
        self.gui.main_panel.dock_right()

    def request_share_url(self, verbose: bool = True) -> None:
        return None


def drive(server: LocalServer, session: Session, title: str, stop: threading.Event) -> None:
    """Until `stop` is set. While no browser is connected, the simulation waits."""
    view, panel = View(server, session), Panel(server, session, title)

    @server.scene.on_click()
    def _(click: viser.SceneClickEvent) -> None:
        if (place := view.place_under(click.ray_origin, click.ray_direction)) is not None:
            panel.requests.put(partial(session.aim, place))

    due = drawn = written = time.monotonic()
    recent: deque[float] = deque(maxlen=50)  # the times of steps
    while not stop.wait(max(due - time.monotonic(), 0)):
        while not panel.requests.empty():
            panel.requests.get()()
        now = time.monotonic()
        due = max(due, now - 0.25) + session.dt / max(panel.speed.value, 0.01)
        if panel.paused.value or not server.get_clients():
            recent.clear()
        else:
            recent.append(now)
            panel.note = session.step() or panel.note
        if now - drawn > FRAME_SECONDS:
            view.update(panel.ghost.value)
            drawn = now
        if now - written > FIGURES_SECONDS:
            panel.update(
                (len(recent) - 1) * session.dt / (now - recent[0]) if len(recent) > 1 else 0
            )
            written = now
