"""Lands a kite that has lost a line, on the sail that still has two.

The other sail streams, which the filter's model knows nothing of. So this steers by the sightings alone,
with a linear law on the kite's roll, its place and how it moves. docs/stopping.md tells how it was found.
"""

import math

import numpy as np

from kitepilot.control.keep_out import KeepOut
from kitepilot.control.trends import Lasting, Mean
from kitepilot.messages import Attitude, Estimate, Floats, Pose, Setpoint, Sighting, WinchReading
from kitepilot.model.frames import wrap
from kitepilot.model.rigging import payouts_for, rigging_of
from kitepilot.rig import Rig

# A row for each of `_signs`, for a kite that has lost a left line. The columns are payouts beyond the top
# right line's: of the left line that remains, in spar spacings, and of the right brake, in sail heights.
BRAKE_LOST = np.array(
    [
        [0.136, 0.038],
        [-0.283, -0.126],
        [-0.043, 0.192],
        [0.051, 0.045],
        [-0.163, -0.016],
        [-0.006, 0.153],
        [-0.083, -0.012],
        [0.064, -0.159],
        [-0.033, 0.102],
        [0.041, 0.079],
        [0.034, 0.019],
        [0.215, -0.009],
        [0.003, 0.34],
        [-0.044, 0.006],
        [-0.036, -0.074],
    ]
)
TOP_LOST = np.array(
    [
        [-0.254, -0.105],
        [-0.138, 0.209],
        [-0.023, 0.342],
        [-0.014, -0.03],
        [-0.116, -0.036],
        [0.125, 0.16],
        [-0.125, 0.139],
        [0.115, 0.149],
        [-0.097, -0.013],
        [-0.042, 0.105],
        [0.006, 0.082],
        [0.252, -0.073],
        [0.062, 0.189],
        [-0.291, 0.08],
        [-0.093, -0.257],
    ]
)
MOST_OFFSETS = np.array([0.6, 0.625])
SHARED_OFFSETS = np.array([0.15, 0.35])  # the top right line gives these, so that the kite keeps its range
STREAMING_HEIGHTS = 0.95  # the lost line is let out so far beyond the other, in case it is whole after all
SWUNG_STANDOFFS = np.array([0.85, 1.65])  # added to the line that remains, with a top lost and with a brake
EASING_S = 0.04

TOUCH_DOWN_M_S, SINK_PER_S, FASTEST_SINK_M_S = 0.5, 0.35, 2.0
CENTRING_PER_S, FASTEST_DRIFT_M_S = 0.15, 1.0
PRESSING_PER_S, MOST_PRESS_M_S = 0.7, 2.0  # a kite that does not sink is asked to sink faster
USUAL_WIND_M_S, MOST_LIGHTNESS = 7.0, 1.6
USUAL_ERROR_M_S = USUAL_SPIN_RAD_S = 3.0
RATE_MEMORY_S = 0.025
BLIND_S = 0.35  # on one sail a kite keeps its way up no longer than this, unsteered

RUNAWAY_M_S, LOW_RUNAWAY_M_S, ROOM_M = 11.0, 6.0, 3.0
GLIMPSE_S, LOW_M = 0.1, 1.2  # unseen below this, still lines set it down more gently than a flag-out
REACH_M = 0.35  # of the ground, beyond the doubt about it
STILL_M, STILL_S, STIRRED_M = 0.15, 2.0, 0.5


