"""The extended Kalman filter. It lives at the time of the last frame, and predicts from there to now."""

import math
from collections.abc import Sequence

import numpy as np
from filterpy.kalman import ExtendedKalmanFilter

from kitepilot.estimation import history, priors
from kitepilot.estimation.history import WinchHistory
from kitepilot.estimation.priors import Tuning
from kitepilot.estimation.process import DRUM_FRICTION, LATENESS, STATES, linearise, propagate, respond_to
from kitepilot.estimation.process_noise import ProcessNoise
from kitepilot.messages import Attitude, Estimate, Floats, Pose, Sighting, WinchReading
from kitepilot.model import revsim
from kitepilot.model.belief import Belief
from kitepilot.model.forms import flying_form
from kitepilot.model.frames import wrap
from kitepilot.model.rigging import edge_range_m, rigging_of
from kitepilot.rig import Rig

LONGEST_WAIT_S = 0.25  # for a frame; after that the filter moves on without it
LONGEST_INTERVAL_S = 0.04  # over which one Jacobian holds
GATE = 60.0  # on the sum of the three squared, normalised surprises
DOUBT_THE_GATE_AFTER = 3  # rejections in a row: then it is the filter that is wrong
MOST_VARIANCE = 1e6
GRASS_NOISE = 3e-4, 8e-4, 0.03  # a kite's feet are hard to see against the ground
PARKED_WIND_PER_S = 1.5
STILL_SAIL_RAD_S = 0.3  # while a sail stands up, the grass holds its edge and takes much of its pull
PARKED_WANDER = np.array([0.003, 0.003, 0.1]) ** 2
USUAL_PULL_M_S2 = 90.0
AUTHORITY_PER_S = 3.0
LATENESS_OF_THE_MODEL_S = 0.012  # up to this, it is put down to the lines and not to the camera's clock
FIRST_WIND_M_S, CALM_M_S = 5.0, 0.5


class _Filter(ExtendedKalmanFilter):  # type: ignore[misc]
    def predict_x(self, u: object = 0) -> None:
        """RevSim has moved the state already; filterpy moves the covariance."""


