"""A stretch of flight in the wind window, laid out in pixels for the picture and the report alike."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from kitepilot.messages import Floats
from kitepilot.model.ground import Terrain
from kitepilot.rig import Rig
from kitepilot.routines.airspace import Mask, runs
from kitepilot.routines.silhouette import silhouettes
from kitepilot.runtime.report.charts import caption, path_data, ticks
from kitepilot.runtime.report.markup import tag

SKY, GROUND, GRID, INK = "#e3effa", "#b5cc92", "#ffffff", "#10263b"
KITE_OPACITY = 0.45
MOST_KITES, MOST_POINTS = 40, 15_000
_MARGIN_SPANS = 0.7
_KITE_SPACING_SPANS = 0.8
_KITE_SCALE = 0.6  # smaller than life, to leave the path clear
_POINT_SPACING_PX = 2.0
_TURN_KITES, _LEAST_TURN = 9, math.radians(30)


class Stroke(NamedTuple):
    name: str
    color: str
    width_px: float
    lines: list[Floats]


class Scene(NamedTuple):
    """x runs right and y down. One degree is as long across as up."""

    size_px: tuple[int, int]
    ground: Floats
    grid: list[Floats]
    labels: list[tuple[str, float, float]]
    strokes: list[Stroke]  # from the back to the front
    kites: Floats
    kite_color: str


def lay_out(rig: Rig, intended: Floats, flown: Floats, steered: Mask, size_px: tuple[int, int]) -> Scene:
    """Poses are NaN where there is none. `steered` picks the rows of `flown` that are the point of it."""
    span = rig.kite.span_m / rig.lines.length_m
    corner, px_per_rad = _framing(np.vstack([intended, flown])[:, :2], span, size_px)
    (width, height), (left, top) = size_px, corner
    right, bottom = left + width / px_per_rad, top - height / px_per_rad

    def placed(angles: Floats) -> Floats:
        return np.asarray((angles[..., :2].clip(-math.pi, math.pi) - corner) * [px_per_rad, -px_per_rad])

    terrain, across = Terrain(rig), np.linspace(left, right, 30)
    horizon = np.column_stack([across, [terrain.ground_m(x) / rig.lines.length_m for x in across]])
    ground = np.vstack([placed(horizon), [[width, 2 * height], [0, 2 * height]]])
    grid, labels = [], []
    for degrees in ticks(math.degrees(left), math.degrees(right), width // 55):
        x = (math.radians(degrees) - left) * px_per_rad
        grid.append(np.array([[x, 0], [x, height]]))
        labels += [(f"{degrees:g}°", x + 3, height - 5.0)] if 25 < x < width - 30 else []
    for degrees in ticks(math.degrees(bottom), math.degrees(top), height // 55):
        y = (top - math.radians(degrees)) * px_per_rad
        grid.append(np.array([[0, y], [width, y]]))
        labels += [(f"{degrees:g}°", 4.0, y - 3)] if 18 < y < height - 15 else []
    known = np.isfinite(flown).all(axis=1)
    strokes = [
        Stroke("launch, hover and landing", "#8496a6", 1, _lines(placed(flown), known & ~steered)),
        Stroke("intended", "#9cc0e4", 6, _lines(placed(intended), np.isfinite(intended.sum(axis=1)))),
        Stroke("flown", INK, 1.2, _lines(placed(flown), known & steered)),
    ]
    poses = _stations(flown[known & steered] if steered.any() else flown[known], span)
    kites = placed(silhouettes(rig.kite, poses[:, :2], poses[:, 2], _KITE_SCALE * span))
    return Scene(size_px, ground, grid, labels, [s for s in strokes if s.lines], kites, rig.kite.colors[0])


def _framing(places: Floats, span: float, size_px: tuple[int, int]) -> tuple[Floats, float]:
    """The top left corner's azimuth and elevation, and the scale. Spare room goes to the sky."""
    places = places[np.isfinite(places).all(axis=1)].clip(-math.pi, math.pi)
    places = places if len(places) else np.zeros((1, 2))
    low, high = places.min(axis=0) - _MARGIN_SPANS * span, places.max(axis=0) + _MARGIN_SPANS * span
    px_per_rad = float((size_px / np.maximum(high - low, 3 * span)).min())
    (across, up), (azimuth, elevation) = np.array(size_px) / px_per_rad, (low + high) / 2
    bottom = max(elevation - up / 2, min(low[1], -_MARGIN_SPANS * span))
    return np.array([azimuth - across / 2, bottom + up]), px_per_rad


