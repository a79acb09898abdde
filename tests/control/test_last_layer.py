"""What the drives and tethers do by themselves, when no software is left."""

import pytest
from msgspec.structs import replace

from kitepilot.rig import Rig
from kitepilot.sim.faults import Fault
from kitepilot.sim.scenario import Drives
from tests.control.stopping import (
    HIGH_DEG,
    LAST_HEARD_S,
    WINDS_M_S,
    abandon,
    field_for,
    flying,
    last_words,
    parked,
)

RIG = Rig()
HOLDING = replace(RIG, winch=replace(RIG.winch, on_timeout=("hold",) * 4))
DAMPING_TOPS = replace(RIG, winch=replace(RIG.winch, on_timeout=("damp", "damp", "hold", "hold")))


def highest_m(rig, roll_deg, wind_m_s, kind, **tables):
    field = field_for(rig, parked(roll_deg), wind_m_s, faults=(Fault(kind, LAST_HEARD_S),), **tables)
    field.winch.command(last_words(rig, field))
    heights_m = []
    for _ in range(100):
        field.advance(0.1)
        heights_m.append(field.plant.clearance_m())
    return max(heights_m)


def cut_off(rig, flight, wind_m_s, kind, **tables):
    start, faults = flying(rig, flight, HIGH_DEG, wind_m_s), (Fault(kind, LAST_HEARD_S),)
    return abandon(rig, field_for(rig, start, wind_m_s, faults=faults, **tables), None)


@pytest.mark.parametrize("wind_m_s", WINDS_M_S)
@pytest.mark.parametrize("flight", ["upright", "inverted", "fast across", "fast down"])
def test_the_watchdog_flags_a_flying_kite_out_and_it_stays_down(flight, wind_m_s):
    outcome = cut_off(RIG, flight, wind_m_s, "link_lost")
    assert outcome.impact_m_s < 6 and outcome.down_s < 8 and outcome.rise_m < 0.3


def test_a_watchdog_that_holds_lets_it_dive_in():
    assert cut_off(HOLDING, "fast down", 10.0, "link_lost").impact_m_s > 12


def test_with_no_power_the_one_short_tether_flags_it_out_where_equal_ones_would_not():
    assert cut_off(RIG, "fast down", 10.0, "power_lost").impact_m_s < 6
    assert cut_off(HOLDING, "fast down", 10.0, "power_lost").impact_m_s > 9


@pytest.mark.parametrize("wind_m_s", WINDS_M_S)
@pytest.mark.parametrize("roll_deg", [0.0, 180.0])
@pytest.mark.parametrize("rig", [RIG, DAMPING_TOPS], ids=["default", "damping"])
def test_a_lost_link_launches_no_parked_kite(rig, roll_deg, wind_m_s):
    assert highest_m(rig, roll_deg, wind_m_s, "link_lost") < 0.01


@pytest.mark.parametrize("roll_deg", [0.0, 180.0])
def test_nor_does_a_power_loss_in_a_strong_wind(roll_deg):
    assert highest_m(RIG, roll_deg, 10.0, "power_lost") < 0.3


@pytest.mark.parametrize("tethers_m", [(0.5,) * 4, (0.7, 0.7, 0.5, 0.5)], ids=["equal", "short brakes"])
def test_other_tethers_launch_it_from_its_leading_edge(tethers_m):
    assert highest_m(RIG, 180.0, 10.0, "power_lost", drives=Drives(tethers_m=tethers_m)) > 3
