"""One drive and its drum: what to tell it next, and what its reports mean for the line."""

import math

from kitepilot.devices.moteus import commands, faults
from kitepilot.devices.moteus.commands import KD_NM_S_REV, KP_NM_REV, NO_WATCHDOG, STAY, Report
from kitepilot.devices.moteus.frames import Mode
from kitepilot.devices.tension import LONGEST_GAP_S, TensionGauge
from kitepilot.messages import Setpoint
from kitepilot.rig.winch import Winch

CAP_MARGIN = 1.2  # a drum slips only above the pull at which flight pays out
REJOIN_M_S = 0.5  # after an interruption, how fast a drum makes its way back to the set-point
STARTING_S = 0.15  # for this long a drive may be on its way back into position mode
LEAD_S, CREEP_M_S = 0.05, 0.005  # of a command that ends by itself: how far ahead, and its least speed
REPORT_AGE_S = 0.02  # at most; the drum has moved on since
MOST_RIPPLE_NM = 0.1
FAULT_SHOWN_S = 1.0  # also the least time between two tries at clearing a fault


class Axis:
    def __init__(self, winch: Winch, line: int, report: Report) -> None:
        self._winch, self._turn_m = winch, winch.mm_per_turn[line] / 1000
        self._gauge, self._line = TensionGauge(winch, line), line
        self._flags_out = winch.timeout_payout_m(line) is not None
        self._cap_nm = CAP_MARGIN * winch.max_tension_n / self._gauge.newtons_per_nm
        self._fault, self._fault_s, self._cleared_s = "", -math.inf, -math.inf
        self._ignored_since_s: float | None = None
        self._commanded_s: float | None = None
        self._has_obeyed = False
        self._astray_m = self.payout_m = 0.0
        self._report = report._replace(t_s=-math.inf)
        self.observe(report)

    @property
    def tension_n(self) -> float:
        return self._gauge.tension_n

    @property
    def flagged_out(self) -> bool:
        return self._flags_out and self._report.mode == Mode.TIMED_OUT

    def observe(self, report: Report) -> None:
        if report is self._report:
            return
        torque_nm, self._report = _mean_torque_nm(self._report, report), report
        self._gauge.update(report.t_s, torque_nm, report.velocity_rev_s * self._turn_m)
        if report.homed:
            self.payout_m = -report.position_rev * self._turn_m
        if report.mode == Mode.FAULT:
            self._fault, self._fault_s = faults.describe(report.code), report.t_s
        if report.mode == Mode.POSITION:
            self._ignored_since_s, self._has_obeyed = None, self._commanded_s is not None
        elif self._commanded_s is not None and self._ignored_since_s is None:
            self._ignored_since_s = report.t_s

    def complaint(self) -> str:
        report = self._report
        if report.t_s - self._fault_s < FAULT_SHOWN_S:
            return self._fault
        if not report.homed:
            return "lost power, and with it its home: run `kitepilot home`"
        if self._ignored_since_s is not None and report.t_s - self._ignored_since_s > STARTING_S:
            return f"does not obey (mode {report.mode}): check the CAN wiring"
        return ""

    def wants_unlatching(self) -> bool:
        """Only a stop clears a time-out or a fault. It frees the drum, so a command must follow at once."""
        report = self._report
        if report.mode == Mode.FAULT and faults.is_passing(report.code):
            if report.t_s - self._cleared_s < FAULT_SHOWN_S:
                return False
            self._cleared_s = report.t_s
            return True
        return report.mode == Mode.TIMED_OUT

    def follow(self, t_s: float, setpoint: Setpoint) -> bytes:
        report, speed_m_s = self._report, setpoint.speed_m_s[self._line]
        payout_m = setpoint.payout_m[self._line] + speed_m_s * (t_s - setpoint.t_s)
        dt_s, self._commanded_s = t_s - (t_s if self._commanded_s is None else self._commanded_s), t_s
        if not report.homed:
            return self.hold(NO_WATCHDOG)
        in_m = -self._winch.travel_m
        out_m = self._winch.reach_m(self._line) if setpoint.stop else self._winch.travel_m
        if not in_m < payout_m < out_m:
            payout_m = min(max(payout_m, in_m), out_m)
            speed_m_s = speed_m_s if speed_m_s * payout_m < 0 else 0.0
        if report.mode == Mode.TIMED_OUT or (report.mode != Mode.POSITION and self._has_obeyed):
            self._astray_m, speed_m_s = self.payout_m - payout_m, 0.0
        else:
            self._astray_m -= _within(self._astray_m, REJOIN_M_S * dt_s)
        speed_m_s = _within(speed_m_s, self._winch.max_speed_m_s)
        target_m = payout_m + self._astray_m + (0.0 if setpoint.airborne else LEAD_S * speed_m_s)
        target_m = min(max(target_m, min(in_m, self.payout_m)), max(out_m, self.payout_m))
        if not setpoint.airborne:
            return self._go_and_stay(target_m, abs(speed_m_s))
        # With no bounds in the drive, a last command must not run the bead into its fairlead.
        return self._go_on(
            target_m, max(speed_m_s, (-self._winch.home_m - target_m) / self._winch.watchdog_s)
        )

    def _go_on(self, target_m: float, speed_m_s: float) -> bytes:
        """Until the next command, or the watchdog."""
        winch, turn_m = self._winch, self._turn_m
        # A drive that starts outside its own bounds faults, which frees the drum.
        inside = max(abs(self.payout_m), abs(target_m)) <= winch.travel_m + turn_m / 4
        bounded = inside and self._report.mode == Mode.POSITION and not self._flags_out
        turns, turns_s, limit_rev_s = -target_m / turn_m, -speed_m_s / turn_m, winch.max_speed_m_s / turn_m
        return commands.move(turns, turns_s, self._cap_nm, winch.watchdog_s, bounded, limit_rev_s)

    def _go_and_stay(self, target_m: float, speed_m_s: float) -> bytes:
        """For a kite on the ground, which no watchdog may move. The speed is a limit, so the drum halts."""
        report, turn_m = self._report, self._turn_m
        gap_m = abs(target_m + (report.position_rev - report.error_rev) * turn_m)
        catching_up_m_s = max((gap_m - (LEAD_S + REPORT_AGE_S) * speed_m_s) / LEAD_S, 0.0)
        limit_m_s = min(max(speed_m_s + catching_up_m_s, CREEP_M_S), self._winch.max_speed_m_s)
        return commands.move(-target_m / turn_m, 0.0, self._cap_nm, NO_WATCHDOG, False, limit_m_s / turn_m)

    def hold(self, watchdog_s: float) -> bytes:
        """A drive with no home would flag out to anywhere, so it gets no watchdog."""
        return commands.move(
            STAY, 0.0, self._cap_nm, watchdog_s if self._report.homed else NO_WATCHDOG, False
        )

    def rest(self) -> None:
        """No more commands for now, so a drive that sits timed out is not at fault."""
        self._commanded_s = self._ignored_since_s = None
        self._has_obeyed, self._astray_m = False, 0.0


def _mean_torque_nm(last: Report, report: Report) -> float:
    """Torque ripples in step with our commands, so a sample taken at each command is biased.

    While nothing limits the drive, its control law gives the true mean from the position error.
    """
    dt_s = report.t_s - last.t_s
    if dt_s > LONGEST_GAP_S:
        return report.torque_nm
    sampled_nm = (last.torque_nm + report.torque_nm) / 2
    if dt_s <= 0 or any(each.mode != Mode.POSITION or each.code for each in (last, report)):
        return sampled_nm
    mean_nm = -KP_NM_REV * (last.error_rev + report.error_rev) / 2
    mean_nm -= KD_NM_S_REV * (report.error_rev - last.error_rev) / dt_s
    return sampled_nm + _within(mean_nm - sampled_nm, MOST_RIPPLE_NM)


def _within(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))
