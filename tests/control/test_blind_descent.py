import math

import pytest

from kitepilot.control.winch_guard import WinchGuard
from kitepilot.rig import Rig
from kitepilot.rig.kite import Bridle, Lines
from kitepilot.sim.faults import Fault
from tests.control.stopping import (
    FLIGHTS,
    HIGH_DEG,
    LOW_DEG,
    WINDS_M_S,
    FixedLines,
    abandon,
    field_for,
    flying,
    last_words,
    parked,
)

RIG = Rig()
BRIDLED = Rig(
    bridle=Bridle(top_standoff_m=0.15, bottom_standoff_m=0.12), lines=Lines(leaders_m=(0.1, 0.1, 0, 0))
)


def descend(flight, elevation_deg, wind_m_s, rig=RIG, guard=None, **tables):
    field = field_for(rig, flying(rig, flight, elevation_deg, wind_m_s), wind_m_s, **tables)
    return abandon(rig, field, guard or WinchGuard(rig))


@pytest.mark.parametrize("wind_m_s", WINDS_M_S)
@pytest.mark.parametrize("elevation_deg", [LOW_DEG, HIGH_DEG])
@pytest.mark.parametrize("flight", FLIGHTS)
def test_an_abandoned_kite_comes_down_gently_and_stays_down(flight, elevation_deg, wind_m_s, request):
    if (flight, elevation_deg, wind_m_s) == ("fast down", LOW_DEG, 10):
        request.applymarker(
            pytest.mark.xfail(reason="it strikes 0.1 s after the silence is noticed", strict=True)
        )
    outcome = descend(flight, elevation_deg, wind_m_s)
    assert outcome.impact_m_s < 6
    assert outcome.down_s < 10 and outcome.rise_m < 0.3
    assert outcome.payout_m <= RIG.winch.travel_m
    assert outcome.turns < 1


@pytest.mark.parametrize("flight", ["upright", "inverted", "fast across"])
def test_so_does_a_bridled_one(flight):
    outcome = descend(flight, HIGH_DEG, 8.0, BRIDLED)
    assert outcome.impact_m_s < 6 and outcome.rise_m < 0.3


def test_holding_the_lines_or_braking_would_not_do():
    assert descend("fast down", HIGH_DEG, 10.0, guard=FixedLines("payout_m")).impact_m_s > 12
    assert descend("inverted", HIGH_DEG, 10.0, guard=FixedLines((0.45, 0.45, -0.45, -0.45))).rise_m > 0.5


@pytest.mark.parametrize("wind_m_s", WINDS_M_S)
@pytest.mark.parametrize("roll_deg", [0.0, 180.0])
@pytest.mark.parametrize("believed_airborne", [False, True])
def test_a_stop_launches_no_parked_kite_even_one_believed_to_fly(roll_deg, wind_m_s, believed_airborne):
    field, guard = field_for(RIG, parked(roll_deg), wind_m_s), WinchGuard(RIG)
    setpoint = last_words(RIG, field, airborne=believed_airborne, stop=True)
    for _ in range(800):
        field.winch.command(guard.step(field.winch.read(), setpoint))
        field.advance(0.01)
        assert field.plant.clearance_m() < (0.3 if believed_airborne else 0.01)
    assert math.degrees(field.truth().pose.azimuth) == pytest.approx(10, abs=5 if believed_airborne else 0.1)


@pytest.mark.parametrize("kind", ["line_break", "drive_fault"])
@pytest.mark.parametrize("line", ["top_left", "top_right", "bottom_left", "bottom_right"])
def test_with_a_line_lost_the_kite_hangs_from_one_top_line_and_comes_down(kind, line):
    field = field_for(RIG, flying(RIG, "upright", HIGH_DEG, 5.0), 5.0, faults=(Fault(kind, line=line),))
    outcome = abandon(RIG, field, WinchGuard(RIG))
    assert abs(field.drives.payout_m[0] - field.drives.payout_m[1]) > 0.5
    assert outcome.rise_m < 0.3
    assert outcome.impact_m_s < 6 and outcome.down_s < 10
