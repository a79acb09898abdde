import math
import re

import numpy as np
import pytest
from pytest import approx

from kitepilot.messages import Track
from kitepilot.rig import Rig
from kitepilot.rig.kite import Kite
from kitepilot.rig.winch import Winch
from kitepilot.routines.envelope import Envelope, summary
from kitepilot.routines.feasibility import check
from kitepilot.routines.load import load_routine
from tests.routines.written import compiled

SQUARE = load_routine("square", Rig()).track()


def hover(azimuth_deg, elevation_deg):
    return Track("wait", [0, 5], [math.radians(azimuth_deg)] * 2, [math.radians(elevation_deg)] * 2, [0, 0])


def test_an_impossible_move_is_named_and_both_its_cures_work(tmp_path):
    def climb(speed_m_s):
        moves = '"stop"', f'"line", by = [0, 50], facing = "backwards", speed_m_s = {speed_m_s}', '"stop"'
        return compiled(tmp_path, *moves, head="start = [0, 20]\nstart_roll_deg = 180")

    (objection,) = check(Rig(), climb(5), 6.0)
    assert "mine.toml, move 2 (line)" in objection.text and "flying backwards" in objection.text
    assert f"in {objection.wind_m_s:g} m/s" in objection.text
    assert check(Rig(), climb(5), objection.wind_m_s) == []
    assert check(Rig(), climb(5), objection.wind_m_s - 1) != []
    slower_m_s = re.search(r"of its speed \(([\d.]+) m/s\)", objection.text)[1]
    assert check(Rig(), climb(slower_m_s), 6.0) == []


@pytest.mark.parametrize(
    ("rig", "wind_m_s", "words"),
    [
        (Rig(), 0.0, "the sails cannot"),
        (Rig(), 2.5, "the sails cannot"),
        (Rig(kite=Kite(mass_kg=1.5)), 6.0, "the sails cannot"),
        (Rig(), 19.0, "winch.max_tension_n"),
        (Rig(winch=Winch(max_tension_n=8.0)), 6.0, "winch.max_tension_n"),
        (Rig(winch=Winch(travel_m=0.1)), 6.0, "winch.travel_m"),
        (Rig(winch=Winch(max_speed_m_s=0.05)), 6.0, "winch.max_speed_m_s"),
    ],
)
def test_each_limit_is_named_as_the_cause(rig, wind_m_s, words):
    assert words in check(rig, SQUARE, wind_m_s)[0].text


def test_the_window_turns_with_the_wind():
    assert check(Rig(), hover(40, 20), 6.0, math.radians(40)) == []
    assert "hovering (azimuth 40°" in check(Rig(), hover(40, 20), 6.0, math.radians(-40))[0].text


def test_a_wind_that_holds_the_kite_aloft_may_be_too_little_at_the_ground():
    (objection,) = check(Rig(), hover(0, 20), 3.8)
    assert "too little to launch" in objection.text
    assert check(Rig(), hover(0, 20), objection.wind_m_s) == []


def test_no_wind_helps_overhead():
    assert "No wind or speed would do" in check(Rig(), hover(0, 85), 6.0)[0].text


def test_a_hover_downwind_pulls_about_as_a_flat_plate_does():
    area_m2, wind_m_s = 2 * (0.625 * (0.24 + 0.8) / 2 + 0.525 * 0.8 / 2), 10.0
    at_ten_metres = math.asin(9.6 / 25)
    possible, pull_n, _ = Envelope(Rig(), wind_m_s).fly(0.0, at_ten_metres, 0.0)
    assert possible and pull_n == approx(0.5 * 1.225 * 1.15 * area_m2 * wind_m_s**2, rel=0.15)


def test_the_envelope_is_symmetric_and_grows_with_the_wind():
    figures = []
    for wind_m_s in (4.0, 8.0):
        envelope = Envelope(Rig(), wind_m_s)
        window, manoeuvres = envelope.window(8.0), envelope.manoeuvres(16)
        assert np.array_equal(window.hovers[..., 0], window.hovers[:, ::-1, 0])
        assert (manoeuvres.reached >= manoeuvres.held).all() and not manoeuvres.reached[-1].any()
        figures.append(summary(window, manoeuvres))
    assert all(figures[1][name] > light for name, light in figures[0].items())


def test_a_launch_from_the_leading_edge_counts_only_before_the_kite_is_aloft():
    assert check(Rig(), hover(0, 20), 4.88) and not check(Rig(), hover(0, 20), 4.88, aloft=True)
