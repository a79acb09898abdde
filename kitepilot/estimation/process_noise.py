"""How fast each of the filter's states wanders from what the model says."""

import numpy as np

from kitepilot.estimation import history
from kitepilot.estimation.priors import LEARNED, Tuning, first_deviations
from kitepilot.estimation.process import STATES
from kitepilot.messages import Floats
from kitepilot.model import revsim
from kitepilot.model.revsim import Airframe

FORGETTING_S = 900.0  # after this, what was learned is in as much doubt as at first
LEAST_WIND_M_S = 3.0


class ProcessNoise:
    def __init__(self, tuning: Tuning, airframe: Airframe, state: Floats) -> None:
        self._tuning, self._mass_kg = tuning, airframe.mass_kg
        first = first_deviations(state, tuning) ** 2
        # The doubt about the sail is let in slowly, so that a rough launch teaches nothing.
        self._withheld = (
            first * (np.arange(STATES) >= LEARNED.start) * (np.arange(STATES) < revsim.MODEL_STATES)
        )
        self.first_covariance = np.diag(first - self._withheld)
        # Variances a second: always, for each (m/s)² of wind, and for each (m/s)² of jolting.
        self._always, self._windy, self._jolted = np.zeros((3, STATES))
        self._jolted[revsim.RATE] = airframe.range_m**-2, airframe.range_m**-2, 1.0
        self._always += tuning.jolt_m_s**2 * self._jolted
        self._always[revsim.ROLL_RATE] = tuning.jolt_roll_rad_s**2
        self._always[revsim.TRIM] = tuning.trim**2
        self._always[revsim.PUSH] = np.square([tuning.push, tuning.push, tuning.push_roll])
        self._always[LEARNED] = first[LEARNED] / FORGETTING_S
        self._windy[revsim.WIND] = tuning.mean_wind**2
        self._windy[revsim.GUST] = np.square([tuning.gust_along, tuning.gust_across, tuning.gust_across])

    def variances(self, dt_s: float, state: Floats, winches: Floats, near_ground: bool) -> Floats:
        """Over one interval. `winches` is a row of the history."""
        tuning, row = self._tuning, winches.tolist()
        moving = sum(rate**2 for rate in row[history.YAW_RATE : history.BIAS_RATE])
        jolting = moving * (tuning.activity_s * row[history.PULL] / self._mass_kg) ** 2
        jolting += near_ground * tuning.ground_jolt_m_s**2
        wind = max(state[revsim.WIND_X] ** 2 + state[revsim.WIND_Y] ** 2, LEAST_WIND_M_S**2)
        rates: Floats = self._always + wind * self._windy + jolting * self._jolted
        tilt = (row[history.PITCH_LEFT] ** 2 + row[history.PITCH_RIGHT] ** 2) / 2
        rates[revsim.PUSH_ROLL] += tuning.push_roll_per_tilt**2 * tilt
        rates[revsim.PUSH_ROLL] += (tuning.push_roll_per_spin * state[revsim.ROLL_RATE]) ** 2
        if not near_ground:
            rates += self._withheld / tuning.patience_s
            self._withheld *= 1 - dt_s / tuning.patience_s
        return rates * dt_s
