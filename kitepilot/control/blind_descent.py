"""Takes a flying kite down with no camera: as a parachute, steered by the feel of its own lines.

A sail's centre of pressure moves towards the oncoming air, so the way the pull is shared among the
lines tells how the kite is moving. Giving way to that turns the sail to face the flow, whichever way
up the kite is. docs/stopping.md has the reasoning and the alternatives.
"""

import math
from collections import deque

import numpy as np

from kitepilot.control.flag_out import flag_out
from kitepilot.messages import LINES, Attitude, Floats, Four, Pose, Setpoint, WinchReading
from kitepilot.model.forms import line_mode_rad_s, square_pull_n_s2_m2
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.model.ground import Terrain
from kitepilot.model.rigging import payouts_for, rigging_of
from kitepilot.model.sail import chord_m
from kitepilot.rig import Rig

SQUARE = Attitude(0.0, 0.0, 0.0)
# Each is for yaw, pitch and opposite pitch.
YIELD = np.array([1.0, 0.5, 0.45])  # radians of tilt for a centre of pressure that has moved all it can
MOST_TILT = np.array([0.4, 0.6, 0.3])
# The drums act as dampers: the lines' stiffness times this. With less they shake, since tension that is read
# from torque holds some of the drum's own acceleration. With more they are late to catch a fast kite.
YIELD_TIME_S = np.array([0.04, 0.017, 0.03])
RING_SHARE = 0.85  # tensions are averaged over this much of the kite's ring on its lines, to keep it quiet
PRESSURE_TRAVEL = 0.46  # of the centre of pressure, over its depth when square
LEAST_PULL_N = 10.0  # below this the drums' friction is most of the reading
PULL_LAG_S = 0.2
HANDOVER_S = 0.04
DITHER_M, DITHER_RAD_S = 0.015, 15.0  # a drum that stands still hides 2 N of pull in its friction

# The last roll is good for a few seconds, in which it tells which way to hold some of the weight.
HELD_WEIGHT = (1.0, 0.4)  # by yaw, and by pitch
ROLL_MEMORY_S = 3.0
# A sail damps motion along its span poorly, so the kite is turned level: upright, if there is room.
TURN_RAD_S, TURN_LAG_S = 2.5, 0.3
RIGHTING_HEIGHT_M, DIVING_HEIGHT_M = 2.5, 7.0  # that it takes from a hover, and from forward flight
RIGHTING_ROLL = math.radians(115)
FORWARD_PITCH = math.radians(6)

DRIFT_DOWN, DRIFT_ACROSS = 0.6, 1.1  # shares of the wind across the line at which the kite drifts
SINK = 2.5  # in airspeeds for each unit of weight over pull
LINGER_S, FADE_S = 3.0, 2.0  # after the reckoned touchdown: go on feeling, then come square
GROUND_YAW = 0.07  # is ignored on the ground, where a side wind would otherwise drag the kite

# A line is taken for broken once it has been this slack for this long, while another pulls.
SLACK_N, SLACK_SHARE, SLACK_S = 1.5, 0.12, 0.3
PULLING_N = 4.0
WRONG_TOP_S = 0.5


