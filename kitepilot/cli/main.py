"""Picks the command, and turns known failures into one message and an exit status."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from kitepilot.errors import DeviceError, InputError

# Each is a module here with `add_arguments(parser)` and `run(args) -> int`. Only the chosen one is
# imported, and it imports heavy things inside `run`, so that --help is instant.
COMMANDS = {
    "sim": "dry run: launch, fly and land a simulated kite",
    "fly": "fly with the rig's own camera and winches",
    "cockpit": "watch and fly from a browser",
    "check": "check a rig before flight",
    "home": "find the drums' zero after power-up",
    "calibrate": "measure the lens, camera pose, sail, lines and delay",
    "identify": "fit the winches' and the kite's coefficients",
    "figures": "list the built-in figures, or draw one",
    "envelope": "draw what a kite can do in a wind",
    "track": "run vision alone on a video or pictures",
    "report": "write a flight's report page",
    "replay": "run the filter and controller again from a log",
    "export": "write a log as CSV, or as a track to fly",
    "sweep": "fly many random dry runs and report the success rate",
}
ABORTED, BAD_INPUT, INTERRUPTED = 1, 2, 130
OBJECTS_PER_COLLECTION = 100_000


def _collect_garbage_seldom() -> None:
    """The libraries' objects live to the end. Searching them, at start and exit, takes half a second."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="kitepilot", description="An autopilot for four-line kites.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(f"kitepilot.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words)
    _collect_garbage_seldom()
    try:
        return int(args.run(args))
    except (InputError, DeviceError) as error:
        print(f"kitepilot: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else ABORTED
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"kitepilot: {cause}. Check the path, its permissions and the free space.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
