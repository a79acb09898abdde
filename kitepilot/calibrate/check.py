"""The checks before flight, in order. One that fails leaves out only those that rest on it."""

import datetime
import statistics
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

from kitepilot.autopilot import Autopilot
from kitepilot.calibrate import check_lines
from kitepilot.calibrate.check_camera import Look, look
from kitepilot.calibrate.knock import camera_turn_deg
from kitepilot.calibrate.staleness import Stale, stale
from kitepilot.control.gates import WATCH_BEFORE_LAUNCH_S
from kitepilot.devices.interfaces import Field
from kitepilot.errors import DeviceError, InputError
from kitepilot.estimation.estimator import Estimator
from kitepilot.messages import (
    CONTROL_PERIOD_S,
    Action,
    Command,
    ControlInputs,
    Estimate,
    Image,
    Pose,
    Sighting,
    Track,
    WinchReading,
)
from kitepilot.model.forms import wind_aloft_m_s
from kitepilot.rig import Rig
from kitepilot.routines import feasibility
from kitepilot.runtime import preflight
from kitepilot.runtime.preflight import Finding
from kitepilot.runtime.preflight_parked import left_parked
from kitepilot.vision.lens import Lens
from kitepilot.vision.tracker import Vision

WATCH_S = 2 * WATCH_BEFORE_LAUNCH_S
MOST_CONTROL_S, MOST_VISION_S = CONTROL_PERIOD_S / 2, 0.025
TIMED_STEPS = 100
NO_READING = WinchReading(0.0, (0.0, 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 0.0))


class Plan(NamedTuple):
    """What to check the rig against."""

    today: datetime.date
    view: Image | None = None  # the scenery when the pose was measured
    wind_m_s: float | None = None  # from a hand anemometer
    tracks: Callable[[float], Sequence[Track]] | None = None  # the routine, placed for a wind's azimuth
    may_move: Callable[[str], bool] | None = None  # is shown a warning; None: leave the lines untested
    simulated: bool = False  # such devices are as the rig file says, and need no first calibration
    clock: Callable[[], float] = time.perf_counter


def check_rig(rig: Rig, load_lens: Callable[[], Lens], field: Field, plan: Plan) -> Iterator[Finding]:
    seen = yield from look(rig, load_lens, field)
    yield from _calibration(rig, seen, plan)
    box_ok = yield from _box(rig, field)
    parked, vision, vision_s = None, None, list[float]()
    if seen:
        vision = Vision(rig, seen.lens)
        estimate, vision_s = _watch(rig, field, vision, box_ok, plan.clock)
        yield (in_view := preflight.kite_in_view(rig, estimate))
        parked = estimate if in_view.ok and box_ok else None
    yield _computer(_control_s(rig, plan.clock), vision_s if parked else [])
    yield from _wind(rig, field, parked, plan)
    if plan.may_move is None:
        return
    if not (seen and vision and parked):
        yield Finding(check_lines.NAME, False, "not tested: that needs the drives and the kite in view.")
    elif not plan.may_move(check_lines.warning(rig)):
        yield Finding(check_lines.NAME, False, "not tested. Run it again and type yes, or add --yes.")
    else:
        yield check_lines.check_lines(rig, seen.lens, field, vision, parked)


def _calibration(rig: Rig, seen: Look | None, plan: Plan) -> Iterator[Finding]:
    turn_deg, elsewhere, view = None, False, plan.view
    if seen and view is not None and (turn_deg := camera_turn_deg(rig, seen.lens, view, seen.image)) is None:
        elsewhere = camera_turn_deg(rig, seen.lens, view, view) is not None  # else it shows no landmarks
    due = {
        each.item: each
        for each in stale(rig, plan.today, turn_deg)
        if not plan.simulated or getattr(rig.calibrated, each.item)
    }
    if elsewhere:
        due.setdefault("pose", Stale("pose", "the camera sees other scenery than when it was measured"))
    for each in due.values():
        yield Finding("calibration", False, f"{each.item}: {each.reason}. {each.cure}")
    if not due:
        knock = (
            "no landmarks to tell a knock by" if turn_deg is None else f"the camera is within {turn_deg:.2f}°"
        )
        yield Finding("calibration", True, f"nothing is stale; {knock}")


