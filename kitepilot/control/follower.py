"""Explicit model following: RevSim's inverse flies the reference, and feedback closes the difference."""

import math
from typing import NamedTuple

import numpy as np

from kitepilot.control.feed_forward import NEAR_M, NEAR_RAD, PREVIEW_S, feed_forward
from kitepilot.control.reference import Reference
from kitepilot.control.regulator import (
    COMMAND,
    ERROR,
    RATE_ERROR,
    SIZE,
    TILT,
    TILT_ACCELERATION,
    as_the_kite_sees,
    improve,
    linearise,
)
from kitepilot.control.smoothing import GOAL, SMOOTHING_LAG_S, smooth
from kitepilot.control.trends import Mean
from kitepilot.kernels import kernel
from kitepilot.messages import CONTROL_PERIOD_S, Attitude, Floats, Three
from kitepilot.model.belief import Belief
from kitepilot.model.forms import flying_form
from kitepilot.model.inversion import tilt_limits
from kitepilot.model.revsim import Airframe
from kitepilot.model.vectors import clip
from kitepilot.rig import Rig

# Columns of the follower's own copy of the smoothing: the feedback alone, and the whole command.
FEEDBACK, WHOLE = 0, 3
ROUNDS, FIRST_ROUNDS = 3, 100
BUSY_MEMORY_S, MOST_BUSY = 0.7, 2.0
RESTART_AFTER_S = 0.1
# Of one line's limit. Beyond this pull on all four, the drums have little torque to spare for quick moves.
STRAINING_SHARE, PEAK_MEMORY_S = 1.3, 2.0
# At the end of the sails' force the inverse leaps about, and would flog the lines. So all is slower there.
LAG_S_PER_M_S2, MOST_LAG_S, CALMING_M_S2 = 0.3, 0.3, 0.6
MOST_SHORTFALL_M_S2, SHORTFALL_MEMORY_S = 3.0, 0.7
# The gains are for sails that are alike, and tilted less than they are. In a turn or a slide one sail can
# pass the peak of its push, and gains worked out there would hold it on the wrong side.
DESIGN_TILT_SHARE = 0.6
MOST_OPPOSITE = math.radians(14)
DELAY_MEMORY_S, MOST_DELAY_S = 10.0, 0.12
STATED_DELAY_WEIGHT = 0.02  # rad²/s: about a second of hovering


class Gains(NamedTuple):
    """What the regulator trades: each is the size of something that it dislikes as much as each other."""

    position_m: float = 0.016
    roll_rad: float = 0.022
    tilt_rad: float = 0.045
    tilt_rad_s2: float = 13.0  # in a good breeze; jerking a sail slackens its lines
    light_power: float = 1.3  # of the pull, with which that shrinks in a light wind
    slack_power: float = 1.0  # a light wind cannot afford precision: position matters less by this power
    command_rad: float = 0.3
    busy_rad_s: float = 0.6  # sails that move this fast get their commands late, so roll matters less


@kernel
def _weights(gains: Gains, authority: float, busy: float) -> Floats:
    weights = np.zeros(SIZE)
    jerking = gains.tilt_rad_s2 * min(authority, 1.0) ** gains.light_power
    position_m = gains.position_m / min(authority, 1.0) ** gains.slack_power
    roll_rad = gains.roll_rad * (1 + min(busy, MOST_BUSY))
    for axis in range(3):
        weights[ERROR + axis] = (position_m if axis < 2 else roll_rad) ** -2
        weights[TILT + axis] = gains.tilt_rad**-2
        weights[TILT_ACCELERATION + axis] = jerking**-2
        weights[COMMAND + axis] = gains.command_rad**-2
    return weights


