"""The hands on the handles: follows the reference, rests the kite on the ground, or lets a person fly."""

import math

from kitepilot.control.bias import Bias
from kitepilot.control.crippled import Snag
from kitepilot.control.follower import Gains, ModelFollower
from kitepilot.control.footing import level_roll
from kitepilot.control.held_handles import HeldHandles
from kitepilot.control.laws import LAWS, Law
from kitepilot.control.mapping import HandleMapping
from kitepilot.control.reference import Reference
from kitepilot.control.stability import StabilityAutopilot
from kitepilot.control.trends import Mean
from kitepilot.messages import Attitude, Handles, Setpoint, WinchReading
from kitepilot.model.belief import Belief
from kitepilot.model.handles import attitude_of, handles_for, stability_angle
from kitepilot.rig import Rig

RESTING_LEAN = math.radians(14)  # more than any likely trim, so the wind presses the kite down
LEANING_RAD_S, STANDING_RAD_S = 0.8, 1.6
# Of the sail's height, per radian that it stands up. Grass holds its feet, and the brakes would go slack.
TUG_SHARE = 0.3
PRESSING_RAD_S, PRESSING_S = 0.07, 0.3
LATELY_S = 0.1
SIDELONG = math.radians(45)  # from downwind; beyond it the wind would slide square sails along the ground
CARRYING_TILT = 0.08  # in a good breeze
# Slow enough for a rig with 50 ms of delay that nobody has measured yet.
GENTLE_GAINS = Gains(position_m=0.06, roll_rad=0.04)


