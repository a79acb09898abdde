import math

import pytest
from msgspec.structs import replace

from kitepilot.control.failsafes import Alarms
from kitepilot.control.gates import Gates, Standing
from kitepilot.control.keep_out import KeepOut
from kitepilot.messages import Action, Command, Phase, Pose, Sighting
from kitepilot.rig import Rig
from kitepilot.runtime.preflight import kite_in_view, live_checks, pull
from tests.flights import Flight


@pytest.fixture(scope="module")
def sound():
    flight = Flight()
    flight.run(2.5)
    sighting = Sighting(flight.t_s - 0.04)
    return {"outputs": flight.outputs, "reading": flight.field.winch.read(), "sighting": sighting}


def failures(sound, health=None, wind_m_s=5.0, **changes):
    found = live_checks(Rig(), **(sound | changes), health=health or {"vision": True}, wind_m_s=wind_m_s)
    return {finding.name: finding.text for finding in found if not finding.ok}


def test_a_sound_parked_rig_passes_before_it_is_armed(sound):
    assert failures(sound) == {}


def test_nothing_passes_for_want_of_news(sound):
    assert set(failures(dict.fromkeys(sound))) == {"camera", "kite in view", "drives"}


@pytest.mark.parametrize(
    ("change", "name", "cure"),
    [
        ({"battery_v": 21.2}, "battery", "Charge"),
        ({"temperature_c": 64.0}, "heat", "cool"),
        ({"link_ok": False}, "drives", "USB"),
        ({"faults": ("", "", "fault 35", "")}, "drives", "bottom left: fault 35"),
    ],
)
def test_each_fault_of_the_box_fails_one_check_with_its_cure(sound, change, name, cure):
    failed = failures(sound, reading=replace(sound["reading"], **change))
    assert list(failed) == [name] and cure in failed[name]


@pytest.mark.parametrize(
    ("change", "name", "cure"),
    [
        ({"pull_n": 2.0}, "pull", "wait for wind"),
        ({"pull_n": 300.0}, "pull", "less wind"),
        ({"unseen_s": 1.0}, "kite in view", "not seen"),
        ({"pose": Pose(0.0, 0.03, math.pi / 2)}, "kite in view", "tip"),
        ({"pose": Pose(1.1, 0.02, 0.0)}, "kite in view", "Turn the box"),
    ],
)
def test_each_fault_of_the_kite_fails_one_check_with_its_cure(sound, change, name, cure):
    outputs = replace(sound["outputs"], estimate=replace(sound["outputs"].estimate, **change))
    failed = failures(sound, outputs=outputs)
    assert list(failed) == [name] and cure in failed[name]


@pytest.mark.parametrize("pull_n", [2.0, 4.0, 5.0, 30.0, 59.0, 61.0, 79.0, 81.0, 300.0])
def test_the_check_of_pull_passes_just_when_a_launch_would(sound, pull_n):
    rig, estimate = Rig(), replace(sound["outputs"].estimate, pull_n=pull_n)
    gates, parked = Gates(rig, KeepOut(rig), Alarms()), Standing(Phase.PARKED, 9.0, True, False, False)
    assert pull(rig, pull_n, estimate.pose.roll).ok == (
        not gates.refusal(Command("", Action.LAUNCH), parked, estimate)
    )


def test_a_kite_just_left_of_centre_stands_at_plain_zero(sound):
    estimate = replace(sound["outputs"].estimate, pose=Pose(-0.001, 0.02, 0.0))
    assert kite_in_view(Rig(), estimate).text == "on its feet at azimuth 0°"


def test_old_frames_dead_nodes_and_wrong_winds_fail(sound):
    assert list(failures(sound, sighting=Sighting(0.0))) == ["camera"]
    assert "vision" in failures(sound, health={"vision": False, "winch": True})["processes"]
    assert "needs" in failures(sound, wind_m_s=1.5)["wind"]
    assert "hold" in failures(sound, wind_m_s=20.0)["wind"]
