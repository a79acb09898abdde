"""The outline's slopes, against differences of its own residuals."""

import numpy as np
import pytest

from kitepilot.vision import outline, refine
from kitepilot.vision.compare import compare, room_for_slopes
from kitepilot.vision.window import BEHIND, COLOR, DOWN_M, RIGHT_M, SAMPLE_COLUMNS

KITE = np.array([1.15, 0.6, 0.8, 0.3, 0.05])
SHAPE = np.array([0.01, -0.02, 0.1, 1, 0.9, 0.8, 0.05, 0.05, 0.03, 0.01, 0, 0.025, 2, 1, 1.1, 5, 0, 0, 0])


def compared(p, samples):
    pattern, sleeve = np.full((18, 47, 4), 120.0), np.full(4, 30.0)
    slopes, shown = room_for_slopes(samples), np.empty((len(samples), outline.SHOWN_COLUMNS))
    compare(KITE, p, np.full((2, 4), 20.0), pattern, sleeve, samples, 1.0, 4.0, slopes, shown)
    return slopes.astype(float), shown


@pytest.mark.parametrize("count", [31, 32, 33, 500])
def test_the_slopes_are_those_of_the_residuals_however_the_samples_fill_their_blocks(count):
    rng, samples = np.random.default_rng(count), np.zeros((count, SAMPLE_COLUMNS))
    samples[:, RIGHT_M], samples[:, DOWN_M] = rng.uniform(-1.2, 1.2, count), rng.uniform(-0.1, 0.8, count)
    samples[:, COLOR : BEHIND + 3] = rng.uniform(50, 250, (count, 6))
    slopes, shown = compared(SHAPE, samples)
    residuals = shown[:, outline.RESIDUAL :]
    weights = 3 * shown[:, outline.MISFIT] * shown[:, outline.WEIGHT] / (residuals**2).sum(axis=1)
    # Blur also rounds the notch, which its slope leaves out.
    for parameter in set(range(outline.PARAMETERS)) - {outline.BLUR}:
        nudged = compared(SHAPE + 1e-7 * np.eye(len(SHAPE))[parameter], samples)[1][:, outline.RESIDUAL :]
        pull = (weights[:, None] * residuals * (residuals - nudged) / 1e-7).sum()
        assert slopes[parameter] @ slopes[-1] == pytest.approx(pull, rel=1e-3, abs=1e-3), parameter


def test_a_step_solves_the_least_squares_problem():
    count = outline.PARAMETERS
    slopes, p = np.random.default_rng(1).normal(size=(count + 1, 96)).astype(np.float32), np.zeros(count)
    vague, bounds = np.outer([0, 1e9], np.ones(count)), np.outer([-9.0, 9.0], np.ones(count))
    refine.improve(slopes, vague, bounds, p, np.zeros(count))
    assert p == pytest.approx(np.linalg.lstsq(slopes[:-1].T, slopes[-1])[0], abs=1e-5)
