"""Rough weather and poor devices that a flight must ride out."""

import pytest

from kitepilot.messages import Action, Phase
from kitepilot.rig import Rig
from kitepilot.routines.load import load_routine
from tests.flights import Flight

DEMO = load_routine("demo", Rig()).track()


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
