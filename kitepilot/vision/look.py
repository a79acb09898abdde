"""What vision has learned of the sail: its pattern, and how its shape differs from the drawing."""

import math
from dataclasses import dataclass

import numpy as np

from kitepilot.kernels import kernel
from kitepilot.messages import Floats
from kitepilot.rig.kite import Kite
from kitepilot.vision.outline import BOW, DEPTH, HALF_SPACING, HEIGHT, PARAMETERS, SHEAR
from kitepilot.vision.window import CENTRE, DOWN, LUMA_CHROMA_FROM_BGR, NORMAL, RIGHT, along

# Each parameter wanders about its usual value: usual, sigma, seconds to forget, least, most.
_HABITS = np.array(
    [
        (0.0, 0.15, 1e-9, -1.0, 1.0),  # X
        (0.0, 0.15, 1e-9, -1.0, 1.0),  # Y
        (0.0, 0.15, 1e-9, -1.0, 1.0),  # TURN
        (1.0, 0.04, 1.0, 0.65, 1.25),  # SCALE
        *[(1.0, 0.12, 1.0, 0.3, 1.35)] * 2,  # DEPTH
        *[(0.0, 0.04, 0.2, -0.6, 0.6)] * 2,  # SHEAR
        (0.0, 0.08, 10.0, -0.35, 0.35),  # BOW
        (0.0, 0.004, 0.3, -0.15, 0.15),  # SKEW
        (0.0, 0.008, 0.5, -0.04, 0.04),  # SPAR
        (0.025, 0.008, 2.0, 0.008, 0.07),  # SLEEVE
        (2.0, 0.4, 3.0, 1.2, 4.5),  # BLUR
        *[(1.0, 0.2, 3.0, 0.2, 3.0)] * 2,  # GAIN
        (0.0, 40.0, 2.0, -300.0, 380.0),  # VEIL
        *[(0.0, 25.0, 0.5, -500.0, 500.0)] * 2,  # GLARE
        (0.0, 80.0, 0.5, 0.0, 600.0),  # DAZZLE
    ]
)
BOUNDS = np.ascontiguousarray(_HABITS[:, 3:].T)
_SLEEVE_BGR = (30.0, 30.0, 30.0)


@dataclass(frozen=True)
class Look:
    pattern: Floats  # rows behind the leading edge, columns from the left tip; three colours and a weight
    sleeve: Floats  # three colours and a weight
    oddity: Floats  # each parameter's difference from what was expected, above its variance

    def copy(self) -> "Look":
        return Look(self.pattern.copy(), self.sleeve.copy(), self.oddity)


def blank_look(kite: Kite, cell_m: float) -> Look:
    shape = (math.ceil(kite.height_m / cell_m) + 2, round(kite.span_m / cell_m) + 1, 4)
    sleeve = np.append(LUMA_CHROMA_FROM_BGR @ _SLEEVE_BGR, 0.0)
    return Look(np.zeros(shape), sleeve, np.array([np.zeros(PARAMETERS), _HABITS[:, 1] ** 2]))


@kernel
def expected_shape(
    kite: Floats, plane: Floats, pitch_left: float, pitch_right: float, bow_m: float
) -> Floats:
    """The parameters of a kite that is just as drawn, seen from the camera."""
    p = np.empty(PARAMETERS)
    for a in range(PARAMETERS):
        p[a] = _HABITS[a, 0]
    x, y, z = plane[CENTRE, 0], plane[CENTRE, 1], plane[CENTRE, 2]
    distance_m = along(plane, NORMAL, x, y, z)
    for side, pitch in enumerate((pitch_left, pitch_right)):
        away = math.sin(pitch) / (distance_m + kite[HEIGHT] * math.sin(pitch))
        foot_m = (2 * side - 1) * kite[HALF_SPACING]
        depth = math.cos(pitch) - away * (along(plane, DOWN, x, y, z) + kite[HEIGHT] * math.cos(pitch))
        p[DEPTH + side] = max(depth, 0.4)
        p[SHEAR + side] = -away * (along(plane, RIGHT, x, y, z) + foot_m)
        p[BOW] -= bow_m * math.sin(pitch) / 2
    return p


@kernel
def prior_of(expected: Floats, oddity: Floats, elapsed_s: float) -> Floats:
    """Each parameter's mean above its variance, so long after the oddities were measured."""
    prior = np.empty((2, PARAMETERS))
    for a in range(PARAMETERS):
        kept = math.exp(-elapsed_s / _HABITS[a, 2])
        prior[0, a] = min(_HABITS[a, 4], max(_HABITS[a, 3], expected[a] + kept * oddity[0, a]))
        prior[1, a] = kept * kept * oddity[1, a] + (1 - kept * kept) * _HABITS[a, 1] ** 2
    return prior
