"""A Revolution as a mesh of coloured quads."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kitepilot.kernels import kernel
from kitepilot.messages import Floats
from kitepilot.model.sail import chord_m
from kitepilot.rig.kite import Kite
from kitepilot.rig.section import blue_green_red

SLEEVE_WIDTH_M = 0.04
SLEEVE_BGR = (28.0, 26.0, 26.0)
SPAR_SHADOW_M = 0.03
PATTERNS = ("bands", "panels", "patchwork", "plain")
AMBIENT, SUNLIT, SHINING_THROUGH = 0.75, 0.3, 0.15  # shares of a colour's full brightness
VEIL_BGR = (120.0, 112.0, 108.0)  # what glare turns every colour into


class Mesh(NamedTuple):
    corners: Floats  # in earth axes
    quads: NDArray[np.int64]
    colors: Floats  # per quad: blue, green, red and 1


def bgr(color: str) -> Floats:
    return np.array(blue_green_red(color), float)


@kernel
def _unit_cross(a: Floats, b: Floats, out: Floats) -> None:
    x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
    length = math.sqrt(x * x + y * y + z * z) + 1e-12
    out[0], out[1], out[2] = x / length, y / length, z / length


@kernel
def _place(ends: Floats, eye: Floats, grid: Floats, corners: Floats, normals: Floats) -> None:
    """`grid[station, row]` is spar spacings to the right, spar lengths down, and metres of bow.

    Rows 0 and 1 are the sleeve's two sides. It is a tube, as wide from any angle, and the sail starts
    where it comes out from behind it.
    """
    axes = np.empty((6, 3))
    middle, edge, sight, across, spar, back = axes[0], axes[1], axes[2], axes[3], axes[4], axes[5]
    for k in range(3):
        middle[k], edge[k] = (ends[0, k] + ends[1, k]) / 2, ends[1, k] - ends[0, k]
        sight[k], spar[k] = middle[k] - eye[k], ends[2, k] + ends[3, k] - 2 * middle[k]
    _unit_cross(sight, edge, across)
    _unit_cross(edge, spar, back)
    for station in range(grid.shape[0]):
        side = 0 if 2 * station < grid.shape[0] else 1
        for k in range(3):
            spar[k] = ends[2 + side, k] - ends[side, k]
        _unit_cross(edge, spar, normals[side])
        seen_m = spar[0] * across[0] + spar[1] * across[1] + spar[2] * across[2]
        for row in range(grid.shape[1]):
            right, down, bow_m = grid[station, row, 0], grid[station, row, 1], grid[station, row, 2]
            sleeve_m = 0.0
            if down * abs(seen_m) < SLEEVE_WIDTH_M / 2:
                down, sleeve_m = 0.0, math.copysign(SLEEVE_WIDTH_M / 2, seen_m) * (1 if row else -1)
            for k in range(3):
                on_edge = middle[k] + right * edge[k] + bow_m * back[k]
                corners[station * grid.shape[1] + row, k] = on_edge + down * spar[k] + sleeve_m * across[k]


@kernel
def _lit(colors: Floats, normals: Floats, sunlight: Floats) -> Floats:
    """From each sail's colours to one list of them."""
    lit = np.ones((2 * colors.shape[1], 4))
    for side in range(2):
        behind = (
            normals[side, 0] * sunlight[0] + normals[side, 1] * sunlight[1] + normals[side, 2] * sunlight[2]
        )
        light = AMBIENT + max(SHINING_THROUGH * behind, -SUNLIT * behind)
        for quad in range(colors.shape[1]):
            for channel in range(3):
                lit[side * colors.shape[1] + quad, channel] = light * colors[side, quad, channel]
    return lit


def _lay_out(pattern: str, colors: int, columns: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """The colour of each panel of one sail, by column from the centre and row from the sleeve."""
    order = rng.permutation(colors)
    if pattern == "bands":
        return np.tile(order, (columns, 1))
    if pattern == "panels":
        return order[np.arange(columns) * colors // columns, None]
    if pattern == "patchwork":
        return rng.permutation(np.resize(order, 3 * columns)).reshape(columns, 3)
    return np.zeros((columns, 1), np.int64)


class Revolution:
    def __init__(
        self, kite: Kite, pattern: str, bow_m: float, backlit: float, rng: np.random.Generator
    ) -> None:
        spar_m, tip_m = kite.spar_spacing_m / 2, kite.span_m / 2
        outboard_m = np.r_[0, spar_m / 2, spar_m, (spar_m + tip_m) / 2, tip_m]
        if backlit:
            outboard_m = np.sort(np.r_[outboard_m, spar_m - min(SPAR_SHADOW_M, spar_m / 4)])
        pattern = str(rng.choice(PATTERNS)) if pattern == "any" else pattern
        layout = _lay_out(pattern, len(kite.colors), len(outboard_m) - 1, rng)
        # One more station, where the trailing edge goes in behind the sleeve.
        tuck = min(0.25, SLEEVE_WIDTH_M / 2 / kite.height_m)
        outboard_m = np.insert(outboard_m, -1, tip_m - tuck * (tip_m - spar_m))
        layout = np.vstack([layout, layout[-1]])
        sail = np.array([bgr(color) for color in kite.colors])[layout]
        if backlit:
            sail[2] *= 1 - 0.7 * backlit
            sail += 0.55 * backlit * (VEIL_BGR - sail)
        half = np.concatenate([np.tile(SLEEVE_BGR, (len(sail), 1, 1)), sail], axis=1)
        self._colors = np.stack([half[::-1], half]).reshape(2, -1, 3)

        right_m = np.r_[-outboard_m[::-1], outboard_m]
        depths = np.r_[0, np.linspace(0, 1, layout.shape[1] + 1)]
        self._grid = np.empty((len(right_m), len(depths), 3))
        self._grid[..., 0] = right_m[:, None] / kite.spar_spacing_m
        self._grid[..., 1] = np.outer(chord_m(kite, np.abs(right_m)) / kite.height_m, depths)
        self._grid[..., 2] = bow_m * (right_m[:, None] / tip_m) ** 2
        index = np.arange(len(right_m) * len(depths)).reshape(len(right_m), -1)
        quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
        self._quads = np.delete(quads, len(outboard_m) - 1, axis=0).reshape(-1, 4)  # the sails are not joined

    def corners(self, spar_ends: Floats, eye: Floats) -> tuple[Floats, Floats]:
        """With each sail's normal, which points away from the box."""
        corners, normals = np.empty((self._grid.size // 3, 3)), np.empty((2, 3))
        _place(spar_ends, eye, self._grid, corners, normals)
        return corners, normals

    def mesh(self, spar_ends: Floats, eye: Floats, sunlight: Floats) -> Mesh:
        """`sunlight` points at the sun, and its length is the sun's strength."""
        corners, normals = self.corners(spar_ends, eye)
        return Mesh(corners, self._quads, _lit(self._colors, normals, sunlight))
