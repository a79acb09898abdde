"""Finds the drums' zero. Each hauls in gently until the bead on its leader meets the fairlead.

No command arms a watchdog, which could send a drum to its bounds. Each ends by itself within a centimetre.
"""

import contextlib
from collections.abc import Callable, Sequence

from kitepilot.devices.moteus import commands, faults, settings
from kitepilot.devices.moteus.bus import Bus
from kitepilot.devices.moteus.frames import Mode
from kitepilot.devices.tension import TensionGauge
from kitepilot.devices.timing import REAL_TIME, WINCH_PERIOD_S, Timing
from kitepilot.errors import DeviceError
from kitepilot.messages import LINES
from kitepilot.rig import Rig

SEEK_N, SEEK_M_S = 20.0, 0.1  # the pull of a stalled drum, and the speed of a free one
RUNAWAY_M_S = 0.5
STILL_M_S, STILL_S = 0.005, 0.2
# A bead does not give when the pull rises. A line that is staked, snagged or flying does.
PROOF_N, MOST_GIVE_M = 40.0, 0.006
SPARE_HAUL_M = 0.15
SPARE_S = 3.0
RETURN_M_S, RETURN_CAP_N, RETURN_LEAD_S = 0.2, 60.0, 0.05
ALL = range(len(LINES))


def home(rig: Rig, say: Callable[[str], None], write_settings: bool, timing: Timing = REAL_TIME) -> None:
    """Leaves the drums held at zero payout; after a failure, held where they are."""
    with contextlib.closing(Bus(rig.winch, timing)) as bus:
        if write_settings:
            settings.write_settings(bus, rig.winch)
            say("The drives' settings are stored.")
        settings.check_settings(bus, rig.winch)
        homing = _Homing(rig, bus)
        try:
            say("Hauling in to the beads.")
            homing.find_beads()
            say("Paying out to zero.")
            homing.go_to_zero()
        finally:
            homing.hold()


