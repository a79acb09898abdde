"""Leaving the ground and finding it again, on the plant."""

import math

import pytest
from msgspec.structs import replace

from kitepilot.messages import Action, Phase
from kitepilot.rig import Rig
from kitepilot.routines.load import load_routine
from kitepilot.runtime.mission import Mission
from tests.flights import Flight, track


def ground_at(*heights_m):
    return replace(Rig(), ground=replace(Rig().ground, heights_m=heights_m))


def launched(*changes, height_m=None, **rigs):
    flight = Flight.parked(*changes, **rigs)
    flight.do(Action.LAUNCH, height_m=height_m)
    flight.until(Phase.HOVER, longest_s=8.0)
    return flight


def land(flight, hardest_m_s=1.0):
    flight.do(Action.LAND)
    flight.until_down()
    assert flight.phase == Phase.SECURED and not flight.faults
    assert flight.clearance_m < 0.02 and flight.impact_m_s < hardest_m_s


@pytest.mark.parametrize("height_m", [-1.5, 1.5])
def test_launches_and_lands_on_ground_that_is_not_where_the_rig_says(height_m):
    flight = launched(true_rig=ground_at(height_m, height_m, height_m))
    assert flight.clearance_m == pytest.approx(3.0, abs=0.3)
    land(flight)


@pytest.mark.parametrize("height_m", [-1.5, 1.5])
def test_feels_for_the_ground_where_it_has_never_stood(height_m):
    land(Flight.hovering(true_rig=ground_at(height_m, height_m, height_m)))


def test_a_track_into_ground_that_was_found_higher_is_refused():
    flight = launched(true_rig=ground_at(1.5, 1.5, 1.5))
    assert "correct ground.heights_m" in flight.ask(Action.FLY, track=track((0, 0, 3, 0), (1, 0, 3, 0)))


def test_a_landing_begun_near_the_ground_does_not_climb_first():
    flight = launched(height_m=0.5)
    flight.reset_records()
    land(flight)
    assert max(pose.elevation for pose in flight.poses) < flight.poses[0].elevation + 0.1 / 25


@pytest.mark.parametrize(("roll_deg", "after_s"), [(0, 0.2), (0, 1.3), (180, 1.2)])
def test_lands_during_a_launch(roll_deg, after_s):
    flight = Flight.parked(f"start.roll_deg={roll_deg}", "wind.speed_m_s=7")
    flight.do(Action.LAUNCH)
    flight.run(after_s)
    flight.do(Action.LAND)
    flight.until(Phase.PARKED, Phase.SECURED, longest_s=8.0)
    flight.run(1.5)
    assert flight.clearance_m < 0.02 and flight.impact_m_s < 1.0 and not flight.faults


def test_launch_approach_and_landing_take_under_35_s_from_high_up_in_a_light_wind():
    flight = launched("wind.speed_m_s=4.5")
    flight.do(Action.FLY, track=track((0, 0, 37, 0), (0.1, 0, 37, 0)))
    flight.until(Phase.HOVER)
    assert math.degrees(flight.truth.pose.elevation) > 35
    land(flight, hardest_m_s=2.0)  # so light a wind barely carries the kite near the ground
    assert flight.t_s < 35.0


def test_lands_upright_and_untwisted():
    flight = Flight.hovering(wind_m_s=8.0, roll_deg=180.0)
    flight.do(Action.FLY, track=track((0, 0, 25, 180), (4, 0, 25, 540)))
    flight.until(Phase.HOVER)
    land(flight)
    assert abs(flight.truth.pose.roll) < 0.1


@pytest.mark.parametrize("routine", ["touch-and-go", "dive-and-land"])
def test_planned_contact_is_no_crash(routine):
    flight = Flight("wind.speed_m_s=7")
    outcome = flight.fly(Mission.named(flight.rig, routine))
    assert outcome.landed and outcome.completed and not flight.faults and flight.impact_m_s < 1.0


def standing_in_a_track(*changes):
    flight = launched(*changes)
    flight.do(Action.FLY, track=load_routine("touch-and-go", flight.rig).track())
    flight.wait_for(lambda: flight.autopilot.supervisor.resting, 20.0)
    return flight


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_rests_through_a_tracks_stop_in_a_rough_wind_and_is_on_time_after_it(seed):
    flight = standing_in_a_track("wind.speed_m_s=11", "wind.turbulence=0.18", f"seed={seed}")
    flight.run(0.5)
    assert flight.phase == Phase.ROUTINE and flight.clearance_m < 0.01
    flight.run(4.0)
    assert flight.clearance_m > 0.5 and not flight.faults and flight.impact_m_s < 1.5
    assert abs(flight.truth.pose.elevation - flight.status.target.elevation) < 0.15 / 25


@pytest.mark.parametrize(
    "interruption", [Action.HOLD, Action.LAND, Action.STOP, "operator_gone", "node_dead"]
)
def test_a_kite_that_stands_in_a_track_stays_down_when_interrupted(interruption):
    flight = standing_in_a_track("wind.speed_m_s=8")
    assert "launch and hover first" in flight.ask(Action.FLY, track=track((0, 0, 20, 0), (1, 0, 20, 0)))
    if isinstance(interruption, Action):
        flight.do(interruption)
    else:
        flight.alarms = (interruption,)
    flight.reset_records()
    flight.run(4.0)
    assert flight.phase == Phase.SECURED
    assert max(pose.elevation for pose in flight.poses) < flight.poses[0].elevation + 0.06 / 25


def test_lands_where_it_stood_if_that_is_near():
    flight = launched("start.azimuth_deg=-4")
    flight.do(Action.FLY, track=track((0, 6, 20, 0), (1, 6, 20, 0)))
    flight.until(Phase.HOVER)
    land(flight)
    assert math.degrees(flight.truth.pose.azimuth) == pytest.approx(-4, abs=0.5)


@pytest.mark.parametrize("roll_deg", [0, 180])
def test_a_launch_into_a_dying_wind_is_set_down_level(roll_deg):
    flight = Flight.parked("wind.speed_m_s=5.5", f"start.roll_deg={roll_deg}")
    flight.do(Action.LAUNCH)
    flight.change_wind(1.0, speed_m_s=3.5)
    flight.until(Phase.PARKED, longest_s=8.0)
    flight.run(1.0)
    assert flight.faults == ["launch_failed"] and flight.impact_m_s < 1.5
    assert flight.clearance_m < 0.02 and abs(math.sin(flight.truth.pose.roll)) < 0.05
