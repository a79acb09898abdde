"""One moteus as its CAN frames show it: registers and a text console, in front of a simulated drive."""

import math
from typing import Any

from kitepilot.devices.moteus import frames
from kitepilot.devices.moteus.frames import INT32, Kind, Register, Subframe
from kitepilot.sim.drives import DriveCommand, Drives, Mode

ARMING_S = 0.009  # after a stop the drum stays free for this long, while the current sensors calibrate
UNKNOWN_REGISTER = 1
MOST_REGISTERS = 14  # in one reply
HOME_ROTOR = 1

_COMMAND_FIELDS: dict[int, str] = {
    Register.TARGET_POSITION: "position_rev",
    Register.TARGET_VELOCITY: "velocity_rev_s",
    Register.FEEDFORWARD: "feedforward_nm",
    Register.KP_SCALE: "kp_scale",
    Register.KD_SCALE: "kd_scale",
    Register.MAX_TORQUE: "max_torque_nm",
    Register.WATCHDOG: "watchdog_s",
    Register.VELOCITY_LIMIT: "velocity_limit_rev_s",
    Register.ACCEL_LIMIT: "accel_limit_rev_s2",
    Register.IGNORE_BOUNDS: "ignore_bounds",
}
_MODES = (Mode.STOPPED, Mode.POSITION, Mode.DAMPING, Mode.BRAKE)
_SETTING_FIELDS = {
    "servopos.position_min": "position_min_rev",
    "servopos.position_max": "position_max_rev",
    "servo.default_accel_limit": "accel_limit_rev_s2",
    "servo.default_velocity_limit": "velocity_limit_rev_s",
    "servo.max_velocity": "max_velocity_rev_s",
    "servo.pid_position.kp": "kp",
    "servo.pid_position.kd": "kd",
    "servo.max_current_A": "max_current_a",
    "servo.default_timeout_s": "timeout_s",
    "servo.timeout_mode": "timeout_mode",
    "servo.timeout_max_torque_Nm": "timeout_max_torque_nm",
}
# Stored and reported, but the simulated drive does not act on them.
_INERT_SETTINGS = {
    "servo.pid_position.ilimit": 0.0,
    "servo.max_voltage": 31.0,
    "servo.temperature_margin": 10.0,
    "motor_position.output.reference_source": -1.0,
    "motor_position.output.sign": 1.0,
}