class Estimator:
    def __init__(self, rig: Rig, tuning: Tuning | None = None) -> None:
        self._tuning = tuning = tuning or Tuning()
        self._airframe, model_state = flying_form(rig)
        self._rigging, self._history = rigging_of(rig), WinchHistory(rig)
        self.filter = _Filter(dim_x=STATES, dim_z=4)
        self.filter.x = self._first_state = priors.first_state(model_state)
        self._wander = ProcessNoise(tuning, self._airframe, self.filter.x)
        self._bounds, self._decay = priors.bounds(self.filter.x), priors.decay_rates(tuning)
        self._slopes, self._noise = np.eye(4, STATES), np.zeros((4, 4))
        self._pose = Pose(0.0, 0.0, 0.0)
        self._t_s = self._seen_s = self._stepped_s = -math.inf
        self._authority = 1.0
        self._rejections, self._resting, self._near_ground = 0, True, True
        self._innovation: float | None = None

    def step(
        self,
        t_s: float,
        reading: WinchReading,
        sightings: Sequence[Sighting],
        resting: bool,
        near_ground: bool,
    ) -> Belief | None:
        """None until the kite is seen. While it rests on the ground, or may touch it, no trim is learned."""
        if self._t_s == -math.inf and not self._start(sightings):
            return None
        self._history.add(reading, self._pose)
        if not len(self._history.rows):
            return None
        if self._resting != resting:
            self._forget_motion()
        self._resting, self._near_ground, self._innovation = resting, near_ground, None
        for sighting in sightings:
            if sighting.pose and self._t_s < sighting.t_s <= t_s + LONGEST_INTERVAL_S:
                self._coast(sighting.t_s - LONGEST_INTERVAL_S)
                self._fuse(sighting.t_s, sighting)
        if t_s - self._t_s > LONGEST_WAIT_S + LONGEST_INTERVAL_S / 2:
            self._coast(t_s - LONGEST_WAIT_S)
        return self._belief(t_s)

    def set_twists(self, twists: int) -> None:
        """A kite on its leading edge counts as half a turn clockwise."""
        quarter = math.pi / 2
        self.filter.x[revsim.ROLL] = wrap(self.filter.x[revsim.ROLL] - quarter) + quarter + twists * math.tau

    def _start(self, sightings: Sequence[Sighting]) -> bool:
        for sighting in sightings:
            if sighting.pose and math.isfinite(sum(sighting.pose)):
                self._pose, self._t_s, self._seen_s = sighting.pose, sighting.t_s, sighting.t_s
                self._begin_again()
                self.set_twists(0)
                return True
        return False

    def _begin_again(self) -> None:
        """From the last pose that was believed, with nothing learned."""
        self.filter.x, self.filter.P = self._first_state.copy(), self._wander.first_covariance.copy()
        self.filter.x[revsim.POSE] = self._pose
        self._guess_wind(FIRST_WIND_M_S)
        self._forget_motion()

    def _guess_wind(self, speed_m_s: float) -> None:
        """A kite that stands on taut lines is about downwind."""
        azimuth = self.filter.x[revsim.AZIMUTH]
        self.filter.x[revsim.WIND] = speed_m_s * math.cos(azimuth), speed_m_s * math.sin(azimuth)

    def _forget_motion(self) -> None:
        state, wind_m_s = self.filter.x, math.hypot(*self.filter.x[revsim.WIND])
        state[revsim.RATE] = state[revsim.GUST] = state[revsim.PUSH] = 0.0
        self._doubt(revsim.POSE, (0.003, 0.003, 0.05))
        self._doubt(revsim.RATE, (0.02, 0.02, 0.5))
        self._doubt(revsim.WIND, (0.2 * wind_m_s, 0.2 * wind_m_s))
        self._doubt(revsim.GUST, (0.1 * wind_m_s,) * 3)
        self._doubt(revsim.PUSH, (0.01,) * 3)

    def _doubt(self, part: slice, deviations: Sequence[float] | Floats) -> None:
        covariance = self.filter.P
        covariance[part, :] = covariance[:, part] = 0.0
        covariance[part, part] = np.diag(np.square(deviations))

    def _coast(self, until_s: float) -> None:
        self._t_s = max(self._t_s, until_s - 1.0)
        while until_s - self._t_s > 1e-6:
            self._fuse(min(until_s, self._t_s + LONGEST_INTERVAL_S), None)

    def _fuse(self, t_s: float, sighting: Sighting | None) -> None:
        """Predicts to `t_s`, then updates with the pull and, if it passes the gate, the sighting."""
        surprise = np.zeros(4)
        surprise[3] = self._rest(t_s) if self._resting else self._predict(t_s)
        self._t_s = t_s
        # A kite that tumbles on a broken line can drive the model's numbers past all bounds.
        if not (self.filter.P.trace() < MOST_VARIANCE and math.isfinite(self.filter.x.sum() + surprise[3])):
            self._begin_again()
            return
        seen = bool(sighting and sighting.pose and self._admit(sighting.pose, sighting.deviation, surprise))
        self._slopes[0, 0] = self._slopes[1, 1] = self._slopes[2, 2] = seen
        if seen:
            self._seen_s = t_s
        else:
            surprise[:3] = 0.0
            self._noise[0, 0] = self._noise[1, 1] = self._noise[2, 2] = 1.0
        self.filter.update(surprise, lambda _: self._slopes, lambda _: 0.0, self._noise)
        self.filter.x = np.minimum(np.maximum(self.filter.x, self._bounds[0]), self._bounds[1])

    def _predict(self, t_s: float) -> float:
        ekf, tuning, dt_s = self.filter, self._tuning, t_s - self._t_s
        interval = self._airframe, ekf.x, self._decay, self._history.rows, self._t_s, t_s
        linearise(*interval, ekf.F, self._slopes[3])
        surprise_n, doubt = propagate(*interval, 0.0)
        row = self._history.rows[-1]
        ekf.Q.flat[:: STATES + 1] = self._wander.variances(dt_s, ekf.x, row, self._near_ground)
        ekf.predict()
        noise = tuning.pull_noise_n**2 + (tuning.pull_noise_share * row[history.PULL]) ** 2
        noise += doubt * (tuning.friction_doubt * ekf.x[DRUM_FRICTION]) ** 2
        # A wild reading counts for less, and shorter intervals average fewer readings.
        self._noise[3, 3] = max(noise / (60 * dt_s), (surprise_n / 4) ** 2)
        return surprise_n

    def _rest(self, t_s: float) -> float:
        """The pull of a parked kite gives the wind's speed for the launch, and says nothing more."""
        ekf, dt_s, row = self.filter, t_s - self._t_s, self._history.rows[-1]
        ekf.P[revsim.POSE, revsim.POSE] += np.diag(PARKED_WANDER * dt_s)
        if revsim.apparent_wind(self._airframe, ekf.x)[0] < CALM_M_S / 10:
            self._guess_wind(CALM_M_S)
        ratio = max(row[history.PULL], 0.3) / max(respond_to(self._airframe, ekf.x, row).pull_n, 0.3)
        if abs(row[history.PITCH_LEFT_RATE]) < STILL_SAIL_RAD_S:
            ekf.x[revsim.WIND] *= 1 + PARKED_WIND_PER_S * dt_s * min(ratio - 1, 4.0) / 2
        self._slopes[3], self._noise[3, 3] = 0.0, 1.0
        return 0.0

    def _admit(self, pose: Pose, deviation: Pose, surprise: Floats) -> bool:
        if not math.isfinite(sum(pose) + sum(deviation)):
            return False
        tuning, state, covariance = self._tuning, self.filter.x, self.filter.P
        least = tuning.least_position_noise_rad, tuning.least_position_noise_rad, tuning.least_roll_noise_rad
        if self._near_ground and not self._resting:
            least = GRASS_NOISE
        squares = 0.0
        for axis in range(3):
            surprise[axis] = wrap(pose[axis] - state[axis])
            self._noise[axis, axis] = noise = deviation[axis] ** 2 + least[axis] ** 2
            squares += surprise[axis] ** 2 / (covariance[axis, axis] + noise)
        self._innovation = float(squares / 3)
        self._rejections = self._rejections + 1 if squares > GATE else 0
        if self._rejections < DOUBT_THE_GATE_AFTER:
            return self._rejections == 0
        missed = np.abs(surprise[:3]) + 2 * np.sqrt(covariance.diagonal()[:3])
        self._doubt(revsim.POSE, missed)
        self._doubt(revsim.RATE, np.minimum(20 * missed, (0.3, 0.3, 5.0)))
        self._rejections = 0
        return True

    def _belief(self, t_s: float) -> Belief:
        state, rows, airframe = self.filter.x.copy(), self._history.rows, self._airframe
        until_s = t_s + max(float(state[LATENESS]) - LATENESS_OF_THE_MODEL_S, 0.0)
        if not self._resting and until_s > self._t_s:
            # A light pull is lost in the drums' friction.
            gain_per_s = self._tuning.pull_gain_per_s * min(self._authority, 1.0) ** 3
            propagate(airframe, state, self._decay, rows, self._t_s, until_s, gain_per_s)
            if not np.abs(state).max() < MOST_VARIANCE:
                state = self.filter.x.copy()
        response = respond_to(airframe, state, rows[-1])
        values, row = state.tolist(), rows[-1].tolist()
        attitude = Attitude(*row[history.YAW : history.BIAS])
        yaw, pitch, opposite = values[revsim.TRIM]
        wind_x, wind_y = values[revsim.WIND]
        self._pose = Pose(*values[revsim.POSE])
        variances, ahead_s = self.filter.P.diagonal()[:6].tolist(), max(t_s - self._t_s, 0.0)
        estimate = Estimate(
            t_s=t_s,
            pose=self._pose,
            rate=Pose(*values[revsim.RATE]),
            deviation=Pose(*(variances[k] ** 0.5 + ahead_s * variances[k + 3] ** 0.5 for k in range(3))),
            attitude=attitude,
            range_m=edge_range_m(self._rigging, attitude, row[history.BIAS]),
            wind_m_s=revsim.wind_at_kite(airframe, state),
            mean_wind_m_s=math.hypot(wind_x, wind_y),
            mean_wind_azimuth=math.atan2(wind_y, wind_x),
            pull_n=response.pull_n,
            trim=Attitude(yaw, pitch + opposite, pitch - opposite),
            unseen_s=t_s - self._seen_s,
            innovation=self._innovation,
            rejected=self._innovation is not None and self._rejections > 0,
        )
        authority = min(max(response.pull_n / airframe.mass_kg / USUAL_PULL_M_S2, 0.2), 10.0)
        self._authority += min(AUTHORITY_PER_S * (t_s - self._stepped_s), 1.0) * (authority - self._authority)
        self._stepped_s = t_s
        return Belief(estimate, state, row[history.BIAS], self._resting, self._near_ground, self._authority)
