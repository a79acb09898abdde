"""Flights that the controller abandons, and what then happens to the kite."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kitepilot.control.winch_guard import SILENCE_S
from kitepilot.messages import CONTROL_PERIOD_S, Attitude, Setpoint
from kitepilot.model.rigging import payouts_for, rigging_of
from kitepilot.sim.field import SimulatedField
from kitepilot.sim.scenario import Scenario, Start, Wind

WINDS_M_S = (5.0, 10.0)
LOW_DEG, HIGH_DEG = 8.0, 35.0  # 3.5 m and 14 m up
HOVER_ROLLS_DEG = {"upright": 0.0, "inverted": 180.0, "sideways": 90.0}
FAST_ROLLS_DEG = {"fast across": -90.0, "fast up": 0.0, "fast down": 180.0}
FAST_PITCH_DEG, FAST_WINDS = 20.0, 1.3  # fast flight is at this many times the wind's speed
FLIGHTS = (*HOVER_ROLLS_DEG, *FAST_ROLLS_DEG)
SETTLING_S, AT_REST_S = 2.0, 4.0
LAST_HEARD_S = 0.02  # time enough for one set-point to reach the drives


class Outcome(NamedTuple):
    impact_m_s: float  # the hardest touch
    pull_n: float  # the most on any one line
    down_s: float  # until the first touch; infinite if there was none
    rise_m: float  # highest clearance once it has had time to settle
    dragged_m: float  # in that time
    payout_m: float  # furthest from zero
    turns: float


def flying(rig, flight, elevation_deg, wind_m_s, azimuth_deg=0.0):
    """A start that is near enough to trim for a moment."""
    roll_deg = (HOVER_ROLLS_DEG | FAST_ROLLS_DEG)[flight]
    roll = math.radians(roll_deg)
    if flight in HOVER_ROLLS_DEG:
        tilt_deg = 0.12 * elevation_deg + 190 / wind_m_s**2
        attitude_deg = (-tilt_deg * math.sin(roll), *[tilt_deg * math.cos(roll)] * 2)
        return Start(
            azimuth_deg=azimuth_deg, roll_deg=roll_deg, elevation_deg=elevation_deg, attitude_deg=attitude_deg
        )
    rate_deg_s = math.degrees(FAST_WINDS * wind_m_s / rig.lines.length_m)
    return Start(
        azimuth_deg=azimuth_deg,
        roll_deg=roll_deg,
        elevation_deg=elevation_deg,
        rates_deg_s=(rate_deg_s * math.sin(roll), rate_deg_s * math.cos(roll), 0.0),
        attitude_deg=(0.0, FAST_PITCH_DEG, FAST_PITCH_DEG),
    )


def parked(roll_deg):
    return Start(azimuth_deg=10.0, roll_deg=roll_deg)


class FixedLines:
    """A guard that goes to one setting: four payouts, or the name of those in the last set-point."""

    def __init__(self, payout_m):
        self._payout_m, self._last = payout_m, None

    def step(self, reading, setpoint, stop=False):
        self._last = setpoint or self._last
        if reading.t_s - self._last.t_s <= SILENCE_S:
            return None
        named = isinstance(self._payout_m, str)
        return Setpoint(reading.t_s, getattr(self._last, self._payout_m) if named else self._payout_m)


def field_for(rig, start, wind_m_s, seed=1, **tables):
    return SimulatedField(rig, Scenario(seed=seed, start=start, wind=Wind(speed_m_s=wind_m_s), **tables))


def last_words(rig, field, **changes):
    """What a controller that holds the lines as they are would send."""
    truth = field.truth()
    square_m = payouts_for(rigging_of(rig), truth.pose, Attitude(0.0, 0.0, 0.0), 0.0)
    held_m = tuple(field.drives.payout_m.tolist())
    return replace(
        Setpoint(field.t_s, held_m, airborne=not truth.on_ground, pose=truth.pose, square_payout_m=square_m),
        **changes,
    )


def abandon(rig, field, guard, stop=False, longest_s=25.0):
    """One set-point, then silence. With no guard, it goes straight to the drives."""
    flown = field.truth()
    if guard is None:
        field.winch.command(last_words(rig, field))
    else:
        guard.step(field.winch.read(), last_words(rig, field))
    impact_m_s, pull_n, payout_m, down_s, resting = 0.0, 0.0, 0.0, math.inf, []
    start_s, step = field.t_s, 0
    while field.t_s - start_s < min(longest_s, down_s + SETTLING_S + AT_REST_S):
        if guard is not None and (setpoint := guard.step(field.winch.read(), None, stop)):
            field.winch.command(setpoint)
        field.advance(CONTROL_PERIOD_S)
        pull_n = max(pull_n, *field.plant.lines["tension_n"].tolist())
        if (step := step + 1) % 5:
            continue
        truth = field.truth()
        impact_m_s, payout_m = (
            max(impact_m_s, truth.impact_m_s),
            max(payout_m, *map(abs, field.drives.payout_m.tolist())),
        )
        if truth.on_ground or truth.impact_m_s:
            down_s = min(down_s, field.t_s - start_s)
        if field.t_s - start_s > down_s + SETTLING_S:
            resting.append((field.plant.clearance_m(), truth.pose.azimuth * rig.lines.length_m))
    rise_m, dragged_m = (
        (max(r for r, _ in resting), np.ptp([x for _, x in resting])) if resting else (math.inf,) * 2
    )
    turns = abs(truth.pose.roll - flown.pose.roll) / math.tau
    return Outcome(impact_m_s, pull_n, down_s, rise_m, float(dragged_m), payout_m, turns)
