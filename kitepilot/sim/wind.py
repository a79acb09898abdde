"""The simulated wind: a mean that ramps and gusts, shear, and eddies that drift with it; or a recording."""

import math
from pathlib import Path

import numpy as np

from kitepilot.errors import InputError
from kitepilot.files.table import read_table
from kitepilot.kernels import kernel
from kitepilot.messages import Floats, Three
from kitepilot.sim.scenario import MAX_WIND_M_S, Wind

REFERENCE_HEIGHT_M = 10.0
SHELTER_M = 0.2  # below this the wind dies away, so that a sail lying flat stays down
WAVES = 96
SHORTEST_WAVE_M, LONGEST_WAVE_EDDIES = 1.5, 25.0
COMPONENT_SHARES = (1.0, 0.75, 0.5)  # downwind, across and vertical deviations near the ground
GROUND_BLOCKING_M = 2.0  # below about this, the air cannot move up or down
RECORDING_COLUMNS = ("t_s", "downwind_m_s", "right_m_s", "down_m_s")


def _waves(wind: Wind, rng: np.random.Generator) -> Floats:
    """Plane waves with von Kármán's spectrum. A row: wave vector, phase, amplitudes for unit deviation."""
    lowest, highest = math.tau / (LONGEST_WAVE_EDDIES * wind.eddy_m), math.tau / SHORTEST_WAVE_M
    numbers = lowest * (highest / lowest) ** ((np.arange(WAVES) + rng.random(WAVES)) / WAVES)
    directions = rng.normal(size=(WAVES, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    amplitudes = np.cross(directions, rng.normal(size=(WAVES, 3)))  # across the wave, as air is not squeezed
    scaled = numbers * wind.eddy_m
    energies = scaled**5 / (1 + scaled**2) ** (17 / 6)
    amplitudes *= (np.sqrt(energies) / np.linalg.norm(amplitudes, axis=1))[:, None]
    amplitudes *= COMPONENT_SHARES / np.sqrt((amplitudes**2).sum(axis=0) / 2)
    return np.column_stack([directions * numbers[:, None], rng.uniform(0, math.tau, WAVES), amplitudes])


@kernel
def _eddies(waves: Floats, x: float, y: float, z: float) -> Three:
    u = v = w = 0.0
    for i in range(len(waves)):
        swing = math.sin(waves[i, 0] * x + waves[i, 1] * y + waves[i, 2] * z + waves[i, 3])
        u, v, w = u + swing * waves[i, 4], v + swing * waves[i, 5], w + swing * waves[i, 6]
    return u, v, w


def read_recording(path: Path) -> Floats:
    """One row per column of the file, with time starting at zero."""
    table = read_table(path, RECORDING_COLUMNS)
    recording = np.array([table[name] for name in RECORDING_COLUMNS])
    recording[0] -= recording[0, 0]
    if len(table.lines) < 2:
        raise InputError(f"{path}: a recorded wind needs at least two rows. Add the rest.")
    for row in np.flatnonzero(np.diff(recording[0]) <= 0):
        raise InputError(
            f"{path}, line {table.lines[row + 1]}: t_s does not increase. Sort the rows by time."
        )
    for row in np.flatnonzero(np.abs(recording[1:]).max(axis=0) > 2 * MAX_WIND_M_S):
        cure = "Give the speeds in m/s, and leave out rows that mark missing data."
        raise InputError(f"{path}, line {table.lines[row]}: over {2 * MAX_WIND_M_S:g} m/s. {cure}")
    return recording


class WindField:
    """Time moves only forwards, through `advance_to`."""

    def __init__(self, wind: Wind, rng: np.random.Generator) -> None:
        self._wind, self._waves = wind, _waves(wind, rng)
        self._ramps = sorted(wind.ramps, key=lambda ramp: ramp.start_s)
        self._recording = read_recording(Path(wind.recording)) if wind.recording else None
        self._t_s = self._drift_x_m = self._drift_y_m = 0.0
        self.advance_to(0.0)

    def advance_to(self, t_s: float) -> None:
        self.speed_m_s, self.azimuth = self._mean(t_s)
        self._cos, self._sin = math.cos(self.azimuth), math.sin(self.azimuth)
        self._drift_x_m += self.speed_m_s * self._cos * (t_s - self._t_s)
        self._drift_y_m += self.speed_m_s * self._sin * (t_s - self._t_s)
        self._t_s = t_s
        self._gust_m_s = sum(
            gust.speed_m_s * math.sin(math.pi * (t_s - gust.start_s) / gust.duration_s) ** 2
            for gust in self._wind.gusts
            if 0 < t_s - gust.start_s < gust.duration_s
        )
        self._steady = (
            (self.speed_m_s, 0.0, 0.0) if self._recording is None else _replay(self._recording, t_s)
        )

    def at(self, x_m: float, y_m: float, height_m: float) -> Three:
        """In earth axes, at this height above the ground."""
        height_m = max(height_m, 0.0)
        u, v, w = self._steady
        if self._recording is None and (deviation := self._wind.turbulence * self.speed_m_s):
            du, dv, dw = _eddies(self._waves, x_m - self._drift_x_m, y_m - self._drift_y_m, height_m)
            u, v, w = u + deviation * du, v + deviation * dv, w + deviation * dw
        profile = (height_m / REFERENCE_HEIGHT_M) ** self._wind.shear * min(1.0, height_m / SHELTER_M)
        u = u + max(self._gust_m_s, -abs(u))  # a lull can still the wind, not turn it round
        u, v, w = u * profile, v * profile, w * profile * height_m / (height_m + GROUND_BLOCKING_M)
        return u * self._cos - v * self._sin, u * self._sin + v * self._cos, w

    def _mean(self, t_s: float) -> tuple[float, float]:
        speed_m_s, azimuth_deg = self._wind.speed_m_s, self._wind.azimuth_deg
        for ramp in self._ramps:
            done = min(1.0, max(0.0, (t_s - ramp.start_s) / ramp.duration_s))
            if ramp.speed_m_s is not None:
                speed_m_s += done * (ramp.speed_m_s - speed_m_s)
            if ramp.azimuth_deg is not None:
                azimuth_deg += done * (ramp.azimuth_deg - azimuth_deg)
        return speed_m_s, math.radians(azimuth_deg)


def _replay(recording: Floats, t_s: float) -> Three:
    """Past its end a recording plays backwards, so that the wind never jumps."""
    times_s = recording[0]
    t_s = abs(math.remainder(t_s, 2 * times_s[-1]))
    row = min(int(times_s.searchsorted(t_s, "right")), len(times_s) - 1)
    before, after = recording[:, row - 1], recording[:, row]
    _, u, v, w = (before + (after - before) * (t_s - before[0]) / (after[0] - before[0])).tolist()
    return u, v, w
