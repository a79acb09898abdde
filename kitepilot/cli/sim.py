"""`kitepilot sim`: a dry run."""

import argparse
import os
from pathlib import Path

from kitepilot.cli.flight_options import add_flight_options, chosen_rig, finish, wind_speed
from kitepilot.errors import InputError
from kitepilot.runtime.threads import ONE_THREAD


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rig", nargs="?", type=Path, metavar="RIG", help="a rig file (default: the built-in rig)")
    add_flight_options(parser)
    add("--seed", type=int, metavar="N", help="picks the turbulence and the sky; the same seed repeats a run")
    add("--wind", type=wind_speed, metavar="M_S", help="mean wind at 10 m (default: 6)")
    add("--scenario", type=Path, metavar="FILE", help="weather, sky and faults")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a key of the scenario")
    add("--video", action="store_true", help="film the camera's view, with the measurement drawn on it")
    add("--realtime", action="store_true", help="run the field's processes, sockets and serial bytes")


def run(args: argparse.Namespace) -> int:
    os.environ.update(ONE_THREAD | dict(os.environ))
    from kitepilot.cli.progress import watching
    from kitepilot.runtime.dry_run import dry_run
    from kitepilot.runtime.flying import fly_in_real_time
    from kitepilot.runtime.mission import Mission
    from kitepilot.sim.scenario import Scenario, load_scenario, with_changes

    rig, changes = chosen_rig(args), list(args.set)
    changes += [] if args.seed is None else [f"seed={args.seed}"]
    changes += [] if args.wind is None else [f"wind.speed_m_s={args.wind}"]
    scenario = with_changes(load_scenario(args.scenario) if args.scenario else Scenario(), changes)
    mission = Mission.named(rig, args.routine or "demo", wind_m_s=args.wind, force=args.force)
    if args.realtime:
        if args.video:
            raise InputError(
                "--video needs lock step. Leave out --realtime, or log the frames with --all-frames."
            )
        return finish(fly_in_real_time(rig, mission, args.out, scenario, args.all_frames), args.json)
    with watching() as watch:
        summary = dry_run(
            rig, mission, scenario, out=args.out, video=args.video, all_frames=args.all_frames, watch=watch
        )
    return finish(summary, args.json)