@kernel
def _errors(
    airframe: Airframe, state: Floats, now: Floats, motion: Floats, slopes: Floats, delay_s: float
) -> Floats:
    """The regulator's states, as they will be when the drums hear of them."""
    off = as_the_kite_sees(
        airframe, state, (state[0] - now[0, 0], state[1] - now[0, 1], state[2] - now[0, 2])
    )
    drift = as_the_kite_sees(
        airframe, state, (state[3] - now[1, 0], state[4] - now[1, 1], state[5] - now[1, 2])
    )
    errors = np.zeros(COMMAND)
    for axis in range(3):
        # From far off, the kite closes no faster than it could stop.
        far = math.hypot(off[0], off[1]) / NEAR_M if axis < 2 else abs(off[2]) / NEAR_RAD
        errors[ERROR + axis], errors[RATE_ERROR + axis] = off[axis] / math.sqrt(max(far, 1.0)), drift[axis]
        for order in range(GOAL):
            errors[TILT + 3 * order + axis] = motion[order, FEEDBACK + axis]
    coming = errors.copy()
    for axis in range(3):
        errors[TILT + axis] -= motion[1, FEEDBACK + axis] * delay_s / 2
    for axis in range(3):
        acceleration = 0.0
        for index in range(COMMAND):
            acceleration += slopes[RATE_ERROR + axis, index] * errors[index]
        coming[ERROR + axis] += (drift[axis] + acceleration * delay_s / 2) * delay_s
        coming[RATE_ERROR + axis] += acceleration * delay_s
    return coming


@kernel
def _within_limits(airframe: Airframe, state: Floats, wanted: Three) -> Three:
    """Roll comes first: the pitch that both sails share gives way to their difference."""
    low, high = tilt_limits(airframe, state)
    most = min(MOST_OPPOSITE, (high[1] - low[1]) / 2)
    opposite = clip((wanted[1] - wanted[2]) / 2, -most, most)
    pitch = clip((wanted[1] + wanted[2]) / 2, low[1] + abs(opposite), high[1] - abs(opposite))
    return clip(wanted[0], low[0], high[0]), pitch + opposite, pitch - opposite


@kernel
def _follow(
    airframe: Airframe,
    gains: Gains,
    state: Floats,
    attitude: Attitude,
    now: Floats,
    ahead: Floats,
    later: Floats,
    motion: Floats,
    cost_to_go: Floats,
    authority: float,
    busy: float,
    bias_rate_m_s: float,
    delay_s: float,
    rounds: int,
    trim: Floats,
    kept: float,
) -> tuple[Attitude, float]:
    slopes, feedback_gains = np.empty((SIZE, SIZE)), np.empty((3, COMMAND))
    yaw, left, right = _within_limits(airframe, state, (attitude[0], attitude[1], attitude[2]))
    pitch = DESIGN_TILT_SHARE * (left + right) / 2
    linearise(airframe, state, (DESIGN_TILT_SHARE * yaw, pitch, pitch), slopes)
    improve(slopes, _weights(gains, authority, busy), cost_to_go, feedback_gains, rounds)
    ideal, shortfall_m_s2 = feed_forward(airframe, state, attitude, now, ahead, later, bias_rate_m_s)
    errors, command = _errors(airframe, state, now, motion, slopes, delay_s), np.zeros(3)
    for k in range(3):
        trim[k] = ideal[k] + kept * (trim[k] - ideal[k]) if kept else ideal[k]
        command[k] = trim[k]
        for index in range(COMMAND):
            command[k] -= feedback_gains[k, index] * errors[index]
    possible = _within_limits(airframe, state, (command[0], command[1], command[2]))
    for k in range(3):
        motion[GOAL, FEEDBACK + k], motion[GOAL, WHOLE + k] = possible[k] - trim[k], possible[k]
    return Attitude(possible[0], possible[1], possible[2]), shortfall_m_s2


@kernel
def _measure_delay(motion: Floats, attitude: Attitude, sums: Floats, dt_s: float) -> None:
    """A sail that trails its command by some angle, at some rate, is late by the one over the other."""
    smooth(motion, dt_s)
    sums[0] -= sums[0] * dt_s / DELAY_MEMORY_S
    sums[1] -= sums[1] * dt_s / DELAY_MEMORY_S
    for k in range(3):
        rate = clip(motion[1, WHOLE + k], -0.5, 0.5)
        sums[0] += (motion[0, WHOLE + k] - attitude[k]) * rate * dt_s
        sums[1] += motion[1, WHOLE + k] * rate * dt_s


