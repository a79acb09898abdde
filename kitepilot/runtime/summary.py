"""How a flight went: its columns, and a few numbers."""

import math
from array import array
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kitepilot.logs.flight import Flight
from kitepilot.messages import (
    Action,
    Command,
    ControlInputs,
    ControlOutputs,
    Event,
    Floats,
    Phase,
    Track,
    Truth,
)
from kitepilot.model.frames import pose_errors
from kitepilot.routines.airspace import Mask, within
from kitepilot.runtime.mission import Outcome

Rows = NDArray[Any]  # with named columns

PHASES = list(Phase)
SOFT_TOUCH_M_S = 2.0
CONTACT_SLACK_S = 1.0  # round a track's planned contact
_PHASE_NUMBERS = {phase: number for number, phase in enumerate(PHASES)}
_LAST_TRUTHS = 100  # a kite that has come down may still rock and bounce
_NO_POSE = (math.nan,) * 3


def _row_type(**widths: int) -> np.dtype[Any]:
    return np.dtype([(name, float, (width,) if width > 1 else ()) for name, width in widths.items()])


_STEP = _row_type(t_s=1, phase=1, routine_t_s=1, latency_s=1, intended=3, estimated=3, wind_m_s=1,
                  mean_wind_m_s=1, unseen_s=1, innovation=1, rejected=1)  # fmt: skip
_READING = _row_type(t_s=1, tension_n=4, frame_age_s=1, seen=1)
_TRUTH = _row_type(t_s=1, pose=3, on_ground=1, impact_m_s=1, tension_n=1, wind_m_s=1)
_NO_ESTIMATE = (math.nan,) * 8


class Summary(Struct, frozen=True):
    """Errors are over the routine: of the true pose in a simulation, and of the estimate otherwise."""

    landed: bool
    completed: bool
    reason: str
    simulated: bool
    position_rms_m: float | None
    position_max_m: float | None
    roll_rms_deg: float | None
    estimate_rms_m: float | None
    estimate_roll_rms_deg: float | None
    hardest_touch_m_s: float | None
    unplanned_contact: bool | None
    peak_tension_n: float | None
    flight_s: float
    wall_s: float
    warnings: list[str]
    files: dict[str, str]
    ended_on_ground: bool | None = None  # truly, landed or not
    refused: bool = False  # by the wind check, from the first hover

    @property
    def succeeded(self) -> bool:
        return self.landed and self.completed


class Reply(NamedTuple):
    row: int
    action: Action
    track: Track | None
    refusal: str


class Columns(NamedTuple):
    """NaN where there is no value. `flown` is the true pose at each step, or else the estimate."""

    steps: Rows
    readings: Rows
    truths: Rows
    flown: Floats

    def during(self, *phases: Phase) -> Mask:
        return np.isin(self.steps["phase"], [_PHASE_NUMBERS[phase] for phase in phases])


