"""Measures the kite by fitting its outline, from a guess that is right to a pixel or two."""

import math
from typing import NamedTuple

import numpy as np

from kitepilot.messages import Attitude, Floats, Image, Pose
from kitepilot.rig.kite import Kite
from kitepilot.vision.compare import compare, room_for_slopes
from kitepilot.vision.look import BOUNDS, Look, blank_look, expected_shape, prior_of
from kitepilot.vision.mount import MountedCamera
from kitepilot.vision.outline import (
    BLUR,
    DAZZLE,
    DEPTH,
    GAIN,
    SHOWN_COLUMNS,
    SLEEVE,
    TURN,
    X,
    Y,
    corner_pixels,
    covered_cells,
    samples_per_m,
)
from kitepilot.vision.refine import Agreement, absorb_light, improve, judge, learn_colors
from kitepilot.vision.window import COLUMN_PER_M, ROW_PER_M, cut_window, fill_behind, plane_pose, sail_plane

MAX_SPAN_SAMPLES = 64  # a larger kite is binned, which bounds the cost
_CLEARANCE = 0.5  # samples between the blurred edge and where the background is read
_SETTLED = 0.08  # samples moved in one step
_STALE_WINDOW = 1.5  # samples moved since the background was read
_LOOSE, _STRICT = 30.0, 4.0  # variances of misfit at which a sample counts half
_SPAR_INSET_M = 0.02  # from the sleeve's front
_MAX_STEPS = 5
_MAX_WINDOWS = 3
_FIRST_SIGHT_WINDOWS = 5
_PATTERN_MEMORY = 0.94  # per frame
_BLINDING = 40.0  # levels of dazzle, in which colours are not learned
_NOISE_FLOOR = 0.004  # samples


class Guess(NamedTuple):
    pose: Pose
    attitude: Attitude
    range_m: float
    depth: float | None = None  # foreshortening to start from, if not the attitude's


class Fit(NamedTuple):
    pose: Pose
    deviation: Pose
    corners_px: Floats
    parameters: Floats
    look: Look  # with this frame learned
    agreement: Agreement
    settled: bool


class OutlineFitter:
    def __init__(self, kite: Kite, camera: MountedCamera, range_m: float) -> None:
        self.kite, self.lens = kite, camera.lens.packed
        self.mount = np.vstack([camera.camera_from_earth, camera.position_m])
        span_px = kite.span_m * camera.lens.matrix[0, 0] / range_m
        self.usual_binning = math.ceil(span_px / MAX_SPAN_SAMPLES)
        self._cell_m = kite.span_m / max(round(span_px / self.usual_binning), 16)
        self.dimensions = np.array(
            [kite.span_m / 2, kite.spar_spacing_m / 2, kite.height_m, kite.center_depth_m, self._cell_m]
        )

    def plane(self, guess: Guess) -> Floats:
        return sail_plane(self.lens, self.mount, *guess.pose, guess.attitude.yaw, guess.range_m)

    def follow(self, image: Image, guess: Guess, look: Look, elapsed_s: float) -> Fit:
        """Fits a sail whose look was learned `elapsed_s` ago."""
        look, start = look.copy(), None
        for _ in range(_MAX_WINDOWS):
            window = _Window(self, image, guess, look, elapsed_s, start)
            for step in range(_MAX_STEPS):
                tolerance = _LOOSE if start is None and not step else _STRICT
                if (window.step(1.0, tolerance) < _SETTLED and step) or window.moved() > _STALE_WINDOW:
                    break
            if window.moved() < 1.5 * _CLEARANCE:
                break
            guess, start = Guess(window.pose(), guess.attitude, guess.range_m), window.p
        if window.p[DAZZLE] < _BLINDING:
            window.learn(_PATTERN_MEMORY)
            absorb_light(window.p, self._cell_m, look.pattern, look.sleeve)
        return window.result()

    def first_sight(self, image: Image, guess: Guess) -> Fit:
        """Fits a sail of unknown look, by turns reading its colours and moving its outline."""
        look, start = blank_look(self.kite, self._cell_m), None
        for turn in range(_FIRST_SIGHT_WINDOWS):
            window = _Window(self, image, guess, look, math.inf, start)
            for _ in range(2):
                window.read_pattern()
                window.step(0.0, max(_LOOSE / (1 + turn), _STRICT))
            guess, start = Guess(window.pose(), guess.attitude, guess.range_m), window.p
        for trust in (0.0, 1.0):
            window.compare(trust, _LOOSE)
            window.learn(0.0)
        window.compare(1.0, _STRICT)
        return window.result()


