"""What we say to a drive, and what it tells us. Turns and torque are positive hauling in.

Writing the mode resets every other command register, so each command is whole and starts with it.
"""

import math
from typing import NamedTuple

from kitepilot.devices.moteus import frames
from kitepilot.devices.moteus.frames import FLOAT, HOMED, INT8, INT16, Mode, Register, read, write

QUERY = (
    read(INT8, Register.MODE)
    + read(FLOAT, Register.POSITION, 3)
    + read(INT16, Register.MOTOR_TEMPERATURE, 6)
    + read(FLOAT, Register.POSITION_ERROR)
)
KP_NM_REV, KD_NM_S_REV = 4.0, 0.05  # the stored gains, which a command scales
STOP = write(INT8, Register.MODE, Mode.STOPPED)
RECAPTURE = write(INT8, Register.RECAPTURE, 1)
NO_WATCHDOG = STAY = STORED_LIMIT = math.nan

_POSITION_MODE = write(INT8, Register.MODE, Mode.POSITION)
_IGNORE_BOUNDS = write(INT8, Register.IGNORE_BOUNDS, 1)
_NO_LIMIT = -1.0
PULL_LEAD_REV = 0.25


class Report(NamedTuple):
    t_s: float
    mode: int
    position_rev: float
    velocity_rev_s: float
    torque_nm: float
    volts: float
    temperature_c: float  # of the board, or of the motor if it has a sensor and is hotter
    code: int  # a fault only in mode FAULT; otherwise the limiter at work
    homed: bool
    error_rev: float  # the position, less the control position


def move(
    position_rev: float,
    velocity_rev_s: float,
    cap_nm: float,
    watchdog_s: float,
    bounded: bool,
    limit_rev_s: float = STORED_LIMIT,
) -> bytes:
    return (
        _POSITION_MODE
        + write(FLOAT, Register.TARGET_POSITION, position_rev, velocity_rev_s)
        + write(FLOAT, Register.MAX_TORQUE, cap_nm)
        + write(FLOAT, Register.WATCHDOG, watchdog_s, limit_rev_s)
        + (b"" if bounded else _IGNORE_BOUNDS)
    )


def pull(from_rev: float, torque_nm: float, damping_scale: float) -> bytes:
    """A steady torque against a damper, for as long as it is repeated from where the drum has got to.

    The torque is a weak spring's, to a point just ahead. So it ends by itself, and needs no watchdog.
    """
    stiffness_scale = torque_nm / PULL_LEAD_REV / KP_NM_REV
    spring = from_rev + PULL_LEAD_REV, 0.0, 0.0, stiffness_scale, damping_scale, 2 * torque_nm
    return (
        _POSITION_MODE
        + write(FLOAT, Register.TARGET_POSITION, *spring)
        + write(FLOAT, Register.WATCHDOG, NO_WATCHDOG, _NO_LIMIT, _NO_LIMIT)
        + _IGNORE_BOUNDS
    )


def declare(position_rev: float) -> bytes:
    return write(FLOAT, Register.DECLARE_POSITION, position_rev) + RECAPTURE


def parse_report(t_s: float, payload: bytes) -> Report | None:
    """None for anything but a whole answer to `QUERY`."""
    try:
        values = frames.replied_registers(payload)
        report = Report(
            t_s,
            int(values[Register.MODE]),
            values[Register.POSITION],
            values[Register.VELOCITY],
            values[Register.TORQUE],
            values[Register.VOLTAGE],
            max(values[Register.TEMPERATURE], values[Register.MOTOR_TEMPERATURE]),
            int(values[Register.FAULT]),
            values[Register.HOME_STATE] == HOMED,
            values[Register.POSITION_ERROR],
        )
    except (KeyError, ValueError, OverflowError):
        return None
    return report if math.isfinite(sum(report)) else None
