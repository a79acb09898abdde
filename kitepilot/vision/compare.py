"""Holds the outline against a window's samples: what is left over, and how each parameter would change it.

Samples pass through a block of fixed size, one stage at a time. The compiler can then see that a stage's
columns never overlap, and works on several samples at once.
"""

import math
from typing import Any

import numpy as np

from kitepilot.kernels import kernel_vectorised
from kitepilot.messages import Floats
from kitepilot.vision.outline import (
    BLUR,
    BOW,
    CELL,
    CLOTH,
    DAZZLE,
    DEPTH,
    EDGE,
    GAIN,
    GLARE,
    HALF_SPAN,
    MISFIT,
    NOISE,
    NOTCH,
    PARAMETERS,
    PATTERN_COLUMN,
    PATTERN_ROW,
    RESIDUAL,
    SCALE,
    SHEAR,
    SKEW,
    SLEEVE,
    SLEEVED,
    SPAR,
    TRAILING_EDGES,
    TURN,
    VEIL,
    WEIGHT,
    Singles,
    X,
    Y,
    trailing_slopes,
)
from kitepilot.vision.window import BEHIND, BEHIND_VARIANCE, COLOR, DOWN_M, RIGHT_M, SAMPLE_COLUMNS, SATURATED

_NEARLY_WHITE = 368.0  # luma
_EDGE_ERROR = 0.06  # share of an edge's contrast that the model may miss
_INSET = 0.3  # of an edge's half width. The pattern is read no nearer, so that it cannot imitate a shift

_LANES = 32
_BY_U, _BY_V, _BY_SPAR, _BY_SLEEVE, _BY_BLUR, _CAUSES = range(6)
_ROWS = {
    "sample": (SAMPLE_COLUMNS,),
    **dict.fromkeys(("x", "y", "w", "u", "v", "straight", "bent", "right"), ()),
    **dict.fromkeys(("cloth", "sleeved", "edge", "column", "row", "free_u", "free_v", "tip_m", "lead_m"), ()),
    **dict.fromkeys(("cloth_by", "sleeved_by"), (_CAUSES,)),
    **dict.fromkeys(("color", "color_by_column", "color_by_row", "residual"), (3,)),
    "change": (3, _CAUSES),
    **dict.fromkeys(("dazzled", "misfit", "weight", "root", "per_u", "per_v", "per_gain"), ()),
    "slopes": (PARAMETERS + 1,),
}
_BLOCK = np.dtype([(name, np.float64, (*rows, _LANES)) for name, rows in _ROWS.items()], align=True)


@kernel_vectorised
def _step(x: float) -> tuple[float, float]:
    """An edge blurred from -1 to 1, close to a Gaussian's, and its slope."""
    x = min(1.0, max(-1.0, x))
    rest = 1 - x * x
    return 0.5 + x * (0.9375 + x * x * (0.1875 * x * x - 0.625)), 0.9375 * rest * rest


@kernel_vectorised
def _either(right: float, pair: tuple[float, float]) -> float:
    return pair[1] if right else pair[0]


@kernel_vectorised
def _place(b: Any, kite: Floats, p: Floats) -> None:
    """Where on which sail each sample lies."""
    cos, sin, middle_x, middle_y = math.cos(p[TURN]), math.sin(p[TURN]), p[X], p[Y]
    per_depths, shears = (1 / p[DEPTH], 1 / p[DEPTH + 1]), (p[SHEAR], p[SHEAR + 1])
    per_scale, per_half, skew, bow = 1 / p[SCALE], 1 / kite[HALF_SPAN], p[SKEW], p[BOW]
    for i in range(_LANES):
        dx, dy = b.sample[RIGHT_M, i] - middle_x, b.sample[DOWN_M, i] - middle_y
        x, y = cos * dx + sin * dy, cos * dy - sin * dx
        right = 1.0 if 2 * x > (shears[0] + shears[1]) * y else 0.0
        w = y * _either(right, per_depths)
        straight = (x - _either(right, shears) * w) * per_scale
        bent = (straight * per_half) * (straight * per_half)
        b.x[i], b.y[i], b.w[i], b.straight[i], b.bent[i], b.right[i] = x, y, w, straight, bent, right
        b.u[i], b.v[i] = straight - skew * bent, w - bow * bent


