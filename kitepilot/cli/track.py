"""`kitepilot track`: run vision alone on a video or pictures."""

import argparse
import re
from pathlib import Path

from kitepilot.cli.numbers import number
from kitepilot.errors import InputError

MAX_COLORS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", type=Path, metavar="VIDEO_OR_PICTURES", help="or a folder")
    by = parser.add_mutually_exclusive_group(required=True)
    by.add_argument("--rig", type=Path, help="measure the pose of this rig's kite, through its camera")
    by.add_argument(
        "--color",
        nargs="+",
        action="extend",
        type=_color,
        metavar="RRGGBB",
        help="find any kite of these colours, with no rig: position and axis only",
    )
    parser.add_argument(
        "--span-px",
        type=number(0.1, 9999, "pixels"),
        metavar="PX",
        help="with --color: the kite's greatest width, roughly",
    )
    parser.add_argument(
        "--fps",
        type=number(0.1, 9999, "frames a second"),
        help="default: the video's own, or 30 for pictures",
    )
    parser.add_argument("--out", type=Path, default=Path(), metavar="DIR", help="default: the current folder")


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import track

    from kitepilot.rig import load_rig
    from kitepilot.runtime.footage import open_footage
    from kitepilot.runtime.track_video import PatchTracker, PoseTracker, Tracker, track_frames
    from kitepilot.vision.lens_file import lens_of

    if args.rig and args.span_px:
        raise InputError("--span-px goes with --color. Leave it out: the rig gives the kite's size.")
    if args.color and len(args.color) > MAX_COLORS:
        raise InputError(f"--color has {len(args.color)} colours. Give the main {MAX_COLORS} at most.")
    footage = open_footage(args.sources, args.fps)
    name = args.sources[0].resolve().stem
    table, film = (args.out / f"{name}-tracked{suffix}" for suffix in (".csv", ".avi"))
    rig = load_rig(args.rig) if args.rig else None
    tracker: Tracker = PoseTracker(rig, lens_of(rig)) if rig else PatchTracker(args.color, args.span_px)
    console = Console(stderr=True)
    frames = track(
        footage.frames, "Tracking", footage.length, console=console, disable=not console.is_terminal
    )
    seen, count = track_frames(frames, tracker, table, film, footage.frames_per_s)
    print(f"Saw the kite in {seen} of {count} frames. Wrote {table} and {film}")
    return 0


def _color(text: str) -> str:
    if not re.fullmatch("#?[0-9a-fA-F]{6}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not six hex digits, such as c81e1e")
    return f"#{text[-6:]}"
