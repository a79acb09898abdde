"""Raises the fail-safe table's flags from what the devices report and how the wind blows."""

import math

from kitepilot.control.breeze import Breeze
from kitepilot.control.failsafes import Flags
from kitepilot.control.footing import FRESH_S
from kitepilot.control.line_watch import NAMES
from kitepilot.control.trends import Lasting, Mean
from kitepilot.messages import ControlInputs, Estimate, Pose, WinchReading
from kitepilot.model.forms import square_pull_n_s2_m2
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.rig import Rig

COAST_S = 1.6  # a one-second blackout, a slow camera, and the search that follows
LINK_SILENCE_S = 0.1  # by then the drives' watchdog has latched
SAG_S, RECOVERED_V = 1.0, 0.5
COOLED_C = 5.0
SHELL_ALARMS = {
    "node_dead": "one of the flight's processes has died or frozen",
    "disk_full": "the log cannot be written: make room on the disk",
    "operator_gone": "the operator has gone",
}

# Shares of the tension limit, and for how long. The bias and the winch node pay out in a gust.
SQUALL_SHARE, SQUALL_S, GALE_SHARE, GALE_S, EASY_SHARE = 0.95, 2.0, 0.66, 10.0, 0.45
STORM_SHARE, STORM_S = 1.7, 15.0  # for all four together, which an inverted kite loads more evenly
LEAST_PULL_WEIGHTS = 1.8  # to hover
LIGHT_PULL_WEIGHTS, PULL_MEMORY_S, SAGGING_M = 4.5, 1.0, 1.0
LULL_S, CALM_S = 3.5, 6.0
WIND_DOUBT, WIDEST_WIND = math.radians(10), math.radians(45)  # of the usable sector, each way
VEER_S = 3.0


class DeviceWatch:
    def __init__(self, rig: Rig) -> None:
        self._winch, self._frame_s = rig.winch, -math.inf
        self._silent, self._flat, self._hot = Lasting(LINK_SILENCE_S), Lasting(SAG_S), Lasting(SAG_S)

    def step(self, dt_s: float, inputs: ControlInputs, estimate: Estimate | None) -> Flags:
        flags = {name: text for name, text in SHELL_ALARMS.items() if name in inputs.alarms}
        if inputs.sightings:
            self._frame_s = inputs.t_s
        if estimate and estimate.unseen_s > COAST_S:
            if inputs.t_s - self._frame_s > COAST_S / 2:
                flags["camera_dead"] = "the camera sends no frames: check its cable"
            else:
                flags["kite_lost"] = f"the kite has not been seen for {COAST_S:g} s"
        elif estimate and estimate.unseen_s > FRESH_S:
            flags["kite_unseen"] = "the kite is not seen"
        return flags | self._box(dt_s, inputs.winch)

    def _box(self, dt_s: float, reading: WinchReading) -> Flags:
        flags, least_v, most_c = {}, self._winch.low_battery_v, self._winch.max_temperature_c
        if self._silent.step(dt_s, not reading.link_ok):
            flags["link_lost"] = "the drives do not answer: check the USB cable and their power"
        if reading.link_ok and any(reading.faults):
            faults = zip(NAMES, reading.faults, strict=True)
            flags["drive_fault"] = "; ".join(f"the {name} drive: {fault}" for name, fault in faults if fault)
        volts, heat_c = reading.battery_v, reading.temperature_c
        if volts is not None and self._flat.step(dt_s, volts < least_v, volts > least_v + RECOVERED_V):
            flags["low_battery"] = f"the battery is down to {volts:.1f} V: charge it"
        if heat_c is not None and self._hot.step(dt_s, heat_c > most_c, heat_c < most_c - COOLED_C):
            flags["too_hot"] = f"a drive is at {heat_c:.0f} °C: let it cool to {most_c - COOLED_C:.0f} °C"
        return flags


class WindWatch:
    """For one flight, since a parked kite says little of the wind."""

    def __init__(self, rig: Rig, breeze: Breeze) -> None:
        self._rig, self._breeze, self._weight_n = rig, breeze, rig.kite.mass_kg * GRAVITY_M_S2
        left, right = map(math.radians, rig.limits.azimuth_deg)
        self._middle, self._half_sector = (
            (left + right) / 2,
            min((right - left) / 2 + WIND_DOUBT, WIDEST_WIND),
        )
        self._pull_n_s2_m2 = square_pull_n_s2_m2(rig)
        self._squall, self._gale, self._downwind = Mean(SQUALL_S), Mean(GALE_S), Mean(SQUALL_S)
        self._storm = Mean(STORM_S)
        self._pull, self._hard = Mean(PULL_MEMORY_S, None), Lasting(0.0)
        self._lull, self._calm, self._veered = Lasting(LULL_S), Lasting(CALM_S), Lasting(VEER_S)

    @property
    def light(self) -> bool:
        return self._pull.value < LIGHT_PULL_WEIGHTS * self._weight_n

    def step(self, dt_s: float, reading: WinchReading, estimate: Estimate, target: Pose, lost: bool) -> Flags:
        """`lost`: the kite is far from its `target`."""
        flags, pose, most_n = {}, estimate.pose, self._rig.winch.max_tension_n
        # At the edge the pull is low in any wind; what counts is what it would be downwind.
        facing = max(math.cos(pose.azimuth - self._breeze.azimuth), 0.3) ** 2
        if self._too_hard(dt_s, max(reading.tension_n) / most_n, sum(reading.tension_n) / most_n, facing):
            flags["too_much_pull"] = f"too much wind: a line's pull stays near its limit of {most_n:.0f} N"

        pull_n = self._pull.step(dt_s, min(estimate.pull_n / facing, self._hovering_pull_n(estimate)))
        sagging = self.light and (target.elevation - pose.elevation) * estimate.range_m > SAGGING_M
        calm = self._calm.step(dt_s, pull_n < LEAST_PULL_WEIGHTS * self._weight_n)
        if self._lull.step(dt_s, sagging) or calm or (self.light and lost):
            flags["too_little_wind"] = f"too little wind: the kite pulls {max(pull_n, 0.0):.1f} N"

        veer = self._breeze.azimuth - self._middle
        if self._veered.step(
            dt_s, abs(veer) > self._half_sector and pull_n > LEAST_PULL_WEIGHTS * self._weight_n
        ):
            turn = f"{5 * round(math.degrees(abs(veer)) / 5)}° to the {'right' if veer > 0 else 'left'}"
            flags["wind_out_of_sector"] = f"the wind has left the usable sector: turn the box {turn}"
        return flags

    def _hovering_pull_n(self, estimate: Estimate) -> float:
        """A kite that dives pulls hard in any wind."""
        return self._pull_n_s2_m2 * (estimate.wind_m_s[0] ** 2 + estimate.wind_m_s[1] ** 2)

    def _too_hard(self, dt_s: float, share: float, all_four: float, facing: float) -> bool:
        hard = (self._squall.step(dt_s, share) > SQUALL_SHARE) | (self._gale.step(dt_s, share) > GALE_SHARE)
        hard |= self._storm.step(dt_s, all_four) > STORM_SHARE
        easy = self._downwind.step(dt_s, share / facing) < EASY_SHARE
        return self._hard.step(dt_s, hard, over=easy and not hard)