@kernel_vectorised
def _cover(b: Any, kite: Floats, p: Floats, rates: Floats, last_column: float, last_row: float) -> None:
    """The shares of cloth and sleeve in each sample, how they change, and where to read the pattern."""
    inner, outer = trailing_slopes(kite)
    half, notch, per_cell, spar, sleeve = kite[HALF_SPAN], kite[NOTCH], 1 / kite[CELL], p[SPAR], p[SLEEVE]
    sharp = 1 / p[BLUR]
    leads, inners = (rates[0, 0], rates[1, 0]), (rates[0, 1], rates[1, 1])
    outers, tips = (rates[0, 2], rates[1, 2]), (rates[0, 3], rates[1, 3])
    for i in range(_LANES):
        u, v, right = b.u[i], b.v[i], b.right[i]
        k_lead, k_inner = _either(right, leads) * sharp, _either(right, inners) * sharp
        k_outer, k_tip = _either(right, outers) * sharp, _either(right, tips) * sharp
        b.tip_m[i], b.lead_m[i] = tip_m, lead_m = 1 / k_tip, 1 / k_lead

        # How far inside each edge the sample is. Blur rounds off the notch.
        rounded = math.sqrt(u * u + 0.06 * tip_m * tip_m)
        inner_v, outer_v = notch + inner * rounded + spar, outer * (half - abs(u)) + spar
        d_front, d_back = (v + sleeve) * k_lead, (v - sleeve) * k_lead
        d_inner, d_outer, d_tip = (inner_v - v) * k_inner, (outer_v - v) * k_outer, (half - abs(u)) * k_tip
        (front, s_front), (back, s_back), (tip, s_tip) = _step(d_front), _step(d_back), _step(d_tip)
        (in_inner, s_inner), (in_outer, s_outer) = _step(d_inner), _step(d_outer)
        b.cloth[i], b.sleeved[i] = back * in_inner * in_outer, (front - back) * tip
        by_back, by_inner = s_back * in_inner * in_outer, back * s_inner * in_outer
        by_outer, by_tip = back * in_inner * s_outer, (front - back) * s_tip
        sign, by_spar = math.copysign(1.0, u), by_inner * k_inner + by_outer * k_outer
        b.cloth_by[_BY_U, i] = by_inner * k_inner * inner * u / rounded - by_outer * k_outer * outer * sign
        b.cloth_by[_BY_V, i], b.cloth_by[_BY_SPAR, i] = by_back * k_lead - by_spar, by_spar
        b.cloth_by[_BY_SLEEVE, i] = -by_back * k_lead
        b.cloth_by[_BY_BLUR, i] = -sharp * (by_back * d_back + by_inner * d_inner + by_outer * d_outer)
        b.sleeved_by[_BY_U, i], b.sleeved_by[_BY_SPAR, i] = -by_tip * k_tip * sign, 0.0
        b.sleeved_by[_BY_V, i] = tip * (s_front - s_back) * k_lead
        b.sleeved_by[_BY_SLEEVE, i] = tip * (s_front + s_back) * k_lead
        b.sleeved_by[_BY_BLUR, i] = -sharp * (tip * (s_front * d_front - s_back * d_back) + by_tip * d_tip)
        b.edge[i] = TRAILING_EDGES if back < 0.8 else 1.5 + sign * (1.5 if d_outer < d_inner else 0.5)

        first_v, inset_m = sleeve + _INSET * lead_m, _INSET / k_outer
        last_u, last_v = (
            half - (first_v + inset_m) / outer,
            min(inner_v - _INSET / k_inner, outer_v - inset_m),
        )
        read_u, read_v = min(last_u, max(-last_u, u)), max(first_v, min(last_v, v))
        b.column[i] = max(0.0, min(last_column, (read_u + half) * per_cell))
        b.row[i] = max(0.0, min(last_row, read_v * per_cell))
        b.free_u[i], b.free_v[i] = read_u == u, read_v == v


