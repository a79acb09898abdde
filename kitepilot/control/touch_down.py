"""The last centimetres of a descent. A controller that held its height against the ground would bounce.

So the kite is flown firmly until it is about to touch, and is then pressed on with ever less lift.
If it goes on falling there was no ground, and it sinks on until something holds it up.
"""

import math

from kitepilot.control.footing import Footing
from kitepilot.control.keep_out import MOST_GROUND_ERROR_M
from kitepilot.control.reference import Reference
from kitepilot.messages import Estimate, Pose

SINKING_M_S = 0.35
FORESIGHT_S, EARLY_M = 0.05, 0.01  # the sails take about this long to answer
# So far above a sinking reference, something holds the kite up: where ground is likely, and elsewhere.
BUMP_M, HELD_UP_M = 0.07, 0.25
LIKELY_M = 0.12
FIRST_PRESS_M_S2, PRESSING_M_S3, MOST_PRESS_M_S2 = 0.5, 6.0, 4.0
EASED_M_S, EASING_SHARE = 0.2, 0.5  # meanwhile its speed is drawn this much towards that
SURE_S, DOUBTFUL_S, DOUBTFUL_M = 0.4, 0.9, 0.5  # how long it is pressed, where the ground is known and not
NO_GROUND_M, LIFTED_M = 0.2, 0.15  # so far below or above where the press began, it starts afresh
LEVEL_RAD, LEVELLING_S = math.radians(10), 1.5


def sinking(range_m: float) -> Pose:
    return Pose(0.0, -SINKING_M_S / range_m, 0.0)


class TouchDown:
    """Watches a reference that sinks to the ground, and takes it over for the touch."""

    def __init__(self, reference: Reference, roll: float) -> None:
        self._reference, self._roll = reference, roll
        self._since_s = self._from_m = self._needed_s = 0.0
        self._trusts_ground = True
        self.pressing = self.touched = False

    def step(self, estimate: Estimate, footing: Footing) -> None:
        if not self.pressing and self._arrives(estimate, footing):
            known = self._trusts_ground and footing.clearance_m < LIKELY_M
            doubt = min(footing.doubt_m / DOUBTFUL_M, 1.0) if known else 1.0
            self._needed_s = SURE_S + doubt * (DOUBTFUL_S - SURE_S)
            self.pressing, self._since_s, self._from_m = True, estimate.t_s, footing.clearance_m
        if self.pressing:
            self._press(estimate, footing)

    def _arrives(self, estimate: Estimate, footing: Footing) -> bool:
        clearance_m, range_m = footing.clearance_m, estimate.range_m
        if self._trusts_ground and clearance_m + FORESIGHT_S * estimate.rate.elevation * range_m < EARLY_M:
            return True
        above_m = (estimate.pose.elevation - self._reference.pose_at(estimate.t_s).elevation) * range_m
        if clearance_m < footing.doubt_m + LIKELY_M:
            return above_m > BUMP_M
        return above_m > HELD_UP_M and clearance_m < MOST_GROUND_ERROR_M + DOUBTFUL_M

    def _press(self, estimate: Estimate, footing: Footing) -> None:
        t_s, range_m, pressed_s = estimate.t_s, estimate.range_m, estimate.t_s - self._since_s
        pose = estimate.pose._replace(roll=self._roll)
        if not -NO_GROUND_M < footing.clearance_m - self._from_m < LIFTED_M:
            self.pressing = False
            self._trusts_ground &= footing.clearance_m > 0
            self._reference.start_from(t_s, pose, sinking(range_m))
            return
        rate = estimate.rate.elevation - EASING_SHARE * (estimate.rate.elevation + EASED_M_S / range_m)
        press_m_s2 = min(FIRST_PRESS_M_S2 + PRESSING_M_S3 * pressed_s, MOST_PRESS_M_S2)
        self._reference.start_from(t_s, pose, Pose(0.0, rate, 0.0), Pose(0.0, -press_m_s2 / range_m, 0.0))
        level = abs(estimate.pose.roll - self._roll) < LEVEL_RAD
        self.touched = pressed_s > (self._needed_s if level else LEVELLING_S)
