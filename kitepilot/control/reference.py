"""The reference model: an ideal kite that does what is asked, smoothly and within the real one's limits."""

import math

import numpy as np

from kitepilot.control.keep_out import KeepOut
from kitepilot.control.paths import Move, Path, TrackPath
from kitepilot.messages import Floats, Pose, Track
from kitepilot.rig import Rig

TOP_SPEED_M_S, TOP_ACCELERATION_M_S2, BRAKING_M_S2 = 3.0, 3.0, 6.0
TOP_TURN_RAD_S, TOP_TURN_RAD_S2 = 2.5, 5.0
TOP_ENTRY_M_S = 8.0
SHORTEST_MOVE_S = 0.4
SETTLE_S = 0.6  # at a track's first row
RATE_RESPONSE_S = 0.6
LOOK_AHEAD_S = 1.0
CREEP_M_S = 1.0
TURNING_ROOM_M, STRAYING_M = 0.4, 0.2
SMALL_TURN = math.radians(15)
# Of a least-jerk move: peak speed over distance/time, and peak acceleration over distance/time².
_PEAK_SPEED, _PEAK_ACCELERATION = 1.875, 5.77
_PEAK_RAMP = 1.5  # and of a change of speed: peak acceleration over change/time
STILL = np.zeros(3)


