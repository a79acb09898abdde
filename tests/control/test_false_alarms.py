"""Rough weather and poor devices that a flight must ride out."""

import pytest

from kitepilot.control.line_watch import LineWatch
from kitepilot.messages import CONTROL_PERIOD_S, Action, Phase, WinchReading
from kitepilot.rig import Rig
from kitepilot.routines.load import load_routine
from tests.flights import Flight

DEMO = load_routine("demo", Rig()).track()


def probes_and_flags(tension_n):
    """Of a kite that keeps its place while its lines read so for 2 s."""
    watch, probed = LineWatch(Rig()), False
    for step in range(200):
        reading = WinchReading(step * CONTROL_PERIOD_S, (0.0,) * 4, tension_n)
        watch.step(CONTROL_PERIOD_S, reading, flying=True, astray=False, lost=False)
        probed |= watch.held is not None
    return probed, watch.flags


def test_a_line_that_friction_alone_makes_look_slack_is_left_alone():
    assert probes_and_flags((5.4, 7.1, 1.5, 7.0)) == (False, {})


def test_an_idle_line_of_a_full_sail_is_probed_but_never_called_broken():
    assert probes_and_flags((25.0, 20.0, 1.0, 15.0)) == (True, {})


@pytest.mark.parametrize("figure", ["spin", "travelling-spin"])
def test_blackouts_in_a_spin_with_stiff_drums_are_no_broken_line(figure):
    flight = Flight.hovering("drives.friction_scale=2", wind_m_s=6.0)
    flight.do(Action.FLY, track=load_routine(figure, Rig()).track())
    flight.until(Phase.ROUTINE)
    while flight.phase == Phase.ROUTINE:
        flight.inject("blackout", duration_s=0.6)
        flight.run(2.5)
    assert f"finished {figure}" in flight.said("hover") and not flight.faults


@pytest.mark.parametrize(
    ("wind_m_s", "changes"),
    [
        (4.5, ["drives.friction_scale=2"]),
        (12.0, ["wind.turbulence=0.27"]),
        (6.0, ["wind.turbulence=0.27", "camera.fps=30", "camera.delay_s=0.09"]),
        (6.0, ["wind.gusts=[{start_s=15, duration_s=3, speed_m_s=7}, {start_s=45, speed_m_s=-4.5}]"]),
    ],
)
def test_the_routine_goes_on(wind_m_s, changes):
    flight = Flight.hovering(*changes, wind_m_s=wind_m_s)
    flight.do(Action.FLY, track=DEMO)
    flight.wait_for(lambda: flight.phase not in (Phase.APPROACH, Phase.ROUTINE), 90.0)
    assert "finished demo" in flight.said("hover") and not flight.faults, flight.events[-2:]
