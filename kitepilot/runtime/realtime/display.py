"""The live status on the terminal."""

import math

from rich.console import Group
from rich.text import Text

from kitepilot.messages import Estimate, WinchReading
from kitepilot.runtime.realtime.client import BusClient

KEYS = "h: hold   l or Ctrl-C: land   space or s: STOP"


def status_lines(client: BusClient, prompt: str) -> Group:
    """All is `Text`, so that a routine's name is never read as markup."""
    outputs, reading = client.outputs(), client.reading()
    heading, lines = Text(), []
    if outputs:
        status = outputs.status
        heading.append(status.phase.upper(), "bold").append("  armed" if status.armed else "  not armed")
        if status.routine_t_s is not None:
            heading.append(f"  {status.routine} {status.routine_t_s:.0f} s")
        heading.append("".join(f"  {alarm}" for alarm in status.alarms), "bold red")
        lines.append(Text(_kite(outputs.estimate) if outputs.estimate else "kite   not found yet"))
    if reading:
        lines.append(Text(_winch(reading)))
    nodes = Text("nodes ")
    for name, alive in client.health().items():
        nodes.append(*((f" {name}", "green") if alive else (f" {name} SILENT", "bold red")))
    return Group(heading, *lines, nodes, Text(KEYS, "dim"), Text(prompt, "bold yellow"))


def _kite(estimate: Estimate) -> str:
    azimuth, elevation, roll = map(math.degrees, estimate.pose)
    return (
        f"kite   azimuth {azimuth:z3.0f}°  elevation {elevation:z2.0f}°  roll {roll:z4.0f}°  "
        f"pull {estimate.pull_n:z3.0f} N  wind {estimate.mean_wind_m_s:.1f} m/s"
    )


def _winch(reading: WinchReading) -> str:
    words = ["winch  " + " ".join(f"{1000 * payout_m:+z4.0f}" for payout_m in reading.payout_m) + " mm"]
    words += [] if reading.battery_v is None else [f"{reading.battery_v:.1f} V"]
    words += [] if reading.temperature_c is None else [f"{reading.temperature_c:z.0f} °C"]
    words += [] if reading.link_ok else ["NO ANSWER"]
    return "  ".join([*words, *filter(None, reading.faults)])
