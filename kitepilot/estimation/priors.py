"""The filter's settings, where each state starts, how unsure that is, and its bounds."""

from dataclasses import dataclass

import numpy as np

from kitepilot.estimation.process import DRUM_FRICTION, DRUM_INERTIA, LATENESS, STATES, TENSION_SCALE
from kitepilot.messages import Floats
from kitepilot.model import revsim

LEARNED = slice(revsim.NORMAL_FORCE, STATES)


@dataclass(frozen=True)
class Tuning:
    """One set for every kite and wind. Wanders are per root second; those of the wind are shares of it."""

    gust_along: float = 0.11
    gust_across: float = 0.10
    gust_decay_per_s: float = 0.4
    mean_wind: float = 0.018
    push: float = 0.012
    push_roll: float = 0.006
    push_roll_per_tilt: float = 0.07  # a gust on one sail rolls the kite as much as that sail is tilted
    push_roll_per_spin: float = 0.01  # per rad/s: a spinning sail's drag is known least
    push_decay_per_s: float = 1.5
    trim: float = 0.001
    jolt_m_s: float = 0.03
    jolt_roll_rad_s: float = 0.15
    ground_jolt_m_s: float = 0.5  # near the ground, any surprise may be a bump
    pull_noise_n: float = 1.5
    pull_noise_share: float = 0.03
    friction_doubt: float = 0.4
    pull_gain_per_s: float = 6.0
    least_position_noise_rad: float = 5e-5
    least_roll_noise_rad: float = 2e-3
    activity_s: float = 0.003  # the timing of a moving sail is in doubt by this, per root second
    patience_s: float = 6.0  # before the sail is learned in earnest
    lateness_s: float = 0.015
    learning: float = 0.35  # scales the doubt about the sail's coefficients


def first_state(model_state: Floats) -> Floats:
    state = np.zeros(STATES)
    state[: revsim.MODEL_STATES] = model_state
    state[TENSION_SCALE], state[DRUM_FRICTION] = 1.0, 0.5
    return state


def first_deviations(state: Floats, tuning: Tuning) -> Floats:
    deviations = np.zeros(STATES)
    deviations[revsim.TRIM] = 0.02, 0.05, 0.015
    deviations[revsim.DRAG] = 0.35 * state[revsim.DRAG]
    # Not the normal force: in flight a stronger sail cannot be told from a stronger wind.
    for index, share in (
        (revsim.KNEE, 0.15),
        (revsim.ROLL_INERTIA, 0.2),
        (revsim.MASS_DEPTH, 0.25),
        (revsim.PRESSURE_DEPTH, 0.1),
        (revsim.PRESSURE_TRAVEL, 0.4),
    ):
        deviations[index] = share * state[index]
    deviations[LEARNED] *= tuning.learning
    deviations[[TENSION_SCALE, DRUM_FRICTION, DRUM_INERTIA]] = 0.08, 1.0, 0.15
    deviations[LATENESS] = tuning.lateness_s
    return deviations


def bounds(state: Floats) -> tuple[Floats, Floats]:
    """What is learned stays physical, whatever a crash or a snag seems to teach."""
    low, high = np.full(STATES, -np.inf), np.full(STATES, np.inf)
    low[LEARNED], high[LEARNED] = 0.45 * state[LEARNED], 1.7 * state[LEARNED]
    high[revsim.KNEE] = min(1.35 * state[revsim.KNEE], 1.0)
    for part, most in (revsim.TRIM, 0.25), (revsim.PUSH, 0.3), (revsim.WIND, 60.0), (revsim.GUST, 20.0):
        low[part], high[part] = -most, most
    low[revsim.RATE], high[revsim.RATE] = (-3, -3, -25), (3, 3, 25)
    low[[DRUM_FRICTION, DRUM_INERTIA]], high[[DRUM_FRICTION, DRUM_INERTIA]] = (-3, -1), (5, 2)
    low[LATENESS], high[LATENESS] = -0.005, 0.12
    return low, high


def decay_rates(tuning: Tuning) -> Floats:
    rates = np.zeros(STATES)
    rates[revsim.GUST], rates[revsim.PUSH] = tuning.gust_decay_per_s, tuning.push_decay_per_s
    return rates
