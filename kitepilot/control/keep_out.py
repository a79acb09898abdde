"""The part of the sky that the kite may be steered to."""

import math

import numpy as np

from kitepilot.messages import Pose, Track
from kitepilot.model.ground import Terrain
from kitepilot.rig import Rig

HIGHEST_ELEVATION = math.radians(75)  # overhead the azimuth means nothing, and there is no pull
TIP_CLEARANCE_M = 0.5
MOST_GROUND_ERROR_M = 1.5  # of the rig file's ground
UNSURVEYED_SLOPE = 0.12  # so that error can build up this fast, away from where the kite stood
TRACK_TOLERANCE_M = 0.25  # a parked kite shows the ground no better
CONTACT_TOLERANCE_M = 0.5
MOST_ROWS_CHECKED = 400  # for the ground, within one control step


class KeepOut:
    def __init__(self, rig: Rig) -> None:
        self.terrain, self._limits, self._range_m = Terrain(rig), rig.limits, rig.lines.length_m
        self.azimuths = math.radians(rig.limits.azimuth_deg[0]), math.radians(rig.limits.azimuth_deg[1])
        self._stood: tuple[float, float] | None = None  # azimuth, and height above the rig's ground

    def stands_at(self, pose: Pose) -> None:
        """A kite on the ground shows where the ground really is."""
        self._stood = pose.azimuth, self.terrain.clearance_m(pose)

    @property
    def stood_azimuth(self) -> float | None:
        return self._stood[0] if self._stood else None

    def doubt_m(self, azimuth: float) -> float:
        """How much higher than believed the ground may be."""
        away_m = abs(azimuth - self._stood[0]) * self._range_m if self._stood else math.inf
        return min(UNSURVEYED_SLOPE * away_m, MOST_GROUND_ERROR_M)

    def clearance_m(self, pose: Pose) -> float:
        return self.terrain.clearance_m(pose) - self._rise_m(pose.azimuth)

    def elevation(self, azimuth: float, roll: float, clearance_m: float) -> float:
        return self.terrain.elevation(azimuth, roll, clearance_m + self._rise_m(azimuth))

    def turning_elevation(self, azimuth: float) -> float:
        """Above this the kite may take any roll."""
        clearance_m = max(self._limits.min_height_m, TIP_CLEARANCE_M)
        return max(self.elevation(azimuth, roll, clearance_m) for roll in (0.0, 0.7, math.pi / 2))

    def nearest(self, pose: Pose, margin_m: float = 0.0) -> Pose:
        """With a margin, that far inside, as far as there is room."""
        left, right = self.azimuths
        margin = min(margin_m / self._range_m / max(math.cos(pose.elevation), 0.2), (right - left) / 2)
        azimuth = min(max(pose.azimuth, left + margin), right - margin)
        lowest = self.elevation(azimuth, pose.roll, self._limits.min_height_m + margin_m)
        highest = min(self._ceiling(azimuth), HIGHEST_ELEVATION) - margin_m / self._range_m
        return Pose(azimuth, max(min(pose.elevation, highest), lowest), pose.roll)

    def nearest_turning(self, pose: Pose) -> Pose:
        """For a kite that may pass through any roll on the way."""
        pose = self.nearest(pose)
        return pose._replace(elevation=max(pose.elevation, self.turning_elevation(pose.azimuth)))

    def allows(self, pose: Pose, margin_m: float = 0.0) -> bool:
        """A negative margin allows a pose that far outside."""
        nearest = self.nearest(pose)
        outside = math.hypot(nearest.azimuth - pose.azimuth, nearest.elevation - pose.elevation)
        return outside * self._range_m <= -margin_m

    def breach(self, track: Track) -> str:
        """Where a track leaves the limits, in words; empty if it never does."""
        azimuths, elevations, rolls = track.poses().T
        low = np.flatnonzero(elevations < max(map(self.turning_elevation, (*self.azimuths, 0.0))))
        extremes = azimuths.argmin(), azimuths.argmax(), elevations.argmin(), elevations.argmax()
        for row in sorted({*extremes, np.abs(rolls).argmax(), *low[:: len(low) // MOST_ROWS_CHECKED + 1]}):
            pose = Pose(track.azimuth[row], track.elevation[row], track.roll[row])
            if words := self._breach_at(pose, bool(track.grounded)):
                return f"at {track.t_s[row]:.1f} s the track {words}"
        return ""

    def _breach_at(self, pose: Pose, may_touch: bool) -> str:
        limits, tolerance = self._limits, TRACK_TOLERANCE_M / self._range_m
        if not self.azimuths[0] - tolerance <= pose.azimuth <= self.azimuths[1] + tolerance:
            return f"reaches azimuth {math.degrees(pose.azimuth):.0f}°, outside limits.azimuth_deg"
        if pose.elevation > self._ceiling(pose.azimuth) + tolerance:
            return f"is {self.terrain.height_m(pose):.1f} m up, above limits.max_height_m"
        if abs(pose.roll) > limits.max_twists * math.tau + tolerance:
            return f"has {abs(pose.roll) / math.tau:.1f} twists, more than limits.max_twists"
        least_m = -CONTACT_TOLERANCE_M if may_touch else limits.min_height_m
        if (lacking_m := least_m - self.clearance_m(pose)) <= TRACK_TOLERANCE_M:
            return ""
        words = f"is {lacking_m:.1f} m too low for limits.min_height_m"
        if (rise_m := self._rise_m(pose.azimuth)) > TRACK_TOLERANCE_M:
            words += f"; the kite stood {rise_m:.1f} m above the rig's ground, so correct ground.heights_m"
        return words

    def _ceiling(self, azimuth: float) -> float:
        height_m = self._limits.max_height_m + self.terrain.ground_m(azimuth)
        return math.asin(max(min(height_m / self._range_m, 1.0), 0.0))

    def _rise_m(self, azimuth: float) -> float:
        """Ground that was found higher is taken to be so everywhere, and a hollow to be local."""
        found_m = self._stood[1] if self._stood else 0.0
        return found_m if found_m > 0 else min(found_m + self.doubt_m(azimuth), 0.0)
