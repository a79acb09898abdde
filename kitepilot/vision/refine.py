"""The numerical steps of fitting the outline: move it, learn its colours, and judge the result."""

import math
from typing import NamedTuple

import numpy as np

from kitepilot.kernels import kernel, kernel_vectorised
from kitepilot.messages import Floats
from kitepilot.vision.outline import (
    CLOTH,
    EDGE,
    GAIN,
    GLARE,
    MISFIT,
    NOISE,
    PARAMETERS,
    PATTERN_COLUMN,
    PATTERN_ROW,
    RESIDUAL,
    SLEEVED,
    TRAILING_EDGES,
    VEIL,
    WEIGHT,
    Singles,
)
from kitepilot.vision.window import BEHIND, BEHIND_VARIANCE, COLOR, SATURATED

# Neighbouring samples share their errors, so together they know less than their number says.
_INDEPENDENCE = 0.3
_ABSORBED = 0.03  # of the light, per frame
_LEAST, _MOST = (-20.0, -160.0, -160.0), (450.0, 160.0, 160.0)  # luma and chromas, with room for sharpening


class Agreement(NamedTuple):
    """Anything straight makes a leading edge, but little else makes the W of the trailing edges."""

    confirming: float  # share of the trailing edges that is plainly there
    denying: float  # and that plainly is not
    weakest: float  # confirming, for the worse sail or the worse side of the notch
    body: float  # confirming less denying, over the whole kite
    misfit: float  # under 1 if only noise is left


@kernel_vectorised
def _products(slopes: Singles) -> Floats:
    """Of each row with each. Two rows meet four at a time, since reading them is what takes the time."""
    products, last = np.empty((PARAMETERS + 1, PARAMETERS + 1)), PARAMETERS
    for top in range(0, PARAMETERS, 2):
        for left in range(top, PARAMETERS + 1, 4):
            a, b, c, d = left, min(left + 1, last), min(left + 2, last), min(left + 3, last)
            a0 = b0 = c0 = d0 = a1 = b1 = c1 = d1 = np.float32(0)
            for j in range(slopes.shape[1]):
                s0, s1 = slopes[top, j], slopes[top + 1, j]
                sa, sb, sc, sd = slopes[a, j], slopes[b, j], slopes[c, j], slopes[d, j]
                a0, b0, c0, d0 = a0 + s0 * sa, b0 + s0 * sb, c0 + s0 * sc, d0 + s0 * sd
                a1, b1, c1, d1 = a1 + s1 * sa, b1 + s1 * sb, c1 + s1 * sc, d1 + s1 * sd
            for column, upper, lower in ((a, a0, a1), (b, b0, b1), (c, c0, c1), (d, d0, d1)):
                products[top, column] = products[column, top] = upper * _INDEPENDENCE
                products[top + 1, column] = products[column, top + 1] = lower * _INDEPENDENCE
    return products


@kernel
def improve(slopes: Singles, prior: Floats, bounds: Floats, p: Floats, variance: Floats) -> None:
    """One Gauss-Newton step of `p`. The prior's rows are mean and variance; the bounds' least and most."""
    system = _products(slopes)
    for a in range(PARAMETERS):
        system[a, a] += 1 / prior[1, a]
        system[a, PARAMETERS] += (prior[0, a] - p[a]) / prior[1, a]
    for pivot in range(PARAMETERS):  # Gauss-Jordan in place, which leaves the inverse beside the step
        scale, system[pivot, pivot] = 1 / system[pivot, pivot], 1.0
        for b in range(PARAMETERS + 1):
            system[pivot, b] *= scale
        for a in range(PARAMETERS):
            if a != pivot:
                share, system[a, pivot] = system[a, pivot], 0.0
                for b in range(PARAMETERS + 1):
                    system[a, b] -= share * system[pivot, b]
    for a in range(PARAMETERS):
        if math.isfinite(system[a, PARAMETERS]):
            p[a] = min(bounds[1, a], max(bounds[0, a], p[a] + system[a, PARAMETERS]))
            variance[a] = abs(system[a, a])


