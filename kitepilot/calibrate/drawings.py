"""Pictures for the person who calibrates: the lens's residuals, and what to measure on the kite."""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from kitepilot.calibrate.lens import LensFit
from kitepilot.rig.kite import Kite

ARROW_SHARE = 0.012  # of the picture's width, for a residual of the RMS size
MISS_COLORS = ("#7d93a8", "#e07b1a", "#a00000")  # the worst must stand out on white


def residuals_png(fit: LensFit) -> bytes:
    figure = Figure(figsize=(12, 5), layout="constrained")
    field, bars = figure.subplots(1, 2, width_ratios=(2, 1))
    pixels, residuals = np.vstack([view.pixels for view in fit.views]), np.vstack(fit.residuals_px)
    gain = ARROW_SHARE * fit.lens.width / fit.rms_px
    lengths = np.linalg.norm(residuals, axis=1)
    arrows = field.quiver(
        *pixels.T, *residuals.T, lengths, angles="xy", scale_units="xy", scale=1 / gain, width=0.002
    )
    arrows.set_cmap(LinearSegmentedColormap.from_list("miss", MISS_COLORS))
    figure.colorbar(arrows, label="miss, px")
    field.set(xlim=(0, fit.lens.width), ylim=(fit.lens.height, 0), aspect="equal")
    field.set_title(f"Corners, with their misses drawn {gain:.0f} times too long. Blank: not covered.")
    field.set(xlabel="column, px", ylabel="row, px")
    bars.barh(range(len(fit.views)), [np.sqrt(2 * np.mean(errors**2)) for errors in fit.residuals_px])
    bars.set_yticks(
        range(len(fit.views)), [view.name[-24:] for view in fit.views], fontsize=6, parse_math=False
    )
    bars.set_xlabel("RMS miss by view, px")
    return _png(figure)


def sail_diagram_png(kite: Kite) -> bytes:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    front, side = figure.subplots(1, 2, width_ratios=(3, 1), sharey=True)
    tip, spar, height, notch = kite.span_m / 2, kite.spar_spacing_m / 2, kite.height_m, kite.center_depth_m
    front.fill([-tip, tip, spar, 0, -spar], [0, 0, height, notch, height], color="#f0c8b8")
    for xs, ys in (([-tip, tip], [0, 0]), ([-spar, -spar], [0, height]), ([spar, spar], [0, height])):
        front.plot(xs, ys, "k", linewidth=2.5)
    _dimension(front, (-tip, -0.1), (tip, -0.1), "span_m", (0, -0.14))
    _dimension(front, (-spar, height + 0.12), (spar, height + 0.12), "spar_spacing_m", (0, height + 0.08))
    _dimension(front, (tip + 0.08, 0), (tip + 0.08, height), "height_m", (tip - 0.1, 0.8 * height))
    _dimension(front, (0, 0), (0, notch), "center_depth_m", (0.27, notch / 2))
    front.set(title="From the box, sail flat", ylim=(height + 0.2, -0.25))
    standoff = 0.2 * height
    side.plot([0, 0], [0, height], "k", linewidth=2.5)
    for y, name in ((0.0, "top_standoff_m"), (height, "bottom_standoff_m")):
        side.plot([0, -standoff, -0.7], [height / 2, y, y], color="0.5", linewidth=1)
        _dimension(side, (-standoff, y), (0, y), name, (-0.3, y + (0.1 if y else -0.05)))
    side.set(title="From the side, lines taut", xlim=(-0.75, 0.15))
    for axes in (front, side):
        axes.set_aspect("equal")
        axes.set_axis_off()
    return _png(figure)


def _dimension(
    axes: Axes, start: tuple[float, float], end: tuple[float, float], name: str, at: tuple[float, float]
) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "<->", "color": "C0", "shrinkA": 0, "shrinkB": 0})
    axes.text(*at, name, ha="center", color="C0")


def _png(figure: Figure) -> bytes:
    content = BytesIO()
    figure.savefig(content, format="png", dpi=100)
    return content.getvalue()
