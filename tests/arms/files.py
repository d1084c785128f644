"""Arms as users have them, made from the bundled one or written out."""

import re

from tests.command_line import ROOT

BUNDLED = (ROOT / "skillstack/sim/arm/arm.xml").read_text()


def changed(folder, *pairs, name="arm.xml"):
    text = BUNDLED
    for pattern, new in zip(pairs[::2], pairs[1::2], strict=True):
        text, count = re.subn(pattern, new, text, count=1, flags=re.DOTALL)
        assert count, pattern
    (path := folder / name).write_text(text)
    return path


def link(name, size, centre):
    shape = f'<origin xyz="{centre}"/><geometry><box size="{size}"/></geometry>'
    inertia = 'ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"'
    inertial = (
        f'<inertial><origin xyz="{centre}"/><mass value="0.1"/><inertia {inertia}/></inertial>'
    )
    return f'<link name="{name}">{inertial}<collision>{shape}</collision></link>'


def joint(name, parent, origin, axis, low, high, kind="revolute", more=""):
    limit = f'<limit lower="{low}" upper="{high}" effort="10" velocity="4"/>'
    ends = f'<parent link="{parent}"/><child link="{name}_link"/>'
    return (
        f'<joint name="{name}" type="{kind}">{ends}<origin xyz="{origin}"/><axis '
        f'xyz="{axis}"/>{limit}{more}</joint>'
    )


def l_shaped_hand(folder):
    """One mesh of a palm and a fixed jaw, whose convex hull fills the space for a cube."""
    outline = [(-0.02, 0), (0.05, 0), (0.05, 0.02), (-0.012, 0.02), (-0.012, 0.09), (-0.02, 0.09)]
    lines = [f"v {x} {y} {z}" for y in (-0.01, 0.01) for x, z in outline]
    for a, b, c in [(1, 2, 3), (1, 3, 4), (1, 4, 5), (1, 5, 6)]:
        lines += [f"f {a} {b} {c}", f"f {a + 6} {c + 6} {b + 6}"]
    for a, b in [(n + 1, (n + 1) % 6 + 1) for n in range(6)]:
        lines += [f"f {a} {b + 6} {b}", f"f {a} {a + 6} {b + 6}"]
    (folder / "hand.obj").write_text("\n".join(lines))
    mesh = '<geometry><mesh filename="hand.obj"/></geometry>'
    return re.sub(
        "<collision>.*</collision>",
        f"<collision>{mesh}</collision>",
        link("j5_link", "1 1 1", "0 0 0.02"),
    )


def urdf(folder, gripper):
    """Five joints, and a gripper that is `hinged`, `mimic` or `none`."""
    parts = [
        link("base", "0.06 0.06 0.06", "0 0 0.03"),
        link("j1_link", "0.04 0.04 0.08", "0 0 0.05")
        + joint("j1", "base", "0 0 0.06", "0 0 1", -2, 2),
        link("j2_link", "0.03 0.03 0.2", "0 0 0.1")
        + joint("j2", "j1_link", "0 0 0.1", "0 1 0", -1.5, 1.7),
        link("j3_link", "0.03 0.03 0.2", "0 0 0.1")
        + joint("j3", "j2_link", "0 0 0.2", "0 1 0", 0, 2.7),
        link("j4_link", "0.03 0.03 0.04", "0 0 0.02")
        + joint("j4", "j3_link", "0 0 0.2", "0 1 0", -1, 2.2),
        joint("j5", "j4_link", "0 0 0.04", "0 0 1", -2.8, 2.8),
        l_shaped_hand(folder)
        if gripper == "hinged"
        else link("j5_link", "0.08 0.03 0.02", "0 0 0.01"),
    ]
    if gripper == "hinged":
        parts += [
            link("j6_link", "0.008 0.02 0.07", "0 0 0.035"),
            joint("j6", "j5_link", "0.012 0 0.02", "0 1 0", -0.28, 1.4),
        ]
    for name, sign in [("a", 1), ("b", -1)] if gripper == "mimic" else []:
        follows = '<mimic joint="a"/>' * (name == "b")
        parts.append(link(f"{name}_link", "0.008 0.02 0.05", "0 0 0.025"))
        parts.append(
            joint(
                name,
                "j5_link",
                f"{0.004 * sign} 0 0.02",
                f"{sign} 0 0",
                0,
                0.03,
                "prismatic",
                follows,
            )
        )
    (path := folder / f"{gripper}.urdf").write_text(f'<robot name="arm">{"".join(parts)}</robot>')
    return path
