"""Why a command cannot be obeyed. Each refusal names the gate that is unmet."""

import math
from typing import NamedTuple

import numpy as np

from kitepilot.control.failsafes import Alarms, Response
from kitepilot.control.footing import FRESH_S, level_roll
from kitepilot.control.keep_out import KeepOut
from kitepilot.control.phases import READY, STEERED, WRECKED
from kitepilot.control.symptoms import LEAST_PULL_WEIGHTS
from kitepilot.messages import Action, Command, Estimate, Phase, Track
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.rig import Rig

INVERTED_PULL_SHARE = 0.8  # on its leading edge, most of the sail lies in the slowest air
WATCH_BEFORE_LAUNCH_S = 1.5  # for the wind's speed to settle


class Standing(NamedTuple):
    """How the flight stands."""

    phase: Phase
    phase_s: float  # for how long
    armed: bool
    descending: bool
    blind: bool  # the winch node ignores steering


def launch_pull_n(rig: Rig, roll: float) -> tuple[float, float]:
    """The least and the most on the parked kite. Aloft the wind is stronger, and one line takes as much."""
    weights = LEAST_PULL_WEIGHTS * (1.0 if math.cos(roll) > 0 else INVERTED_PULL_SHARE)
    return weights * rig.kite.mass_kg * GRAVITY_M_S2, rig.winch.max_tension_n


class Gates:
    def __init__(self, rig: Rig, keep_out: KeepOut, alarms: Alarms) -> None:
        self._rig, self._keep_out, self._alarms = rig, keep_out, alarms

    def refusal(self, command: Command, standing: Standing, estimate: Estimate | None) -> str:
        if command.action == Action.STOP:
            return ""
        unmet = self._unmet(command, standing, estimate) if estimate else "the kite has not been seen yet"
        return unmet and f"cannot {command.action.value.replace('_', ' ')}: {unmet}"

    def _unmet(self, command: Command, standing: Standing, estimate: Estimate) -> str:
        action, phase, alarms = command.action, standing.phase, self._alarms
        if action in (Action.ARM, Action.LAUNCH, Action.CONFIRM_TWISTS) and estimate.unseen_s > FRESH_S:
            return f"the kite was last seen {estimate.unseen_s:.1f} s ago"
        if action == Action.ARM:
            return ""
        if action == Action.CONFIRM_TWISTS:
            return "the kite is in the air" if phase in STEERED or standing.descending else ""
        if not standing.armed:
            return "the winches are not armed"
        if action in (Action.LAUNCH, Action.TUG):
            if phase in WRECKED:
                return f"the kite has {phase.value}; set it up and confirm the twists"
            if phase not in READY:
                return f"the phase is {phase.value}, and must be parked or secured"
            if alarms.active:
                return "; ".join(alarms.active.values())
            if standing.blind:
                return "the winch node is still finishing its stop; try again in a few seconds"
            return self._launch(command, standing, estimate) if action == Action.LAUNCH else ""
        if phase == Phase.STOPPED:
            return "the kite has been stopped"
        if action == Action.FLY and phase not in STEERED - {Phase.LAUNCH}:
            return f"the phase is {phase.value}; launch and hover first"
        if action == Action.FLY:
            return alarms.cause if alarms.response >= Response.HOVER else self._track(command.track)
        if action == Action.HOLD and phase in STEERED and alarms.response > Response.HOVER:
            return alarms.cause
        return ""

    def _launch(self, command: Command, standing: Standing, estimate: Estimate) -> str:
        rig, pose, pull_n = self._rig, estimate.pose, estimate.pull_n
        if command.height_m is not None and not 0 < command.height_m <= rig.limits.max_height_m:
            return f"the height must be above 0 and at most limits.max_height_m, not {command.height_m:g} m"
        if standing.phase_s < WATCH_BEFORE_LAUNCH_S:
            return "still measuring the wind"
        if not self._keep_out.azimuths[0] <= pose.azimuth <= self._keep_out.azimuths[1]:
            return f"the kite stands at azimuth {math.degrees(pose.azimuth):.0f}°, outside limits.azimuth_deg"
        if level_roll(pose.roll) is None:
            return "the kite stands on a tip; walk out and stand it on its feet or its leading edge"
        if abs(pose.roll) > rig.limits.max_twists * math.tau + 1:
            return "the lines have more twists than limits.max_twists; undo them and confirm the count"
        least_n, most_n = launch_pull_n(rig, pose.roll)
        if pull_n < least_n:
            cause = "there is too little wind, or the kite lies flat and someone must walk out"
            return f"pull is {max(pull_n, 0.0):.1f} N, needs {least_n:.1f} N; {cause}"
        if pull_n > most_n:
            return f"pull is {pull_n:.0f} N, and may be {most_n:.0f} N; there is too much wind"
        return ""

    def _track(self, track: Track | None) -> str:
        if track is None:
            return "no track was given"
        if not 0 < len(track.t_s) == len(track.azimuth) == len(track.elevation) == len(track.roll):
            return "the track's columns are empty or of unequal length"
        if not math.isfinite(sum(map(sum, (track.t_s, track.azimuth, track.elevation, track.roll)))):
            return "the track holds a value that is not a number"
        if (np.diff(track.t_s) <= 0).any():
            return "the track's time runs backwards or stands still"
        return self._keep_out.breach(track)