class ModelFollower:
    def __init__(self, rig: Rig, gains: Gains | None = None) -> None:
        self._airframe, self._gains = flying_form(rig)[0], gains or Gains()
        self._motion, self._cost_to_go = np.zeros((GOAL + 1, 6)), np.zeros((SIZE, SIZE))
        self._stated_delay_s, self._delay_sums = rig.winch.delay_s, np.zeros(2)
        self._t_s, self._busy = -math.inf, 0.0
        self._trim, self._shortfall = np.zeros(3), Mean(SHORTFALL_MEMORY_S)
        self._straining_n, self._peak_pull_n = STRAINING_SHARE * rig.winch.max_tension_n, 0.0
        self.shortfall_m_s2 = 0.0  # what the reference needs and the wind cannot give

    @property
    def delay_s(self) -> float:
        """Of the drives: as the rig states it, until the sails have moved enough to measure it."""
        trailing, moving = self._delay_sums.tolist()
        return min(
            max(
                float(
                    (trailing + STATED_DELAY_WEIGHT * self._stated_delay_s) / (moving + STATED_DELAY_WEIGHT)
                ),
                0.0,
            ),
            MOST_DELAY_S,
        )

    def _softened(self, belief: Belief) -> Gains:
        """Firm gains would bounce the kite on the ground, and in a gale would make the drums slip."""
        gains, strain = self._gains, max(self._peak_pull_n / self._straining_n, 1.0)
        touching = min(max(belief.authority, 1.0), 3.0) ** 1.5 if belief.near_ground else 1.0
        return gains._replace(
            position_m=gains.position_m * touching * strain**2,
            roll_rad=gains.roll_rad * touching * strain,
            tilt_rad_s2=gains.tilt_rad_s2 / strain**2 / (1 + self._shortfall.value / CALMING_M_S2),
        )

    def attitude(self, belief: Belief, reference: Reference, bias_rate_m_s: float) -> Attitude:
        estimate, motion = belief.estimate, self._motion
        dt_s, self._t_s = estimate.t_s - self._t_s, estimate.t_s
        if dt_s > RESTART_AFTER_S:
            self._cost_to_go[:] = 0.0
        if dt_s > RESTART_AFTER_S or belief.resting:
            motion[:] = 0.0
            motion[0, WHOLE:], self._shortfall.value, kept = estimate.attitude, 0.0, 0.0
        else:
            _measure_delay(motion, estimate.attitude, self._delay_sums, dt_s)
            busy = sum(rate**2 for rate in motion[1, :WHOLE].tolist()) / 3 / self._gains.busy_rad_s**2
            self._busy += (busy / min(belief.authority, 1.0) - self._busy) * dt_s / BUSY_MEMORY_S
            shortfall_m_s2 = self._shortfall.step(dt_s, min(self.shortfall_m_s2, MOST_SHORTFALL_M_S2))
            lag_s = min(LAG_S_PER_M_S2 * shortfall_m_s2, MOST_LAG_S)
            kept = lag_s / (lag_s + dt_s) if lag_s else 0.0
        self._peak_pull_n = max(estimate.pull_n, self._peak_pull_n * math.exp(-dt_s / PEAK_MEMORY_S))
        delay_s = self.delay_s + CONTROL_PERIOD_S / 2
        now = reference.at(estimate.t_s)
        attitude, self.shortfall_m_s2 = _follow(
            self._airframe,
            self._softened(belief),
            belief.state,
            estimate.attitude,
            now,
            reference.at(estimate.t_s + delay_s + SMOOTHING_LAG_S),
            reference.at(estimate.t_s + delay_s + SMOOTHING_LAG_S + PREVIEW_S),
            motion,
            self._cost_to_go,
            belief.authority,
            self._busy,
            bias_rate_m_s,
            delay_s,
            FIRST_ROUNDS if dt_s > RESTART_AFTER_S else ROUNDS,
            self._trim,
            kept,
        )
        if not math.isfinite(sum(attitude)):  # with no wind to steer by, the cost to go has no bound
            self._t_s, self.shortfall_m_s2 = -math.inf, 0.0
            return estimate.attitude
        return attitude
