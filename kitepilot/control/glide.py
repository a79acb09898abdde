"""The way down with too little wind to hover: straight, the nearer way up, and level above all."""

import math

from kitepilot.control.footing import Footing
from kitepilot.control.reference import Reference
from kitepilot.control.touch_down import SINKING_M_S
from kitepilot.messages import Estimate, Pose

FASTEST_M_S, FLARE_S = 2.0, 1.5  # it sinks by its height over this time
MOST_LEAD_M = 0.3
LEVELLING_S, LEVELLING_RAD_S = 0.3, 1.2


class Glide:
    """The reference stays with the kite, since chasing a place would spend the force that keeps it level."""

    def __init__(self, reference: Reference, estimate: Estimate) -> None:
        self._reference, self._roll, self._t_s = reference, estimate.pose.roll, estimate.t_s
        self.level = math.pi * round(estimate.pose.roll / math.pi)

    def step(self, estimate: Estimate, footing: Footing) -> None:
        t_s, range_m, (azimuth, elevation, _) = estimate.t_s, estimate.range_m, estimate.pose
        turn = min(max((self.level - self._roll) / LEVELLING_S, -LEVELLING_RAD_S), LEVELLING_RAD_S)
        self._roll, self._t_s = self._roll + turn * min(t_s - self._t_s, LEVELLING_S), t_s
        down_m_s = min(max((footing.clearance_m - footing.doubt_m) / FLARE_S, SINKING_M_S), FASTEST_M_S)
        # It may lead a little, which is how the ground is felt.
        lead = min(max(elevation - self._reference.pose_at(t_s).elevation, 0.0), MOST_LEAD_M / range_m)
        pose = Pose(azimuth, elevation - lead, self._roll)
        self._reference.start_from(t_s, pose, Pose(0.0, -down_m_s / range_m, turn))
