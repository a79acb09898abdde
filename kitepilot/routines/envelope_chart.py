"""The envelope as a picture: two maps of the wind window, and the energy-manoeuvrability diagram."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from kitepilot.routines.envelope import MANOEUVRE_ELEVATION, Envelope, Manoeuvres, Window

_PALE, _MID, _DEEP, _LOAD = "#e8f1fa", "#c4dcf2", "#8fbde6", "#8f1710"
_RADII_M = (1, 2, 4, 8)


def chart(envelope: Envelope, window: Window, manoeuvres: Manoeuvres) -> Figure:
    figure = Figure(figsize=(14, 8), layout="constrained")
    axes = figure.subplot_mosaic([["hover", "turn"], ["speed", "turn"]], width_ratios=[1.15, 1])
    rig = envelope.rig
    figure.suptitle(
        f"A {rig.kite.span_m:g} m kite on {rig.lines.length_m:g} m lines in a steady "
        f"{envelope.wind_m_s:g} m/s at 10 m (from the model)"
    )
    _draw_hover(axes["hover"], window)
    _draw_speed(axes["speed"], window)
    for name in ("hover", "speed"):
        axes[name].set(xlim=(-90, 90), ylim=(0, 90), aspect="equal", ylabel="elevation (°)")
        axes[name].set(xlabel="azimuth from downwind (°); dotted: the rig's limits")
        axes[name].vlines(rig.limits.azimuth_deg, 0, 90, "0.4", ":")
    _draw_turns(axes["turn"], manoeuvres)
    return figure


def _draw_hover(axes: Axes, window: Window) -> None:
    grid, hovers = (np.degrees(window.azimuths), np.degrees(window.elevations)), window.hovers
    regions = (
        ("at some roll", hovers.any(axis=2), _PALE),
        ("upright", hovers[..., 0], _MID),
        ("at any roll", hovers.all(axis=2), _DEEP),
    )
    for _, region, colour in regions:
        axes.contourf(*grid, region, [0.5, 1.5], colors=[colour])
    if hovers[..., 0].any():
        axes.clabel(axes.contour(*grid, window.pull_n, 5, colors="k", linewidths=0.6), fmt="%g N")
    axes.legend(
        handles=[Patch(color=colour, label=name) for name, _, colour in regions], loc="upper center", ncols=3
    )
    axes.set_title("Where it can hover, and its pull")


def _draw_speed(axes: Axes, window: Window) -> None:
    axes.set_title("Top speed, level and towards the middle")
    if np.isfinite(window.top_speed_m_s).any():
        grid = np.degrees(window.azimuths), np.degrees(window.elevations)
        bands = axes.contourf(*grid, window.top_speed_m_s, 7, cmap="YlGnBu", alpha=0.5)
        axes.clabel(axes.contour(bands, colors="k", linewidths=0.4), fmt="%g m/s")


def _draw_turns(axes: Axes, manoeuvres: Manoeuvres) -> None:
    speeds, rates = manoeuvres.speeds_m_s, np.degrees(manoeuvres.turn_rates)
    regions = (
        ("while losing speed", manoeuvres.reached, _MID),
        ("holding its speed", manoeuvres.held, _DEEP),
    )
    for _, region, colour in regions:
        axes.contourf(speeds, rates, region, [0.5, 1.5], colors=[colour])
    if manoeuvres.held.any():
        tension_n = np.where(manoeuvres.held, manoeuvres.tension_n, np.nan)
        axes.clabel(axes.contour(speeds, rates, tension_n, 4, colors=_LOAD, linewidths=0.8), fmt="%g N")
    for radius_m in _RADII_M:
        end_m_s = 0.8 * min(speeds[-1], manoeuvres.turn_rates[-1] * radius_m)
        end = end_m_s, math.degrees(end_m_s / radius_m)
        axes.plot([0, end[0]], [0, end[1]], color="0.45", linewidth=0.6, linestyle="--")
        axes.annotate(f"radius {radius_m} m", end, color="0.3", ha="center", va="bottom")
    handles = [Patch(color=colour, label=name) for name, _, colour in regions]
    axes.legend(handles=[*handles, Line2D([], [], color=_LOAD, label="most in one line")], loc="upper right")
    axes.set(xlabel="speed (m/s)", ylabel="turn rate (°/s)")
    axes.set_title(f"Turns on every heading, downwind at {math.degrees(MANOEUVRE_ELEVATION):.0f}° elevation")
