"""The operator's script, flown on the plant."""

import pytest

from kitepilot.messages import Action, Command, Phase
from kitepilot.routines.feasibility import Objection
from kitepilot.routines.load import Routine
from kitepilot.runtime.mission import LAUNCH_TRIES, Mission
from tests.flights import Flight, track

LATE_DRIVES = ["drives.extra_delay_s=0.05"]
LATE_FRAMES = ["camera.delay_s=0.085", "camera.stamp_offset_s=0.05"]  # and the stamps do not show it


def fly_until(flight, mission, condition, commands=()):
    commands = list(commands)
    while not (mission.outcome or condition()):
        assert flight.t_s < 120, flight.events
        flight.tick(commands)
        commands = mission.step(flight.outputs)
    return commands


@pytest.mark.parametrize(("force_scale", "delay"), [(0.7, LATE_DRIVES), (1.3, LATE_FRAMES)])
def test_first_flight_succeeds_with_wrong_sail_forces_and_extra_delay(force_scale, delay):
    flight = Flight(f"sail.force_scale={force_scale}", *delay)
    outcome = flight.fly(Mission.named(flight.rig, "first-flight"))
    assert outcome.landed and outcome.completed and flight.impact_m_s < 2.0
    assert "finished first turns" in flight.said("hover")


def test_an_attended_first_flight_asks_before_each_step():
    flight, questions, commands = Flight("wind.speed_m_s=7"), [], []
    mission = Mission.named(flight.rig, "first-flight", attended=True)
    while len(questions) < 5:
        commands = fly_until(flight, mission, lambda: mission.question, commands)
        questions.append((mission.question.split()[0], flight.phase, flight.status.armed))
        mission.confirm()
    assert [question[0] for question in questions] == ["Is", "Tug", "Hop", "Launch", "Hover"]
    assert questions[0][2] is False
    assert [question[1] for question in questions[1:]] == ["parked", "parked", "secured", "hover"]


def test_a_fail_safe_cuts_the_routine_short_and_gives_the_reason():
    flight = Flight("faults=[{kind='battery_sag', start_s=11}]")
    outcome = flight.fly(Mission.named(flight.rig, "demo"))
    assert outcome.landed and not outcome.completed and "battery" in outcome.reason


def test_it_ends_only_when_a_stopped_kite_is_down():
    flight = Flight("faults=[{kind='camera_dead', start_s=7}]")
    outcome = flight.fly(Mission.named(flight.rig, "demo"))
    assert not outcome.landed and "camera" in outcome.reason and flight.clearance_m < 0.05


def test_a_launch_that_fails_is_tried_again_but_not_for_ever():
    flight = Flight("sail.mass_scale=5", "wind.turbulence=0", "start.roll_deg=180")
    outcome = flight.fly(Mission.named(flight.rig, "hover"))
    assert 1 < flight.faults.count("launch_failed") <= LAUNCH_TRIES and not outcome.completed


def test_no_wind_ends_with_the_gate_that_was_unmet():
    flight = Flight("wind.speed_m_s=1")
    assert "too little wind" in flight.fly(Mission.named(flight.rig, "hover")).reason


def test_a_stop_on_the_ground_is_not_followed_by_a_launch():
    flight = Flight()
    mission = Mission.named(flight.rig, "hover")
    commands = fly_until(flight, mission, lambda: flight.t_s > 1.0)
    fly_until(flight, mission, lambda: False, [*commands, Command("key", Action.STOP)])
    assert not mission.outcome.completed and not flight.said(Phase.LAUNCH)


def attended(routine, *changes):
    """With its first question answered."""
    flight = Flight(*changes)
    mission = Mission.named(flight.rig, routine, attended=True)
    fly_until(flight, mission, lambda: mission.question)
    mission.confirm()
    return flight, mission


@pytest.mark.parametrize(("phase", "question"), [(Phase.PARKED, "Go on"), (Phase.HOVER, "Fly")])
def test_a_hold_between_two_moves_is_kept_until_the_operator_says_to_go_on(phase, question):
    flight, mission = attended("hover")
    commands = fly_until(flight, mission, lambda: flight.phase == phase and flight.status.armed)
    mission.hold()
    until_s = flight.t_s + 4.0
    commands = fly_until(flight, mission, lambda: flight.t_s > until_s, commands)
    assert flight.phase == phase and mission.question.startswith(question)
    mission.confirm()
    fly_until(flight, mission, lambda: flight.phase == Phase.ROUTINE, commands)
    assert mission.outcome is None


def test_a_kite_that_someone_has_walked_out_to_does_not_launch_on_an_old_yes():
    flight, mission = attended("hover", "wind.speed_m_s=1")
    commands = fly_until(flight, mission, lambda: flight.t_s > 8.0)
    flight.change_wind(0.5, speed_m_s=6.0)
    fly_until(flight, mission, lambda: flight.t_s > 14.0, commands)
    assert "too little wind" in mission.question and not flight.said(Phase.LAUNCH)


def test_twists_confirmed_at_the_first_chance_lead_to_another_flight():
    flight, mission = attended("hover", "wind.speed_m_s=7")
    fly_until(flight, mission, lambda: flight.phase == Phase.ROUTINE)
    down = [Command("stop", Action.STOP)]
    fly_until(flight, mission, lambda: flight.phase == Phase.STOPPED and not flight.status.descending, down)
    fly_until(flight, mission, lambda: mission.question, [Command("t", Action.CONFIRM_TWISTS)])
    assert mission.outcome is None and "clear of people" in mission.question


@pytest.mark.parametrize(("objections", "completed"), [(1, True), (99, False)])
def test_a_wind_that_seems_wrong_is_watched_for_ten_seconds_more(objections, completed, monkeypatch):
    flight, asked_s = Flight(), []

    def check(*_):
        asked_s.append(flight.t_s)
        return [Objection("too little wind.", "", 0.0, None, None)] * (len(asked_s) <= objections)

    monkeypatch.setattr("kitepilot.runtime.mission.check", check)
    mission = Mission.named(flight.rig, "hover")
    fly_until(flight, mission, lambda: flight.phase == Phase.ROUTINE)
    assert (flight.phase == Phase.ROUTINE) == completed
    assert asked_s[-1] - asked_s[0] == pytest.approx(3.3 if completed else 10.0, abs=0.2)
    assert completed or (mission.outcome.landed and "too little wind" in mission.outcome.reason)
    assert completed or mission.outcome.refused


def test_a_timed_track_only_warns_and_does_not_wait(monkeypatch):
    objection, flight = Objection("too fast.", "", 0.0, None, None), Flight()
    monkeypatch.setattr("kitepilot.runtime.mission.check", lambda *_: [objection])
    mission = Mission(flight.rig, Routine("timed", True, lambda _: track((0, 0, 10, 0), (1, 0, 10, 0))))
    fly_until(flight, mission, lambda: flight.phase == Phase.APPROACH)
    assert mission.warnings == ["too fast."] and flight.t_s - flight.events[-2].t_s < 1.1
