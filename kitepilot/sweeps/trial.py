"""One flight of a sweep, and whether it was a success."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kitepilot.control.failsafes import TABLE
from kitepilot.errors import InputError
from kitepilot.messages import ControlOutputs, Event
from kitepilot.rig import Rig
from kitepilot.routines.load import load_routine
from kitepilot.runtime.dry_run import dry_run
from kitepilot.runtime.mission import Mission
from kitepilot.runtime.summary import SOFT_TOUCH_M_S, Summary
from kitepilot.sim.faults import Fault
from kitepilot.sweeps.plan import Run

Verdict = Literal["success", "refused", "failure"]

OVERTIME_S = 600.0  # beyond the routine; such a flight would never end


class Result(Struct, frozen=True):
    number: int
    verdict: Verdict
    reason: str = ""
    summary: Summary | None = None


def fly(rig: Rig, run: Run) -> Result:
    """Whatever the flight raises is its failure."""
    events: list[Event] = []

    def watch(outputs: ControlOutputs) -> None:
        events.extend(outputs.events)
        if outputs.status.t_s > longest_s:
            raise TimeoutError(f"the flight had not ended after {longest_s:.0f} s")

    try:
        routine = load_routine(run.routine, rig)
        longest_s = routine.track().t_s[-1] + OVERTIME_S
        try:
            mission = Mission(rig, routine, wind_m_s=run.wind_m_s)
        except InputError as objection:
            return Result(run.number, "refused", str(objection))
        summary = dry_run(rig, mission, run.scenario, watch=watch)
        return Result(run.number, *verdict(summary, events, run.scenario.faults), summary)
    except Exception as error:
        return Result(run.number, "failure", f"{type(error).__name__}: {error}")


def verdict(summary: Summary, events: Sequence[Event], scheduled: Sequence[Fault]) -> tuple[Verdict, str]:
    """A fail-safe's limit counts only if nothing went wrong before a scheduled fault began."""
    alarms, touch_m_s = [event for event in events if event.fault], summary.hardest_touch_m_s or 0.0
    excused = bool(alarms) and any(fault.start_s <= alarms[0].t_s for fault in scheduled)
    limits_m_s = [TABLE[alarm.kind].impact_m_s for alarm in alarms if excused and alarm.kind in TABLE]
    limit_m_s = max([SOFT_TOUCH_M_S, *limits_m_s])
    cause = f", after: {alarms[0].text}" if alarms else ""
    if touch_m_s >= limit_m_s:
        return "failure", f"struck the ground at {touch_m_s:.1f} m/s (limit {limit_m_s:g}){cause}"
    if excused:
        return ("success", "") if summary.ended_on_ground else ("failure", f"did not come down{cause}")
    if summary.unplanned_contact:
        return "failure", f"touched the ground, unplanned{cause}"
    if summary.succeeded:
        return "success", ""
    if not summary.landed:
        return "failure", f"did not land: {summary.reason}"
    return "refused" if summary.refused else "failure", summary.reason
