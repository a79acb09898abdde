"""The expected figures are those of the maker's own control code on its motor simulator."""

import math

import numpy as np
import pytest

from kitepilot.rig import Rig
from kitepilot.rig.winch import Winch
from kitepilot.sim import scenario
from kitepilot.sim.drives import DriveCommand, Drives, Mode

STEP_S = 0.001
HOLD = DriveCommand(Mode.POSITION, watchdog_s=math.nan)


def box(**build):
    """With the soft limits at the travel, and the tethers just beyond."""
    return Drives(
        Rig(winch=Winch(on_timeout=("hold",) * 4)),
        scenario.Drives(**build),
        np.random.default_rng(1),
        np.zeros(4),
    )


def run(drives, duration_s, load_n=0.0, command=None):
    if command:
        drives.command(0, command)
    for _ in range(round(duration_s / STEP_S)):
        drives.step(STEP_S, np.full(4, load_n))
    return drives.report(0)


def test_sixty_newtons_sag_a_held_drum_by_four_millimetres():
    drives = box(friction_scale=0.0)
    run(drives, 0.5, 60.0)
    assert drives.payout_m[0] == pytest.approx(0.0038, abs=0.0001)


def test_feed_forward_takes_the_sag_away():
    drives = box(friction_scale=0.0)
    run(drives, 0.5, 60.0, HOLD._replace(feedforward_nm=60 * 0.04 / math.tau))
    assert abs(drives.payout_m[0]) < 1e-4


@pytest.mark.parametrize(("limit_rev_s2", "expected_s"), [(math.nan, 0.08), (50.0, 0.38)])
def test_a_haul_takes_as_long_as_the_acceleration_limit_says(limit_rev_s2, expected_s):
    drives = box()
    drives.command(0, HOLD._replace(position_rev=2.5, accel_limit_rev_s2=limit_rev_s2))
    while drives.payout_m[0] > -0.095:
        run(drives, STEP_S, 30.0)
    assert drives.t_s == pytest.approx(expected_s, abs=0.025)


@pytest.mark.parametrize(("mode", "expected_m_s"), [(10, 0.0), (12, 0.15), (15, 0.12)])
def test_a_timed_out_drive_holds_damps_or_brakes(mode, expected_m_s):
    drives = box(friction_scale=0.0)
    drives.settings[0].timeout_mode = mode
    assert run(drives, 0.09, 30.0, DriveCommand(Mode.POSITION)).mode == Mode.POSITION
    assert run(drives, 0.3, 30.0).mode == Mode.TIMED_OUT
    assert drives.speed_m_s[0] == pytest.approx(expected_m_s, abs=0.005)


def test_a_drive_that_holds_after_a_time_out_goes_to_the_bounds_that_its_command_ignored():
    drives = box()
    drives.settings[0].position_min_rev = drives.settings[0].position_max_rev = 10.0
    assert run(drives, 0.09, command=DriveCommand(Mode.POSITION, ignore_bounds=True)).position_rev == 0
    assert run(drives, 0.08).velocity_rev_s == pytest.approx(77, abs=3)
    assert run(drives, 0.3).position_rev == pytest.approx(10.0, abs=0.01)


def test_only_a_stop_clears_a_time_out():
    drives = box()
    run(drives, 0.2, command=DriveCommand(Mode.POSITION))
    assert run(drives, 0.2, command=HOLD._replace(position_rev=2.0))[:2] == (Mode.TIMED_OUT, 0.0)
    drives.command(0, DriveCommand(Mode.STOPPED))
    assert run(drives, 0.3, command=HOLD._replace(position_rev=2.0)).position_rev == pytest.approx(
        2, abs=0.01
    )


def test_a_stopped_drum_spools_freely_into_its_tether():
    drives = box()
    run(drives, 0.2, 30.0, DriveCommand(Mode.STOPPED))
    assert (drives.payout_m[0], drives.speed_m_s[0]) == pytest.approx((0.42, 4.1), rel=0.12)
    run(drives, 3.0, 30.0)
    assert drives.payout_m[0] == pytest.approx(0.51, abs=0.005)


def test_a_lost_link_at_speed_overruns_by_a_quarter_metre():
    drives = box()
    moving = HOLD._replace(position_rev=math.nan, velocity_rev_s=50.0)
    run(drives, 0.08, command=moving)
    before_m = drives.payout_m[0]
    run(drives, 0.5, command=moving._replace(watchdog_s=0.1))
    assert before_m - drives.payout_m[0] == pytest.approx(0.24, abs=0.03)


def test_a_drum_slips_above_its_torque_cap_and_names_the_limiter():
    drives = box()
    report = run(drives, 0.2, 110.0, HOLD._replace(max_torque_nm=100 * 0.04 / math.tau))
    assert (report.mode, report.code) == (Mode.POSITION, 102)
    assert drives.speed_m_s[0] > 0.5


def test_the_soft_limits_hold_unless_ignored():
    drives = box(bead_m=2.0)
    assert run(drives, 0.6, command=HOLD._replace(position_rev=20.0)).position_rev == pytest.approx(
        11.25, abs=0.01
    )
    assert run(drives, 0.6, command=HOLD._replace(position_rev=20.0, ignore_bounds=True)).position_rev > 19.9
    drives.command(0, DriveCommand(Mode.STOPPED))
    report = run(drives, 0.01, command=HOLD)
    assert (report.mode, report.code) == (Mode.FAULT, 39)


@pytest.mark.parametrize("recaptured", [True, False])
def test_homing_stalls_on_the_bead_and_jumps_unless_recaptured(recaptured):
    drives = box(homed=False, friction_scale=0.0)
    assert not drives.report(0).homed
    seek = DriveCommand(Mode.POSITION, math.nan, 2.5, 0.0, 0.0, 1.0, 0.1875, math.nan, ignore_bounds=True)
    assert run(drives, 6.0, 0.0, seek).torque_nm * math.tau / 0.04 == pytest.approx(19.6, abs=0.1)
    assert drives.payout_m[0] == pytest.approx(-0.5, abs=0.001)
    drives.declare_position(0, 20.0)
    if recaptured:
        drives.recapture(0)
    assert run(drives, 0.5, 0.0, HOLD._replace(position_rev=math.nan, ignore_bounds=True)).homed
    assert (drives.payout_m[0] < -0.49) == recaptured


def test_sixty_newtons_warm_an_uncooled_motor_at_the_calculated_rate_and_drain_the_battery():
    drives = box(cooling_k_w=4.55, friction_scale=0.0, battery_ah=0.05)
    run(drives, 5.0, 60.0)
    drives.drain_battery()
    assert drives.report(0).temperature_c == pytest.approx(25 + 14 * 5 / 165, abs=0.02)
    assert 23.4 < drives.report(0).volts < 23.7


def test_an_overheated_drive_faults_and_lets_go():
    drives = box()
    drives.state["temperature_c"] = 90.0
    report = run(drives, 0.1, 30.0)
    assert (report.mode, report.code, report.torque_nm) == (Mode.FAULT, 38, 0.0)
