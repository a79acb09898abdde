"""From wherever the kite is to the ground: quickly to where the ground may begin, then slowly."""

import math

from kitepilot.control.footing import Footing, level_roll
from kitepilot.control.keep_out import MOST_GROUND_ERROR_M, KeepOut
from kitepilot.control.reference import Reference
from kitepilot.control.touch_down import SINKING_M_S, TouchDown, sinking
from kitepilot.messages import Estimate, Pose

FINAL_HEIGHT_M = 0.6
LOW_M = 0.5  # above the final height: nearer than this, it comes straight down
DEEPEST_M = MOST_GROUND_ERROR_M + 1.5  # below the believed ground
LONGEST_S = 75.0
SAGGING_M, MOST_LEAD_M = 1.0, 0.3
GLIDING_M_S, FLARE_S = 2.0, 1.5
LEVELLING_S, LEVELLING_RAD_S = 0.3, 1.2


class Landing:
    """Upright if there is room to turn: on its leading edge, the brake of a dead box would launch it."""

    def __init__(
        self, keep_out: KeepOut, reference: Reference, estimate: Estimate, azimuth: float, unwind: bool
    ) -> None:
        self._keep_out, self._reference, self._began_s = keep_out, reference, estimate.t_s
        self._azimuth, self._unwind, self.hopeless = azimuth, unwind, False
        self.plan(estimate)

    def plan(self, estimate: Estimate) -> None:
        self._gliding_roll: float | None = None
        t_s, keep_out, reference, azimuth = estimate.t_s, self._keep_out, self._reference, self._azimuth
        now = reference.pose_at(t_s)
        low = keep_out.clearance_m(now) < FINAL_HEIGHT_M + keep_out.doubt_m(now.azimuth) + LOW_M
        if low and (roll := level_roll(now.roll)) is not None:
            reference.sink(t_s, roll, sinking(estimate.range_m))
        else:
            roll = 0.0 if self._unwind else math.tau * round(now.roll / math.tau)
            elevation = keep_out.elevation(azimuth, roll, FINAL_HEIGHT_M + keep_out.doubt_m(azimuth))
            reference.go_to(t_s, Pose(azimuth, elevation, roll), sinking(estimate.range_m))
        self.touch_down, self._final_s = TouchDown(reference, roll), reference.end_s

    def glide(self, estimate: Estimate) -> None:
        """With too little wind to hover: straight down, the nearer way up, and keeping level above all."""
        if self._gliding_roll is None:
            self._level = math.pi * round(estimate.pose.roll / math.pi)
            self._gliding_roll, self._glided_s = estimate.pose.roll, estimate.t_s
            self.touch_down, self._final_s = TouchDown(self._reference, self._level), -math.inf

    def _glide_on(self, estimate: Estimate, footing: Footing, roll: float) -> None:
        t_s, range_m = estimate.t_s, estimate.range_m
        turn = min(max((self._level - roll) / LEVELLING_S, -LEVELLING_RAD_S), LEVELLING_RAD_S)
        self._gliding_roll, self._glided_s = roll + turn * (t_s - self._glided_s), t_s
        down_m_s = min(max((footing.clearance_m - footing.doubt_m) / FLARE_S, SINKING_M_S), GLIDING_M_S)
        lowest = max(self._reference.pose_at(t_s).elevation, estimate.pose.elevation - MOST_LEAD_M / range_m)
        pose = Pose(estimate.pose.azimuth, min(lowest, estimate.pose.elevation), roll)
        self._reference.start_from(t_s, pose, Pose(0.0, -down_m_s / range_m, turn))

    def step(self, estimate: Estimate, footing: Footing) -> None:
        t_s = estimate.t_s
        if (self._reference.pose_at(t_s).elevation - estimate.pose.elevation) * estimate.range_m > SAGGING_M:
            self.glide(estimate)
        if self._gliding_roll is not None and not self.touch_down.pressing:
            self._glide_on(estimate, footing, self._gliding_roll)
        if t_s > self._final_s:
            self.touch_down.step(estimate, footing)
        deep = self._keep_out.clearance_m(self._reference.pose_at(t_s)) < -DEEPEST_M
        self.hopeless = deep or t_s - self._began_s > LONGEST_S
