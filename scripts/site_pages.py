"""MkDocs hooks that add what is generated from the source.

A link to a file outside docs/ works in the repository. On the site, it leads to a copy.
"""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File

import skillstack
from skillstack.commands.list import duration, read_catalog
from skillstack.runs.config.reference import references

ROOT = Path(__file__).parents[1]
DOCS, CONFIGS = ROOT / "docs", ROOT / "skillstack" / "configs"
LINK = re.compile(r"\]\((?!http)([^)#]+)")


def fenced(path):
    return f"````{path.suffix[1:]}\n{path.read_text(encoding='utf-8')}````\n"


def experiments():
    lines = []
    for heading, own in read_catalog()["experiments"].items():
        lines += [f"\n## {heading}\n", "| experiment | time | what it is |", "|---|---|---|"]
        lines += [f"| `{name}` | {duration(x)} | {text} |" for name, (x, text) in own.items()]
    return "\n".join(lines)


def config_keys():
    parts = [f"## {name}\n\n```yaml\n{keys}```\n" for name, keys in references().items() if keys]
    for folder in sorted(x for x in CONFIGS.iterdir() if any(x.glob("*.yaml"))):
        parts.append(f"## Files in {folder.name}\n")
        for file in sorted(folder.rglob("*.yaml")):
            name = file.relative_to(CONFIGS).with_suffix("").as_posix()
            parts.append(f"### {name}\n\n{fenced(file)}")
    return "\n".join(parts)


GENERATED = {
    "<!-- experiments -->": experiments,
    "<!-- config keys -->": config_keys,
    "<!-- api -->": lambda: "\n".join(f"::: skillstack.{x}\n" for x in skillstack.__all__),
}


def copy_of(path):
    return DOCS / "source" / f"{path.relative_to(ROOT)}.md"


def is_copied(path):
    return not path.is_relative_to(DOCS) or path.suffix == ".py"


def relinked(text, source, page):
    """`text` is from the file `source`, and is shown as `page`."""

    def link(match):
        target = (source.parent / match[1]).resolve()
        shown = copy_of(target) if is_copied(target) else target
        return f"]({Path(os.path.relpath(shown, page.parent)).as_posix()}"

    return LINK.sub(link, text)


def on_files(files, config):
    pending, copied = list(DOCS.rglob("*.md")), set()
    while pending:
        source = pending.pop()
        for name in LINK.findall(source.read_text(encoding="utf-8")):
            if is_copied(path := (source.parent / name).resolve()) and path not in copied:
                copied.add(path)
                pending += [path] * (path.suffix == ".md")
    for path in copied:
        if path.suffix == ".md":
            text = relinked(path.read_text(encoding="utf-8"), path, copy_of(path))
        else:
            shown = sorted(path.glob("*.yaml")) if path.is_dir() else [path]
            text = "\n".join(f"# `{x.relative_to(ROOT)}`\n\n{fenced(x)}" for x in shown)
        files.append(
            File.generated(config, copy_of(path).relative_to(DOCS).as_posix(), content=text)
        )


def on_page_markdown(markdown, page, **_):
    if page.file.generated_by:
        return markdown
    markdown = relinked(markdown, DOCS / page.file.src_uri, DOCS / page.file.src_uri)
    for marker, generate in GENERATED.items():
        if marker in markdown:
            markdown = markdown.replace(marker, generate())
    return markdown
