"""`kitepilot report`: write a flight's report page."""

import argparse
from pathlib import Path

from kitepilot.errors import InputError
from kitepilot.files.claims import claim_numbered, unless_empty


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="a flight's .mcap file")
    taken = "default: beside the log; a number is added if the name is taken"
    parser.add_argument("--out", type=Path, metavar="HTML", help=taken)


def run(args: argparse.Namespace) -> int:
    from kitepilot.logs.flight import read_flight
    from kitepilot.runtime.report.page import write_report
    from kitepilot.runtime.summary import Trace

    flight = read_flight(args.log)
    wanted = args.out or args.log.with_suffix(".html")
    if wanted.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {wanted}: not a page's name. End it in .html.")
    with unless_empty(claim_numbered(wanted)) as path:
        problems = write_report(path, args.log.stem, Trace.of(flight), flight.rig, flight.remarks)
    for t_s, text in problems[:1]:
        print(f"What went wrong first, at {t_s:.1f} s: {text}")
    if flight.remarks.reason and not problems:
        print(f"Not flown as planned: {flight.remarks.reason}")
    print(f"Wrote {path}")
    return 0
