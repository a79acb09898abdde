"""kitepilot envelope: draw the wind window and the energy-manoeuvrability diagram."""

import argparse
import json
from pathlib import Path

from kitepilot.cli.flight_options import wind_speed
from kitepilot.cli.pictures import OUT_HELP, save_picture

_HEADLINES = {
    "upright_hover_azimuth_deg": "hovers upright out to azimuth ±{:g}°",
    "upright_hover_elevation_deg": "hovers upright up to elevation {:g}°",
    "any_roll_hover_azimuth_deg": "hovers at any roll out to azimuth ±{:g}°",
    "any_roll_hover_elevation_deg": "hovers at any roll up to elevation {:g}°",
    "top_speed_m_s": "flies level at up to {:g} m/s",
    "loop_speed_m_s": "holds up to {:g} m/s on every heading",
    "turn_rate_deg_s": "turns at up to {:.0f}°/s",
    "hover_pull_n": "pulls up to {:g} N in a hover",
    "line_tension_n": "loads one line with up to {:g} N in a turn",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", nargs="?", type=Path, help="rig file (default: the built-in rig)")
    parser.add_argument("--wind", type=wind_speed, default=6.0, metavar="M_S", help="at 10 m (default: 6)")
    parser.add_argument("--out", type=Path, default=Path("envelope.png"), metavar="FILE", help=OUT_HELP)
    parser.add_argument("--json", action="store_true", help="print the headline figures as one object")


def run(args: argparse.Namespace) -> int:
    from kitepilot.rig import Rig, load_rig

    rig = load_rig(args.rig) if args.rig else Rig()

    from kitepilot.routines.envelope import Envelope, summary
    from kitepilot.routines.envelope_chart import chart

    envelope = Envelope(rig, args.wind)
    window, manoeuvres = envelope.window(), envelope.manoeuvres()
    picture = save_picture(chart(envelope, window, manoeuvres), args.out)
    figures = summary(window, manoeuvres)
    if args.json:
        print(json.dumps({"wind_m_s": args.wind, **figures, "picture": str(picture)}))
        return 0
    able = [text.format(figures[name]) for name, text in _HEADLINES.items() if figures[name] is not None]
    print(f"In a steady {args.wind:g} m/s, by the model, this kite")
    print("\n".join(f"  {line}" for line in able or ["cannot fly"]))
    print(f"Drawn in {picture}")
    return 0
