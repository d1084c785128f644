"""Finding the same points of a person in any skeleton, whatever its joints are called."""

import re
from collections.abc import Collection, Mapping

from skillstack.errors import SkillstackError

# What each is called without its side, most telling name first: "leg" is the knee only where
# nothing says knee, and Mixamo's "shoulder" is the collarbone.
_SIDED = {
    "hip": "upleg upperleg thighbend thigh femur hip",
    "knee": "knee shin calf lowerleg lowleg tibia leg",
    "ankle": "ankle foot",
    "toe": "toebase toe toes toe0 ball",
    "shoulder": "upperarm uparm shldrbend shldr humerus arm shoulder",
    "elbow": "elbow forearmbend forearm lowerarm lowarm radius",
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
# These say how tall the person is, where up is, and where they face.
LEGS = tuple(f"{side}_{part}" for side in SIDES for part in ("hip", "knee", "ankle"))


def opposite(landmark: str) -> str:
    side, _, part = landmark.partition("_")
    return f"{SIDES[1 - SIDES.index(side)]}_{part}" if part else landmark


def find_landmarks(
    names: list[str | None], parents: list[int], wanted: Collection[str], given: Mapping[str, str]
) -> dict[str, int]:
    """The node for each `wanted` landmark.

    given: the user's own names for some. They are tried first, so one map serves a mixed folder.
    """
    endings = {node: _endings(name) for node, name in enumerate(names) if name is not None}
    shortest_first = sorted(endings, key=lambda node: len(str(names[node])))
    found: dict[str, int] = {}
    for landmark, spellings in _SPELLINGS.items():
        nodes = [node for node in endings if names[node] == given.get(landmark)]
        nodes += [node for each in spellings for node in shortest_first if each in endings[node]]
        if landmark.endswith("_toe"):  # many skeletons end each foot with an end site
            ankle = found.get(landmark.replace("_toe", "_ankle"))
            nodes += [node for node, parent in enumerate(parents) if parent == ankle]
        if nodes:
            found[landmark] = nodes[0]
    if missing := [each for each in LANDMARKS if each in wanted and each not in found]:
        joints = [name for name in names if name is not None]
        raise SkillstackError(
            f"Cannot find these joints in its skeleton: {', '.join(missing)}. It has "
            f"{', '.join(joints[:80])}{', ...' * (len(joints) > 80)}. Say which they are in a YAML "
            f"file, as in 'names: {{{missing[0]}: JOINT}}', and give that as joint_map=FILE to "
            "train, or --joint-map FILE to motion."
        )
    return {landmark: node for landmark, node in found.items() if landmark in wanted}


def _endings(name: str) -> set[str]:
    """The name from each of its words on, so that a prefix does not matter."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return {"".join(words[start:]).lower() for start in range(len(words))}
