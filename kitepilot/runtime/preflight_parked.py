"""Whether a parked kite would take off by itself, if the watchdog tripped or the power failed."""

import math

from kitepilot.messages import Estimate, Four
from kitepilot.model import revsim
from kitepilot.model.forms import flying_form
from kitepilot.model.rigging import attitude_from_payouts, rigging_of
from kitepilot.rig import Rig
from kitepilot.routines.feasibility import GUST
from kitepilot.runtime.preflight import Finding

TILT_DOUBT = math.radians(1.5)  # a centimetre or two of line
# The top lines pull harder, so they run out first and stretch more. That lifts a kite from its leading edge.
TOPS_AHEAD = math.radians(2.0)
NAME = "left parked"


def left_parked(rig: Rig, parked: Estimate, payout_m: Four, wind_m_s: float) -> Finding:
    """`wind_m_s` is the mean at 10 m. With no link the drums hold; with no power they run out together."""
    out_m = rig.winch.travel_m
    if _lifts(rig, parked, payout_m, wind_m_s, tops_run=False):
        return Finding(NAME, False, "a gust could launch it as it stands. Lean it back, or home the drums.")
    if _lifts(rig, parked, (out_m, out_m, out_m, out_m), wind_m_s, tops_run=True):
        cure = "Park it the other way up, and stake the lines before you switch off or walk out."
        return Finding(NAME, False, f"a power loss could launch it in this wind. {cure}")
    if math.cos(parked.pose.roll) < 0:  # free drums run out unevenly, most of all in a light wind
        words = "the watchdog leaves it down, but a power loss can make it hop from its leading edge."
        return Finding(NAME, True, f"{words} Stake the lines before you switch off or walk out.")
    return Finding(NAME, True, "neither the watchdog nor a power loss should launch it in this wind")


def _lifts(rig: Rig, parked: Estimate, payout_m: Four, wind_m_s: float, tops_run: bool) -> bool:
    """In a gust, with both sails pitched as the worse one is: one side that lifts frees the kite."""
    airframe, state = flying_form(rig)
    azimuth, way_up = parked.pose.azimuth, math.copysign(1, math.cos(parked.pose.roll))
    state[revsim.POSE] = parked.pose
    state[revsim.WIND] = GUST * wind_m_s * math.cos(azimuth), GUST * wind_m_s * math.sin(azimuth)
    attitude, _ = attitude_from_payouts(rigging_of(rig), parked.pose, payout_m)
    lifting = max(way_up * attitude.pitch_left, way_up * attitude.pitch_right) + TILT_DOUBT
    pitch = way_up * (lifting + (TOPS_AHEAD if tops_run and way_up < 0 else 0.0))
    return revsim.respond(airframe, state, (0.0, pitch, pitch), 0.0, 0.0).elevation > 0
