"""Four moteus drives on one battery, in the drives' own units: turns and Nm, positive hauling in."""

import math
from collections import deque
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from kitepilot.devices.moteus.settings import TIMEOUT_MODES, bounds_m, slew_m_s
from kitepilot.messages import LINES, Floats
from kitepilot.rig import Rig
from kitepilot.sim import drive_physics as physics
from kitepilot.sim import scenario

NOMINAL_TURN_M = 0.04
FRICTION_SPREAD = 0.12
IDLE_W = 10.0  # boards and fans
BATTERY_OHM = 0.04
DISCHARGE_V = 5.0  # from full to empty
SAME_TIME_S = 1e-6


class Mode(IntEnum):
    STOPPED = physics.STOPPED
    FAULT = physics.FAULT
    POSITION = physics.POSITION
    TIMED_OUT = physics.TIMED_OUT
    DAMPING = physics.DAMPING
    BRAKE = physics.BRAKE


class DriveCommand(NamedTuple):
    """The command registers, each with the value that writing the mode resets it to."""

    mode: int
    position_rev: float = 0.0  # NaN: go on from the present control position
    velocity_rev_s: float = 0.0
    feedforward_nm: float = 0.0
    kp_scale: float = 1.0
    kd_scale: float = 1.0
    max_torque_nm: float = math.inf
    watchdog_s: float = 0.0  # 0: the setting; NaN: none
    velocity_limit_rev_s: float = math.nan  # NaN: the setting; negative: none
    accel_limit_rev_s2: float = math.nan
    ignore_bounds: bool = False
    host_bounds_rev: tuple[float, float] | None = None  # no register: what a repeating host would keep to


class DriveSettings(Struct):
    """A drive's stored configuration; a change counts from the next command. NaN is no limit."""

    position_min_rev: float = -11.25
    position_max_rev: float = 11.25
    accel_limit_rev_s2: float = 1000.0
    velocity_limit_rev_s: float = 62.5
    max_velocity_rev_s: float = 75.0  # beyond it the motor only brakes
    kp: float = 4.0
    kd: float = 0.05
    max_current_a: float = 40.0
    timeout_s: float = 0.1
    timeout_mode: int = Mode.POSITION
    timeout_max_torque_nm: float = 0.75


class DriveReport(NamedTuple):
    mode: Mode
    position_rev: float
    velocity_rev_s: float
    torque_nm: float
    volts: float
    temperature_c: float
    code: int  # the fault in mode FAULT; otherwise the limiter at work, or 0
    homed: bool


