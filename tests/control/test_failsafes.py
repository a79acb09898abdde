"""Each row of the fail-safe table, brought about on the plant. The benchmark flies every state and wind."""

import math
import re

import pytest
from msgspec.structs import replace

from kitepilot.control.failsafes import PATIENCE_S, TABLE
from kitepilot.messages import Action, Phase, Sighting
from kitepilot.rig import Rig
from tests.control.mishaps import IN_FLIGHT, at_random, beyond_limits, flying
from tests.flights import DOWN, Flight, track


def suffer(name, state="upright", wind_m_s=10.0):
    flight = flying(state, wind_m_s)
    IN_FLIGHT[name](flight)
    assert flight.said(name), flight.events
    assert not beyond_limits(name, flight)
    return flight


@pytest.mark.parametrize(
    ("name", "state", "wind_m_s", "words"),
    [
        ("low_battery", "fast", 10.0, r"(19|20)\.\d V: charge it"),
        ("too_hot", "inverted", 10.0, "62 °C: let it cool to 55 °C"),
        ("node_dead", "upright", 5.0, "died or frozen"),
        ("line_snagged", "upright", 10.0, "top left line is snagged"),
        ("line_snagged", "fast", 5.0, "top left line is snagged"),
    ],
)
def test_lands_under_control_and_says_why(name, state, wind_m_s, words):
    flight = suffer(name, state, wind_m_s)
    assert flight.phase == Phase.SECURED and flight.clearance_m < 0.03
    assert re.search(words, flight.said(name))
    assert flight.ask(Action.LAUNCH).startswith("cannot launch: ")


@pytest.mark.parametrize(
    ("name", "state", "wind_m_s"),
    [
        ("kite_lost", "inverted", 10.0),
        ("camera_dead", "upright", 5.0),
        ("drive_fault", "upright", 5.0),
        ("drive_fault", "fast", 10.0),
    ],
)
def test_gives_the_kite_to_the_winch_node(name, state, wind_m_s):
    flight = suffer(name, state, wind_m_s)
    assert flight.phase == Phase.STOPPED and flight.outputs.setpoint.stop
    assert flight.touched and not flight.status.descending


@pytest.mark.parametrize(
    ("name", "state", "wind_m_s", "words"),
    [
        ("brake_line_broken", "upright", 10.0, "bottom right line is broken"),
        ("brake_line_broken", "inverted", 5.0, "bottom right line is broken"),
        ("top_line_broken", "inverted", 10.0, "top left line is broken"),
        ("top_line_broken", "fast", 5.0, "top left line is broken"),
    ],
)
def test_names_a_broken_line_and_lands_on_the_other_sail(name, state, wind_m_s, words):
    flight = suffer(name, state, wind_m_s)
    assert flight.faults == [name] and words in flight.said(name)
    assert flight.phase == Phase.SECURED and "walk out" in flight.said("secured")
    assert flight.clearance_m < 0.05 and not flight.outputs.setpoint.airborne
    assert flight.ask(Action.LAUNCH).startswith("cannot launch: ")


@pytest.mark.parametrize("line", ["top_left", "bottom_right"])
def test_a_kite_that_loses_a_line_and_is_not_seen_is_flagged_out_at_once(line):
    flight = flying("inverted", 10.0)
    flight.inject("line_break", line=line)
    flight.inject("kite_hidden")
    flight.until(Phase.STOPPED, longest_s=1.0)
    assert "is broken" in flight.said("top_line_broken") + flight.said("brake_line_broken")
    flight.run(6.0)
    assert flight.touched and flight.impact_m_s < 6 and flight.travel_m > 0.9


def test_a_snag_in_fast_flight_is_not_taken_for_a_break():
    flight = flying("fast", 10.0)
    IN_FLIGHT["line_snagged"](flight)
    assert flight.faults[0] == "line_snagged" and not flight.said("top_line_broken")
    assert flight.impact_m_s < 2


@pytest.mark.parametrize("case", [69, 81, 95])
def test_a_snag_that_slackens_another_line_is_not_taken_for_that_one_breaking(case):
    flight, _ = at_random("line_snag", case)
    assert flight.faults == ["line_snagged"] and flight.impact_m_s < 2


def test_a_kite_that_dives_when_its_top_line_breaks_is_flagged_out():
    flight = flying("fast", 10.0)
    flight.run(1.5)
    flight.inject("line_break", line="top_left")
    flight.until_down()
    assert "cannot be steered" in flight.said("stopped") and flight.impact_m_s < 6


def test_stop_flags_out_a_kite_that_is_landing_on_one_sail():
    flight = flying("upright", 10.0)
    flight.inject("line_break", line="top_right")
    flight.until_alarm("top_line_broken")
    flight.do(Action.STOP)
    flight.run(1.0)
    assert flight.field.drives.payout_m == pytest.approx([-0.45, 0.95, 0.95, 0.95], abs=0.02)


