"""Raises the fail-safe table's flags from how the kite flies, and says what became of one that crashed."""

import math
from typing import NamedTuple

from kitepilot.control.breeze import Breeze
from kitepilot.control.failsafes import Flags
from kitepilot.control.footing import FRESH_S, HARD_M_S, Footing, level_roll
from kitepilot.control.line_watch import LineWatch
from kitepilot.control.phases import STEERED, WRECKED
from kitepilot.control.symptoms import LEAST_PULL_WEIGHTS, WindWatch
from kitepilot.control.trends import Lasting, Mean
from kitepilot.messages import Estimate, Phase, Pose, WinchReading
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.rig import Rig

ASTRAY_M, ASTRAY_ROLL = 0.8, math.radians(20)
FAR_M, FAR_ROLL, FAR_S = 5.0, math.radians(90), 2.0
ADRIFT_M, ADRIFT_ROLL, ADRIFT_S = 2.5, math.radians(45), 6.0
SPARE_TWISTS = 0.25
STEADY_S = 2.0  # of hovering, before a kite that was off its track may fly another
GROUNDED_S = 0.5
SETTLING_S = 2.5
WIND_MEMORY_S = 4.0
WALK_OUT = "walk out and set it up, then confirm the twists"


class Intent(NamedTuple):
    """What the supervisor is about."""

    phase: Phase
    target: Pose
    on_ground: bool  # as planned: parked, not yet clear in a launch, or in a track's planned contact


class FlightWatch:
    def __init__(self, rig: Rig, footing: Footing, breeze: Breeze) -> None:
        self._rig, self._footing, self._breeze = rig, footing, breeze
        self._least_pull_n = LEAST_PULL_WEIGHTS * rig.kite.mass_kg * GRAVITY_M_S2
        self.lines, self._wind, self._pull = LineWatch(rig), WindWatch(rig, breeze), Mean(0.5)
        self._far, self._adrift, self._settled = Lasting(FAR_S), Lasting(ADRIFT_S), Lasting(SETTLING_S)
        self._grounded, self._off_track_s, self._was_steered = Lasting(GROUNDED_S), -math.inf, False
        self._twisted, self.wind = Lasting(0.0), Mean(WIND_MEMORY_S, None)  # its speed at the kite
        self._tilted = Lasting(GROUNDED_S)
        self._wrecked = self._advised = self._failing = False
        self.astray = self.lost = False  # a little way from the reference, and so far that it must start anew

    def step(self, dt_s: float, reading: WinchReading, estimate: Estimate, intent: Intent) -> Flags:
        steered, pose, target = intent.phase in STEERED, estimate.pose, intent.target
        if steered and not self._was_steered:
            self._wind, self._failing = WindWatch(self._rig, self._breeze), False
        self._was_steered = steered
        off_m, off_roll = 0.0, 0.0
        if steered and not intent.on_ground:
            across = (pose.azimuth - target.azimuth) * math.cos(pose.elevation)
            off_m = estimate.range_m * math.hypot(across, pose.elevation - target.elevation)
            off_roll = abs(pose.roll - target.roll)
        self.astray = off_m > ASTRAY_M or off_roll > ASTRAY_ROLL
        self.lost = self._far.step(dt_s, off_m > FAR_M or off_roll > FAR_ROLL)
        self.lost |= self._adrift.step(dt_s, off_m > ADRIFT_M or off_roll > ADRIFT_ROLL)
        self._failing = self.lost or (self._failing and intent.phase == Phase.LANDING)

        self.wind.step(dt_s, math.hypot(*estimate.wind_m_s[:2]))
        self.lines.hear(estimate)
        flags = self._lines(dt_s, reading, intent) | self._straying(estimate.t_s, intent.phase)
        if steered:
            flags |= self._wind.step(dt_s, reading, estimate, target, self.lost)
        twists, most = abs(pose.roll) / math.tau, self._rig.limits.max_twists
        if self._twisted.step(
            dt_s, steered and twists > most + SPARE_TWISTS, twists < SPARE_TWISTS or not steered
        ):
            flags["too_many_twists"] = f"the lines have more than {most:g} twists"
        if steered and not intent.on_ground:
            flags |= self._contact(dt_s, estimate, intent.phase)
        self._pull.step(dt_s, sum(reading.tension_n))
        self._wrecked = self._settled.step(dt_s, intent.on_ground and intent.phase in WRECKED)
        self._advised &= self._wrecked
        return flags | self._wreck(estimate) if self._wrecked else flags

    def advice(self, alarms: Flags) -> str:
        """Whether to walk out: once, when a kite that crashed or was stopped has settled."""
        if self._advised or not self._wrecked:
            return ""
        self._advised = True
        if self.lines.flags or alarms.keys() & {"kite_flat", "tip_wrapped"}:
            return f"the kite cannot launch as it is: {WALK_OUT}"
        return "the kite stands and pulls: no need to walk out; confirm the twists to launch again"

    def _lines(self, dt_s: float, reading: WinchReading, intent: Intent) -> Flags:
        if intent.phase not in STEERED | {Phase.PARKED} or not reading.link_ok or any(reading.faults):
            return {}
        self.lines.step(dt_s, reading, not intent.on_ground, self.astray, self._failing)
        flags = self.lines.flags
        if intent.on_ground and intent.phase in (Phase.PARKED, Phase.LAUNCH) and "line_snagged" in flags:
            return {"tip_wrapped": f"{flags['line_snagged']}, or wrapped round a tip: {WALK_OUT}"}
        return dict(flags)

    def _straying(self, t_s: float, phase: Phase) -> Flags:
        if self.lost and phase in (Phase.HOVER, Phase.LAUNCH):
            return {"cannot_hover": "the kite cannot keep its place"}
        if self.lost and phase != Phase.LANDING:
            self._off_track_s = t_s
        return {"off_track": "the kite is far from its track"} if t_s - self._off_track_s < STEADY_S else {}

    def _contact(self, dt_s: float, estimate: Estimate, phase: Phase) -> Flags:
        footing = self._footing
        # Where the ground's height is in doubt, a kite that merely hangs there must not be dropped.
        still_s = GROUNDED_S if footing.touching else 2 * GROUNDED_S
        stuck = footing.within_reach and footing.still_s > still_s and self.astray
        dragged = self._grounded.step(dt_s, footing.touching and self.astray and phase != Phase.LANDING)
        level = level_roll(estimate.pose.roll) is not None
        on_a_tip = self._tilted.step(dt_s, not level)
        if not (footing.struck or stuck or dragged) or estimate.unseen_s > FRESH_S:
            return {}
        if footing.fell_m_s > HARD_M_S or on_a_tip:
            return {"crash": "the kite has crashed"}
        if not level:
            return {}  # it may only be rocking from foot to foot
        cause = " for want of wind" if self._wind.light else ""
        return {"touched_down": f"the kite has come down{cause}"}

    def _wreck(self, estimate: Estimate) -> Flags:
        if estimate.unseen_s > FRESH_S or self._pull.value < self._least_pull_n:
            return {"kite_flat": f"the kite lies flat or out of sight: {WALK_OUT}"}
        if level_roll(estimate.pose.roll) is None:
            return {"tip_wrapped": f"the kite stands on a tip, which may be wrapped: {WALK_OUT}"}
        return {}