@kernel_vectorised
def _read_pattern(b: Any, pattern: Floats) -> None:
    for i in range(_LANES):
        left, top, one = np.uint32(b.column[i]), np.uint32(b.row[i]), np.uint32(1)  # unsigned is faster
        rightwards, downwards = b.column[i] - left, b.row[i] - top
        for c in range(3):
            first, second = pattern[top, left, c], pattern[top + one, left, c]
            above, below = pattern[top, left + one, c] - first, pattern[top + one, left + one, c] - second
            upper, lower = first + rightwards * above, second + rightwards * below
            b.color[c, i], b.color_by_row[c, i] = upper + downwards * (lower - upper), lower - upper
            b.color_by_column[c, i] = above + downwards * (below - above)


@kernel_vectorised
def _mix(b: Any, p: Floats, sleeve: Floats, grip_per_m: float) -> None:
    """What each colour should be: the residual, and how the colour changes with each cause."""
    gains, glare_x, glare_y = (p[GAIN], p[GAIN + 1]), p[GLARE], p[GLARE + 1]
    for c in range(3):
        luma, veil, dazzle, sleeve_color = 1.0 if c == 0 else 0.0, p[VEIL], p[DAZZLE], sleeve[c]
        for i in range(_LANES):
            b.dazzled[i] = dazzled = min(1.0, max(0.0, (b.sample[BEHIND, i] - _NEARLY_WHITE) / 10))
            gain, cloth = _either(b.right[i], gains), b.cloth[i]
            behind = b.sample[BEHIND + c, i] + luma * dazzled * dazzle
            added = luma * (veil + glare_x * b.x[i] + glare_y * b.y[i]) - behind
            of_cloth, of_sleeve = gain * b.color[c, i] + added, sleeve_color + added
            b.residual[c, i] = b.sample[COLOR + c, i] - behind - cloth * of_cloth - b.sleeved[i] * of_sleeve
            for cause in range(_CAUSES):
                b.change[c, cause, i] = of_cloth * b.cloth_by[cause, i] + of_sleeve * b.sleeved_by[cause, i]
            b.change[c, _BY_U, i] += grip_per_m * cloth * gain * b.free_u[i] * b.color_by_column[c, i]
            b.change[c, _BY_V, i] += grip_per_m * cloth * gain * b.free_v[i] * b.color_by_row[c, i]


@kernel_vectorised
def _weigh(b: Any, tolerance: float) -> None:
    for i in range(_LANES):
        misfit = contrast = 0.0
        for c in range(3):
            along, across = b.change[c, _BY_U, i] * b.tip_m[i], b.change[c, _BY_V, i] * b.lead_m[i]
            misfit += b.residual[c, i] * b.residual[c, i]
            contrast += along * along + across * across
        bare = 1 - b.cloth[i] - b.sleeved[i]
        variance = NOISE**2 + _EDGE_ERROR**2 * contrast / 3 + bare * bare * b.sample[BEHIND_VARIANCE, i]
        b.misfit[i] = misfit = misfit / (3 * variance)
        b.weight[i] = weight = (1 - b.sample[SATURATED, i]) / (1 + misfit / tolerance)
        b.root[i] = math.sqrt(weight / variance)


