"""A whole mission in either shell, with the files that it leaves."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from kitepilot.devices.interfaces import Field
from kitepilot.files.claims import unless_empty
from kitepilot.logs.flight import read_flight
from kitepilot.logs.recorder import Recorder, new_log_path
from kitepilot.messages import Command, ControlOutputs, Truth
from kitepilot.rig import Rig
from kitepilot.runtime.lockstep import LockStep
from kitepilot.runtime.mission import Mission
from kitepilot.runtime.remarks import Minutes, remarks_of
from kitepilot.runtime.summary import Summary, Trace
from kitepilot.runtime.video import Film
from kitepilot.vision.lens import Lens

if TYPE_CHECKING:
    from kitepilot.sim.scenario import Scenario

# Shown each step; any commands that it returns are the operator's.
Watcher = Callable[[ControlOutputs], list[Command] | None]


def fly_in_lock_step(
    rig: Rig,
    lens: Lens,
    field: Field,
    mission: Mission,
    *,
    truth: Callable[[], Truth] | None = None,
    out: Path | None = None,
    video: bool = False,
    all_frames: bool = False,
    notes: dict[str, str] | None = None,
    watch: Watcher | None = None,
) -> Summary:
    """Writes nothing without `out`. `truth` goes to the log and the summary alone."""
    began_s, trace, files = time.perf_counter(), Trace(rig.lines.length_m), {}
    with ExitStack() as stack:
        recorder = film = None
        if out is not None:
            log = stack.enter_context(unless_empty(new_log_path(out)))
            recorder = stack.enter_context(
                closing(Recorder(log, rig, lens, claimed=True, all_frames=all_frames, notes=notes))
            )
            files["log"] = str(log)
            if video:
                film = stack.enter_context(closing(Film(log.with_suffix(".avi"), lens)))
                files["video"] = str(log.with_suffix(".avi"))
        shell = LockStep(rig, lens, field, recorder)
        shell.warm_up()
        commands: list[Command] = []
        minutes = recorder and Minutes(mission, recorder.remarks)
        while mission.outcome is None:
            inputs, outputs, frame = shell.step(commands)
            trace.add_inputs(inputs)
            trace.add(outputs)
            if truth:
                trace.add_truth(true := truth())
                if recorder:
                    recorder.truth(true)
            if film and frame:
                film.add(frame, inputs.sightings[0])
            commands = mission.step(outputs) + ((watch and watch(outputs)) or [])
            if minutes:
                minutes.keep(inputs.t_s)
    if out is not None:
        files |= write_results(log, trace, rig, mission)
    return trace.summary(mission.outcome, time.perf_counter() - began_s, mission.warnings, files)


def fly_in_real_time(
    rig: Rig, mission: Mission, out: Path, scenario: "Scenario | None" = None, all_frames: bool = False
) -> Summary:
    """With a scenario the field is simulated."""
    from kitepilot.runtime.realtime.flying import run_realtime

    began_s = time.perf_counter()
    log = run_realtime(rig, mission, out, scenario=scenario, all_frames=all_frames)
    assert mission.outcome
    trace = Trace.of(read_flight(log))
    files = {"log": str(log)} | write_results(log, trace, rig, mission)
    return trace.summary(mission.outcome, time.perf_counter() - began_s, mission.warnings, files)


def write_results(log: Path, trace: Trace, rig: Rig, mission: Mission) -> dict[str, str]:
    """The files that go beside a log."""
    from kitepilot.runtime.picture import write_picture
    from kitepilot.runtime.report.page import write_report

    picture, report = log.with_suffix(".png"), log.with_suffix(".html")
    write_picture(picture, trace, rig)
    write_report(report, log.stem, trace, rig, remarks_of(mission))
    return {"picture": str(picture), "report": str(report)}
