"""Leaving out of a robot's archive all that its model does not need."""

import posixpath
from xml.etree import ElementTree

_FOLDERS = {"mesh": "meshdir", "hfield": "meshdir", "skin": "meshdir", "texture": "texturedir"}


def model_name(files: dict[str, bytes]) -> str:
    return [name for name in files if name.endswith(".xml")][-1]  # as MuJoCo chooses


def needed_files(files: dict[str, bytes]) -> dict[str, bytes]:
    """An archive's model and the assets that it uses, under names that hold no user's path."""
    model = model_name(files)
    root = ElementTree.fromstring(files[model])
    kept: dict[str, bytes] = {}
    settings = {key: x for each in root.iter("compiler") for key, x in each.items()}
    for each in root.iter("compiler"):
        for key in ("assetdir", "strippath", *_FOLDERS.values()):
            each.attrib.pop(key, None)
    root.set("model", _last_name(root.get("model", "robot")))
    for asset in (x for each in root.iter("asset") for x in each if "file" in x.attrib):
        asset.set(
            "name", asset.get("name") or posixpath.splitext(_last_name(asset.attrib["file"]))[0]
        )
    for text in (each for each in root.iter("text") if each.text):  # CDATA, which would be lost
        text.attrib["data"], text.text = str(text.text), None
    for kinds in (["material"], ["mesh", "hfield", "texture"]):
        _drop_unused(root, kinds)

    for element in root.iter():
        folder = settings.get(_FOLDERS.get(element.tag, ""), settings.get("assetdir", ""))
        for key, path in [each for each in element.items() if each[0].startswith("file")]:
            path = _last_name(path) if settings.get("strippath") == "true" else path
            member = posixpath.normpath(posixpath.join(posixpath.dirname(model), folder, path))
            alike = [name for name in files if _last_name(name) == _last_name(path)]
            if member not in files and len(alike) != 1:
                raise ValueError(f"it lacks the file {path}")
            element.set(key, name := f"assets/{len(kept)}/{_last_name(path)}")
            kept[name] = files[member if member in files else alike[0]]
    return {"model.xml": ElementTree.tostring(root), **kept}


def _drop_unused(root: ElementTree.Element, kinds: list[str]) -> None:
    used = {x for each in root.iter() for key, x in each.items() if key not in ("name", "file")}
    for assets in root.iter("asset"):
        for asset in [each for each in assets if each.tag in kinds]:
            if asset.get("name") not in used and asset.get("type") != "skybox":
                assets.remove(asset)


def _last_name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))