class Parachute:
    """What does not change from one descent to the next."""

    def __init__(self, rig: Rig) -> None:
        kite, self.rigging, self.terrain = rig.kite, rigging_of(rig), Terrain(rig)
        outboard_m = np.linspace(0, kite.span_m / 2, 200)
        chords_m = chord_m(kite, outboard_m)
        self.arm_m = float(np.average(outboard_m, weights=chords_m))
        self.depth_m = float(np.mean(chords_m**2) / np.mean(chords_m) / 2)
        self.winch, self._pull_n_s2_m2 = rig.winch, square_pull_n_s2_m2(rig)
        self.weight_n = kite.mass_kg * GRAVITY_M_S2
        self._standoffs_m = np.repeat([rig.bridle.top_standoff_m, rig.bridle.bottom_standoff_m], 2)
        stiffness_n_m = rig.lines.stiffness_n / rig.lines.length_m
        self.damping_nm_s = YIELD_TIME_S * stiffness_n_m * (self.levers_m(SQUARE) ** 2).sum(axis=1)
        self.window_s = RING_SHARE * math.tau / line_mode_rad_s(rig)
        self.payouts(Pose(0.0, 0.0, 0.0), SQUARE)  # compiled now, not in the emergency

    def airspeed_m_s(self, pull_n: float) -> float:
        return math.sqrt(pull_n / self._pull_n_s2_m2)

    def levers_m(self, attitude: Attitude) -> Floats:
        """Times the four tensions: the air's moments in yaw, pitch and opposite pitch."""
        rigging, rightwards = self.rigging, np.array([-1.0, 1.0, -1.0, 1.0])
        depths_m = np.repeat([0.0, rigging.height_m], 2) + self._standoffs_m * np.tan(attitude[1:] * 2)
        pitch_m = depths_m - self.depth_m
        return np.array([-rightwards * rigging.spar_spacing_m / 2, pitch_m, -rightwards * pitch_m])

    def payouts(self, pose: Pose, attitude: Attitude) -> Floats:
        return np.array(
            payouts_for(self.rigging, Pose(*map(float, pose)), Attitude(*map(float, attitude)), 0.0)
        )


