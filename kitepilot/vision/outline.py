"""How a Revolution looks: a blurred outline that mixes background, sleeve and patterned cloth.

On the sail, `u` is metres right of the middle and `v` is metres behind the sleeve's centre line.
"""

import math

import numpy as np
from numpy.typing import NDArray

from kitepilot.kernels import kernel, kernel_vectorised
from kitepilot.messages import Floats, Image
from kitepilot.vision.window import (
    COLUMN_PER_M,
    DOWN_M,
    RIGHT_M,
    ROW_PER_M,
    plane_pixel,
)

Singles = NDArray[np.float32]

# The parameters that are fitted. Pairs are left, then right.
X, Y, TURN = 0, 1, 2  # of the sleeve's middle on the plane
SCALE, DEPTH, SHEAR = 3, 4, 6  # foreshortening of the span and of each sail
BOW, SKEW = 8, 9  # how far the tips seem to be moved down, and sideways
SPAR, SLEEVE = 10, 11  # where in the sleeve the sail starts, and half the sleeve's width
BLUR = 12  # half the width of an edge, in samples
GAIN = 13  # light on each sail
VEIL, GLARE = 15, 16  # light added in front: evenly, and growing to the right and downwards
DAZZLE = 18  # how much brighter than white a saturated background is
PARAMETERS = 19
# The kite's fixed dimensions, and the side of one cell of its pattern.
HALF_SPAN, HALF_SPACING, HEIGHT, NOTCH, CELL = range(5)
# What each sample shows: where on the pattern, shares of cloth and sleeve, and the colour left over.
PATTERN_COLUMN, PATTERN_ROW, CLOTH, SLEEVED, WEIGHT, MISFIT, EDGE = range(7)
RESIDUAL, SHOWN_COLUMNS = 7, 10
TRAILING_EDGES = 4  # numbered from the left. The leading edge is next

NOISE = 3.5  # levels of colour


@kernel
def trailing_slopes(kite: Floats) -> tuple[float, float]:
    """Of the trailing edge: from the notch down to the foot, and from the foot up to the tip."""
    inner = (kite[HEIGHT] - kite[NOTCH]) / kite[HALF_SPACING]
    return inner, kite[HEIGHT] / (kite[HALF_SPAN] - kite[HALF_SPACING])


@kernel
def samples_per_m(kite: Floats, p: Floats, plane: Floats, binning: int) -> Floats:
    """For each sail, across its leading edge, inner and outer trailing edges and tip."""
    inner, outer = trailing_slopes(kite)
    a, b, c, d = plane[COLUMN_PER_M, 0], plane[COLUMN_PER_M, 1], plane[ROW_PER_M, 0], plane[ROW_PER_M, 1]
    rates = np.empty((2, 4))
    for side in range(2):
        sign = 2.0 * side - 1
        for edge, (per_u, per_v) in enumerate(((0.0, 1.0), (inner, -1.0), (outer, 1.0), (1.0, 0.0))):
            per_x = sign * per_u / p[SCALE]
            per_y = (per_v - per_x * p[SHEAR + side]) / p[DEPTH + side]
            per_column, per_row = d * per_x - c * per_y, a * per_y - b * per_x
            rates[side, edge] = abs(a * d - b * c) / math.sqrt(per_column**2 + per_row**2) / binning
    return rates


@kernel
def corner_pixels(kite: Floats, p: Floats, lens: Floats, plane: Floats) -> Floats:
    """Clockwise from the leading edge's middle."""
    tip, foot, cos, sin = kite[HALF_SPAN], kite[HALF_SPACING], math.cos(p[TURN]), math.sin(p[TURN])
    us = (0.0, foot, tip, foot, 0.0, -foot, -tip, -foot)
    vs = (0.0, 0.0, 0.0, kite[HEIGHT], kite[NOTCH], kite[HEIGHT], 0.0, 0.0)
    pixels = np.empty((len(us), 2))
    for i in range(len(us)):
        side, bent = int(us[i] > 0), (us[i] / tip) ** 2
        w = vs[i] + p[SPAR] + p[BOW] * bent
        x, y = (us[i] + p[SKEW] * bent) * p[SCALE] + p[SHEAR + side] * w, p[DEPTH + side] * w
        pixel = plane_pixel(lens, plane, p[X] + cos * x - sin * y, p[Y] + sin * x + cos * y)
        pixels[i, 0], pixels[i, 1] = pixel
    return pixels


@kernel_vectorised
def covered_cells(kite: Floats, p: Floats, rates: Floats, grid: Floats, margin: float) -> Image:
    """Those within `margin` samples of the kite."""
    inner, outer = trailing_slopes(kite)
    covered = np.zeros((grid.shape[0], grid.shape[1]), np.uint8)
    cos, sin = math.cos(p[TURN]), math.sin(p[TURN])
    per_depths, per_scale, per_half = (1 / p[DEPTH], 1 / p[DEPTH + 1]), 1 / p[SCALE], 1 / kite[HALF_SPAN]
    for row in range(grid.shape[0]):
        for column in range(grid.shape[1]):
            dx, dy = grid[row, column, RIGHT_M] - p[X], grid[row, column, DOWN_M] - p[Y]
            x, y = cos * dx + sin * dy, cos * dy - sin * dx
            side = int(2 * x > (p[SHEAR] + p[SHEAR + 1]) * y)
            w = y * per_depths[side]
            u = (x - p[SHEAR + side] * w) * per_scale
            bent = min(u * u * per_half * per_half, 1.5)
            out, v = abs(u - p[SKEW] * bent), w - p[BOW] * bent
            trailing = min(
                (kite[NOTCH] + inner * out + p[SPAR] - v) * rates[side, 1],
                (outer * (kite[HALF_SPAN] - out) + p[SLEEVE] - v) * rates[side, 2],
            )
            leading = min((v + p[SLEEVE]) * rates[side, 0], (kite[HALF_SPAN] - out) * rates[side, 3])
            covered[row, column] = min(trailing, leading) > -margin
    return covered
