"""The `Winch` on four moteus drives.

It has no thread. The drives are fed by calls to `command` and `read`, so a program that freezes in flight
trips their watchdog. On the ground none is armed, and each command ends by itself.
"""

import math
from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from kitepilot.devices.moteus.axis import Axis
from kitepilot.devices.moteus.bus import Bus
from kitepilot.devices.moteus.commands import NO_WATCHDOG
from kitepilot.devices.moteus.settings import check_settings
from kitepilot.devices.timing import REAL_TIME, Timing
from kitepilot.errors import DeviceError
from kitepilot.messages import LINES, Setpoint, WinchReading
from kitepilot.rig import Rig

Value = TypeVar("Value")

STALE_S = 0.25  # a set-point further than this from the present is held, not carried forward
# After a longer outage, such as the stop button's, drums start again only from where they stand.
RESUME_WITHIN_S = 2.0
SAME_PLACE_M = 0.03
HALTED = "held since the link was lost: set the kite up again, and confirm the twists or restart"
FLAGGED_OUT = "flagged the kite out when the link was lost: quit, lay it flat, and run `kitepilot home`"


class MoteusWinch:
    def __init__(self, rig: Rig, timing: Timing = REAL_TIME) -> None:
        self._bus = bus = Bus(rig.winch, timing)
        try:
            check_settings(bus, rig.winch)
            bus.refresh()
            for line, report in enumerate(bus.reports):
                if not report.homed:
                    raise DeviceError(f"{bus.name(line)} is not homed since power-up. Run `kitepilot home`")
        except BaseException:
            bus.close()
            raise
        self._axes = [Axis(rig.winch, line, report) for line, report in enumerate(bus.reports)]
        self._setpoint: Setpoint | None = None
        self._halted = self._awaiting_replies = False
        self._refused_s, self._watchdog_s = -math.inf, rig.winch.watchdog_s

    def command(self, setpoint: Setpoint) -> None:
        self._collect(wait=False)
        now_s = self._bus.timing.now_s()
        if not math.isfinite(setpoint.t_s + sum(setpoint.payout_m) + sum(setpoint.speed_m_s)):
            if self._setpoint is None:
                return
            setpoint = replace(self._setpoint, payout_m=self._reading().payout_m, t_s=-math.inf)
        if abs(now_s - setpoint.t_s) > STALE_S:
            setpoint = replace(setpoint, t_s=now_s, speed_m_s=(0.0, 0.0, 0.0, 0.0))
        if self._halted and not self._may_resume(setpoint):
            self._refused_s = now_s
            return
        self._setpoint, self._halted = setpoint, False
        self._send()

    def read(self) -> WinchReading:
        """One cycle with the drives; it waits a few milliseconds at most."""
        if not self._awaiting_replies:
            self._collect(wait=False)
            self._send()
        self._collect(wait=True)
        self._awaiting_replies = False
        return self._reading()

    def close(self) -> None:
        """A kite on the ground is held until the power goes. One in the air is left to the watchdog."""
        if self._setpoint is not None:
            watchdog_s = self._watchdog_s if self._setpoint.airborne else NO_WATCHDOG
            self._bus.send([axis.hold(watchdog_s) for axis in self._axes])
            self._bus.collect()
        self._setpoint = None
        self._bus.close()

    def _send(self) -> None:
        self._awaiting_replies = True
        if self._setpoint and self._interrupted(self._setpoint):
            self._setpoint, self._halted = None, True
            for axis in self._axes:
                axis.rest()
        if self._setpoint is None:
            self._bus.send([b""] * len(LINES))
            return
        setpoint, now_s = self._setpoint, self._bus.timing.now_s()
        commands = [axis.follow(now_s, setpoint) for axis in self._axes]
        heard = (line for line in range(len(LINES)) if not self._bus.unanswered_s(line))
        self._bus.send(commands, [line for line in heard if self._axes[line].wants_unlatching()])

    def _collect(self, wait: bool) -> None:
        self._bus.collect(wait)
        for axis, report in zip(self._axes, self._bus.reports, strict=True):
            axis.observe(report)

    @property
    def _flagged_out(self) -> bool:
        return any(axis.flagged_out for axis in self._axes)

    def _interrupted(self, setpoint: Setpoint) -> bool:
        """Once one drive has flagged out, the others are left to follow. Hauling back fills the sails."""
        if self._flagged_out and (setpoint.airborne or setpoint.stop):
            return True
        return min(map(self._bus.unanswered_s, range(len(LINES)))) > RESUME_WITHIN_S

    def _may_resume(self, setpoint: Setpoint) -> bool:
        if self._flagged_out:
            return self._bus.answering and not self._interrupted(setpoint)
        gaps_m = (abs(axis.payout_m - to_m) for axis, to_m in zip(self._axes, setpoint.payout_m, strict=True))
        return self._bus.answering and max(gaps_m) <= SAME_PLACE_M

    def _reading(self) -> WinchReading:
        bus, now_s = self._bus, self._bus.timing.now_s()
        heard = [report for line, report in enumerate(bus.reports) if not bus.silent(line)]
        known = heard or bus.reports
        return WinchReading(
            t_s=min(report.t_s for report in known) if heard else now_s,
            payout_m=_four(axis.payout_m for axis in self._axes),
            tension_n=_four(axis.tension_n for axis in self._axes),
            battery_v=sum(report.volts for report in known) / len(known),
            temperature_c=max(report.temperature_c for report in known),
            faults=_four(self._complaint(line, now_s) for line in range(len(LINES))),
            link_ok=bool(heard),
        )

    def _complaint(self, line: int, now_s: float) -> str:
        if self._bus.answering and self._bus.silent(line):
            return "does not answer: check its power and CAN plugs"
        refusing = self._halted and self._bus.answering and now_s - self._refused_s < STALE_S
        halt = FLAGGED_OUT if self._flagged_out else HALTED
        return self._axes[line].complaint() or (halt if refusing else "")


def _four(values: Iterable[Value]) -> tuple[Value, Value, Value, Value]:
    top_left, top_right, bottom_left, bottom_right = values
    return top_left, top_right, bottom_left, bottom_right