class _Window:
    """One cut of the picture, and the outline as it is fitted there."""

    def __init__(
        self,
        fitter: OutlineFitter,
        image: Image,
        guess: Guess,
        look: Look,
        elapsed_s: float,
        start: Floats | None,
    ) -> None:
        self._fitter, self._kite, self._range_m, self._look = fitter, fitter.dimensions, guess.range_m, look
        self._plane = plane = fitter.plane(guess)
        self._expected = expected_shape(self._kite, plane, *guess.attitude[1:], fitter.kite.bow_m)
        self._prior = prior_of(self._expected, look.oddity, elapsed_s)
        self.p, self._variance = (self._prior[0] if start is None else start).copy(), self._prior[1].copy()
        if guess.depth is not None:
            self.p[DEPTH : DEPTH + 2] = guess.depth
        self.p[X], self.p[Y], self.p[TURN] = 0.0, self._sleeve_behind_spar_m(), 0.0
        px_per_m = math.hypot(plane[COLUMN_PER_M, 0], plane[ROW_PER_M, 0])
        # Binning changes only where a lens stretches the kite a lot, since the blur must be learned again.
        stretched = math.ceil(min(1e4, fitter.kite.span_m * px_per_m) / (1.6 * MAX_SPAN_SAMPLES))
        binning = max(fitter.usual_binning, stretched)
        self._samples_per_m = px_per_m / binning
        self._cut(image, binning)

    def _cut(self, image: Image, binning: int) -> None:
        p, lens, margin = self.p, self._fitter.lens, self.p[BLUR] + _CLEARANCE
        self._rates = samples_per_m(self._kite, p, self._plane, binning)
        corners = corner_pixels(self._kite, p, lens, self._plane)
        grid = cut_window(image, lens, self._plane, corners, margin + 2.5, binning)
        self._samples = fill_behind(grid, covered_cells(self._kite, p, self._rates, grid, margin))
        self._slopes = room_for_slopes(self._samples)
        self._shown = np.empty((len(self._samples), SHOWN_COLUMNS))
        self._cut_at = p.tolist()

    def compare(self, pattern_trust: float, tolerance: float) -> None:
        seen = (self._rates, self._look.pattern, self._look.sleeve, self._samples)
        compare(self._kite, self.p, *seen, pattern_trust, tolerance, self._slopes, self._shown)

    def step(self, pattern_trust: float, tolerance: float) -> float:
        """Returns how many samples the outline moved."""
        before = self.p.tolist()
        self.compare(pattern_trust, tolerance)
        improve(self._slopes, self._prior, BOUNDS, self.p, self._variance)
        return self.moved(before)

    def moved(self, before: list[float] | None = None) -> float:
        p, before = self.p.tolist(), before or self._cut_at
        shifted = math.hypot(p[X] - before[X], p[Y] - before[Y], p[TURN] - before[TURN])
        deepened = max(abs(p[DEPTH] - before[DEPTH]), abs(p[DEPTH + 1] - before[DEPTH + 1]))
        return max(shifted, 0.5 * deepened) * self._samples_per_m

    def learn(self, memory: float, sleeve: Floats | None = None) -> None:
        gain, look = (self.p[GAIN] + self.p[GAIN + 1]) / 2, self._look
        learn_colors(self._shown, gain, memory, look.pattern, look.sleeve if sleeve is None else sleeve)

    def read_pattern(self) -> None:
        """Leaves the sleeve's colour, which would take the blame for the unknown cloth."""
        self.compare(0.0, 1e12)
        self.learn(0.0, self._look.sleeve.copy())

    def _sleeve_behind_spar_m(self) -> float:
        """The spar lies against the sleeve's front, however far back a dark band may reach."""
        return float(self.p[SLEEVE] * (self.p[DEPTH] + self.p[DEPTH + 1]) / 2 - _SPAR_INSET_M)

    def pose(self) -> Pose:
        x, y, turn = self.p[: TURN + 1].tolist()
        behind_m = self._sleeve_behind_spar_m()
        x, y = x + behind_m * math.sin(turn), y - behind_m * math.cos(turn)
        return Pose(*plane_pose(self._fitter.mount, self._plane, x, y, turn, self._range_m))

    def result(self) -> Fit:
        agreement = Agreement(*judge(self._samples, self._shown))
        misfit = agreement.misfit
        pose, variance = self.pose(), self._variance.tolist()
        floor_m = _NOISE_FLOOR / max(self._samples_per_m, 1e-9)
        across = math.sqrt(misfit * (variance[X] + variance[Y]) / 2 + floor_m**2) / self._range_m
        turn = math.sqrt(misfit * variance[TURN] + floor_m**2)
        deviation = Pose(across / max(math.cos(pose.elevation), 0.05), across, turn)
        corners = corner_pixels(self._kite, self.p, self._fitter.lens, self._plane)
        oddity = np.array([self.p - self._expected, self._variance])
        look = Look(self._look.pattern, self._look.sleeve, oddity)
        return Fit(pose, deviation, corners, self.p, look, agreement, self.moved() < _STALE_WINDOW)