@pytest.mark.parametrize(("state", "wind_m_s"), [("upright", 5.0), ("fast", 10.0)])
def test_a_lost_link_is_reported_and_the_drives_flag_the_kite_out(state, wind_m_s):
    flight = suffer("link_lost", state, wind_m_s)
    assert flight.phase == Phase.STOPPED and "USB cable" in flight.said("link_lost")
    assert flight.touched and flight.clearance_m < 0.05


def test_a_dying_wind_ends_in_a_landing():
    flight = suffer("too_little_wind", "upright", 5.0)
    assert "too little wind" in flight.said("too_little_wind") and flight.said("landing")
    assert flight.clearance_m < 0.05


def test_a_one_second_blackout_does_not_end_the_routine():
    flight = suffer("kite_unseen", "fast")
    assert flight.phase == Phase.ROUTINE and not flight.faults and not flight.status.alarms
    assert math.dist(flight.truth.pose[:2], flight.status.target[:2]) * 25 < 0.3


def test_a_full_disk_ends_no_flight_but_bars_the_next():
    flight = suffer("disk_full")
    assert flight.phase == Phase.HOVER
    flight.do(Action.LAND)
    flight.until_down()
    assert "make room on the disk" in flight.ask(Action.LAUNCH)


def test_hovers_at_once_without_an_operator_and_lands_after_twenty_seconds():
    flight = flying("fast", 10.0)
    flight.alarms, gone_s = ("operator_gone",), flight.t_s
    flight.tick()
    assert flight.phase == Phase.HOVER
    assert "operator has gone" in flight.ask(Action.FLY, track=track((0, 0, 20, 0), (1, 0, 20, 0)))
    flight.until(Phase.LANDING)
    assert flight.t_s - gone_s == pytest.approx(PATIENCE_S, abs=0.1) and PATIENCE_S == 20
    flight.until_down()
    assert flight.phase == Phase.SECURED and not beyond_limits("operator_gone", flight)


def test_an_operator_who_comes_back_in_time_keeps_the_flight():
    flight = flying("upright", 10.0)
    flight.alarms = ("operator_gone",)
    flight.run(12.0)
    flight.alarms = ()
    flight.run(10.0)
    assert flight.phase == Phase.HOVER and not flight.status.alarms


def test_gives_up_a_track_that_it_cannot_follow():
    flight = suffer("off_track")
    assert flight.phase == Phase.HOVER
    assert math.dist(flight.truth.pose[:2], flight.status.target[:2]) * 25 < 1.0


@pytest.mark.parametrize("wind_m_s", [5.0, 10.0])
def test_a_track_at_30_m_s_does_not_crash_the_kite(wind_m_s):
    flight = flying("upright", wind_m_s)
    passes = [(0.9 * k, 35 * (-1) ** (k + 1), 30, 90) for k in range(4)]
    flight.do(Action.FLY, track=track(*passes, (9, 35, 30, 90)))
    flight.until(Phase.HOVER)
    assert not flight.touched and flight.phase == Phase.HOVER


def test_unwinds_too_many_twists_and_hands_back():
    flight = suffer("too_many_twists")
    assert max(pose.roll for pose in flight.poses) > 4 * math.tau
    flight.run(2.0)
    assert flight.phase == Phase.MANUAL and abs(flight.truth.pose.roll) < math.pi / 2


def test_too_much_pull_sends_it_to_the_edge_and_lands_it_there():
    """The owner's limit is half of what the drives can hold, so that no drum slips."""
    rig = replace(Rig(), winch=replace(Rig().winch, max_tension_n=50.0))
    flight = flying("upright", 10.0, rig=rig, true_rig=Rig())
    flight.change_wind(5.0, speed_m_s=13.0)
    flight.until_alarm("too_much_pull")
    flight.run(14.0)
    assert flight.phase == Phase.HOVER and max(flight.truth.tension_n) < 35.0
    flight.until_down()
    assert not beyond_limits("too_much_pull", flight)
    assert flight.phase == Phase.SECURED and abs(math.degrees(flight.truth.pose.azimuth)) > 40


@pytest.mark.parametrize(("state", "wind_m_s"), [("upright", 5.0), ("inverted", 10.0)])
def test_a_gale_lands_the_kite_at_the_edge_and_it_stays_where_it_touched(state, wind_m_s):
    flight = suffer("too_much_pull", state, wind_m_s)
    touched = flight.poses[-150]  # it has been down for 1.5 s
    flight.run(3.0)
    assert flight.phase == Phase.SECURED and abs(touched.azimuth) > math.radians(45)
    assert 25 * abs(flight.truth.pose.azimuth - touched.azimuth) < 0.3


def test_says_how_far_to_turn_the_box_when_the_wind_has_veered():
    flight = suffer("wind_out_of_sector")
    turn = re.search(r"turn the box (\d+)° to the right", flight.said("wind_out_of_sector"))
    assert flight.phase == Phase.SECURED and 45 <= int(turn[1]) <= 70


def test_holding_is_refused_while_a_fail_safe_lands_the_kite():
    flight = flying("upright", 10.0)
    flight.inject("battery_sag", duration_s=1.5)
    flight.until(Phase.LANDING)
    flight.run(1.5)
    assert "battery" in flight.ask(Action.HOLD)
    flight.until_down()
    assert not flight.status.alarms  # on the ground, with the voltage back


