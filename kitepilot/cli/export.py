"""`kitepilot export`: write a log as CSV, or as a track to fly."""

import argparse
import math
from pathlib import Path

from kitepilot.cli.numbers import number
from kitepilot.errors import InputError
from kitepilot.files.claims import claim, unless_empty


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="a flight's .mcap file")
    parser.add_argument("--track", action="store_true", help="write what was flown as a timed track")
    parser.add_argument("--out", type=Path, metavar="CSV", help="default: beside the log")
    seconds, since = number(0, 1e5, "seconds"), "seconds from the start of the log"
    parser.add_argument("--from", dest="start_s", type=seconds, default=-math.inf, metavar="S", help=since)
    parser.add_argument("--to", dest="end_s", type=seconds, default=math.inf, metavar="S", help=since)


def run(args: argparse.Namespace) -> int:
    from kitepilot.logs.export import Span, write_flown_track, write_table
    from kitepilot.logs.flight import read_flight

    if not args.start_s < args.end_s:
        raise InputError("--from must be less than --to. Give both in seconds from the start of the log.")
    flight, span = read_flight(args.log), Span(args.start_s, args.end_s)
    path = args.out or args.log.with_name(f"{args.log.stem}{'-track' if args.track else ''}.csv")
    if path.is_file() or not path.exists():  # a pipe or a device is simply written to
        claim(path, "Remove it, or name another file with --out.")
    if args.track:
        with unless_empty(path):
            taken = write_flown_track(flight, path, span)
        print(f"Wrote the flight from {taken.start_s:.1f} s to {taken.end_s:.1f} s as the track {path}")
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:  # the mark is for spreadsheets
            rows = write_table(flight, file, span)
        if not rows:
            if path.is_file():
                path.unlink()
            raise InputError(f"{args.log} has no step in that time. Check --from and --to, or the log.")
        print(f"Wrote {rows} rows to {path}")
    return 0