@kernel
def learn_colors(shown: Floats, gain: float, memory: float, pattern: Floats, sleeve: Floats) -> None:
    """Blends in what the samples left unexplained. Each colour's fourth number is the weight behind it."""
    sums, sleeve_sums = np.zeros(pattern.shape), np.zeros(4)
    for i in range(len(shown)):
        cloth, sleeved = shown[i, CLOTH], shown[i, SLEEVED]
        sleeve_sums[3] += shown[i, WEIGHT] * sleeved * sleeved
        for c in range(3):
            sleeve_sums[c] += shown[i, WEIGHT] * sleeved * shown[i, RESIDUAL + c]
        if cloth < 0.3:
            continue
        left, top = int(shown[i, PATTERN_COLUMN]), int(shown[i, PATTERN_ROW])
        # Samples on the edge hardly count, or the pattern would learn away an error of position.
        weight = shown[i, WEIGHT] * (cloth * cloth) * (cloth * cloth)
        for row in range(top, top + 2):
            for column in range(left, left + 2):
                share = (1 - abs(shown[i, PATTERN_ROW] - row)) * (1 - abs(shown[i, PATTERN_COLUMN] - column))
                sums[row, column, 3] += weight * share
                for c in range(3):
                    sums[row, column, c] += weight * share * shown[i, RESIDUAL + c] / (cloth * gain)
    for row in range(pattern.shape[0]):
        for column in range(pattern.shape[1]):
            if sums[row, column, 3] > 0:
                pattern[row, column, 3] = memory * pattern[row, column, 3] + sums[row, column, 3]
                for c in range(3):
                    pattern[row, column, c] += sums[row, column, c] / (pattern[row, column, 3] + 1e-4)
    sleeve[3] = memory * sleeve[3] + sleeve_sums[3]
    for c in range(3):
        sleeve[c] += sleeve_sums[c] / (sleeve[3] + 1.0)


@kernel
def absorb_light(p: Floats, cell_m: float, pattern: Floats, sleeve: Floats) -> None:
    """Moves a little of the fitted light into the colours, and keeps those possible.

    A brighter pattern in dimmer light looks the same, so left alone the two would drift apart for ever.
    """
    middle = (pattern.shape[1] - 1) / 2
    left, right = p[GAIN] ** _ABSORBED, p[GAIN + 1] ** _ABSORBED
    p[GAIN], p[GAIN + 1] = p[GAIN] / left, p[GAIN + 1] / right
    for row in range(pattern.shape[0]):
        for column in range(pattern.shape[1]):
            veil = p[VEIL] + cell_m * (p[GLARE] * (column - middle) + p[GLARE + 1] * row)
            gain = left + (right - left) * min(1.0, max(0.0, column - middle + 0.5))
            for c in range(3):
                color = gain * pattern[row, column, c] + (c == 0) * _ABSORBED * veil
                pattern[row, column, c] = min(_MOST[c], max(_LEAST[c], color))
    sleeve[0] = max(0.0, sleeve[0] + _ABSORBED * p[VEIL])
    for a in range(VEIL, GLARE + 2):
        p[a] *= 1 - _ABSORBED


@kernel
def judge(samples: Floats, shown: Floats) -> tuple[float, float, float, float, float]:
    """Gives the fields of `Agreement`."""
    counts, confirmed = np.zeros(TRAILING_EDGES + 1), np.zeros(TRAILING_EDGES + 1)
    denying = body = body_count = misfit = weights = 0.0
    for i in range(len(samples)):
        misfit, weights = misfit + shown[i, WEIGHT] * shown[i, MISFIT], weights + shown[i, WEIGHT]
        cover, edge = shown[i, CLOTH] + shown[i, SLEEVED], int(shown[i, EDGE])
        if cover < 0.15:
            continue
        left_over = expected = 0.0
        for c in range(3):
            left_over += shown[i, RESIDUAL + c] ** 2
            expected += (samples[i, COLOR + c] - samples[i, BEHIND + c] - shown[i, RESIDUAL + c]) ** 2
        doubt = NOISE * NOISE + max(1 - cover, 0.3) ** 2 * samples[i, BEHIND_VARIANCE]
        confirms = expected > 9 * doubt and left_over < 0.15 * expected
        denies = left_over > 9 * doubt and left_over > 0.3 * expected and not samples[i, SATURATED]
        body, body_count = body + confirms - denies, body_count + 1
        if cover < 0.95 and edge < TRAILING_EDGES:
            counts[edge], confirmed[edge], denying = (
                counts[edge] + 1,
                confirmed[edge] + confirms,
                denying + denies,
            )
    count = 1.0
    for edge in range(TRAILING_EDGES):
        confirmed[edge], count = confirmed[edge] / (counts[edge] + 1), count + counts[edge]
    left, right = (confirmed[0] + confirmed[1]) / 2, (confirmed[2] + confirmed[3]) / 2
    weakest = min(min(confirmed[1], confirmed[2]), min(left, right))
    return (left + right) / 2, denying / count, weakest, body / (body_count + 20), misfit / max(weights, 1e-9)