class EmulatedDrive:
    def __init__(self, drives: Drives, line: int, delay_s: float) -> None:
        self._drives, self._line, self._delay_s = drives, line, delay_s
        self._inert = dict(_INERT_SETTINGS)
        self._typed = self._printed = b""
        self._stop_lands_s = self._armed_s = -math.inf
        self._waiting: DriveCommand | None = None  # for the drive to arm

    def answer(self, payload: bytes) -> bytes:
        """A frame's query is answered before its command takes effect."""
        reply, command = b"", None
        try:
            for subframe in frames.subframes(payload):
                if subframe.kind == Kind.WRITE:
                    for register, value in enumerate(subframe.values, subframe.first):
                        command, refusal = self._write(register, value, command)
                        reply += refusal
                elif subframe.kind == Kind.READ:
                    reply += self._read(subframe)
                elif subframe.kind in (Kind.CONSOLE_IN, Kind.CONSOLE_POLL):
                    reply += self._console(subframe)
        except ValueError:
            pass  # a real drive also acts on what came before the damage
        if command is not None:
            self._obey(command)
        return reply[: frames.FRAME_SIZES[-1]]

    def tick(self) -> None:
        if self._waiting is not None and self._drives.t_s >= self._armed_s:
            self._drives.command(self._line, self._waiting, self._delay_s)
            self._waiting = None

    def _obey(self, command: DriveCommand) -> None:
        t_s = self._drives.t_s
        stopped = t_s <= self._stop_lands_s or self._drives.report(self._line).mode == Mode.STOPPED
        if command.mode == Mode.STOPPED:
            self._waiting, self._stop_lands_s, self._armed_s = None, t_s + self._delay_s, -math.inf
        elif self._waiting is not None:
            self._waiting = command
            return
        elif stopped and t_s > self._armed_s + ARMING_S + self._delay_s:
            self._waiting, self._armed_s = command, t_s + ARMING_S
            return
        self._drives.command(self._line, command, self._delay_s)

    def _write(
        self, register: int, value: float, command: DriveCommand | None
    ) -> tuple[DriveCommand | None, bytes]:
        if register == Register.MODE and value in _MODES:
            return DriveCommand(int(value)), b""
        if register in _COMMAND_FIELDS:
            change: dict[str, Any] = {_COMMAND_FIELDS[register]: value}
            return command and command._replace(**change), b""
        if register == Register.DECLARE_POSITION and math.isfinite(value):
            self._drives.declare_position(self._line, value)
        elif register == Register.RECAPTURE:
            self._drives.recapture(self._line)
        else:
            return command, frames.error(Kind.WRITE_ERROR, register, UNKNOWN_REGISTER)
        return command, b""

    def _read(self, request: Subframe) -> bytes:
        report = self._drives.report(self._line)
        control_rev = float(self._drives.state[self._line]["control_rev"])
        known: dict[int, float] = {
            Register.MODE: report.mode if self._waiting is None else frames.Mode.CALIBRATING,
            Register.POSITION: report.position_rev,
            Register.VELOCITY: report.velocity_rev_s,
            Register.TORQUE: report.torque_nm,
            Register.MOTOR_TEMPERATURE: 0.0,  # no sensor fitted
            Register.TRAJECTORY_DONE: 0,
            Register.HOME_STATE: frames.HOMED if report.homed else HOME_ROTOR,
            Register.VOLTAGE: report.volts,
            Register.TEMPERATURE: report.temperature_c,
            Register.FAULT: report.code,
            Register.POSITION_ERROR: report.position_rev - control_rev
            if report.mode == Mode.POSITION
            else 0.0,
        }
        if request.number_type == INT32:
            known[Register.MAP_VERSION] = frames.REGISTER_MAP_VERSION
        registers = range(request.first, request.first + min(request.length, MOST_REGISTERS))
        unknown = next((register for register in registers if register not in known), None)
        if unknown is not None:
            return frames.error(Kind.READ_ERROR, unknown, UNKNOWN_REGISTER)
        values = [known[register] for register in registers]
        return frames.write(request.number_type, request.first, *values, kind=Kind.REPLY)

    def _console(self, subframe: Subframe) -> bytes:
        *lines, self._typed = (self._typed + subframe.text).split(b"\n")
        for line in filter(bytes.strip, lines):
            self._printed += f"{self._run(line.decode('ascii', 'replace').split())}\r\n".encode()
        if subframe.kind == Kind.CONSOLE_IN:
            return b""
        size = min(subframe.length, frames.FRAME_SIZES[-1] - 3)
        text, self._printed = self._printed[:size], self._printed[size:]
        return frames.console_text(Kind.CONSOLE_OUT, text)

    def _run(self, words: list[str]) -> str:
        stored = self._drives.settings[self._line]
        match words:
            case ["tel", "stop"] | ["conf", "write"]:
                return "OK"
            case ["conf", "get", name] if name in _SETTING_FIELDS:
                return f"{getattr(stored, _SETTING_FIELDS[name]):g}"
            case ["conf", "get", name] if name in self._inert:
                return f"{self._inert[name]:g}"
            case ["conf", "set", name, text] if name in _SETTING_FIELDS:
                setattr(stored, _SETTING_FIELDS[name], float(text))
                return "OK"
            case ["conf", "set", name, text] if name in self._inert:
                self._inert[name] = float(text)
                return "OK"
        return "ERR unknown command"