class Reference:
    """Each order starts from the motion of the moment, so that no switch is felt."""

    def __init__(self, rig: Rig, keep_out: KeepOut) -> None:
        self._range_m, self._keep_out = rig.lines.length_m, keep_out
        self.pace = 1.0  # share of the top speeds, for light wind and first flights
        self.start_from(0.0, Pose(0.0, 0.0, 0.0), Pose(0.0, 0.0, 0.0))

    @property
    def end_s(self) -> float:
        return self._paths[-1].end_s

    def at(self, t_s: float) -> Floats:
        for path in self._paths:
            if t_s < path.end_s:
                break
        return path.at(t_s)

    def pose_at(self, t_s: float) -> Pose:
        return Pose(*self.at(t_s)[0].tolist())

    def start_from(self, t_s: float, pose: Pose, rate: Pose, acceleration: Pose | None = None) -> None:
        """It keeps the rate, and for a moment the acceleration."""
        start, kept_s = np.array([pose, rate, acceleration or STILL]), SETTLE_S if acceleration else 1e-3
        end = start[0] + (start[1] + start[2] * kept_s / 2) * kept_s
        self._paths: list[Path] = [Move(t_s, start, kept_s, end, start[1] + start[2] * kept_s, start[2])]

    def go_straight(self, t_s: float, pose: Pose, duration_s: float) -> None:
        """With no regard for the ground: for leaving it."""
        self._paths = [Move(t_s, self.at(t_s), duration_s, np.array(pose), STILL)]

    def hold(self, t_s: float) -> None:
        self._paths = [self._braking(t_s, self.at(t_s))]

    def go_to(self, t_s: float, pose: Pose, rate: Pose | None = None) -> None:
        """Arrives with `rate` at the allowed pose nearest to `pose`. Turns only where the tips clear."""
        start, keep_out = self.at(t_s), self._keep_out
        goal, self._paths = np.array(keep_out.nearest(pose)), []
        ahead = start[0] + LOOK_AHEAD_S * start[1]
        if self._metres(self._allowed(start, Pose(*ahead)) - ahead, ahead[1]) > STRAYING_M:
            t_s, start = self._then(self._braking(t_s, start))
        if abs(goal[2] - start[0, 2]) > SMALL_TURN:
            for azimuth, elevation, roll in start[0], goal:
                if elevation < (safe := keep_out.turning_elevation(azimuth)) - 1e-3:
                    t_s, start = self._travel(t_s, start, np.array([azimuth, safe, roll]), STILL)
        self._travel(t_s, start, goal, np.array(rate or STILL))

    def unwind(self, t_s: float) -> None:
        """Takes the twists out of the lines, where the present order would have ended."""
        self.go_to(t_s, self.pose_at(self.end_s)._replace(roll=0.0))

    def level(self, t_s: float) -> None:
        """Turns the nearer way up, where the present order would end. On its side it needs more wind."""
        end = self.pose_at(self.end_s)
        self.go_to(t_s, end._replace(roll=math.pi * round(end.roll / math.pi)))

    def sink(self, t_s: float, roll: float, rate: Pose) -> None:
        """Takes up `rate` from here, with no regard for the ground: for finding it."""
        start, self._paths = self.at(t_s), []
        if self._metres(start[1], start[0, 1]) > CREEP_M_S:
            t_s, start = self._then(self._braking(t_s, start))
        pose = start[0] + (start[1] + rate) * SETTLE_S / 2
        self._then(Move(t_s, start, SETTLE_S, np.array([pose[0], pose[1], roll]), np.array(rate)))

    def fly(self, t_s: float, track: Track) -> TrackPath:
        """Goes to the first row and flies the track from there. The path says when."""
        path = TrackPath(track, 0.0)
        pose, rate, acceleration = path.at(0.0)
        # A run-up to an impossible speed would throw the kite before the track had begun.
        excess = max(self._metres(rate, pose[1]) / TOP_ENTRY_M_S, 1.0)
        rate, acceleration = rate / excess, acceleration / excess**2
        run_up = pose - SETTLE_S * rate
        self.go_to(t_s, Pose(*run_up), Pose(*rate))
        t_s, start = self.end_s, self.at(self.end_s)
        lacking_m = self._metres(run_up - start[0], pose[1])  # where the run-up would leave the limits
        settle_s = SETTLE_S + _PEAK_SPEED * lacking_m / max(self._metres(rate, pose[1]), CREEP_M_S / 2)
        self._then(Move(t_s, start, settle_s, pose, rate, acceleration))
        path.begin(self.end_s)
        self._run_out(path)
        return path

    def rejoin(self, t_s: float, path: TrackPath, after_s: float) -> float:
        """Meets a track that has gone on meanwhile. Returns when."""
        self._paths = [Move(t_s, self.at(t_s), after_s, *path.at(t_s + after_s))]
        self._run_out(path)
        return t_s + after_s

    def move_at(self, t_s: float, rate: Floats) -> None:
        """Takes up a rate, slowed so that it can stop within the keep-out limits. To be repeated."""
        start = self.at(t_s)
        reach_s = 1.5 * RATE_RESPONSE_S
        goal = self._allowed(start, Pose(*(start[0] + reach_s * rate)))
        rate = (goal - start[0]) / reach_s
        lacking_m = (self._keep_out.turning_elevation(start[0, 0]) - start[0, 1]) * self._range_m
        rate[2] *= min(max(1 - lacking_m / TURNING_ROOM_M, 0.0), 1.0)  # a low kite rises before it turns
        pose = start[0] + (start[1] + rate) * RATE_RESPONSE_S / 2 + start[2] * RATE_RESPONSE_S**2 / 12
        self._paths = [Move(t_s, start, RATE_RESPONSE_S, pose, rate)]

    def _run_out(self, path: TrackPath) -> None:
        _, end = self._then(path)
        self._then(self._braking(path.end_s, end))

    def _then(self, path: Path) -> tuple[float, Floats]:
        self._paths.append(path)
        return path.end_s, path.at(path.end_s)

    def _allowed(self, start: Floats, pose: Pose) -> Floats:
        turning = max(abs(pose.roll - start[0, 2]), abs(start[1, 2]) * LOOK_AHEAD_S) > SMALL_TURN
        return np.array(self._keep_out.nearest_turning(pose) if turning else self._keep_out.nearest(pose))

    def _metres(self, angles: Floats, elevation: float) -> float:
        return self._range_m * math.hypot(angles[0] * math.cos(elevation), angles[1])

    def _travel(self, t_s: float, start: Floats, pose: Floats, rate: Floats) -> tuple[float, Floats]:
        """One move if the way is short; otherwise it speeds up, cruises and slows down."""
        gap, elevation, pace = pose - start[0], min(pose[1], start[0, 1]), self.pace
        speeds = self._metres(start[1], elevation) + self._metres(rate, elevation)
        whole_s = ramp_s = SHORTEST_MOVE_S
        cruise_s = 0.0
        for distance, speed, top_speed, top_acceleration in (
            (self._metres(gap, elevation), speeds, pace * TOP_SPEED_M_S, pace * TOP_ACCELERATION_M_S2),
            (abs(gap[2]), abs(start[1, 2]) + abs(rate[2]), pace * TOP_TURN_RAD_S, pace * TOP_TURN_RAD_S2),
        ):
            accelerating_s = math.sqrt(_PEAK_ACCELERATION * distance / top_acceleration)
            whole_s = max(
                whole_s, _PEAK_SPEED * distance / top_speed, accelerating_s, speed / top_acceleration
            )
            ramp_s = max(ramp_s, _PEAK_RAMP * max(top_speed, speed) / top_acceleration)
            cruise_s = max(cruise_s, distance / top_speed)
        if cruise_s <= ramp_s or whole_s <= cruise_s + ramp_s:
            return self._then(Move(t_s, start, whole_s, pose, rate))
        cruise = (gap - (start[1] + rate) * ramp_s / 2) / cruise_s
        t_s, start = self._then(Move(t_s, start, ramp_s, start[0] + (start[1] + cruise) * ramp_s / 2, cruise))
        cruise_s = max(cruise_s - ramp_s, 1e-2)
        t_s, start = self._then(Move(t_s, start, cruise_s, start[0] + cruise * cruise_s, cruise))
        return self._then(Move(t_s, start, ramp_s, pose, rate))

    def _braking(self, t_s: float, start: Floats) -> Move:
        """Stops as soon as is comfortable, or sooner if the limits are near."""
        speed_m_s = self._metres(start[1], start[0, 1])
        duration_s = max(
            SHORTEST_MOVE_S, _PEAK_RAMP * speed_m_s / BRAKING_M_S2, abs(start[1, 2]) / TOP_TURN_RAD_S2
        )
        while True:
            natural = Pose(*(start[0] + start[1] * duration_s / 2))
            if duration_s <= SHORTEST_MOVE_S or self._keep_out.allows(natural):
                break
            duration_s *= 0.8
        pose = self._allowed(start, natural)
        shift_m = self._metres(pose - natural, natural.elevation)
        duration_s = max(duration_s, math.sqrt(_PEAK_ACCELERATION * shift_m / BRAKING_M_S2))
        return Move(t_s, start, duration_s, pose, STILL)