@kernel_vectorised
def _differentiate(b: Any, c: int, kite: Floats, p: Floats) -> None:
    """Of one colour."""
    cos, sin, skew, bow, per_scale = math.cos(p[TURN]), math.sin(p[TURN]), p[SKEW], p[BOW], 1 / p[SCALE]
    per_depths, shears = (1 / p[DEPTH], 1 / p[DEPTH + 1]), (p[SHEAR], p[SHEAR + 1])
    curving, luma = 2 / (kite[HALF_SPAN] * kite[HALF_SPAN]), 1.0 if c == 0 else 0.0
    for i in range(_LANES):
        b.per_u[i], b.per_v[i] = b.root[i] * b.change[c, _BY_U, i], b.root[i] * b.change[c, _BY_V, i]
        b.per_gain[i] = b.root[i] * b.cloth[i] * b.color[c, i]
    for row, cause in ((SPAR, _BY_SPAR), (SLEEVE, _BY_SLEEVE), (BLUR, _BY_BLUR)):
        for i in range(_LANES):
            b.slopes[row, i] = b.root[i] * b.change[c, cause, i]
    for i in range(_LANES):
        b.slopes[PARAMETERS, i] = b.root[i] * b.residual[c, i]
    for i in range(_LANES):  # with `c` in any index, this loop would not be vectorised
        root, right, x, y, covered = b.root[i], b.right[i], b.x[i], b.y[i], b.cloth[i] + b.sleeved[i]
        per_u, per_v, straight = b.per_u[i], b.per_v[i], b.straight[i]
        per_x = (per_u - curving * straight * (skew * per_u + bow * per_v)) * per_scale
        per_y = (per_v - _either(right, shears) * per_x) * _either(right, per_depths)
        b.slopes[X, i], b.slopes[Y, i] = sin * per_y - cos * per_x, -sin * per_x - cos * per_y
        b.slopes[TURN, i], b.slopes[SCALE, i] = y * per_x - x * per_y, -straight * per_x
        for side in range(2):
            own = right if side else 1 - right
            b.slopes[DEPTH + side, i], b.slopes[SHEAR + side, i] = (
                -own * b.w[i] * per_y,
                -own * b.w[i] * per_x,
            )
            b.slopes[GAIN + side, i] = own * b.per_gain[i]
        b.slopes[BOW, i], b.slopes[SKEW, i] = -b.bent[i] * per_v, -b.bent[i] * per_u
        veiled = luma * root * covered
        b.slopes[VEIL, i], b.slopes[GLARE, i], b.slopes[GLARE + 1, i] = veiled, veiled * x, veiled * y
        b.slopes[DAZZLE, i] = luma * root * (1 - covered) * b.dazzled[i]


@kernel_vectorised
def _show(b: Any, first: int, count: int, shown: Floats) -> None:
    for i in range(count):
        j = np.uint64(first + i)
        shown[j, PATTERN_COLUMN], shown[j, PATTERN_ROW], shown[j, EDGE] = b.column[i], b.row[i], b.edge[i]
        shown[j, CLOTH], shown[j, SLEEVED] = b.cloth[i], b.sleeved[i]
        shown[j, WEIGHT], shown[j, MISFIT] = b.weight[i], b.misfit[i]
        for c in range(3):
            shown[j, RESIDUAL + c] = b.residual[c, i]


def room_for_slopes(samples: Floats) -> Singles:
    return np.empty((PARAMETERS + 1, 3 * _LANES * math.ceil(len(samples) / _LANES)), np.float32)


@kernel_vectorised
def compare(
    kite: Floats,
    p: Floats,
    rates: Floats,
    pattern: Floats,
    sleeve: Floats,
    samples: Floats,
    pattern_trust: float,
    tolerance: float,
    slopes: Singles,
    shown: Floats,
) -> None:
    """Fills `shown`, and `slopes` with a column for each colour of each sample, padded with zeros.

    A column is the weighted derivatives above the residual. Samples that miss by more than `tolerance`
    variances count for less and less.
    """
    blocks = np.zeros(1, _BLOCK)
    for first in range(0, len(samples), _LANES):
        b: Any = blocks[0]
        count = min(_LANES, len(samples) - first)
        for i in range(count):
            for k in range(SAMPLE_COLUMNS):
                b.sample[k, i] = samples[np.uint64(first + i), k]
        _place(b, kite, p)
        _cover(b, kite, p, rates, pattern.shape[1] - 1.001, pattern.shape[0] - 1.001)
        _read_pattern(b, pattern)
        _mix(b, p, sleeve, pattern_trust / kite[CELL])
        _weigh(b, tolerance)
        _show(b, first, count, shown)
        for i in range(count, _LANES):
            b.root[i] = 0.0
        for c in range(3):
            _differentiate(b, c, kite, p)
            for a in range(PARAMETERS + 1):
                for i in range(_LANES):
                    slopes[a, np.uint64(3 * first + c * _LANES + i)] = b.slopes[a, i]
