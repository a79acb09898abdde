"""From wherever the kite is to the ground: quickly to where the ground may begin, then slowly."""

import math

from kitepilot.control.footing import Footing, level_roll
from kitepilot.control.glide import Glide
from kitepilot.control.keep_out import MOST_GROUND_ERROR_M, KeepOut
from kitepilot.control.reference import Reference
from kitepilot.control.touch_down import TouchDown, sinking
from kitepilot.messages import Estimate, Pose

FINAL_HEIGHT_M = 0.6
LOW_M = 0.5  # above the final height: nearer than this, it comes straight down
DEEPEST_M = MOST_GROUND_ERROR_M + 1.5  # below the believed ground
LONGEST_S = 75.0
SAGGING_M = 1.0  # so far below its reference, the kite lacks the wind to follow it


class Landing:
    """Upright if there is room to turn: on its leading edge, the brake of a dead box would launch it."""

    def __init__(
        self, keep_out: KeepOut, reference: Reference, estimate: Estimate, azimuth: float, unwind: bool
    ) -> None:
        self._keep_out, self._reference, self._began_s = keep_out, reference, estimate.t_s
        self._azimuth, self._unwind, self.hopeless = azimuth, unwind, False
        self.plan(estimate)

    def plan(self, estimate: Estimate) -> None:
        self._glide: Glide | None = None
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
        if self._glide is None:
            self._glide = Glide(self._reference, estimate)
            self.touch_down, self._final_s = TouchDown(self._reference, self._glide.level), -math.inf

    def step(self, estimate: Estimate, footing: Footing) -> None:
        t_s = estimate.t_s
        if (self._reference.pose_at(t_s).elevation - estimate.pose.elevation) * estimate.range_m > SAGGING_M:
            self.glide(estimate)
        if self._glide and not self.touch_down.pressing:
            self._glide.step(estimate, footing)
        if t_s > self._final_s:
            self.touch_down.step(estimate, footing)
        deep = self._keep_out.clearance_m(self._reference.pose_at(t_s)) < -DEEPEST_M
        self.hopeless = deep or t_s - self._began_s > LONGEST_S
