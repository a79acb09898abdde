"""A sign of trouble on the ground counts only if it lasts."""

import math

import pytest
from msgspec.structs import replace

from kitepilot.control.breeze import Breeze
from kitepilot.control.flight_watch import FlightWatch, Intent
from kitepilot.control.footing import Footing
from kitepilot.control.keep_out import KeepOut
from kitepilot.control.launch import Launch
from kitepilot.control.reference import Reference
from kitepilot.messages import CONTROL_PERIOD_S, Phase
from kitepilot.rig import Rig
from tests.flights import Flight


@pytest.fixture(scope="module")
def parked():
    flight = Flight.parked()
    return flight.outputs.estimate, flight.field.winch.read()


def estimates(standing, duration_s, pose_at):
    for step in range(round(duration_s / CONTROL_PERIOD_S)):
        t_s = step * CONTROL_PERIOD_S
        yield replace(standing, t_s=standing.t_s + t_s, pose=pose_at(t_s))


@pytest.mark.parametrize(("sunk_s", "given_up"), [(0.1, False), (0.4, True)])
def test_a_launch_outlasts_a_dip_of_the_estimate_but_not_a_fall(parked, sunk_s, given_up):
    (standing, _), keep_out = parked, KeepOut(Rig())
    launch, footing = Launch(keep_out, Reference(Rig(), keep_out), standing), Footing(keep_out)
    sunk = standing.pose._replace(elevation=standing.pose.elevation - 0.2 / standing.range_m)
    for estimate in estimates(standing, 1.0, lambda t_s: sunk if 0 < t_s - 0.3 < sunk_s else standing.pose):
        launch.step(estimate, False, footing)
    assert (launch.touch_down is not None) == given_up


@pytest.mark.parametrize(("tilted_s", "rows"), [(0.3, {"touched_down"}), (1.0, {"touched_down", "crash"})])
def test_a_kite_that_rocks_onto_a_tip_has_crashed_only_if_it_stays_there(parked, tilted_s, rows):
    (standing, reading), footing = parked, Footing(KeepOut(Rig()))
    watch, raised = FlightWatch(Rig(), footing, Breeze()), set()
    intent = Intent(Phase.LANDING, standing.pose, on_ground=False)

    def rocking(t_s):
        return standing.pose._replace(roll=math.radians(35 if 0 < t_s - 1.2 < tilted_s else 25))

    for estimate in estimates(standing, 2.5, rocking):
        footing.step(CONTROL_PERIOD_S, estimate, standing=False)
        raised |= watch.step(CONTROL_PERIOD_S, reading, estimate, intent).keys()
    assert raised == rows