class BlindDescent:
    """One descent, from the controller's last set-point and the drums' payouts then."""

    def __init__(self, parachute: Parachute, last: Setpoint, payout_m: Floats, reading: WinchReading) -> None:
        self._parachute, self._pose = parachute, last.pose
        self._offset_m = last.square_payout_m - parachute.payouts(last.pose, SQUARE)
        self._handover_m = payout_m - last.square_payout_m
        self._pull_n = sum(reading.tension_n)
        self._tilt, self._attitude = np.zeros(3), SQUARE
        self._age_s = self._down_s = 0.0
        pitch = (self._handover_m[2:] - self._handover_m[:2]).mean() / parachute.rigging.height_m
        self._level = _level_roll(last.pose.roll, parachute.terrain.height_m(last.pose), pitch)
        self._turn_rad_s = 0.0
        self._slack_s = np.zeros(len(LINES))
        # A controller that knows of a broken line says so, by asking for these very payouts as it stops.
        asked = any(last.payout_m == flag_out(parachute.winch, line) for line in range(len(LINES)))
        self._flag_out_m: Four | None = last.payout_m if asked and last.stop else None
        self._recent: deque[WinchReading] = deque()

    @property
    def over(self) -> bool:
        return self._down_s >= LINGER_S + FADE_S

    @property
    def flagging_out(self) -> bool:
        return self._flag_out_m is not None

    def step(self, dt_s: float, reading: WinchReading) -> Floats:
        """The payouts. Once it is over they hold the sails square, which lifts no kite either way up."""
        self._age_s += dt_s
        self._pull_n += (sum(reading.tension_n) - self._pull_n) * dt_s / (dt_s + PULL_LAG_S)
        pull_n = max(self._pull_n, LEAST_PULL_N)
        self._reckon(dt_s, pull_n)
        tension_n = self._averaged(reading)
        lost = self._find_lost_line(dt_s, tension_n, reading)
        if self._flag_out_m is None and lost is not None:
            self._flag_out_m = flag_out(self._parachute.winch, lost, bool(reading.faults[lost]))
            self._slack_s[:] = 0.0
        if self._flag_out_m is not None:
            top = int(np.argmin(self._flag_out_m))
            if self._slack_s[top] > WRONG_TOP_S and not any(reading.faults):  # so it is the broken one
                self._flag_out_m, self._slack_s[:] = flag_out(self._parachute.winch, top), 0.0
            return np.array(self._flag_out_m)
        self._give_way(dt_s, pull_n, tension_n)
        feeling = min(1.0, max(0.0, (LINGER_S + FADE_S - self._down_s) / FADE_S))
        # Yaw stays awake: it lifts no level kite, and stops one on its leading edge from skating away.
        yaw, pitch, opposite = (1.0, feeling, feeling) * self._tilt + feeling * self._steering(pull_n)
        if self._down_s:
            yaw -= max(-GROUND_YAW, min(GROUND_YAW, yaw))
        self._attitude = Attitude(yaw, pitch + opposite, pitch - opposite)
        early = self._age_s / HANDOVER_S
        left_m: Floats = self._offset_m + self._handover_m * (1 + early) * math.exp(-early)
        dither_m = feeling * DITHER_M * math.sin(DITHER_RAD_S * self._age_s)
        return self._parachute.payouts(self._pose, self._attitude) + left_m + dither_m

    def _reckon(self, dt_s: float, pull_n: float) -> None:
        """Where the kite probably is. As the fairleads lie apart, the square payouts depend on it."""
        parachute, (azimuth, elevation, roll) = self._parachute, self._pose
        if elevation <= parachute.terrain.elevation(azimuth, 0.0):
            self._down_s, self._turn_rad_s = self._down_s + dt_s, 0.0
            return
        step = dt_s * parachute.airspeed_m_s(pull_n) / parachute.rigging.neutral_range_m
        elevation -= step * (DRIFT_DOWN * _slope(max(elevation, 0.0)) + SINK * parachute.weight_n / pull_n)
        self._turn_rad_s = max(-TURN_RAD_S, min(TURN_RAD_S, (self._level - roll) / TURN_LAG_S))
        self._pose = Pose(
            azimuth - step * DRIFT_ACROSS * _slope(azimuth), elevation, roll + dt_s * self._turn_rad_s
        )

    def _give_way(self, dt_s: float, pull_n: float, tension_n: Floats) -> None:
        parachute = self._parachute
        moments_nm = parachute.levers_m(self._attitude) @ tension_n
        spring_nm = pull_n * PRESSURE_TRAVEL * parachute.depth_m / YIELD
        tilt = self._tilt + dt_s * (moments_nm - spring_nm * self._tilt) / (
            parachute.damping_nm_s + dt_s * spring_nm
        )
        self._tilt = np.clip(tilt, -MOST_TILT, MOST_TILT)

    def _find_lost_line(self, dt_s: float, tension_n: Floats, reading: WinchReading) -> int | None:
        if self._down_s or not reading.link_ok:
            return None
        hardest_n = tension_n.max()
        slack = tension_n < min(SLACK_N, SLACK_SHARE * hardest_n)
        self._slack_s = (self._slack_s + dt_s * (hardest_n > PULLING_N)) * slack
        lost = [line for line, fault in enumerate(reading.faults) if fault or self._slack_s[line] > SLACK_S]
        return lost[0] if len({line % 2 for line in lost}) == 1 else None

    def _averaged(self, reading: WinchReading) -> Floats:
        self._recent.append(reading)
        while self._recent[0].t_s <= reading.t_s - self._parachute.window_s:
            self._recent.popleft()
        tension_n: Floats = np.add.reduce([recent.tension_n for recent in self._recent]) / len(self._recent)
        return tension_n

    def _steering(self, pull_n: float) -> Floats:
        """What the reckoned roll allows: holding up some of the weight, and turning level."""
        parachute, roll = self._parachute, self._pose.roll
        tilt = parachute.weight_n / pull_n * math.exp(-self._age_s / ROLL_MEMORY_S)
        # Each sail then settles at the speed at which its yielding undoes this tilt.
        turn = YIELD[2] * self._turn_rad_s * parachute.arm_m / parachute.airspeed_m_s(pull_n)
        return np.array(
            [-HELD_WEIGHT[0] * tilt * math.sin(roll), HELD_WEIGHT[1] * tilt * math.cos(roll), turn]
        )


def _level_roll(roll: float, height_m: float, pitch: float) -> float:
    needed_m = DIVING_HEIGHT_M if pitch > FORWARD_PITCH else RIGHTING_HEIGHT_M
    righting = height_m > needed_m or math.cos(roll) > math.cos(RIGHTING_ROLL)
    return roll - math.remainder(roll, math.tau if righting else math.pi)


def _slope(angle: float) -> float:
    """The wind across the line over that along it, kept finite at the window's edge."""
    return math.tan(max(-1.0, min(1.0, angle)))
