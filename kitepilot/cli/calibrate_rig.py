"""The steps of `kitepilot calibrate` that write into the rig file."""

import argparse
import datetime

import cv2

from kitepilot.calibrate.delay import PEG, calibrate_delay
from kitepilot.calibrate.drawings import sail_diagram_png
from kitepilot.calibrate.knock import view_path
from kitepilot.calibrate.lines import calibrate_lines
from kitepilot.calibrate.pose import calibrate_pose
from kitepilot.calibrate.presets import PRESETS
from kitepilot.calibrate.rig_writer import replace_file
from kitepilot.calibrate.sail import sail_from_camera, sail_from_photo
from kitepilot.calibrate.stake import TIE_UP, max_pull_n
from kitepilot.calibrate.staleness import stale
from kitepilot.cli.calibrate_lens import require_place, write
from kitepilot.cli.calibrate_site import Site
from kitepilot.errors import InputError
from kitepilot.files.text import suggestion
from kitepilot.messages import LINES, Image


def sail(args: argparse.Namespace) -> None:
    site = Site(args)
    if args.diagram:
        require_place(args.diagram, (".png",))
        write(args.diagram, sail_diagram_png(site.rig.kite))
    elif args.preset == "list":
        for name, preset in PRESETS.items():
            print(f"{name:8} about {preset.span_m:.2f} x {preset.height_m:.2f} m  {preset.models}")
    elif args.preset:
        if args.preset not in PRESETS:
            raise InputError(f"--preset {args.preset}: no such preset. {suggestion(args.preset, PRESETS)}")
        site.save(None, PRESETS[args.preset].changes())
        print("These sizes are approximate. Check them with a tape; --diagram shows where.")
    else:
        _measure_sail(site, args)


def pose(args: argparse.Namespace) -> None:
    site = Site(args)
    site.require_real("camera")
    lens = site.lens
    with site.field() as lookout:
        fit = calibrate_pose(site.rig, lens, lookout, site.operator)
    print(f"\nThe plumb line's three places agree to {fit.plumb_disagreement_deg:.3f}°.")
    for place, station in fit.stations.items():
        print(
            f"The kite stood {place} at {station.azimuth_deg:+z.1f}°, on ground {station.ground_m:+z.2f} m "
            "high."
        )
    site.save("pose", fit.changes())
    if site.writes and site.path:
        replace_file(view_path(site.path), _png(fit.view))


def lines(args: argparse.Namespace) -> None:
    site = Site(args)
    site.require_real("winch")
    pose_due = any(due.item == "pose" for due in stale(site.rig, datetime.date.today()))
    if site.writes and pose_due and not args.same_ground:
        raise InputError(
            "the stake's height comes from `calibrate pose`, which has not run today; a slope would pass "
            "for uneven lines. Run it first, or add --same-ground if ground.heights_m is right here."
        )
    with site.field({"stake": TIE_UP.format(pull_n=max_pull_n(site.rig))}) as field:
        fit = calibrate_lines(site.rig, field, args.distance_m)
    for line, error_m, stiffness_n in zip(LINES, fit.errors_m, fit.stiffness_n, strict=True):
        print(f"{line.replace('_', ' '):13}{1000 * error_m:+z7.1f} mm {stiffness_n:7.0f} N per unit strain")
    print(f"The pulls agree to {1000 * fit.drift_m:.1f} mm.")
    site.save("lines", fit.changes())


def delay(args: argparse.Namespace) -> None:
    site = Site(args)
    with site.field({"peg": PEG, "stake": TIE_UP.format(pull_n=max_pull_n(site.rig))}) as field:
        fit = calibrate_delay(site.rig, field)
    print(f"The peg was at pixel {fit.peg_px}. The two halves agree to {1000 * fit.disagreement_s:.1f} ms.")
    site.save("delay", fit.changes())
    print("Take the peg off before you fly.")


def _measure_sail(site: Site, args: argparse.Namespace) -> None:
    if args.photo:
        fit = sail_from_photo(args.photo)
    else:
        with site.field() as lookout:
            fit = sail_from_camera(site.rig, site.lens, lookout, site.operator)
    print(f"The outline fits to {100 * fit.misfit:.1f} % of the span.")
    changes = fit.changes(args.span_m or site.rig.kite.span_m)
    site.save("sail", {"kite.colors": fit.colors} if args.colors_only else changes)
    if site.writes and site.path:
        site.path.with_suffix(".sail.png").write_bytes(_png(fit.picture))
        print(f"The outline is drawn in {site.path.with_suffix('.sail.png')}.")


def _png(image: Image) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()