class OneSailLanding:
    """From the break until the kite is set up again. Once it is `down`, the drums stand still."""

    def __init__(
        self,
        rig: Rig,
        keep_out: KeepOut,
        lost_line: int,
        estimate: Estimate,
        reading: WinchReading,
        wind_m_s: float,
        wind_azimuth: float,
    ) -> None:
        self.lost_line, pose = lost_line, estimate.pose
        self._rigging, self._keep_out, self._travel_m = rigging_of(rig), keep_out, rig.winch.travel_m
        self._side, self._law = (1.0, -1.0)[lost_line % 2], TOP_LOST if lost_line < 2 else BRAKE_LOST
        self._lines = [1 - lost_line % 2, lost_line ^ 2, 3 - lost_line % 2, lost_line]
        self._sizes_m = np.array([rig.kite.spar_spacing_m, rig.kite.height_m])
        # A streaming sail has swung round its tow point, which no longer stands off towards the box.
        swung_m = SWUNG_STANDOFFS * (rig.bridle.bottom_standoff_m, rig.bridle.top_standoff_m)
        self._swung_m, self._wind_azimuth = float(swung_m[lost_line // 2]), wind_azimuth
        self._goal_azimuth = keep_out.nearest(pose._replace(azimuth=wind_azimuth), rig.kite.span_m).azimuth
        self._lightness = USUAL_WIND_M_S / max(wind_m_s, USUAL_WIND_M_S / MOST_LIGHTNESS)
        self._pose = self._rested_at = pose
        self._seen_s, self._rates = -math.inf, [Mean(RATE_MEMORY_S, None) for _ in pose]
        self._payout_m, self._press_m_s = np.array(reading.payout_m), 0.0
        self._still, self.down = Lasting(STILL_S), False
        self._unseen_s = estimate.unseen_s

    @property
    def hopeless(self) -> bool:
        """Unseen, or diving too fast to be caught."""
        across, up = (rate.value * self._rigging.neutral_range_m for rate in self._rates[:2])
        most_m_s = RUNAWAY_M_S if self._keep_out.clearance_m(self._pose) > ROOM_M else LOW_RUNAWAY_M_S
        diving = up < 0 and math.hypot(across, up) > most_m_s
        return (diving or self._unseen_s > BLIND_S) and not self.down and not self._lost_low

    @property
    def _lost_low(self) -> bool:
        return self._unseen_s > GLIMPSE_S and self._keep_out.clearance_m(self._pose) < LOW_M

    def step(
        self, dt_s: float, t_s: float, sightings: tuple[Sighting, ...], probe_m: float | None
    ) -> Setpoint:
        """`probe_m` is a payout for the lost line, to learn whether it is only snagged."""
        self._unseen_s += dt_s
        for sighting in sightings:
            self._see(sighting)
        self._settle(dt_s)
        before_m = self._payout_m
        square_m = np.array(payouts_for(self._rigging, self._pose, Attitude(0.0, 0.0, 0.0), 0.0))
        if self.down:
            square_m = before_m  # so that the winch node, left alone, moves nothing either
        elif not self._lost_low:
            wanted_m = self._wanted_m(dt_s, square_m)
            if probe_m is not None:
                wanted_m[self._lines[-1]] = probe_m
            self._payout_m = before_m + min(dt_s / EASING_S, 1.0) * (wanted_m - before_m)
        speed_m_s = (self._payout_m - before_m) / max(dt_s, 1e-3)
        payouts, speeds, squares = (tuple(four.tolist()) for four in (self._payout_m, speed_m_s, square_m))
        return Setpoint(t_s, payouts, speeds, not self.down, self._pose, squares)

    def _see(self, sighting: Sighting) -> None:
        pose, since_s = sighting.pose, sighting.t_s - self._seen_s
        if pose is None or since_s <= 0 or not math.isfinite(sum(pose)):
            return
        if math.isfinite(since_s):
            for rate, now, before in zip(self._rates, pose, self._pose, strict=True):
                rate.step(since_s, wrap(now - before) / since_s)
        self._pose, self._seen_s, self._unseen_s = Pose(*map(float, pose)), sighting.t_s, 0.0

    def _settle(self, dt_s: float) -> None:
        pose, keep_out = self._pose, self._keep_out
        moved_m = math.dist(pose[:2], self._rested_at[:2]) * self._rigging.neutral_range_m
        stirred = moved_m > (STIRRED_M if self.down else STILL_M)
        if stirred:
            self._rested_at = pose
        low = keep_out.clearance_m(pose) < keep_out.doubt_m(pose.azimuth) + REACH_M
        self.down = self._still.step(dt_s, (low or self._lost_low) and not stirred)

    def _wanted_m(self, dt_s: float, square_m: Floats) -> Floats:
        left_m, brake_m = offsets_m = self._sizes_m * np.clip(
            self._signs(dt_s) @ self._law, -MOST_OFFSETS, MOST_OFFSETS
        )
        left_m += self._swung_m
        wanted_m = square_m - SHARED_OFFSETS @ offsets_m
        wanted_m[self._lines] += 0.0, left_m, brake_m, left_m + STREAMING_HEIGHTS * self._sizes_m[1]
        whole_m, travel_m = wanted_m[self._lines[:3]], self._travel_m
        shift_m = max(0.0, -travel_m - whole_m.min()) - max(0.0, whole_m.max() - travel_m)
        inside_m: Floats = np.clip(wanted_m + shift_m, -travel_m, travel_m)
        return inside_m

    def _signs(self, dt_s: float) -> Floats:
        """What the law steers by, mirrored if the lost line is a right one. Each is of about unit size."""
        pose, side, light = self._pose, self._side, self._lightness
        sin, cos, lighter = side * math.sin(pose.roll), math.cos(pose.roll), light**2 - 1.2
        azimuth, spin = side * (pose.azimuth - self._wind_azimuth), side * self._rates[2].value
        right, up = (
            light * max(-1.0, min(error_m_s / USUAL_ERROR_M_S, 1.0)) for error_m_s in self._errors_m_s(dt_s)
        )
        way_up = np.array([1.0, sin, cos])
        return np.array(
            [
                *way_up,
                *(lighter * way_up),
                *(-self._press_m_s / MOST_PRESS_M_S * way_up),
                light * spin / USUAL_SPIN_RAD_S,
                up,
                side * right * cos - up * sin,  # along the span
                side * right * sin + up * cos,  # towards the leading edge
                2 * (azimuth * cos - pose.elevation * sin),
                2 * (azimuth * sin + pose.elevation * cos),
            ]
        )

    def _errors_m_s(self, dt_s: float) -> tuple[float, float]:
        """How much faster it should go to the right, and upwards."""
        pose, keep_out, range_m = self._pose, self._keep_out, self._rigging.neutral_range_m
        height_m = keep_out.clearance_m(pose._replace(roll=math.pi / 2)) - keep_out.doubt_m(pose.azimuth)
        sink_m_s = min(TOUCH_DOWN_M_S + SINK_PER_S * max(height_m, 0.0), FASTEST_SINK_M_S)
        drift_m_s = CENTRING_PER_S * range_m * (self._goal_azimuth - pose.azimuth)
        drift_m_s = max(-FASTEST_DRIFT_M_S, min(drift_m_s, FASTEST_DRIFT_M_S))
        right_m_s = drift_m_s - range_m * math.cos(pose.elevation) * self._rates[0].value
        up_m_s = -sink_m_s - range_m * self._rates[1].value
        self._press_m_s = max(-MOST_PRESS_M_S, min(self._press_m_s + dt_s * PRESSING_PER_S * up_m_s, 0.0))
        return right_m_s, up_m_s + self._press_m_s
