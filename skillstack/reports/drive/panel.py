"""The controls and the figures beside the picture. Only the main thread touches the session."""

import html
import math
from collections.abc import Callable
from importlib.resources import files
from queue import SimpleQueue
from typing import Any

import torch
import viser

from skillstack.core.spaces import Discrete, Goals, Placement
from skillstack.reports.drive.session import Session
from skillstack.reports.readouts import readout

MAX_SLIDERS = 32
KEYS = "Hold W, A, S and D or the arrows, and Q or E to go sideways. Or use a gamepad."


class Panel:
    def __init__(self, server: viser.ViserServer, session: Session, title: str):
        self.session, gui, space = session, server.gui, session.space
        self.requests: SimpleQueue[Callable[[], object]] = SimpleQueue()
        is_steered = bool(space.size) and not (session.takes_places or isinstance(space, Discrete))
        advice = KEYS if is_steered else "Click where it should go." * (session.target is not None)
        gui.add_html(
            "<div style='padding: 0 12px 8px; font-size: "
            f"14px'><b>{html.escape(title)}</b><br>{advice}</div>"
        )
        self._figures, self._sliders = gui.add_html(""), self._add_sliders(gui)
        if is_steered:
            self._add_keys(server)
        self.paused = gui.add_checkbox("pause", False)
        self.speed = gui.add_slider("speed", 0.05, 1.0, 0.05, 1.0, hint="as a share of real time")
        self.ghost = gui.add_checkbox(
            "prediction",
            True,
            visible=session.predicted_pose() is not None,
            hint="the world model's, 0.4 s ahead",
        )
        gui.add_button("push").on_click(lambda _: self.requests.put(session.push))
        gui.add_button("reset").on_click(lambda _: self.requests.put(session.reset))
        self.note, self._typed = "", session.command

    def _add_sliders(self, gui: viser.GuiApi) -> list[Any]:
        session, space = self.session, self.session.space
        if isinstance(space, Discrete):
            sliders = [gui.add_slider("skill", 0, space.size - 1, 1, 0)]
        else:
            found = readout(session.stack.top, session.observation, session.command[None])
            names = (
                [*found.names, "let go"] if found else [f"skill[{x}]" for x in range(space.size)]
            )
            bounds = (
                zip(space.low, space.high, strict=True)
                if isinstance(space, Goals)
                else [(-1, 1)] * space.size
            )
            sliders = [
                gui.add_slider(
                    name,
                    low,
                    high,
                    1 if name == "let go" else 10 ** math.floor(math.log10((high - low) / 50)),
                    min(max(value, low), high),
                )
                for name, (low, high), value in zip(
                    names[:MAX_SLIDERS], bounds, self._values(), strict=False
                )
            ]
        for each in sliders:
            each.on_update(
                lambda event: self.requests.put(self._take_sliders) if event.client else None
            )
        return sliders

    def _add_keys(self, server: viser.ViserServer) -> None:
        script = files(__package__).joinpath("keys.js").read_text(encoding="utf-8")
        server.gui.add_html(
            f'<iframe hidden srcdoc="{html.escape(f"<script>{script}</script>")}"></iframe>'
        )
        held = server.gui.add_text("held", "0 0 0", hint="the keys' or the sticks' three axes")
        held.on_update(lambda _: self.requests.put(lambda: self._steer(held.value)))
        server.on_client_disconnect(lambda _: setattr(held, "value", "0 0 0"))

    def _steer(self, text: str) -> None:
        try:
            ahead, left, turn = map(float, text.split())
        except ValueError:  # someone is typing in it
            return
        if math.isfinite(ahead + left + turn):
            self.session.steer(ahead, left, turn)

    def _values(self) -> list[float]:
        space, command = self.session.space, self.session.command
        if isinstance(space, Discrete):
            return [int(command.argmax())]
        return (space.place(command) if isinstance(space, Goals) else command).tolist()

    def _take_sliders(self) -> None:
        space, values = self.session.space, self._values()
        values[: len(self._sliders)] = [float(each.value) for each in self._sliders]
        typed = torch.tensor(values[0] if isinstance(space, Discrete) else values).nan_to_num()
        self.session.command = self._typed = space.project(space.from_user(typed))

    def update(self, pace: float) -> None:
        """pace: the share of real time at which the simulation has lately run."""
        session = self.session
        if session.command is not self._typed:  # a key or a click has changed it
            self._typed = session.command
            for slider, value in zip(self._sliders, self._values(), strict=False):
                slider.value = round(value, 3)
        rows: list[tuple[str, ...]] = []
        if (shown := session.shown) is not None:
            rows.append(
                ("", "commanded" if isinstance(session.space, Goals) else "expected", "achieved")
            )
            digits = 3 if isinstance(session.space, Placement) else 2
            pairs = zip(
                shown.names[:MAX_SLIDERS], shown.commanded[0], shown.achieved[0], strict=False
            )
            rows += [(name, f"{a:z.{digits}f}", f"{b:z.{digits}f}") for name, a, b in pairs]
        lines = [f"{name}: {label}" for name, label in session.choices().items()]
        lines += [f"{session.data.time:.1f} s, at {pace:.0%} of real time", self.note]
        table = "".join(
            "<tr>" + "".join(f"<td>{html.escape(x)}</td>" for x in row) + "</tr>" for row in rows
        )
        self._figures.content = (
            "<div id='figures' style='padding: 0 12px 8px; font-size: 13px; "
            "font-variant-numeric: tabular-nums'>"
            "<table style='width: 100%; text-align: "
            f"right'>{table}</table>{'<br>'.join(map(html.escape, lines))}</div>"
        )