def _way(points: Floats) -> Floats:
    return np.cumsum(np.nan_to_num(np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)))


def _lines(points: Floats, shown: Mask) -> list[Floats]:
    """Thinned to a point every few pixels along the way."""
    if not shown.any():
        return []
    way = _way(points)
    kept = np.diff(way // max(_POINT_SPACING_PX, way[-1] / MOST_POINTS), prepend=0) > 0
    return [np.vstack([points[a], points[a:b][kept[a:b]], points[b - 1]]) for a, b in runs(shown)]


def _stations(poses: Floats, span: float) -> Floats:
    """Evenly along the way, and never one on top of another."""
    if not len(poses):
        return poses
    way = _way(poses[:, :2])
    count = min(MOST_KITES, int(way[-1] / (_KITE_SPACING_SPANS * span)) + 1)
    kept = poses[:1]
    if np.hypot(*np.ptp(poses[:, :2], axis=0)) < _KITE_SCALE * span:
        return poses[[len(poses) // 2]]  # a figure on the spot is most itself half way through
    for pose in poses[np.searchsorted(way, np.linspace(0, way[-1], count))]:
        if np.hypot(*(kept - pose)[:, :2].T).min() > _KITE_SCALE * span:
            kept = np.vstack([kept, pose])
    return kept


def with_turns(scene: Scene, rig: Rig, intended: Floats, flown: Floats) -> Scene:
    """A turn on the spot has no path to show it, so a row of kites along the top gives the roll in time."""
    span, width = rig.kite.span_m / rig.lines.length_m, scene.size_px[0]
    moved, turned = np.hypot(*np.ptp(intended[:, :2], axis=0)), np.ptp(intended[:, 2])
    if not len(flown) or moved > span or turned < _LEAST_TURN:
        return scene
    shares, pitch_px = np.linspace(0, 1, _TURN_KITES), width / (_TURN_KITES + 1.5)
    places = np.column_stack([pitch_px * (1.5 + np.arange(_TURN_KITES)), np.full(_TURN_KITES, -pitch_px)])
    rolls = flown[(shares * (len(flown) - 1)).round().astype(int), 2]
    row = silhouettes(rig.kite, places, rolls, 0.9 * pitch_px) * [1, -1]
    label = ("roll, from start to end", pitch_px, 2 * pitch_px)
    return scene._replace(kites=np.concatenate([scene.kites, row]), labels=[*scene.labels, label])


def sky_svg(scene: Scene, title: str) -> Element:
    width, height = scene.size_px
    return tag(
        "svg.sky",
        tag("rect", width=width, height=height, fill=SKY),
        tag("path", d=path_data(scene.grid), stroke=GRID),
        tag("path", d=path_data([scene.ground], "Z"), fill=GROUND),
        *(tag("text", text, x=x, y=y) for text, x, y in scene.labels),
        *(
            tag("path", d=path_data(lines), fill="none", stroke=color, stroke_width=width_px)
            for _, color, width_px, lines in scene.strokes
        ),
        tag("path", d=path_data(scene.kites, "Z"), fill=scene.kite_color, opacity=str(KITE_OPACITY)),
        tag("path", d=path_data(scene.kites[:, [0, -1]]), stroke=INK, stroke_width=2),
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label=title,
    )


def sky_figure(scene: Scene, title: str) -> Element:
    keys = [(stroke.name, stroke.color) for stroke in reversed(scene.strokes)]
    return tag("figure", caption(title, keys), sky_svg(scene, title))