class Trace:
    """All of a flight that its summary, its picture and its report need."""

    def __init__(self, range_m: float) -> None:
        self.range_m, self._rows = range_m, 0
        self._steps, self._readings, self._truths = array("d"), array("d"), array("d")
        self._asked: deque[Command] = deque(maxlen=100)
        self.events: list[Event] = []
        self.replies: list[Reply] = []

    @classmethod
    def of(cls, flight: Flight) -> "Trace":
        trace = cls(flight.rig.lines.length_m)
        for inputs, outputs in flight.steps():
            trace.add_inputs(inputs)
            trace.add(outputs)
        for truth in flight.stream(Truth):
            trace.add_truth(truth)
        return trace

    def add_inputs(self, inputs: ControlInputs) -> None:
        """Before the outputs that they led to."""
        age_s = seen = math.nan
        if inputs.sightings:
            age_s, seen = inputs.t_s - inputs.sightings[-1].t_s, inputs.sightings[-1].pose is not None
        self._readings.extend((inputs.t_s, *inputs.winch.tension_n, age_s, seen))
        self._asked += inputs.commands

    def add(self, outputs: ControlOutputs) -> None:
        status, estimate, setpoint = outputs.status, outputs.estimate, outputs.setpoint
        routine_t_s = math.nan if status.routine_t_s is None else status.routine_t_s
        steered = setpoint and status.target and setpoint.sighting_t_s
        latency_s = status.t_s - steered if steered else math.nan
        self._steps.extend(
            (status.t_s, _PHASE_NUMBERS[status.phase], routine_t_s, latency_s, *(status.target or _NO_POSE))
        )
        if estimate:
            innovation = math.nan if estimate.innovation is None else estimate.innovation
            winds = math.hypot(*estimate.wind_m_s), estimate.mean_wind_m_s
            self._steps.extend((*estimate.pose, *winds, estimate.unseen_s, innovation, estimate.rejected))
        else:
            self._steps.extend(_NO_ESTIMATE)
        self.events += outputs.events
        for answer in outputs.answers:
            if command := next((asked for asked in reversed(self._asked) if asked.id == answer.id), None):
                self.replies.append(Reply(self._rows, command.action, command.track, answer.refusal))
        self._rows += 1

    def add_truth(self, truth: Truth) -> None:
        loads = max(truth.tension_n), math.hypot(*truth.wind_m_s)
        self._truths.extend((truth.t_s, *truth.pose, truth.on_ground, truth.impact_m_s, *loads))

    def columns(self) -> Columns:
        steps, truths = np.array(self._steps).view(_STEP), np.array(self._truths).view(_TRUTH)
        flown = steps["estimated"]
        if len(truths):
            flown = np.column_stack([np.interp(steps["t_s"], truths["t_s"], x) for x in truths["pose"].T])
        return Columns(steps, np.array(self._readings).view(_READING), truths, flown)

    def routines(self) -> list[tuple[Track, slice]]:
        """Each track that the autopilot agreed to fly, with the rows from then until the next."""
        starts = [(reply.track, reply.row) for reply in self.replies if reply.track and not reply.refusal]
        ends = [*(row for _, row in starts[1:]), self._rows]
        return [(track, slice(start, end)) for (track, start), end in zip(starts, ends, strict=False)]

    def unplanned_contact(self, columns: Columns) -> Mask:
        """The steps at which a simulated kite was on the ground and the autopilot meant it to fly."""
        steps, truths = columns.steps, columns.truths
        meant_aloft = columns.during(Phase.HOVER, Phase.APPROACH, Phase.ROUTINE)
        for track, rows in self.routines():
            if (flying := np.isfinite(steps["routine_t_s"][rows])).any():
                start_s = (steps["t_s"][rows] - steps["routine_t_s"][rows])[flying][0]
                spans = [(a - CONTACT_SLACK_S, b + CONTACT_SLACK_S) for a, b in track.grounded]
                meant_aloft &= ~within(steps["t_s"] - start_s, spans)
        touching = np.interp(steps["t_s"], truths["t_s"], truths["on_ground"]) > 0.5 if len(truths) else False
        return np.asarray(meant_aloft & touching)

    def summary(self, outcome: Outcome, wall_s: float, warnings: list[str], files: dict[str, str]) -> Summary:
        steps, _, truths, flown = columns = self.columns()
        during, simulated = np.isfinite(steps["routine_t_s"]), bool(len(truths))
        metres, roll = pose_errors(flown[during], steps["intended"][during], self.range_m)
        estimate_metres, estimate_roll = pose_errors(steps["estimated"][during], flown[during], self.range_m)
        return Summary(
            **outcome._asdict(),
            simulated=simulated,
            position_rms_m=_rms(metres),
            position_max_m=_most(metres),
            roll_rms_deg=_rms(np.degrees(roll)),
            estimate_rms_m=_rms(estimate_metres) if simulated else None,
            estimate_roll_rms_deg=_rms(np.degrees(estimate_roll)) if simulated else None,
            hardest_touch_m_s=_most(truths["impact_m_s"]),
            unplanned_contact=bool(self.unplanned_contact(columns).any()) if simulated else None,
            peak_tension_n=_most(truths["tension_n"]),
            flight_s=round(float(np.ptp(steps["t_s"])), 2) if len(steps) else 0.0,
            wall_s=round(wall_s, 2),
            warnings=warnings,
            files=files,
            ended_on_ground=bool(truths["on_ground"][-_LAST_TRUTHS:].any()) if simulated else None,
        )


def _rms(values: Floats) -> float | None:
    return round(float(np.sqrt(np.mean(values**2))), 4) if len(values) else None


def _most(values: Floats) -> float | None:
    return round(float(values.max()), 3) if len(values) else None
