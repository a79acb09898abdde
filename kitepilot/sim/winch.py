"""The `Winch` interface straight onto the simulated drives, with no serial line between."""

import math

import numpy as np
from msgspec.structs import replace

from kitepilot.devices.moteus.axis import CAP_MARGIN
from kitepilot.devices.moteus.faults import describe
from kitepilot.messages import Setpoint, WinchReading
from kitepilot.rig import Rig
from kitepilot.sim.drives import NOMINAL_TURN_M, DriveCommand, Drives, Mode

NEWTONS_PER_NM = math.tau / NOMINAL_TURN_M
_COMPLAINTS = {Mode.STOPPED: "stopped", Mode.TIMED_OUT: "timed out"}


class SimulatedWinch:
    """It stands for a driver that repeats its set-point, so only a lost link starts the drives' watchdog."""

    def __init__(self, rig: Rig, drives: Drives, noise_n: float, rng: np.random.Generator) -> None:
        self._drives, self._noise_n, self._rng = drives, noise_n, rng
        self._winch = rig.winch
        self._cap_nm = CAP_MARGIN * rig.winch.max_tension_n / NEWTONS_PER_NM
        self._columns = drives.state[["position_rev", "load_nm", "volts", "temperature_c", "mode", "code"]]
        self._last = self._measure()

    def command(self, setpoint: Setpoint) -> None:
        winch, age_s = self._winch, self._drives.t_s - setpoint.t_s
        if self._drives.answering:
            self._drives.repeated_watchdog_s = winch.watchdog_s if setpoint.airborne else math.nan
        for line, (payout_m, speed_m_s) in enumerate(zip(setpoint.payout_m, setpoint.speed_m_s, strict=True)):
            turns, turns_s = -(payout_m + speed_m_s * age_s) / NOMINAL_TURN_M, -speed_m_s / NOMINAL_TURN_M
            out_m = winch.reach_m(line) if setpoint.stop else winch.travel_m
            bounds_rev = -out_m / NOMINAL_TURN_M, winch.travel_m / NOMINAL_TURN_M
            command = DriveCommand(
                Mode.POSITION,
                turns,
                turns_s,
                0.0,
                1.0,
                1.0,
                self._cap_nm,
                math.nan,
                host_bounds_rev=bounds_rev,
            )
            self._drives.command(line, command, winch.delay_s)

    def read(self) -> WinchReading:
        if not self._drives.answering:
            return replace(self._last, t_s=self._drives.t_s, link_ok=False)
        self._last = self._measure()
        return self._last

    def close(self) -> None:
        self._drives.fall_silent()

    def _measure(self) -> WinchReading:
        turns, loads_nm, volts, temperatures_c, modes, codes = zip(*self._columns.tolist(), strict=True)
        noises_n = self._rng.normal(0.0, self._noise_n, len(turns)).tolist()
        a, b, c, d = (-NOMINAL_TURN_M * position for position in turns)
        e, f, g, h = (NEWTONS_PER_NM * load + noise for load, noise in zip(loads_nm, noises_n, strict=True))
        i, j, k, m = map(_complaint, modes, codes)
        return WinchReading(
            self._drives.t_s, (a, b, c, d), (e, f, g, h), volts[0], max(temperatures_c), (i, j, k, m)
        )


def _complaint(mode: Mode, code: int) -> str:
    return describe(code) if mode == Mode.FAULT else _COMPLAINTS.get(mode, "")
