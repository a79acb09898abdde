"""Paints small shapes on a large noisy picture, touching only the pixels near them."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from kitepilot.kernels import kernel, kernel_vectorised
from kitepilot.messages import Floats, Four, Image

Layer = NDArray[np.float32]  # blue, green and red times the coverage, then the coverage

EDGE_STEP_PX = 0.5
SMEAR_STEP_PX = 0.7
MAX_SMEAR_STEPS = 24
FRESH_MARGIN_PX = 10  # noise is new on every frame this far around a shape
NOISE_SAMPLES = 1 << 17


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


@kernel
def _tent_integral(offset: float) -> float:
    clipped = min(1.0, max(-1.0, offset))
    return 0.5 + clipped - 0.5 * clipped * abs(clipped)


@kernel
def _add_color(layer: Layer, row: int, column: int, color: Four, height: float, share: float) -> None:
    y, x = np.uint64(row), np.uint64(column)  # an unsigned index is not checked for counting from the end
    layer[y, x, 0] += height * color[0] * share
    layer[y, x, 1] += height * color[1] * share
    layer[y, x, 2] += height * color[2] * share
    layer[y, x, 3] += height * color[3] * share


@kernel
def _add_edge(layer: Layer, x: float, y: float, dx: float, dy: float, color: Four, weight: float) -> None:
    """Adds what crossing an edge from the left changes. Summing along each row then fills the shape.

    Pixels weigh the scene by a tent, which unlike a box keeps the centroid of even a hair-thin line.
    """
    rows, columns = layer.shape[:2]
    steps = int(max(abs(dx), abs(dy)) / EDGE_STEP_PX) + 1
    for step in range(steps):
        y0, y1 = y + dy * step / steps, y + dy * (step + 1) / steps
        middle = min(max(x + dx * (step + 0.5) / steps, 0.0), columns - 3.0)
        column = int(middle)
        first, second = _tent_integral(column - middle), _tent_integral(column + 1 - middle)
        for row in range(max(0, math.floor(min(y0, y1))), min(rows, math.ceil(max(y0, y1)) + 1)):
            height = weight * (_tent_integral(y1 - row) - _tent_integral(y0 - row))
            _add_color(layer, row, column, color, height, first)
            _add_color(layer, row, column + 1, color, height, second - first)
            _add_color(layer, row, column + 2, color, height, 1 - second)


@kernel
def _edges(corners: Floats, quads: NDArray[np.int64], colors: Floats) -> Floats:
    """A row for each edge: its two corners, then the change of colour across it.

    An edge that two quads share is listed once, so they join without a seam.
    """
    edges, count = np.zeros((4 * len(quads), 6)), 0
    for index in range(len(quads)):
        a, b, c, d = quads[index, 0], quads[index, 1], quads[index, 2], quads[index, 3]
        area = (corners[c, 0] - corners[a, 0]) * (corners[d, 1] - corners[b, 1])
        area -= (corners[c, 1] - corners[a, 1]) * (corners[d, 0] - corners[b, 0])
        for side in range(4):
            start, end, sign = quads[index, side], quads[index, (side + 1) % 4], -1.0 if area > 0 else 1.0
            row = count - 1
            while row >= 0 and not (edges[row, 0] == end and edges[row, 1] == start):
                row -= 1
            if row >= 0:
                sign = -sign
            else:
                row, edges[count, 0], edges[count, 1] = count, start, end
                count += 1
            for channel in range(4):
                edges[row, 2 + channel] += sign * colors[index, channel]
    return edges[:count]


@kernel
def _fill(
    layer: Layer,
    box: Box,
    corners: Floats,
    smear: Floats,
    steps: int,
    quads: NDArray[np.int64],
    colors: Floats,
) -> None:
    placed = np.empty(corners.shape)
    for step in range(steps):
        share = (step + 0.5) / steps - 0.5
        for i in range(len(corners)):
            placed[i, 0] = corners[i, 0] - box.left + share * smear[i, 0]
            placed[i, 1] = corners[i, 1] - box.top + share * smear[i, 1]
        edges = _edges(placed, quads, colors)
        for i in range(len(edges)):
            start, end = int(edges[i, 0]), int(edges[i, 1])
            color = edges[i, 2], edges[i, 3], edges[i, 4], edges[i, 5]
            if color[0] or color[1] or color[2] or color[3]:
                x, y = placed[start, 0], placed[start, 1]
                _add_edge(layer, x, y, placed[end, 0] - x, placed[end, 1] - y, color, 1 / steps)
    _sum_rows(layer)


@kernel
def _extent(corners: Floats, smear: Floats) -> tuple[float, float, float, float, float]:
    """Left, top, right and bottom, then the longest smear. That is NaN if anything is."""
    left = top = math.inf
    right = bottom = -math.inf
    longest = total = 0.0
    for i in range(len(corners)):
        left, right = min(left, corners[i, 0]), max(right, corners[i, 0])
        top, bottom = min(top, corners[i, 1]), max(bottom, corners[i, 1])
        longest = max(longest, max(abs(smear[i, 0]), abs(smear[i, 1])))
        total += corners[i, 0] + corners[i, 1] + smear[i, 0] + smear[i, 1]
    return left, top, right, bottom, longest if math.isfinite(total) else math.nan


@kernel
def _sum_rows(layer: Layer) -> None:
    for row in range(layer.shape[0]):
        for column in range(1, layer.shape[1]):
            for channel in range(4):
                layer[row, column, channel] += layer[row, column - 1, channel]


@kernel
def _blur(values: Layer, per_row: int, weights: Layer) -> None:
    """Of a flat layer, whose rim is blank or out of view. OpenCV takes longer to set out than this takes."""
    for stride in (4, per_row):
        before = values.copy()
        values[:] = 0.0
        for tap in range(len(weights)):
            offset, weight = (tap - len(weights) // 2) * stride, weights[tap]
            source, target = before[max(offset, 0) :], values[max(-offset, 0) :]
            for i in range(min(len(source), len(target))):
                target[i] += weight * source[i]


@kernel
def _blend(image: Image, layer: Layer, left: int, top: int, noise: Layer, seed: int) -> None:
    for row in range(max(0, -top), min(layer.shape[0], image.shape[0] - top)):
        for column in range(max(0, -left), min(layer.shape[1], image.shape[1] - left)):
            cover = layer[row, column, 3]
            if cover < 1e-3:
                continue
            through, overlap = max(0.0, 1.0 - cover), max(1.0, cover)
            lost_noise = math.sqrt(1 - through * through)  # covering the picture covers its noise too
            for channel in range(3):
                seed += 1
                value = through * image[top + row, left + column, channel]
                value += layer[row, column, channel] / overlap + lost_noise * noise[seed % NOISE_SAMPLES]
                image[top + row, left + column, channel] = int(min(255.0, max(0.0, value + 0.5)))


@kernel_vectorised
def _add_noise(rows: Image, clean: Image, box: Box, noise: NDArray[np.int16], seed: int) -> None:
    for row in range(box.top, box.bottom):
        seed = (seed * 1103515245 + 12345) % (1 << 31)
        source, target = clean[row, 3 * box.left : 3 * box.right], rows[row, 3 * box.left : 3 * box.right]
        grain = noise[(seed >> 8) % (len(noise) - len(source)) :]
        for index in range(len(source)):
            target[index] = min(255, max(0, source[index] + grain[index]))


class Canvas:
    def __init__(self, width: int, height: int, noise: float, defocus_px: float, rng: np.random.Generator):
        self.image: Image = np.zeros((height, width, 3), np.uint8)
        self._whole = Box(0, 0, width, height)
        self._clean = self.image
        self._reach_px, self._rng = math.ceil(3 * defocus_px), rng
        self._defocus = cv2.getGaussianKernel(2 * self._reach_px + 1, defocus_px).ravel().astype(np.float32)
        self._noise = noise * rng.standard_normal(NOISE_SAMPLES, np.float32)
        self._noise -= self._noise.mean()
        self._whole_noise = np.rint(self._noise).astype(np.int16)
        self._painted: list[Box] = []

    def clear(self, backdrop: Image) -> None:
        """Wipes off the shapes. The whole picture is redone only if the backdrop is a new array."""
        stale = self._painted if backdrop is self._clean else [self._whole]
        self._clean, self._painted = backdrop, []
        for box in stale:
            self._renew(box)

    def paint(self, corners_px: Floats, smear_px: Floats, quads: NDArray[np.int64], colors: Floats) -> None:
        """Each corner moves by its smear during the exposure. Colours are blue, green, red and 1."""
        *extent_px, longest_px = _extent(corners_px, smear_px)
        box = self._box_around(extent_px, longest_px / 2 + self._reach_px + 3)
        if box is None:
            return
        layer = np.zeros((box.bottom - box.top, box.right - box.left, 4), np.float32)
        steps = min(MAX_SMEAR_STEPS, int(longest_px / SMEAR_STEP_PX) + 1)
        _fill(layer, box, corners_px, smear_px, steps, quads, colors)
        if self._reach_px:
            _blur(layer.reshape(-1), 4 * layer.shape[1], self._defocus)
        _blend(self.image, layer, box.left, box.top, self._noise, self._seed())
        self._painted.append(self._within(box, FRESH_MARGIN_PX, 0))

    def _box_around(self, extent_px: list[float], margin_px: float) -> Box | None:
        """None for a shape that is out of view, or wrapped round the lens."""
        left, top, right, bottom = extent_px
        _, _, width, height = self._whole
        if not (right - left + bottom - top + margin_px < 4 * (width + height)):
            return None
        if right < -margin_px or bottom < -margin_px or left > width + margin_px or top > height + margin_px:
            return None
        box = Box(math.floor(left), math.floor(top), math.ceil(right) + 1, math.ceil(bottom) + 1)
        return self._within(box, math.ceil(margin_px), self._reach_px + 3)

    def _within(self, box: Box, grow_px: int, overhang_px: int) -> Box:
        return Box(
            max(box.left - grow_px, -overhang_px),
            max(box.top - grow_px, -overhang_px),
            min(box.right + grow_px, self._whole.right + overhang_px),
            min(box.bottom + grow_px, self._whole.bottom + overhang_px),
        )

    def _renew(self, box: Box) -> None:
        rows, clean = (each.reshape(len(each), -1) for each in (self.image, self._clean))
        _add_noise(rows, clean, box, self._whole_noise, self._seed())

    def _seed(self) -> int:
        return int(self._rng.random() * (1 << 30))