class Stuck(Flight):
    """Once `stuck_at` is set, the camera sees the kite stay there, as if it hung in a tree."""

    stuck_at = None

    def see(self):
        frame, sightings = super().see()
        if self.stuck_at:
            sightings = tuple(Sighting(seen.t_s, self.stuck_at, seen.deviation) for seen in sightings)
        return frame, sightings


def test_a_kite_that_cannot_reach_its_hover_is_landed():
    flight = Stuck.hovering(wind_m_s=8.0)
    flight.stuck_at = flight.truth.pose._replace(azimuth=0.3)
    flight.until_alarm("cannot_hover")
    assert flight.phase == Phase.LANDING


def test_a_landing_that_finds_no_ground_is_given_up():
    rig = Rig()
    flight = Flight.hovering(true_rig=replace(rig, ground=replace(rig.ground, heights_m=(-4.5,) * 3)))
    flight.do(Action.LAND)
    flight.until(*DOWN)
    flight.wait_for(lambda: flight.touched, 10.0)
    assert flight.faults == ["no_ground"] and flight.phase == Phase.STOPPED
    assert not beyond_limits("no_ground", flight)


def test_a_kite_that_the_wind_drops_gently_is_secured():
    flight = Flight.parked("wind.turbulence=0.05")
    flight.do(Action.LAUNCH, height_m=0.8)
    flight.until(Phase.HOVER)
    flight.change_wind(3.0, speed_m_s=2.8)
    flight.until_down()
    assert flight.phase == Phase.SECURED and "want of wind" in flight.said("touched_down")
    assert not beyond_limits("touched_down", flight)


def test_a_launch_that_never_leaves_the_ground_is_given_up_and_may_be_tried_again():
    flight = Flight.parked("sail.mass_scale=5", "wind.turbulence=0", "start.roll_deg=180")
    flight.do(Action.LAUNCH)
    flight.until(Phase.PARKED, *DOWN)
    flight.run(2.0)
    assert flight.faults == ["launch_failed"] and not beyond_limits("launch_failed", flight)
    assert not flight.ask(Action.LAUNCH)


def crashed():
    """Dives, nose first, into ground that is 1.5 m higher than it knows."""
    higher = replace(Rig(), ground=replace(Rig().ground, heights_m=(1.5,) * 3))
    flight = Flight.hovering(wind_m_s=8.0, roll_deg=180.0, true_rig=higher)
    flight.do(Action.FLY, track=track((0, 0, 25, 180), (0.5, 0, 25, 180), (2.8, 0, 0, 180), (9, 0, 0, 180)))
    flight.until(*DOWN, longest_s=8.0)
    assert flight.phase == Phase.CRASHED and flight.said("crash")
    return flight


def test_after_a_crash_it_lets_the_lines_out_and_relaunches_once_the_twists_are_confirmed():
    flight = crashed()
    bias_m = flight.field.drives.payout_m.mean()
    flight.run(3.0)
    assert flight.field.drives.payout_m.mean() > bias_m + 0.1
    assert "no need to walk out" in flight.said("crashed")
    assert "confirm the twists" in flight.ask(Action.LAUNCH)
    flight.do(Action.CONFIRM_TWISTS, twists=1)
    flight.run(2.0)
    flight.reset_records()
    flight.do(Action.LAUNCH)
    flight.until(Phase.HOVER)
    assert flight.clearance_m > 2.5 and not flight.status.alarms
    assert flight.outputs.estimate.pose.roll == pytest.approx(1.5 * math.tau, abs=0.3)


def test_says_to_walk_out_to_a_kite_that_lies_flat():
    flight = crashed()
    flight.change_wind(0.5, speed_m_s=0.5)
    flight.run(5.0)
    assert "lies flat" in flight.said("kite_flat") and "cannot launch as it is" in flight.said("crashed")


def test_a_tug_finds_a_wrapped_tip_and_stops_pulling():
    flight = Flight.parked()
    flight.inject("line_snag", line="top_right")
    flight.do(Action.TUG)
    flight.run(4.0)
    assert flight.phase == Phase.CRASHED and "walk out" in flight.said("tip_wrapped")
    assert flight.field.winch.read().tension_n[1] < 15.0
    assert flight.pull_n < TABLE["tip_wrapped"].pull_share * flight.rig.winch.max_tension_n


def test_a_stopped_kite_is_descending_until_it_is_down_and_then_flies_again():
    flight = Flight.hovering(elevation_deg=12.0)
    flight.do(Action.STOP)
    assert flight.status.descending and "in the air" in flight.ask(Action.CONFIRM_TWISTS)
    flight.wait_for(lambda: not flight.status.descending, 20.0)
    assert flight.clearance_m < 0.05
    flight.run(3.0)
    flight.do(Action.CONFIRM_TWISTS)
    flight.wait_for(lambda: not flight.ask(Action.LAUNCH), 15.0)
    flight.until(Phase.HOVER, *DOWN)
    assert flight.phase == Phase.HOVER and flight.clearance_m > 2.0
