"""A flight's errors, tensions, wind, filter health and timing, as charts and tables."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from kitepilot.messages import LINES, Floats, Phase
from kitepilot.model.frames import pose_errors
from kitepilot.rig import Rig
from kitepilot.runtime.report.charts import Timeline
from kitepilot.runtime.report.markup import NOTHING, section, table, tag
from kitepilot.runtime.summary import Columns

_HEAD = ("", "Mean", "Median", "99 % under", "Most")
_SIGHTINGS_AVERAGED = 30


def signal_sections(columns: Columns, rig: Rig, faults_s: list[float]) -> Iterator[Element | None]:
    steered = columns.during(Phase.ROUTINE, Phase.MANUAL).astype(float)
    timeline = Timeline(columns.steps["t_s"], steered, faults_s)
    yield _errors(timeline, columns, rig)
    yield _tensions(timeline, columns, rig)
    yield _wind(timeline, columns)
    yield _filter(timeline, columns)
    yield _timing(timeline, columns)


def _spread(name: str, values: Floats, digits: int = 1) -> list[str]:
    values = values[np.isfinite(values)]
    if not len(values):
        return [name, *[NOTHING] * 4]
    return [name, *(f"{x:z.{digits}f}" for x in (values.mean(), *np.percentile(values, [50, 99, 100])))]


def _errors(timeline: Timeline, columns: Columns, rig: Rig) -> Element | None:
    steps, t_s, range_m = columns.steps, timeline.t_s, rig.lines.length_m
    errors = {"flown less intended": pose_errors(columns.flown, steps["intended"], range_m)}
    if len(columns.truths):
        errors["estimated less true"] = pose_errors(steps["estimated"], columns.flown, range_m)
    position = timeline.chart("Position, m", {name: (t_s, each[0]) for name, each in errors.items()})
    roll = timeline.chart(
        "Roll, degrees", {name: (t_s, np.degrees(each[1])) for name, each in errors.items()}
    )
    note = tag("p.note", "Routines and hand flying are shaded. A red line is something that went wrong.")
    return None if position is None else section("Errors", position, roll, note)


def _tensions(timeline: Timeline, columns: Columns, rig: Rig) -> Element | None:
    readings, names = columns.readings, (line.replace("_", " ") for line in LINES)
    lines = dict(zip(names, readings["tension_n"].T, strict=True))
    return section(
        "Tensions",
        timeline.chart(
            "As the winches read them, N", {name: (readings["t_s"], n) for name, n in lines.items()}
        ),
        table(_HEAD, (_spread(f"{name.capitalize()}, N", n) for name, n in lines.items())),
        tag("p.note", f"The rig's limit is {rig.winch.max_tension_n:g} N on a line."),
    )


def _wind(timeline: Timeline, columns: Columns) -> Element | None:
    steps, truths = columns.steps, columns.truths
    winds = {
        "estimated at the kite": (steps["t_s"], steps["wind_m_s"]),
        "true at the kite": (truths["t_s"], truths["wind_m_s"]),
        "estimated mean at 10 m": (steps["t_s"], steps["mean_wind_m_s"]),
    }
    return section("Wind", timeline.chart("Speed, m/s", winds))


def _filter(timeline: Timeline, columns: Columns) -> Element | None:
    steps, seen = columns.steps, columns.readings["seen"]
    fused = np.isfinite(steps["innovation"])
    innovation = steps["innovation"][fused]
    starts = np.arange(0, len(innovation), _SIGHTINGS_AVERAGED)
    means = np.add.reduceat(innovation, starts) / np.diff(starts, append=len(innovation))
    averaged = np.repeat(means, _SIGHTINGS_AVERAGED)[: len(innovation)]
    frames = (
        f"The kite was seen in {np.sum(seen == 1)} of {np.isfinite(seen).sum()} frames, "
        f"and the filter rejected {np.sum(steps['rejected'] == 1)} of those."
    )
    return section(
        "Filter health",
        timeline.chart(
            "Innovation, squared and normalised: near 1 or less is healthy",
            {f"mean of {_SIGHTINGS_AVERAGED} sightings": (steps["t_s"][fused], averaged)},
        ),
        table(
            _HEAD, [_spread("Innovation", innovation, 2), _spread("Unseen for, ms", 1000 * steps["unseen_s"])]
        ),
        tag("p.note", frames),
    )


def _timing(timeline: Timeline, columns: Columns) -> Element | None:
    t_s, readings = timeline.t_s, columns.readings
    times_ms = {
        "latency": (t_s, 1000 * columns.steps["latency_s"]),
        "frame age": (readings["t_s"], 1000 * readings["frame_age_s"]),
        "step spacing": (t_s[1:], 1000 * np.diff(t_s)),
    }
    note = (
        "Frame age runs from a frame's time stamp to the control step that receives it. "
        "Latency is the age of the newest sighting behind each set-point."
    )
    return section(
        "Timing",
        timeline.chart("Milliseconds", times_ms),
        table(_HEAD, (_spread(f"{name.capitalize()}, ms", ms) for name, (_, ms) in times_ms.items())),
        tag("p.note", note),
    )
