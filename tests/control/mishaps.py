"""A way to bring about each row of the fail-safe table on the plant, for the tests and the benchmark."""

import math
from functools import partial

import numpy as np

from kitepilot.control.failsafes import TABLE
from kitepilot.messages import LINES, Action, Handles, Level, Phase, Stick
from tests.flights import Flight, track

STATES = ("upright", "inverted", "fast")
WINDS_M_S = (5.0, 10.0)
ELEVATION_DEG, WIDTH_DEG, HEIGHT_DEG = 25.0, 25.0, 9.0
FAST_WINDS = 0.9  # fast flight is at up to this share of the wind's speed
RUN_UP_S = 3.0
SAG_M = 0.025  # a loaded drum stands a little beyond its set-point


def eights(speed_m_s, range_m=25.0, duration_s=60.0):
    """Figures of eight from a hover, nose first."""
    t_s = np.arange(0.0, duration_s, 0.05)
    share = np.minimum(t_s / RUN_UP_S, 1.0)
    pace = math.degrees(speed_m_s / range_m) / math.hypot(WIDTH_DEG, 2 * HEIGHT_DEG)
    angle = pace * (RUN_UP_S * (share**3 - share**4 / 2) + np.maximum(t_s - RUN_UP_S, 0.0))
    heading = np.unwrap(np.arctan2(WIDTH_DEG * np.cos(angle), 2 * HEIGHT_DEG * np.cos(2 * angle)))
    azimuth, elevation = WIDTH_DEG * np.sin(angle), ELEVATION_DEG + HEIGHT_DEG * np.sin(2 * angle)
    return track(*zip(t_s, azimuth, elevation, np.degrees(heading), strict=True))


def flying(state, wind_m_s, *changes, **rigs):
    roll_deg = 180.0 if state == "inverted" else 0.0
    flight = Flight.hovering(
        *changes, wind_m_s=wind_m_s, elevation_deg=ELEVATION_DEG, roll_deg=roll_deg, **rigs
    )
    if state == "fast":
        flight.do(Action.FLY, track=eights(FAST_WINDS * wind_m_s))
        flight.until(Phase.ROUTINE)
        flight.run(RUN_UP_S / 2 + 47 / wind_m_s)  # to the middle of the first crossing
    flight.reset_records()
    return flight


def _fault(flight, kind, **details):
    flight.inject(kind, **details)
    flight.until_down()


def _alarm(flight, name):
    flight.alarms = (name,)
    flight.until_down()


def _wind(flight, duration_s, **change):
    flight.change_wind(duration_s, **change)
    flight.until_down(longest_s=100.0)


def _blackout(flight):
    flight.inject("blackout", duration_s=1.0)
    flight.run(4.0)


def _disk_full(flight):
    flight.alarms = ("disk_full",)
    flight.run(2.0)


def _dive(flight):
    """Takes the handles, and tilts the kite towards the ground, whichever way up it is."""
    flight.pilot = Stick(0.0, Level.STABILISED)
    flight.tick()
    roll = flight.truth.pose.roll
    yaw, pitch = 0.3 * math.sin(roll), -0.3 * math.cos(roll)
    flight.pilot = Stick(0.0, Level.STABILISED, Handles(0.0, yaw, pitch, pitch, 0.0))
    flight.until_alarm("keep_out")
    flight.until_alarm("keep_out", on=False)


def _spin(flight):
    flight.pilot = Stick(0.0, Level.RATES, deflection=(0.0, 0.0, 0.85))
    flight.until_alarm("too_many_twists")
    flight.pilot = Stick(0.0, Level.RATES)
    flight.until_alarm("too_many_twists", on=False)


def _impossible_track(flight):
    """Asks for a hover overhead, where the wind does not press."""
    flight.do(Action.FLY, track=track((0, 0, 30, 0), (1, 0, 30, 0), (6, 0, 74, 0), (20, 0, 74, 0)))
    flight.until_alarm("off_track")
    flight.run(6.0)


# Each takes a flight in any state to the end of the matter.
IN_FLIGHT = {
    "kite_unseen": _blackout,
    "disk_full": _disk_full,
    "keep_out": _dive,
    "operator_gone": partial(_alarm, name="operator_gone"),
    "off_track": _impossible_track,
    "too_many_twists": _spin,
    "too_much_pull": partial(_wind, duration_s=30.0, speed_m_s=16.0),
    "too_little_wind": partial(_wind, duration_s=30.0, speed_m_s=3.0),
    "wind_out_of_sector": partial(_wind, duration_s=50.0, azimuth_deg=60.0),
    "low_battery": partial(_fault, kind="battery_sag"),
    "too_hot": partial(_fault, kind="heat", value=62.0),
    "node_dead": partial(_alarm, name="node_dead"),
    "line_snagged": partial(_fault, kind="line_snag", line="top_left"),
    "brake_line_broken": partial(_fault, kind="line_break", line="bottom_right"),
    "kite_lost": partial(_fault, kind="kite_hidden"),
    "camera_dead": partial(_fault, kind="camera_dead"),
    "link_lost": partial(_fault, kind="link_lost"),
    "drive_fault": partial(_fault, kind="drive_fault", line="top_right"),
    "top_line_broken": partial(_fault, kind="line_break", line="top_left"),
}


def at_random(kind, case):
    """A fault on any line at any moment, flown until the kite is down. `case` seeds all of it."""
    rng = np.random.default_rng(case)
    state, wind_m_s = STATES[case % len(STATES)], WINDS_M_S[case % len(WINDS_M_S)]
    flight, line = flying(state, wind_m_s, f"seed={500 + case}"), str(rng.choice(LINES))
    flight.run(rng.uniform(0.0, 6.0))
    _fault(flight, kind, line=line)
    return flight, f"{state} in {wind_m_s:g} m/s, {line}"


def beyond_limits(name, flight):
    """Which of the row's limits the flight broke, in words."""
    row, winch = TABLE[name], flight.rig.winch
    figures = (
        ("impact", flight.impact_m_s, row.impact_m_s),
        ("pull", flight.pull_n, row.pull_share * winch.max_tension_n),
        ("travel", flight.travel_m, row.travel_share * winch.travel_m + SAG_M),
    )
    return [f"{what} {value:.2f} > {most:g}" for what, value, most in figures if value > most]