def _box(rig: Rig, field: Field) -> Generator[Finding, None, bool]:
    """Returns whether the drives obey."""
    try:
        findings = preflight.box_checks(rig, field.winch.read())
    except (DeviceError, InputError) as error:
        findings = [Finding("drives", False, str(error))]
    yield from findings
    return findings[0].ok


def _watch(
    rig: Rig, field: Field, vision: Vision, box_ok: bool, clock: Callable[[], float]
) -> tuple[Estimate | None, list[float]]:
    """What flight's own filter makes of the parked kite, and how long each frame that showed it took."""
    vision.warm_up()
    Autopilot(rig).warm_up()
    estimator, belief, took_s = Estimator(rig), None, []
    for _ in range(round(WATCH_S / CONTROL_PERIOD_S)):
        field.advance(CONTROL_PERIOD_S)
        sightings = []
        if frame := field.camera.newest():
            began_s = clock()
            sightings = [vision.step(frame)]
            took_s += [clock() - began_s] if sightings[0].pose else []
        reading = field.winch.read() if box_ok else NO_READING
        t_s = reading.t_s if box_ok else frame.t_s if frame else None
        if t_s is not None:
            belief = estimator.step(t_s, reading, sightings, resting=True, near_ground=True)
    return belief and belief.estimate, took_s


def _control_s(rig: Rig, clock: Callable[[], float]) -> list[float]:
    """How long each step of a made-up hover takes, with a frame in every one."""
    autopilot, aloft, took_s = Autopilot(rig), Pose(0.0, 0.6, 0.0), []
    for step in range(TIMED_STEPS):
        t_s, commands = step * CONTROL_PERIOD_S, () if step else (Command("", Action.ARM),)
        reading = WinchReading(t_s, NO_READING.payout_m, (6.0, 6.0, 4.0, 4.0))
        began_s = clock()
        autopilot.step(ControlInputs(t_s, reading, (Sighting(t_s - CONTROL_PERIOD_S, aloft),), commands))
        took_s.append(clock() - began_s)
    return took_s


def _computer(control_s: list[float], vision_s: list[float]) -> Finding:
    stages = ("a control step", control_s, MOST_CONTROL_S), ("a frame", vision_s, MOST_VISION_S)
    medians = [(name, statistics.median(took_s), most_s) for name, took_s, most_s in stages if took_s]
    text = ", ".join(f"{name} takes {1e3 * s:.1f} ms of {1e3 * most_s:g}" for name, s, most_s in medians)
    if all(took_s <= most_s for _, took_s, most_s in medians):
        return Finding("computer", True, text)
    cure = "Close other programs, turn power saving off and cool it; or use a faster one."
    return Finding("computer", False, f"{text}. {cure}")


def _wind(rig: Rig, field: Field, parked: Estimate | None, plan: Plan) -> Iterator[Finding]:
    winds_m_s = [] if plan.wind_m_s is None else [wind_aloft_m_s(plan.wind_m_s)]
    if plan.wind_m_s is not None:
        yield preflight.wind(rig, plan.wind_m_s)
    if parked:
        winds_m_s.append(parked.mean_wind_m_s)
        yield preflight.pull(rig, parked.pull_n, parked.pose.roll)
        yield left_parked(rig, parked, field.winch.read().payout_m, max(winds_m_s))
    if plan.tracks and not winds_m_s:
        yield Finding("routine", False, "the wind is not known. Give --wind, or stand the kite up.")
    elif plan.tracks:
        wind_m_s, azimuth = winds_m_s[0], parked.mean_wind_azimuth if parked else 0.0
        tracks = plan.tracks(azimuth)
        objections = [
            each.text for track in tracks for each in feasibility.check(rig, track, wind_m_s, azimuth)
        ]
        source = "the parked kite's pull" if plan.wind_m_s is None else "--wind"
        fine = f"it can be flown in {wind_m_s:.1f} m/s at 10 m, going by {source}"
        yield Finding("routine", not objections, objections[0] if objections else fine)
