"""One HTML file that needs nothing else."""

import html
import json
from importlib.resources import files
from string import Template
from typing import Any


def explorer_page(title: str, summary: str, recording: dict[str, Any]) -> str:
    def part(name: str) -> str:
        return files("skillstack.reports.explorer").joinpath(name).read_text(encoding="utf-8")

    return Template(part("page.html")).substitute(
        title=html.escape(title),
        summary=html.escape(summary),
        script=part("page.js"),
        # With no "<" in it, no name can end the element that holds it.
        data=json.dumps(recording, separators=(",", ":")).replace("<", r"\u003c"),
    )