class Pilot:
    """Each step is one of `follow`, `rest`, `stand_up` and `by_hand`; any may come after any other."""

    def __init__(self, rig: Rig, law: Law | None = None) -> None:
        self.law = law or LAWS[rig.control.controller](rig)
        self._gentle_law, self.gentle = ModelFollower(rig, GENTLE_GAINS), False
        self.handles = Handles(0.0, 0.0, 0.0, 0.0, 0.0)
        self._mapping, self._bias = HandleMapping(rig), Bias(rig)
        self.leaning, self._rested_s, self._landed_yaw = False, math.inf, 0.0
        self._tug_m_rad = TUG_SHARE * rig.kite.height_m
        self.held_line: tuple[int, float] | None = None  # one that is caught, and at what payout
        self._snag: Snag | None = None
        self._held: HeldHandles | None = None
        self._lately = [Mean(LATELY_S, None) for _ in Attitude._fields]

    def take_over(self, belief: Belief) -> None:
        """Picks up the handles as the drums stand."""
        estimate, self._bias.bias_m, self._held = belief.estimate, belief.bias_m, None
        self.handles = handles_for(estimate.attitude, estimate.pose, estimate.pose.roll, belief.bias_m)
        self._landed_yaw = 0.0
        self._mapping.start_from(belief)

    def follow(self, dt_s: float, belief: Belief, reading: WinchReading, reference: Reference) -> Setpoint:
        law, self._rested_s = self._gentle_law if self.gentle else self.law, 0.0
        attitude = law.attitude(belief, reference, self._mapping.bias_rate_m_s)
        bias_m = self._bias.step(dt_s, max(reading.tension_n), law.shortfall_m_s2)
        return self._set(dt_s, belief, attitude, bias_m, airborne=True)

    def rest(self, dt_s: float, belief: Belief, tug_m: float = 0.0) -> Setpoint:
        """Leans the sails towards the ground, whichever way up they are."""
        if self._rested_s == 0:
            self._let_go(belief)
        roll, self._rested_s = belief.estimate.pose.roll, self._rested_s + dt_s
        pitch = -RESTING_LEAN * math.cos(roll)
        # A kite that has only just touched may stand on one tip, and a hard press would slam the other down.
        rate_rad_s = PRESSING_RAD_S * (1 + (self._rested_s / PRESSING_S) ** 2) / belief.authority
        goal = Attitude(self._bracing_yaw(belief) + RESTING_LEAN * math.sin(roll), pitch, pitch)
        attitude = self._lean(dt_s, belief, goal, min(rate_rad_s, LEANING_RAD_S))
        return self._set(dt_s, belief, attitude, self._bias.bias_m - tug_m, airborne=False)

    def stand_up(self, dt_s: float, belief: Belief, reference: Reference) -> Setpoint:
        """Brings a resting kite's sails to where they would just lift it; `leaning` until they are there."""
        pose, goal = belief.estimate.pose, self.law.attitude(belief, reference, 0.0)
        before, attitude = attitude_of(self.handles, pose), self._lean(dt_s, belief, goal, STANDING_RAD_S)
        if math.cos(pose.roll) > 0:
            self._bias.haul(self._tug_m_rad * (sum(attitude[1:]) - sum(before[1:])) / 2)
        return self._set(dt_s, belief, attitude, self._bias.bias_m, airborne=False)

    def by_hand(self, dt_s: float, belief: Belief, movement: Handles, stabilised: bool) -> Setpoint:
        if self._held is None:
            # As the sails have lately stood. Frozen in a brief, sharp correction, they would throw the kite.
            lately = Attitude(*(angle.value for angle in self._lately))
            standing = handles_for(lately, belief.estimate.pose, self.handles.roll, belief.bias_m)
            self._held = HeldHandles(standing, movement)
        self._remember(dt_s, belief)
        self.handles = self._held.step(dt_s, movement, belief.estimate.pose, stabilised)
        self._bias.bias_m = belief.bias_m
        return self._mapping.step(dt_s, self.handles, belief, airborne=True)

    def _remember(self, dt_s: float, belief: Belief) -> None:
        for mean, angle in zip(self._lately, belief.estimate.attitude, strict=True):
            mean.step(dt_s, angle)

    def _let_go(self, belief: Belief) -> None:
        """At once the sails cease to roll the kite, and carry less than its weight."""
        pose, (yaw, left, right) = belief.estimate.pose, belief.estimate.trim
        _, now_left, now_right = belief.estimate.attitude
        upright = math.cos(pose.roll)
        lifting = min(upright * (now_left + now_right + left + right) / 2, CARRYING_TILT / belief.authority)
        self._landed_yaw = self._lately[0].value
        yaw = self._bracing_yaw(belief) or -yaw
        attitude = Attitude(yaw, upright * lifting - left, upright * lifting - right)
        self.handles = handles_for(attitude, pose, self.handles.roll, self.handles.bias_m)

    def _bracing_yaw(self, belief: Belief) -> float:
        """A kite that stands far to one side keeps the yaw that held it there."""
        pose, wind = belief.estimate.pose, belief.estimate.mean_wind_azimuth
        braced = abs(pose.azimuth - wind) > SIDELONG and level_roll(pose.roll) is not None
        return self._landed_yaw if braced else 0.0

    def _lean(self, dt_s: float, belief: Belief, goal: Attitude, rate_rad_s: float) -> Attitude:
        now, most = attitude_of(self.handles, belief.estimate.pose), rate_rad_s * dt_s
        self.leaning = max(abs(b - a) for a, b in zip(now, goal, strict=True)) > 3 * most
        return Attitude(*(a + min(max(b - a, -most), most) for a, b in zip(now, goal, strict=True)))

    def _set(
        self, dt_s: float, belief: Belief, attitude: Attitude, bias_m: float, airborne: bool
    ) -> Setpoint:
        pose, self._held = belief.estimate.pose, None
        self._remember(dt_s, belief)
        roll = StabilityAutopilot(self.handles.roll).step(dt_s, stability_angle(self.handles, pose))
        self.handles = handles_for(attitude, pose, roll, bias_m)
        setpoint = self._mapping.step(dt_s, self.handles, belief, airborne)
        if self.held_line is None:
            self._snag = None
            return setpoint
        self._snag = self._snag or Snag(setpoint, *self.held_line)
        return self._snag.steer_round(setpoint, *self.held_line)
