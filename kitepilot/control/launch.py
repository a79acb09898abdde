"""From the ground to a hover, or back onto a track that has stood on the ground."""

import math

from kitepilot.control.footing import Footing
from kitepilot.control.keep_out import KeepOut
from kitepilot.control.paths import TrackPath
from kitepilot.control.reference import Reference
from kitepilot.control.touch_down import TouchDown, sinking
from kitepilot.messages import Estimate, Pose

HEIGHT_M, CLIMB_M_S, SHORTEST_CLIMB_S = 3.0, 1.4, 1.6
FIRST_CLIMB_M_S = 0.2
LIFTED_M = 0.08
CLEAR_M = 0.25
# The reference waits for a kite that is slow to rise: pitched further, its sails would only luff.
MOST_LEAD_M, MOST_LEAD_ALOFT_M = 0.2, 0.5
LONGEST_STAND_S = 1.5
LONGEST_TRY_S, LONGEST_CLIMB_S = 2.5, 12.0
TOPPLING_M, TOPPLING_ROLL = 0.15, math.radians(28)
SUNK_S = 0.2  # as the sails stand up, the filter may think for a frame or two that the kite drops
REJOINING_S = 1.2


class Launch:
    """First the sails stand up to where they would just lift the kite; then the reference climbs.

    A kite that will not rise is set down again under control, and only then has the launch `failed`.
    """

    def __init__(
        self,
        keep_out: KeepOut,
        reference: Reference,
        estimate: Estimate,
        height_m: float | None = None,
        path: TrackPath | None = None,
    ) -> None:
        self._keep_out, self._reference, self._path = keep_out, reference, path
        self._start, self._height_m = estimate.pose, height_m or HEIGHT_M
        self._roll = math.pi * round(estimate.pose.roll / math.pi)
        self._since_s, self._stood_s, self._arrival_s = estimate.t_s, estimate.t_s, math.inf
        self.standing, self.clear, self.arrived = True, False, False
        self.touch_down: TouchDown | None = None

    @property
    def failed(self) -> bool:
        return self.touch_down is not None and self.touch_down.touched

    def step(self, estimate: Estimate, leaning: bool, footing: Footing) -> None:
        t_s, pose, range_m = estimate.t_s, estimate.pose, estimate.range_m
        risen_m = (pose.elevation - self._start.elevation) * range_m
        if risen_m > -TOPPLING_M:
            self._stood_s = t_s
        if self.touch_down:
            self.touch_down.step(estimate, footing)
        elif self._hopeless(estimate, risen_m):
            self.give_up(estimate)
        elif self.standing:
            if not leaning or risen_m > LIFTED_M or t_s - self._since_s > LONGEST_STAND_S:
                self.lift_off(estimate)
        else:
            self.clear |= risen_m > min(CLEAR_M, self._height_m / 2)
            lead_m = MOST_LEAD_ALOFT_M if self.clear else MOST_LEAD_M
            if (self._reference.pose_at(t_s).elevation - pose.elevation) * range_m > lead_m:
                waiting = self._reference.pose_at(t_s)._replace(elevation=pose.elevation + lead_m / range_m)
                self._climb(estimate, waiting)
            self.arrived = self.clear and t_s >= self._arrival_s

    def lift_off(self, estimate: Estimate) -> None:
        self.standing, self._since_s = False, estimate.t_s
        self._climb(estimate, estimate.pose)

    def give_up(self, estimate: Estimate) -> None:
        self.standing = self.clear = False
        self.touch_down = TouchDown(self._reference, self._roll)
        level = estimate.pose._replace(roll=self._roll)
        self._reference.start_from(estimate.t_s, level, sinking(estimate.range_m))

    def _hopeless(self, estimate: Estimate, risen_m: float) -> bool:
        tried_s, tilt = estimate.t_s - self._since_s, abs(math.sin(estimate.pose.roll))
        if self.clear:
            return tried_s > LONGEST_CLIMB_S or (tried_s > LONGEST_TRY_S and risen_m < LIFTED_M)
        toppling = tilt > math.sin(TOPPLING_ROLL) + abs(math.sin(self._start.roll))
        return toppling or estimate.t_s - self._stood_s > SUNK_S or tried_s > LONGEST_TRY_S

    def _climb(self, estimate: Estimate, start: Pose) -> None:
        """The ideal kite leaves at once, since near the ground nothing can be learned."""
        t_s, range_m, reference = estimate.t_s, estimate.range_m, self._reference
        reference.start_from(t_s, start, Pose(0.0, FIRST_CLIMB_M_S / range_m, 0.0))
        if self._path:
            self._arrival_s = reference.rejoin(t_s, self._path, REJOINING_S)
            return
        goal = self._keep_out.nearest(
            Pose(start.azimuth, self._start.elevation + self._height_m / range_m, self._roll)
        )
        reference.go_straight(
            t_s, goal, max((goal.elevation - start.elevation) * range_m / CLIMB_M_S, SHORTEST_CLIMB_S)
        )
        self._arrival_s = reference.end_s
