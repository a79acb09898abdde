"""The winch node's own safety: limits on every set-point, and a way down without camera or controller."""

import math

import numpy as np
from msgspec.structs import replace

from kitepilot.control.blind_descent import BlindDescent, Parachute
from kitepilot.messages import LINES, Floats, Four, Setpoint, WinchReading
from kitepilot.rig import Rig

SILENCE_S = 0.15
CARRY_S = 0.04  # a set-point's speeds are trusted for this long, and then the drums wait
LEAST_BLIND_S = 0.5  # long enough for the controller to hear of a stop before it may steer again
LONGEST_STEP_S = 0.02  # a node that stalled does not make up for it in one jump
RELIEF_M_S_N = 0.05  # paying out, for each newton too many on the hardest-pulled line
RECOVERY_M_S, RECOVERY_SHARE = 0.15, 0.8  # hauling that back, once the pull is below this share of the limit


class WinchGuard:
    """While it takes a kite down its set-points say `airborne`; the node must outlive that."""

    def __init__(self, rig: Rig) -> None:
        self._winch, self._parachute = rig.winch, Parachute(rig)
        self._reaches_m = np.array([rig.winch.reach_m(line) for line in range(len(LINES))])
        self.reset()

    def reset(self) -> None:
        self.blind = False
        self._last: Setpoint | None = None
        self._descent: BlindDescent | None = None
        self._squaring = False
        self._sent_m = self._wanted_m = np.zeros(len(LINES))
        self._t_s = self._heard_s = self._blind_s = self._relief_m = 0.0

    def step(self, reading: WinchReading, setpoint: Setpoint | None, stop: bool = False) -> Setpoint | None:
        """`setpoint` is None when no new one came. Nothing is returned until the first."""
        if setpoint is not None and self._believes(setpoint, reading.t_s):
            if self._last is None:
                self._t_s = reading.t_s - LONGEST_STEP_S
            if self._last is None or self._descent:  # drives that were cut off did not follow the descent
                self._sent_m = np.array(reading.payout_m)
            self._last, self._heard_s, self._descent, self.blind = setpoint, reading.t_s, None, False
        if (last := self._last) is None:
            return None
        stop = stop or (setpoint is not None and setpoint.stop)
        if not self.blind and (stop or reading.t_s - self._heard_s > SILENCE_S):
            self._take_over(last, reading)

        t_s = max(self._t_s, reading.t_s, reading.t_s if self.blind else last.t_s)
        dt_s, self._t_s = min(t_s - self._t_s, LONGEST_STEP_S), t_s
        payout_m, speed_m_s = self._descend(dt_s, reading) if self.blind else _carried(last, t_s)
        relief_m_s = self._relieve(dt_s, reading, self._winch.travel_m - max(payout_m))
        payouts, speeds = self._limited(dt_s, payout_m + self._relief_m, speed_m_s + relief_m_s)
        squaring = self._squaring and t_s < self._blind_s + LEAST_BLIND_S
        airborne = self._descending or squaring if self.blind else last.airborne
        return replace(last, t_s=t_s, payout_m=payouts, speed_m_s=speeds, airborne=airborne, stop=self.blind)

    @property
    def _descending(self) -> bool:
        return self._descent is not None and not self._descent.over

    def _believes(self, setpoint: Setpoint, t_s: float) -> bool:
        numbers = *setpoint.payout_m, *setpoint.speed_m_s, *setpoint.square_payout_m, *setpoint.pose
        if not (abs(t_s - setpoint.t_s) <= SILENCE_S and math.isfinite(sum(numbers))):
            return False
        if not self.blind:
            return True
        return not (
            setpoint.airborne or setpoint.stop or self._descending or t_s < self._blind_s + LEAST_BLIND_S
        )

    def _take_over(self, last: Setpoint, reading: WinchReading) -> None:
        self.blind, self._blind_s = True, reading.t_s
        self._wanted_m = self._sent_m - self._relief_m
        # Just before a launch and just after a landing, sails left as they are would lift the kite.
        self._squaring = not (last.airborne or last.stop) and _lifts(last)
        if last.airborne:
            self._descent = BlindDescent(self._parachute, last, self._wanted_m, reading)
        elif self._squaring:
            self._wanted_m = np.array(last.square_payout_m)

    def _descend(self, dt_s: float, reading: WinchReading) -> tuple[Floats, Floats]:
        before_m = self._wanted_m
        if self._descent is None or not dt_s:
            return before_m, np.zeros(len(LINES))
        self._wanted_m = self._descent.step(dt_s, reading)
        return self._wanted_m, (self._wanted_m - before_m) / dt_s

    def _relieve(self, dt_s: float, reading: WinchReading, room_m: float) -> float:
        """Lets all four out together, which leaves the sails as they are. Returns how fast."""
        hardest_n, limit_n, before_m = max(reading.tension_n), self._winch.max_tension_n, self._relief_m
        if reading.link_ok and hardest_n > limit_n:
            self._relief_m += dt_s * RELIEF_M_S_N * (hardest_n - limit_n)
        elif hardest_n < RECOVERY_SHARE * limit_n and (self._descending or not self.blind):
            self._relief_m -= dt_s * RECOVERY_M_S
        self._relief_m = max(0.0, min(self._relief_m, room_m))
        return (self._relief_m - before_m) / dt_s if dt_s else 0.0

    def _limited(self, dt_s: float, payout_m: Floats, speed_m_s: Floats) -> tuple[Four, Four]:
        """The four give way together where they can, since their differences are what steers."""
        travel_m, top_m_s = self._winch.travel_m, self._winch.max_speed_m_s
        out_m = self._reaches_m if self._descent and self._descent.flagging_out else travel_m
        shift_m = max(0.0, -travel_m - min(payout_m)) - max(0.0, max(payout_m - out_m))
        inside_m = np.clip(payout_m + shift_m, -travel_m, out_m)
        sent_m = self._sent_m = self._sent_m + _within(inside_m - self._sent_m, top_m_s * dt_s)
        ahead_m = np.clip(sent_m + CARRY_S / 2 * _within(speed_m_s, top_m_s), -travel_m, out_m)
        a, b, c, d = sent_m.tolist()
        e, f, g, h = _within((ahead_m - sent_m) / (CARRY_S / 2), top_m_s).tolist()
        return (a, b, c, d), (e, f, g, h)


def _lifts(setpoint: Setpoint) -> bool:
    """Whether the sails are pitched towards the sky, whichever way up the kite stands."""
    top_left, top_right, bottom_left, bottom_right = np.subtract(setpoint.payout_m, setpoint.square_payout_m)
    return bool((bottom_left + bottom_right - top_left - top_right) * math.cos(setpoint.pose.roll) > 0)


def _carried(setpoint: Setpoint, t_s: float) -> tuple[Floats, Floats]:
    age_s, speed_m_s = t_s - setpoint.t_s, np.array(setpoint.speed_m_s)
    return setpoint.payout_m + min(age_s, CARRY_S) * speed_m_s, speed_m_s * (age_s < CARRY_S)


def _within(values: Floats, limit: float) -> Floats:
    largest = max(map(abs, values.tolist()))
    return values if largest <= limit else values * (limit / largest)
