"""Takes the handles from a pilot who is about to leave the keep-out limits, and hands them back."""

import math

from kitepilot.control.keep_out import KeepOut
from kitepilot.control.reference import Reference
from kitepilot.control.trends import Lasting
from kitepilot.messages import Estimate, Pose
from kitepilot.model.belief import Belief

REACTION_S = 0.3  # until the sails bite
BRAKING_M_S2, LEAST_BRAKING_M_S2, MOST_BRAKING_M_S2 = 7.0, 2.5, 10.0  # the first at an authority of 1
SPARE_M = 0.5
ROOM_M = 2.5  # that the pilot gets back with the kite
CALM_M, CALM_M_S, CALM_RAD_S, CALM_S = 0.8, 0.8, 0.8, 0.5


class HandGuard:
    """For the two levels that move the handles. At the others, the reference keeps within the limits."""

    def __init__(self, keep_out: KeepOut, reference: Reference) -> None:
        self._keep_out, self._reference, self._calm = keep_out, reference, Lasting(CALM_S)
        self.flying = False

    def step(self, dt_s: float, belief: Belief) -> None:
        estimate, reference = belief.estimate, self._reference
        if self.flying:
            self.flying = not self._calm.step(dt_s, self._settled(estimate))
            return
        reference.start_from(estimate.t_s, estimate.pose, estimate.rate)
        stop = self._stopping_place(belief)
        low = stop.elevation < self._keep_out.turning_elevation(stop.azimuth) + SPARE_M / estimate.range_m
        if low or self._keep_out.nearest(stop, SPARE_M) != stop:
            self.flying = True
            self._calm.step(dt_s, False)
            level = stop._replace(roll=math.pi * round(stop.roll / math.pi))
            reference.go_to(estimate.t_s, self._keep_out.nearest(level, ROOM_M))

    def _stopping_place(self, belief: Belief) -> Pose:
        """If the guard took over now."""
        estimate = belief.estimate
        braking_m_s2 = min(max(BRAKING_M_S2 * belief.authority, LEAST_BRAKING_M_S2), MOST_BRAKING_M_S2)
        ahead_s = REACTION_S + _speed_m_s(estimate) / (2 * braking_m_s2)
        (azimuth, elevation, roll), rate = estimate.pose, estimate.rate
        return Pose(
            azimuth + rate.azimuth * ahead_s,
            elevation + rate.elevation * ahead_s,
            roll + rate.roll * REACTION_S,
        )

    def _settled(self, estimate: Estimate) -> bool:
        target, pose = self._reference.pose_at(estimate.t_s), estimate.pose
        return (
            estimate.t_s > self._reference.end_s
            and math.dist(target[:2], pose[:2]) * estimate.range_m < CALM_M
            and _speed_m_s(estimate) < CALM_M_S
            and abs(estimate.rate.roll) < CALM_RAD_S
        )


def _speed_m_s(estimate: Estimate) -> float:
    rate = estimate.rate
    return estimate.range_m * math.hypot(rate.azimuth * math.cos(estimate.pose.elevation), rate.elevation)