class Drives:
    """They start homed and holding, with no watchdog, unless the scenario has them just switched on.

    `payout_m` and `speed_m_s` are the truth. While `answering` is false, commands are lost and
    nobody should be shown a report.
    """

    def __init__(self, rig: Rig, build: scenario.Drives, rng: np.random.Generator, payout_m: Floats) -> None:
        self.t_s = 0.0
        self.payout_m, self.speed_m_s = np.array(payout_m, dtype=float), np.zeros(len(LINES))
        self.link_ok, self.sag_v = True, 0.0
        self.settings = [_settings_for(rig, line) for line in range(len(LINES))]
        self.repeated_watchdog_s = math.nan  # what a host that is taken to repeat its commands would send
        self.state = np.zeros(len(LINES), physics.DRIVE)
        self._command_registers = self.state[physics.COMMAND_FIELDS]
        self._setting_registers = self.state[physics.SETTING_FIELDS]
        self._build, self._powered, self._homed = build, True, [True] * len(LINES)
        self._pending: deque[tuple[float, int, DriveCommand]] = deque()
        self._assemble(rig, rng)
        for line in range(len(LINES)):
            self._obey(line, DriveCommand(Mode.POSITION, math.nan, watchdog_s=math.nan, ignore_bounds=True))
        if not build.homed:
            self._forget()

    def _assemble(self, rig: Rig, rng: np.random.Generator) -> None:
        build, state = self._build, self.state
        for name in ("turn_m", "force_scale", "lag_s", "ambient_c", "cooling_k_w"):
            state[name] = getattr(build, name)
        state["friction_scale"] = build.friction_scale * rng.lognormal(0, FRICTION_SPREAD, len(LINES))
        state["bead_m"] = build.bead_m or rig.winch.home_m
        state["tether_m"] = build.tethers_m or [rig.winch.tether_m(line) for line in range(len(LINES))]
        state["temperature_c"], state["volts"] = build.ambient_c, build.battery_v
        state["position_rev"] = -self.payout_m / state["turn_m"]

    @property
    def answering(self) -> bool:
        return self.link_ok and self._powered

    def command(self, line: int, command: DriveCommand, delay_s: float = 0.0) -> None:
        """Takes effect in a later step, after this delay and the scenario's."""
        if self.answering:
            self._pending.append((self.t_s + delay_s + self._build.extra_delay_s, line, command))

    def declare_position(self, line: int, position_rev: float) -> None:
        """The control position stays behind, so the drum jumps unless it is recaptured."""
        self.state[line]["position_rev"] = position_rev
        self._homed[line] = True

    def recapture(self, line: int) -> None:
        drive = self.state[line]
        drive["control_rev"], drive["control_rev_s"] = drive["position_rev"], drive["velocity_rev_s"]

    def report(self, line: int) -> DriveReport:
        drive = self.state[line]
        names = ("position_rev", "velocity_rev_s", "torque_nm", "volts", "temperature_c")
        position, velocity, torque, volts, celsius = (float(drive[name]) for name in names)
        mode, code = Mode(drive["mode"]), int(drive["code"])
        return DriveReport(mode, position, velocity, torque, volts, celsius, code, self._homed[line])

    def fall_silent(self) -> None:
        """A host that was repeating its commands has stopped: the watchdog starts, or the drums halt."""
        self._pending.clear()
        for drive in self.state:
            if math.isnan(drive["watchdog_s"]):
                drive["watchdog_s"] = self.repeated_watchdog_s
            if math.isnan(drive["watchdog_s"]):
                drive["target_rev_s"] = 0.0

    def trip(self, line: int, code: int) -> None:
        """Latch a fault, which frees the drum."""
        self.state[line]["mode"], self.state[line]["code"] = Mode.FAULT, code

    def power(self, on: bool) -> None:
        if on != self._powered:
            self._forget()
        self._powered = on

    def step(self, dt_s: float, tension_n: Floats) -> None:
        """At most 2 ms."""
        while self._pending and self._pending[0][0] <= self.t_s + SAME_TIME_S:
            self._obey(*self._pending.popleft()[1:])
        physics.step_drives(self.state, tension_n, self.payout_m, self.speed_m_s, dt_s)
        self.t_s += dt_s

    def drain_battery(self) -> None:
        """Brings the supply voltage up to date; it changes too slowly to need every step."""
        build, state = self._build, self.state
        used_j = sum(state["used_j"].tolist()) + IDLE_W * self.t_s
        rest_v = build.battery_v - DISCHARGE_V * used_j / (build.battery_ah * 3600 * build.battery_v)
        current_a = (sum(state["power_w"].tolist()) + IDLE_W) / build.battery_v
        state["volts"] = max(0.0, rest_v - BATTERY_OHM * current_a - self.sag_v)

    def _forget(self) -> None:
        """The encoder knows one turn only."""
        self._pending.clear()
        self._homed = [False] * len(LINES)
        self.state["mode"] = Mode.STOPPED
        self.state["position_rev"] -= np.round(self.state["position_rev"])

    def _obey(self, line: int, command: DriveCommand) -> None:
        drive, settings = self.state[line], self.settings[line]
        was = int(drive["mode"])
        if was in (Mode.FAULT, Mode.TIMED_OUT) and command.mode != Mode.STOPPED:
            return
        # A NaN setting loses each comparison.
        stored_rev = max(-math.inf, settings.position_min_rev), min(math.inf, settings.position_max_rev)
        low_rev, high_rev = (-math.inf, math.inf) if command.ignore_bounds else stored_rev
        low_rev, high_rev = command.host_bounds_rev or (low_rev, high_rev)
        if command.mode == Mode.POSITION and was != Mode.POSITION:
            if not low_rev <= drive["position_rev"] <= high_rev:
                self.trip(line, physics.OUTSIDE_LIMITS)
                return
            self.recapture(line)
        self._command_registers[line] = (
            *command[1:6],
            math.inf if math.isnan(command.max_torque_nm) else command.max_torque_nm,
            command.watchdog_s or settings.timeout_s,
            _limit(command.velocity_limit_rev_s, settings.velocity_limit_rev_s),
            _limit(command.accel_limit_rev_s2, settings.accel_limit_rev_s2),
            low_rev,
            high_rev,
        )
        drive["mode"], drive["timeout_mode"] = command.mode, settings.timeout_mode
        self._setting_registers[line] = (
            settings.kp,
            settings.kd,
            settings.timeout_max_torque_nm,
            settings.max_current_a,
            settings.max_velocity_rev_s,
            *stored_rev,
            _limit(math.nan, settings.accel_limit_rev_s2),
        )


def _settings_for(rig: Rig, line: int) -> DriveSettings:
    least_m, most_m = bounds_m(rig.winch, line)
    return DriveSettings(
        least_m / NOMINAL_TURN_M,
        most_m / NOMINAL_TURN_M,
        velocity_limit_rev_s=rig.winch.max_speed_m_s / NOMINAL_TURN_M,
        max_velocity_rev_s=slew_m_s(rig.winch) / NOMINAL_TURN_M,
        timeout_mode=TIMEOUT_MODES[rig.winch.on_timeout[line]],
    )


def _limit(commanded: float, setting: float) -> float:
    limit = setting if math.isnan(commanded) else commanded
    return limit if limit >= 0 else math.inf
