"""One time step of four moteus drives: control law, motor, drum, end stops and heat.

Turns and torque are positive hauling in, as the drives count them.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kitepilot.kernels import kernel
from kitepilot.messages import Floats

STOPPED, FAULT, POSITION, TIMED_OUT, DAMPING, BRAKE = 0, 1, 10, 11, 12, 15
OVER_TEMPERATURE, OUTSIDE_LIMITS, UNDER_VOLTAGE = 38, 39, 40
SPEED_LIMITER, VOLTAGE_LIMITER, CURRENT_LIMITER = 96, 98, 99
HEAT_LIMITER, TORQUE_LIMITER, BOUND_LIMITER = 100, 102, 103
SPEED_DERATE_REV_S = 2.0

# An mj5208 on a moteus-r4.11, from the maker's figures.
INERTIA_NM_S2_REV = 5.6e-5 * math.tau
FRICTION_NM = 0.0129
VISCOUS_NM_S_REV = 0.000147
WINDING_NM_S_REV = 0.064  # torque that the back EMF takes away, and so the shorted brake's too
NO_LOAD_REV_S_V = 304 / 60
TORQUE_NM_A = 0.0273
SATURATION_A = 22.5
SATURATION_COST = 0.42  # extra current for each ampere's worth of torque above that
WINDING_OHM = 0.047
HEAT_CAPACITY_J_K = 165.0
DERATE_C, CEILING_C = 70.0, 80.0
MIN_SUPPLY_V = 10.0

BEAD_N_M, TETHER_N_M = 50000.0, 3000.0
STOP_DAMPING_S = 0.01
# What a driver that takes inertia and drag out of the torque gets wrong.
KNOWN_INERTIA = 0.93
CREEP_REV_S = 0.5
SENSING_LAG_S = 0.01

_COMMAND = "target_rev target_rev_s feedforward_nm kp_scale kd_scale cap_nm watchdog_s limit_rev_s"
_COMMAND += " limit_rev_s2 low_rev high_rev"
_SETTINGS = "kp kd timeout_cap_nm max_current_a max_rev_s stored_low_rev stored_high_rev stored_rev_s2"
_BUILD = "turn_m friction_scale force_scale lag_s bead_m tether_m ambient_c cooling_k_w"
_STATE = "position_rev velocity_rev_s torque_nm control_rev control_rev_s temperature_c load_nm used_j"
COMMAND_FIELDS, SETTING_FIELDS = _COMMAND.split(), _SETTINGS.split()
DRIVE = np.dtype(
    [(name, np.float64) for name in f"{_COMMAND} {_SETTINGS} {_BUILD} {_STATE} power_w volts".split()]
    + [(name, np.int64) for name in ("mode", "code", "timeout_mode")]
)


@kernel
def _clip(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


@kernel
def _plan(drive: Any, dt_s: float) -> None:
    """Moves the control position after the target, within the limits of speed, acceleration and travel."""
    wanted_rev_s = drive.target_rev_s
    if not math.isnan(drive.target_rev):
        gap_rev = drive.target_rev - drive.control_rev
        if math.isinf(drive.limit_rev_s) and math.isinf(drive.limit_rev_s2):
            drive.control_rev, drive.target_rev = drive.target_rev, math.nan
        elif gap_rev != 0:
            wanted_rev_s += _clip(gap_rev / dt_s, _stopping_speed(abs(gap_rev), drive.limit_rev_s2, dt_s))
        drive.target_rev += drive.target_rev_s * dt_s
    wanted_rev_s = _clip(wanted_rev_s, drive.limit_rev_s)
    drive.control_rev_s += _clip(wanted_rev_s - drive.control_rev_s, drive.limit_rev_s2 * dt_s)
    drive.control_rev += drive.control_rev_s * dt_s
    if not drive.low_rev <= drive.control_rev <= drive.high_rev:
        drive.control_rev = max(drive.low_rev, min(drive.high_rev, drive.control_rev))
        drive.control_rev_s = 0.0
        drive.code = BOUND_LIMITER


@kernel
def _stopping_speed(gap: float, acceleration: float, dt_s: float) -> float:
    """From which steps of `dt_s` can still stop within the gap."""
    if math.isinf(acceleration):
        return math.inf
    half_step = acceleration * dt_s / 2
    return math.sqrt(half_step * half_step + 2 * acceleration * gap) - half_step


@kernel
def _watch(drive: Any, dt_s: float) -> None:
    if drive.mode == POSITION:
        drive.watchdog_s -= dt_s
        if drive.watchdog_s <= 0:  # never, for NaN
            drive.mode = TIMED_OUT
            drive.target_rev, drive.target_rev_s, drive.feedforward_nm = math.nan, 0.0, 0.0
            if drive.timeout_mode == POSITION:  # nothing of the last command is kept
                drive.kp_scale, drive.kd_scale, drive.cap_nm = 1.0, 1.0, math.inf
                drive.low_rev, drive.high_rev = drive.stored_low_rev, drive.stored_high_rev
                drive.limit_rev_s2 = drive.stored_rev_s2
    if drive.mode != FAULT:
        drive.code = 0
    if drive.mode > FAULT and drive.temperature_c > CEILING_C:
        drive.mode, drive.code = FAULT, OVER_TEMPERATURE
    if drive.mode > FAULT and drive.volts < MIN_SUPPLY_V:
        drive.mode, drive.code = FAULT, UNDER_VOLTAGE


@kernel
def _limited(drive: Any, torque_nm: float, limit_nm: float, code: int) -> float:
    if abs(torque_nm) > limit_nm:
        drive.code = code
    return _clip(torque_nm, limit_nm)


@kernel
def _torque(drive: Any, dt_s: float) -> float:
    mode = drive.timeout_mode if drive.mode == TIMED_OUT else drive.mode
    if mode == BRAKE:
        return float(-WINDING_NM_S_REV * drive.velocity_rev_s)
    if mode == POSITION:
        torque_nm = drive.kp * drive.kp_scale * (drive.control_rev - drive.position_rev)
        _plan(drive, dt_s)
        torque_nm += drive.kd * drive.kd_scale * (drive.control_rev_s - drive.velocity_rev_s)
        torque_nm += drive.feedforward_nm
    elif mode == DAMPING:
        torque_nm = -drive.kd * drive.kd_scale * drive.velocity_rev_s
    else:
        return 0.0
    excess_a = max(0.0, drive.max_current_a - SATURATION_A)
    most_nm = TORQUE_NM_A * (drive.max_current_a - excess_a * SATURATION_COST / (1 + SATURATION_COST))
    cool = (CEILING_C - drive.temperature_c) / (CEILING_C - DERATE_C)
    spare_rev_s = NO_LOAD_REV_S_V * drive.volts - math.copysign(1.0, torque_nm) * drive.velocity_rev_s
    cap_nm = drive.timeout_cap_nm if mode == DAMPING else drive.cap_nm
    torque_nm = _limited(drive, torque_nm, cap_nm, TORQUE_LIMITER)
    torque_nm = _limited(drive, torque_nm, most_nm, CURRENT_LIMITER)
    torque_nm = _limited(drive, torque_nm, most_nm * max(0.0, cool), HEAT_LIMITER)
    slow = 1 + (drive.max_rev_s - math.copysign(1.0, torque_nm) * drive.velocity_rev_s) / SPEED_DERATE_REV_S
    torque_nm = _limited(drive, torque_nm, most_nm * max(0.0, slow), SPEED_LIMITER)
    return _limited(drive, torque_nm, WINDING_NM_S_REV * max(0.0, spare_rev_s), VOLTAGE_LIMITER)


@kernel
def _end_stops_n(drive: Any, payout_m: float, speed_m_s: float) -> float:
    """The bead's or the tether's force on the line, positive outwards."""
    if payout_m < -drive.bead_m:
        return float(BEAD_N_M * max(0.0, -drive.bead_m - payout_m - STOP_DAMPING_S / 2 * speed_m_s))
    if payout_m > drive.tether_m:
        return float(-TETHER_N_M * max(0.0, payout_m - drive.tether_m + STOP_DAMPING_S * speed_m_s))
    return 0.0


@kernel
def _turn(drive: Any, line_nm: float, dt_s: float) -> None:
    before_rev_s = drive.velocity_rev_s
    drag_nm = drive.friction_scale * VISCOUS_NM_S_REV * before_rev_s
    per_nm = dt_s / INERTIA_NM_S2_REV
    free_rev_s = before_rev_s + (drive.force_scale * drive.torque_nm - line_nm - drag_nm) * per_nm
    drive.velocity_rev_s = free_rev_s - _clip(free_rev_s, drive.friction_scale * FRICTION_NM * per_nm)
    drive.position_rev += drive.velocity_rev_s * dt_s

    known_nm = KNOWN_INERTIA * (drive.velocity_rev_s - before_rev_s) / per_nm
    known_nm += FRICTION_NM * _clip(before_rev_s / CREEP_REV_S, 1.0) + VISCOUS_NM_S_REV * before_rev_s
    drive.load_nm += (drive.torque_nm - known_nm - drive.load_nm) * dt_s / (dt_s + SENSING_LAG_S)


@kernel
def _warm(drive: Any, dt_s: float) -> None:
    current_a = abs(drive.torque_nm) / TORQUE_NM_A
    current_a += SATURATION_COST * max(0.0, current_a - SATURATION_A)
    loss_w = 1.5 * WINDING_OHM * current_a * current_a
    cooling_w = (drive.temperature_c - drive.ambient_c) / drive.cooling_k_w
    drive.temperature_c += (loss_w - cooling_w) * dt_s / HEAT_CAPACITY_J_K
    drive.power_w = loss_w + drive.torque_nm * drive.velocity_rev_s * math.tau
    drive.used_j += drive.power_w * dt_s


@kernel
def step_drives(
    drives: NDArray[np.void], tension_n: Floats, payout_m: Floats, speed_m_s: Floats, dt_s: float
) -> None:
    for line in range(len(drives)):
        drive: Any = drives[line]
        _watch(drive, dt_s)
        drive.torque_nm += (_torque(drive, dt_s) - drive.torque_nm) * dt_s / max(dt_s, dt_s / 2 + drive.lag_s)
        pull_n = tension_n[line] + _end_stops_n(drive, payout_m[line], speed_m_s[line])
        _turn(drive, pull_n * drive.turn_m / math.tau, dt_s)
        _warm(drive, dt_s)
        speed_m_s[line] = -drive.velocity_rev_s * drive.turn_m
        payout_m[line] += speed_m_s[line] * dt_s
