"""The command line. Each command is imported when it is run, so that help comes quickly."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from skillstack.commands.failures import message_for


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="skillstack", description="Discover skills, freeze them, and solve tasks above them."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    listing = commands.add_parser("list", help="show the experiments, or a part's config keys")
    listing.add_argument(
        "part", nargs="?", help="run, level, or a part such as sac or dads, to explain its keys"
    )
    commands.add_parser("train", help="train a stack, or resume it; takes Hydra's overrides")
    evaluate = commands.add_parser("eval", help="measure a run")
    play = commands.add_parser(
        "play", help="write a plot, a page and a video of what a run learned"
    )
    export = commands.add_parser("export", help="write a run's policy as ONNX")
    share = commands.add_parser("share", help="copy a run without its replay, logs or your paths")
    share.add_argument("run", metavar="RUN", type=Path, help="a run folder")
    share.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder")
    compare = commands.add_parser("compare", help="measure runs, for a table of methods over seeds")
    record = commands.add_parser("record", help="write episodes of a run as a Minari data set")
    model = commands.add_parser("model", help="measure a run's world model against the horizon")
    drive = commands.add_parser("drive", help="steer a run's policy live, in a browser")
    for command in (evaluate, play, compare, record, model):
        command.add_argument("--device", default="cpu", help="cpu (the default), cuda or auto")
    for command in (evaluate, play, export, record, model):
        command.add_argument(
            "run",
            metavar="RUN",
            type=Path,
            nargs="?",
            default="skillstack/ant_skills",
            help="a run folder; default: the packaged %(default)s",
        )
    for command in (evaluate, play, export, compare, record, model, drive):
        command.add_argument(
            "--trust",
            action="store_true",
            help="import the run's own parts, and an environment that is not installed",
        )
    for command in (evaluate, play, compare):
        command.add_argument(
            "--episodes", type=int, metavar="N", help="default: evaluation.episodes"
        )
    for command in (evaluate, compare):
        command.add_argument("--seed", type=int, default=0, metavar="S")
        command.add_argument(
            "--max-steps",
            type=int,
            metavar="N",
            help="of an episode; default: evaluation.max_steps",
        )
        command.add_argument("--json", action="store_true", help="print one JSON object")
    compare.add_argument(
        "--format", choices=["markdown", "csv", "latex", "json"], default="markdown"
    )
    compare.add_argument(
        "--metric", action="append", metavar="NAME", help="as eval prints it; may be repeated"
    )
    play.add_argument("--out", type=Path, metavar="DIR", help="default: RUN/play")
    play.add_argument("--no-video", action="store_true", help="write only the plots and the page")
    export.add_argument("--out", type=Path, metavar="FILE", required=True)
    record.add_argument("--out", type=Path, metavar="DIR", required=True, help="a new folder")
    record.add_argument(
        "--steps", type=int, default=100_000, metavar="N", help="default: %(default)s"
    )
    record.add_argument(
        "--noise",
        type=float,
        default=0.0,
        metavar="STD",
        help="added to actions, whose bounds are ±1",
    )
    record.add_argument("--max-steps", type=int, metavar="N", help="of an episode")
    record.add_argument("--seed", type=int, default=0, metavar="S")
    model.add_argument("--data", type=Path, metavar="PATH", help="default: new episodes of the run")
    model.add_argument(
        "--horizon",
        type=int,
        metavar="N",
        help="in actions. Default: 100, or less if episodes are short",
    )
    model.add_argument("--out", type=Path, metavar="FILE", help="default: RUN/play/model.png")
    model.add_argument("--json", action="store_true", help="print one JSON object")
    drive.add_argument(
        "run",
        metavar="RUN",
        type=Path,
        nargs="?",
        default="skillstack/robot_walk",
        help="a run folder; default: the packaged %(default)s",
    )
    drive.add_argument(
        "--port",
        type=int,
        default=8080,
        metavar="N",
        help="default: %(default)s, or the next free one",
    )
    drive.add_argument("--scene", metavar="FILE", help="another world for a legged robot")
    drive.add_argument("--terrain", choices=["flat", "rough"])
    drive.set_defaults(device="cpu")
    plot = commands.add_parser("plot", help="draw learning curves, with seeds aggregated")
    for command in (compare, plot):
        command.add_argument(
            "runs", metavar="RUN", type=Path, nargs="+", help="or a folder of runs"
        )
        command.add_argument(
            "--label", action="append", metavar="NAME", help="one for each method, in their order"
        )
        command.add_argument(
            "--statistic",
            choices=["mean", "iqm"],
            default="mean",
            help="iqm: the interquartile mean",
        )
    plot.add_argument("--data", type=Path, metavar="FILE", help="also write the curves, as CSV")
    plot.add_argument(
        "--out",
        type=Path,
        default="curves.png",
        metavar="FILE",
        help="PNG, PDF or SVG; default: %(default)s",
    )
    plot.add_argument(
        "--metric", action="append", metavar="TAG", help="a TensorBoard scalar; may be repeated"
    )
    motion = commands.add_parser("motion", help="say what is read from clips, and draw previews")
    motion.add_argument(
        "clips",
        metavar="CLIP",
        nargs="+",
        help="a BVH, npz or CSV file, a folder or a bundled name",
    )
    motion.add_argument("--json", action="store_true", help="print one JSON object")
    body = motion.add_mutually_exclusive_group()
    body.add_argument("--env", default="skillstack/Walker-v0", metavar="ID", help="the body")
    body.add_argument(
        "--robot", metavar="FILE", help="in 3-D: an MJCF file, or skillstack/humanoid"
    )
    motion.add_argument("--rate", type=float, metavar="HZ", help="of a file that does not state it")
    motion.add_argument(
        "--quaternion",
        choices=["wxyz", "xyzw"],
        help="its order in a robot's qpos, if that is unclear",
    )
    motion.add_argument("--joint-map", metavar="FILE", help="for a body or skeleton of your own")
    motion.add_argument(
        "--out", type=Path, default="runs/motions", metavar="DIR", help="default: %(default)s"
    )
    robot = commands.add_parser(
        "robot", help="say what is inferred from an MJCF or URDF file, and draw it"
    )
    robot.add_argument(
        "file", metavar="FILE", help="or a run folder, skillstack/quadruped or skillstack/arm"
    )
    robot.add_argument("settings", metavar="KEY=VALUE", nargs="*", help="in place of inferred ones")
    robot.add_argument("--json", action="store_true", help="print one JSON object")
    robot.add_argument(
        "--out", type=Path, default="runs/robots", metavar="DIR", help="default: %(default)s"
    )
    return parser


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    try:
        if argv[:1] == ["train"]:
            import_module("skillstack.commands.train").run(argv[1:])
        else:
            arguments = _parser().parse_args(argv)
            import_module(f"skillstack.commands.{arguments.command}").run(arguments)
    except Exception as error:
        if (message := message_for(error)) is None:
            raise
        sys.exit(f"Error: {message}")
    except KeyboardInterrupt:
        sys.exit(130)
