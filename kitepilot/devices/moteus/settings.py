"""The stored settings that flight relies on: one table, read back before arming."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kitepilot.devices.moteus import frames
from kitepilot.devices.moteus.bus import Bus
from kitepilot.devices.moteus.commands import KD_NM_S_REV, KP_NM_REV
from kitepilot.devices.moteus.frames import Kind, Mode
from kitepilot.errors import DeviceError
from kitepilot.messages import LINES
from kitepilot.rig.winch import Winch

TIMEOUT_MODES = {"damp": Mode.DAMPING, "brake": Mode.BRAKE}
TIMEOUT_MODES |= dict.fromkeys(("haul", "release", "hold"), Mode.POSITION)
SLEW_M_S, SLEW_MARGIN = 3.0, 1.2  # of a drum that its bounds move; over the rig's top speed, if that is more
DRUM_TOLERANCE = 0.05  # so that measuring a drum afresh does not call for new settings
CONSOLE_BYTES = 60
POLL_EVERY_S = 0.005
MOST_POLLS = 400  # storing settings in flash is the slowest reply


class Setting(NamedTuple):
    name: str
    value: float
    tolerance: float = 1e-4  # relative
    or_more: bool = False  # each command brings the rig's own, lower, limit

    @property
    def command(self) -> str:
        return f"conf set {self.name} {self.value:g}"


def bounds_m(winch: Winch, line: int) -> tuple[float, float]:
    """The least and most haul that the drive stores.

    A drive that holds after a time-out keeps within these, even if its commands ignored them. So bounds
    that meet in a point send the drum there, with no help from the host.
    """
    payout_m = winch.timeout_payout_m(line)
    return (-winch.travel_m, winch.travel_m) if payout_m is None else (-payout_m, -payout_m)


def slew_m_s(winch: Winch) -> float:
    return max(SLEW_M_S, SLEW_MARGIN * winch.max_speed_m_s)


def required_settings(winch: Winch, line: int) -> list[Setting]:
    turns_per_m, (least_m, most_m) = 1000 / winch.mm_per_turn[line], bounds_m(winch, line)
    return [
        Setting("servopos.position_min", least_m * turns_per_m, DRUM_TOLERANCE),
        Setting("servopos.position_max", most_m * turns_per_m, DRUM_TOLERANCE),
        Setting("servo.max_velocity", slew_m_s(winch) * turns_per_m, DRUM_TOLERANCE),
        Setting(
            "servo.default_velocity_limit", winch.max_speed_m_s * turns_per_m, DRUM_TOLERANCE, or_more=True
        ),
        Setting("servo.default_accel_limit", 1000),
        Setting("servo.pid_position.kp", KP_NM_REV),
        Setting("servo.pid_position.kd", KD_NM_S_REV),
        Setting("servo.pid_position.ilimit", 0),
        Setting("servo.max_current_A", 40),
        Setting("servo.max_voltage", 31),  # a full 6S pack, and the margin that the maker asks for
        Setting("servo.temperature_margin", 10),  # with the factory's 25 it has no torque left at 67 °C
        Setting("servo.default_timeout_s", 0.1),
        Setting("servo.timeout_mode", TIMEOUT_MODES[winch.on_timeout[line]]),
        Setting("servo.timeout_max_torque_Nm", 0.75),
        Setting("motor_position.output.reference_source", -1),  # or it would wake up claiming to be homed
    ]


def check_settings(bus: Bus, winch: Winch) -> None:
    _quieten(bus)
    wrong = []
    for row in _rows(winch):
        answers = _converse(bus, [f"conf get {setting.name}" for setting in row])
        wrong += [
            f"{bus.name(line)} has {setting.name} = {answer}, not {setting.value:g}"
            for line, (setting, answer) in enumerate(zip(row, answers, strict=True))
            if not _agrees(setting, answer)
        ]
    if wrong:
        more = f" (and {len(wrong) - 1} more wrong settings)" if len(wrong) > 1 else ""
        raise DeviceError(
            f"{wrong[0]}{more}. Switch the box off and on, then run `kitepilot home --write-settings`"
        )


def write_settings(bus: Bus, winch: Winch) -> None:
    for line, report in enumerate(bus.reports):
        if report.mode not in (Mode.STOPPED, Mode.FAULT):
            raise DeviceError(
                f"{bus.name(line)} is holding its drum, and new settings could make it let go. "
                "Lay the kite flat, switch the box off and on, and try again"
            )
    _quieten(bus)
    for commands in [*([setting.command for setting in row] for row in _rows(winch)), ["conf write"] * 4]:
        for line, answer in enumerate(_converse(bus, commands)):
            if answer != "OK":
                raise DeviceError(
                    f"{bus.name(line)} answers `{commands[line]}` with {answer!r}. Update its firmware"
                )


def _rows(winch: Winch) -> list[tuple[Setting, ...]]:
    return list(zip(*(required_settings(winch, line) for line in range(len(LINES))), strict=True))


def _agrees(setting: Setting, answer: str) -> bool:
    try:
        value = float(answer)
    except ValueError:
        return False
    return math.isclose(value, setting.value, rel_tol=setting.tolerance) or (
        setting.or_more and value > setting.value
    )


def _quieten(bus: Bus) -> None:
    """The maker's viewer leaves the console streaming."""
    _converse(bus, ["\ntel stop"] * len(LINES))
    for _ in range(MOST_POLLS):
        bus.timing.sleep(POLL_EVERY_S)
        if not any(_poll(bus)):
            return


def _converse(bus: Bus, commands: Sequence[str]) -> list[str]:
    """A line to each drive's text console, and the line that it answers."""
    bus.tell([frames.console_text(Kind.CONSOLE_IN, f"{command}\n".encode()) for command in commands])
    heard = [b""] * len(LINES)
    for _ in range(MOST_POLLS):
        heard = [before + text for before, text in zip(heard, _poll(bus), strict=True)]
        if all(b"\n" in text for text in heard):
            return [text.decode("ascii", "replace").strip() for text in heard]
        bus.timing.sleep(POLL_EVERY_S)
    line = next(line for line, text in enumerate(heard) if b"\n" not in text)
    raise DeviceError(f"{bus.name(line)} does not answer `{commands[line].strip()}`. Check the CAN wiring")


def _poll(bus: Bus) -> list[bytes]:
    def text(reply: bytes) -> bytes | None:
        return next((each.text for each in frames.subframes(reply) if each.kind == Kind.CONSOLE_OUT), None)

    return bus.ask([frames.console_poll(CONSOLE_BYTES)] * len(LINES), text)
