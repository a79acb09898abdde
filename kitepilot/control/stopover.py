"""A stretch of a track in which the kite stands on the ground: it lands for it, and rests."""

import math

from kitepilot.control.footing import Footing, level_roll
from kitepilot.control.paths import TrackPath
from kitepilot.control.reference import Reference
from kitepilot.control.touch_down import TouchDown, sinking
from kitepilot.messages import Estimate

LOOK_OUT_S = 1.5  # before the track touches, since the ground may come early
LAST_CREEP_S = 0.35  # a track comes to rest just at the believed ground; the kite goes on sinking instead
STANDING_UP_S = 0.4
SHORTEST_S = 0.9  # a briefer touch is flown through
MOST_SLIDE_RAD = 0.01  # and so is one that moves along the ground


class Stopover:
    def __init__(self, reference: Reference, roll: float, first_s: float, last_s: float, final: bool) -> None:
        self._reference, self._roll, self._sink_s = reference, roll, first_s - LAST_CREEP_S
        self.touch_down, self.final = TouchDown(reference, roll), final
        self.over_s = last_s if final else last_s - STANDING_UP_S

    @classmethod
    def due(cls, path: TrackPath, reference: Reference, t_s: float) -> "Stopover | None":
        """The one that the track is about to make, if any."""
        for first_s, last_s in path.track.grounded:
            first_s, last_s = path.start_s + first_s, path.start_s + last_s
            final = last_s >= path.end_s - STANDING_UP_S
            if 0 < first_s - t_s <= LOOK_OUT_S and (final or last_s - first_s >= SHORTEST_S):
                first, last = path.at(first_s)[0], path.at(last_s)[0]
                if abs(last - first).max() < MOST_SLIDE_RAD and (roll := level_roll(first[2])) is not None:
                    return cls(reference, roll, first_s, last_s, final)
        return None

    @property
    def resting(self) -> bool:
        return self.touch_down.touched

    def step(self, estimate: Estimate, footing: Footing) -> None:
        if self.resting:
            return
        if estimate.t_s > self._sink_s and not self.touch_down.pressing:
            self._reference.sink(estimate.t_s, self._roll, sinking(estimate.range_m))
            self._sink_s = math.inf
        self.touch_down.step(estimate, footing)
