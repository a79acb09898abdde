"""What can be judged before flight from a running session, with nothing moving."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from kitepilot.control.footing import FRESH_S, level_roll
from kitepilot.control.gates import launch_pull_n
from kitepilot.control.line_watch import NAMES
from kitepilot.control.symptoms import WIDEST_WIND
from kitepilot.messages import ControlOutputs, Estimate, Sighting, WinchReading
from kitepilot.model.forms import square_pull_n_s2_m2
from kitepilot.rig import Rig

BATTERY_RESERVE_V = 0.5  # above the level at which the kite is landed


class Finding(NamedTuple):
    name: str
    ok: bool
    text: str  # what was found; if it is not ok, the cure too


def live_checks(
    rig: Rig,
    outputs: ControlOutputs | None,
    reading: WinchReading | None,
    sighting: Sighting | None,
    health: Mapping[str, bool],
    wind_m_s: float | None = None,
) -> list[Finding]:
    """From the newest messages, and which nodes are alive. `wind_m_s` is from a hand anemometer."""
    estimate = outputs.estimate if outputs else None
    frame_age_s = outputs.status.t_s - sighting.t_s if outputs and sighting else math.inf
    findings = [_nodes(health), _frames(frame_age_s), kite_in_view(rig, estimate), *box_checks(rig, reading)]
    if estimate:
        findings.append(pull(rig, estimate.pull_n, estimate.pose.roll))
    if wind_m_s is not None:
        findings.append(wind(rig, wind_m_s))
    return findings


def box_checks(rig: Rig, reading: WinchReading | None) -> list[Finding]:
    """Drives, and battery and heat where the box reports them."""
    findings, winch = [drives(reading)], rig.winch
    if reading is None or not reading.link_ok:
        return findings
    if (volts := reading.battery_v) is not None:
        least_v = winch.low_battery_v + BATTERY_RESERVE_V
        cure = "" if volts >= least_v else f", and a flight needs {least_v:.1f} V. Charge it."
        findings.append(Finding("battery", not cure, f"{volts:.1f} V{cure}"))
    if (heat_c := reading.temperature_c) is not None:
        most_c = winch.max_temperature_c
        cure = "" if heat_c < most_c else f", and may be {most_c:.0f} °C. Shade the box and let it cool."
        findings.append(Finding("heat", not cure, f"the hottest drive is at {heat_c:z.0f} °C{cure}"))
    return findings


def drives(reading: WinchReading | None) -> Finding:
    if reading is None or not reading.link_ok:
        return Finding("drives", False, "they do not answer. Check the USB cable, power and stop button.")
    if faults := [f"{name}: {fault}" for name, fault in zip(NAMES, reading.faults, strict=True) if fault]:
        return Finding("drives", False, f"{'; '.join(faults)}. Once that is cured, run `kitepilot home`.")
    return Finding("drives", True, "all four answer, with no fault")


def kite_in_view(rig: Rig, estimate: Estimate | None) -> Finding:
    name = "kite in view"
    if estimate is None or estimate.unseen_s > FRESH_S:
        cure = "Stand it up downwind with the lines taut; if it is there, run `kitepilot calibrate sail`."
        return Finding(name, False, f"the kite is not seen. {cure}")
    azimuth_deg, level = math.degrees(estimate.pose.azimuth), level_roll(estimate.pose.roll)
    if level is None:
        return Finding(name, False, "it stands on a tip. Stand it on its feet or its leading edge.")
    way_up = "on its feet" if math.cos(level) > 0 else "on its leading edge"
    left_deg, right_deg = rig.limits.azimuth_deg
    inside = left_deg <= azimuth_deg <= right_deg and abs(estimate.pose.azimuth) < WIDEST_WIND
    cure = "" if inside else ", too far to the side. Turn the box to face it, or widen limits.azimuth_deg."
    return Finding(name, inside, f"{way_up} at azimuth {round(azimuth_deg)}°{cure}")


def pull(rig: Rig, pull_n: float, roll: float) -> Finding:
    """By the launch's own limits."""
    least_n, most_n = launch_pull_n(rig, roll)
    cure = ""
    if pull_n < least_n:
        cure = f", and a launch needs {least_n:.1f} N. Stand the kite up if it lies flat, or wait for wind."
    elif pull_n > most_n:
        cure = f", and may be {most_n:.0f} N. Wait for less wind, or fly a vented sail."
    return Finding("pull", not cure, f"{max(pull_n, 0.0):.1f} N{cure}")


def wind(rig: Rig, hand_held_m_s: float) -> Finding:
    """By the same limits, for the sail held square to this wind."""
    per_m2_s2 = square_pull_n_s2_m2(rig)
    least_m_s, most_m_s = (math.sqrt(limit_n / per_m2_s2) for limit_n in launch_pull_n(rig, 0.0))
    cure = ""
    if hand_held_m_s < least_m_s:
        cure = f", and this kite needs {least_m_s:.1f} m/s. Wait for more."
    elif hand_held_m_s > most_m_s:
        cure = f", and these winches hold {most_m_s:.1f} m/s. Wait for less, or fly a vented sail."
    return Finding("wind", not cure, f"{hand_held_m_s:.1f} m/s by hand{cure}")


def _nodes(health: Mapping[str, bool]) -> Finding:
    if dead := [name for name, alive in health.items() if not alive]:
        return Finding("processes", False, f"no answer from: {', '.join(dead)}. Quit, and start again.")
    return Finding("processes", True, "all answer")


def _frames(age_s: float) -> Finding:
    if age_s > FRESH_S:
        return Finding("camera", False, "no fresh frames come. Check its cable, and close other programs.")
    return Finding("camera", True, "frames come")
