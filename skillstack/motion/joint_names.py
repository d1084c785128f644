"""The landmarks of a person, and what the usual tools call them."""

import re

# Each landmark's names without its side, most telling first: "leg" is the knee only where nothing
# says knee, and Mixamo's "shoulder" is the collarbone.
_SIDED = {
    "hip": "upleg upperleg thighbend thigh femur hip",
    "knee": "knee shin calf lowerleg lowleg loleg tibia leg",
    "ankle": "ankle foot",
    "toe": "toebase toe toes toe0 ball",
    "shoulder": "upperarm uparm shldrbend shldr humerus arm shoulder",
    "elbow": "elbow forearmbend forearm lowerarm lowarm loarm radius",
    "wrist": "wrist hand",
}
SIDES = ("left", "right")
_SPELLINGS = {"head": ["head"]} | {
    f"{side}_{part}": [
        spelling
        for stem in stems.split()
        for spelling in (side + stem, side[0] + stem, stem + side[0], stem + side)
    ]
    for side in SIDES
    for part, stems in _SIDED.items()
}
LANDMARKS = tuple(_SPELLINGS)
LEG, ARM = ("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")
# These say how tall the person is, where up is, and where they face.
LEGS = tuple(f"{side}_{part}" for side in SIDES for part in LEG)


def opposite(landmark: str) -> str:
    side, _, part = landmark.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{part}" if part else landmark


def hints(names: list[str | None]) -> dict[str, int]:
    """For each landmark that some joint is named like, that joint."""
    endings = {node: _endings(name) for node, name in enumerate(names) if name is not None}
    shortest_first = sorted(endings, key=lambda node: len(str(names[node])))
    found = {
        landmark: [node for each in spellings for node in shortest_first if each in endings[node]]
        for landmark, spellings in _SPELLINGS.items()
    }
    return {landmark: nodes[0] for landmark, nodes in found.items() if nodes}


def side_of(name: str | None) -> int:
    """1 if the name says left, -1 if it says right, and otherwise 0."""
    words = set(_words(name or ""))
    return bool(words & {"l", "left"}) - bool(words & {"r", "right"})


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def _endings(name: str) -> set[str]:
    """The name from each of its words on, so that a prefix does not matter."""
    words = _words(name)
    return {"".join(words[start:]) for start in range(len(words))}