class _Homing:
    def __init__(self, rig: Rig, bus: Bus) -> None:
        self._winch, self._bus, self._now_s = rig.winch, bus, bus.timing.now_s
        self._turn_m = [mm / 1000 for mm in rig.winch.mm_per_turn]
        self._nm_per_n = [1 / TensionGauge(rig.winch, line).newtons_per_nm for line in ALL]
        line_give_m = (PROOF_N - SEEK_N) * rig.lines.length_m / rig.lines.stiffness_n
        self._most_give_m = min(MOST_GIVE_M, line_give_m / 2)
        self._longest_m = rig.winch.home_m + max(map(rig.winch.tether_m, ALL)) + SPARE_HAUL_M

    def find_beads(self) -> None:
        self._start()
        touched_m = self._pull_until_still(SEEK_N)
        for line, pressed_m in enumerate(self._pull_until_still(PROOF_N)):
            if (give_m := pressed_m - touched_m[line]) > self._most_give_m:
                raise DeviceError(
                    f"{self._bus.name(line)} stalled on something that gave {1000 * give_m:.0f} mm, so "
                    "it is not its bead. Unstake the kite, lay it flat, free the line, and home again"
                )
        self._pull_until_still(SEEK_N)
        beads_rev = [self._winch.home_m / turn_m for turn_m in self._turn_m]
        self._bus.ask(
            [commands.declare(bead_rev) + commands.QUERY for bead_rev in beads_rev], self._bus.report
        )
        self._bus.refresh()

    def go_to_zero(self) -> None:
        start_s, home_m = self._now_s(), self._winch.home_m
        while (elapsed_s := self._now_s() - start_s) < home_m / RETURN_M_S + STILL_S:
            haul_m = max(0.0, home_m - RETURN_M_S * (elapsed_s + RETURN_LEAD_S))
            self._cycle([self._move(line, haul_m) for line in ALL])
        for line, haul_m in enumerate(self._hauls_m()):
            if abs(haul_m) > MOST_GIVE_M or not self._bus.reports[line].homed:
                raise DeviceError(
                    f"{self._bus.name(line)} stopped {1000 * haul_m:.0f} mm from zero. Free its drum"
                )

    def hold(self) -> None:
        stay = commands.STAY, 0.0
        caps_nm = [self._winch.max_tension_n * nm_per_n for nm_per_n in self._nm_per_n]
        self._bus.send(
            [commands.move(*stay, cap_nm, commands.NO_WATCHDOG, bounded=False) for cap_nm in caps_nm]
        )
        self._bus.collect()

    def _start(self) -> None:
        latched = [line for line in ALL if self._bus.reports[line].mode in (Mode.FAULT, Mode.TIMED_OUT)]
        start_s = self._now_s()
        while self._now_s() - start_s < STILL_S:
            self._bus.send(self._pulls(SEEK_N), unlatch=latched)
            self._bus.collect()
            self._bus.timing.sleep(WINCH_PERIOD_S)
            latched = []

    def _pull_until_still(self, pull_n: float) -> list[float]:
        start_s = moved_s = self._now_s()
        starts_m = rests_m = self._hauls_m()
        while self._now_s() - moved_s < STILL_S:
            self._cycle(self._pulls(pull_n))
            hauls_m = self._hauls_m()
            for line in ALL:
                self._check_haul(line, hauls_m[line] - starts_m[line])
                if abs(hauls_m[line] - rests_m[line]) > STILL_M_S * STILL_S:
                    moved_s, rests_m = self._now_s(), hauls_m
                    if moved_s - start_s > 2 * self._longest_m / SEEK_M_S + SPARE_S:
                        raise DeviceError(
                            f"{self._bus.name(line)} does not settle. Lay the kite flat, and home again"
                        )
        return self._hauls_m()

    def _check_haul(self, line: int, hauled_m: float) -> None:
        name = self._bus.name(line)
        if hauled_m > self._longest_m:
            cure = "Check the bead, and that positive turns haul in (motor_position.output.sign)"
            raise DeviceError(f"{name} hauled {hauled_m:.2f} m and met no bead. {cure}")
        if hauled_m < -SPARE_HAUL_M:
            raise DeviceError(
                f"{name} is being pulled out by more than {SEEK_N:.0f} N. Lay the kite flat first"
            )
        if abs(self._bus.reports[line].velocity_rev_s) * self._turn_m[line] > RUNAWAY_M_S:
            raise DeviceError(f"{name} turns too fast for homing. Lay the kite flat; check winch.mm_per_turn")

    def _cycle(self, orders: Sequence[bytes]) -> None:
        self._bus.send(orders)
        self._bus.collect()
        for line, report in enumerate(self._bus.reports):
            if report.mode == Mode.FAULT:
                raise DeviceError(f"{self._bus.name(line)}: {faults.describe(report.code)}")
            if self._bus.silent(line) or report.mode != Mode.POSITION:
                cure = "Release the stop button, check the cables, and home again"
                raise DeviceError(f"{self._bus.name(line)} stopped obeying during homing. {cure}")
        self._bus.timing.sleep(WINCH_PERIOD_S)

    def _pulls(self, pull_n: float) -> list[bytes]:
        orders = []
        for report, nm_per_n, turn_m in zip(self._bus.reports, self._nm_per_n, self._turn_m, strict=True):
            damping_scale = min(1.0, SEEK_N * nm_per_n * turn_m / SEEK_M_S / commands.KD_NM_S_REV)
            orders.append(commands.pull(report.position_rev, pull_n * nm_per_n, damping_scale))
        return orders

    def _move(self, line: int, haul_m: float) -> bytes:
        turn_m, cap_nm = self._turn_m[line], RETURN_CAP_N * self._nm_per_n[line]
        return commands.move(haul_m / turn_m, 0.0, cap_nm, commands.NO_WATCHDOG, False, RETURN_M_S / turn_m)

    def _hauls_m(self) -> list[float]:
        return [
            report.position_rev * turn_m
            for report, turn_m in zip(self._bus.reports, self._turn_m, strict=True)
        ]
