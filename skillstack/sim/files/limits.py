"""The limits on a robot's files, checked before MuJoCo would spend memory or time on them."""

import math
import re
import struct
from collections import Counter

from skillstack.core.errors import SkillstackError
from skillstack.core.reading import check_size

MAX_ROBOT_BYTES = 200_000_000  # of all its files together, unpacked
MAX_XML_BYTES, MAX_FILES, MAX_PIXELS = 20_000_000, 5000, 8192 * 8192
MAX_ELEMENTS = {"body": 2000, "link": 2000, "joint": 500, "geom": 10_000, "site": 10_000}
# A few characters of these attributes can ask for any amount of memory. A limit is on a product.
_MAX_PRODUCTS = [
    ("hfield", ("nrow", "ncol"), 4096 * 4096),
    ("texture", ("width", "height"), MAX_PIXELS),
    ("composite", ("count",), MAX_ELEMENTS["body"]),
    ("flexcomp", ("count",), MAX_ELEMENTS["body"]),
    ("size", ("memory",), 2**30),
    ("size", ("nstack",), 2**27),
    *(("size", (name,), 100_000) for name in ("nkey", "nuserdata", "njmax", "nconmax")),
    *(("size", (f"nuser_{name}",), 1000) for name in ("body", "jnt", "geom", "site", "actuator")),
]
_UNITS = {"": 1} | {unit: 1024 ** (n + 1) for n, unit in enumerate("KMGTPE")}


def check_sizes(sizes: dict[str, int]) -> None:
    """sizes: of its files, by their names."""
    if len(sizes) > MAX_FILES:
        raise SkillstackError(f"It has {len(sizes):,} files, and the limit is {MAX_FILES:,}.")
    check_size("With all its files unpacked, it", sum(sizes.values()), MAX_ROBOT_BYTES)
    for name, size in sizes.items():
        if name.lower().endswith((".xml", ".urdf", ".xacro", ".json")):
            check_size(name, size, MAX_XML_BYTES)


def check_content(name: str, content: bytes) -> None:
    """Of one of its files. MuJoCo's parser is more lenient than Python's, so this only scans."""
    if content.startswith(b"\x89PNG") and len(content) >= 24:
        _check(f"pixels in {name}", math.prod(struct.unpack(">II", content[16:24])), MAX_PIXELS)
    if not name.lower().endswith((".xml", ".urdf", ".xacro")):
        return
    text = re.sub(r"(?s)<!--.*?(-->|$)", "", content.decode(errors="replace"))
    counts: Counter[str] = Counter()
    copies = [1.0]
    for closes, tag, rest in re.findall(r"<(/?)(\w+)([^<>]*)", text):
        if tag == "replicate" and closes:
            del copies[max(len(copies) - 1, 1) :]
        elif tag == "replicate" and not rest.endswith("/"):
            copies.append(copies[-1] * _product(rest, ("count",)))
            _check("copies that it replicates", copies[-1], MAX_ELEMENTS["geom"])
        elif not closes:
            counts[tag] += int(copies[-1])
            for names, limit in (each[1:] for each in _MAX_PRODUCTS if each[0] == tag):
                _check(f"as the {' times '.join(names)} of a <{tag}>", _product(rest, names), limit)
    for tag, limit in MAX_ELEMENTS.items():
        _check(f"<{tag}> elements", counts[tag], limit)


def _product(attributes: str, names: tuple[str, ...]) -> float:
    values = re.findall(rf"\b(?:{'|'.join(names)})\s*=\s*[\"']([^\"']*)", attributes)
    numbers = re.findall(r"(\d{1,30})([KMGTPE]?)", " ".join(values).upper())
    return math.prod(float(number) * _UNITS[unit] for number, unit in numbers)


def _check(what: str, count: float, limit: int) -> None:
    if count > limit:
        raise SkillstackError(f"It has {count:,.0f} {what}, and the limit is {limit:,}.")
