import math

import numpy as np
import pytest

from kitepilot.control.winch_guard import WinchGuard
from kitepilot.devices.live_field import LiveField
from kitepilot.devices.moteus.winch import FLAGGED_OUT, HALTED
from kitepilot.devices.timing import WINCH_PERIOD_S
from kitepilot.errors import DeviceError
from kitepilot.messages import Pose, Setpoint
from kitepilot.sim.drives import Mode

SAG_M = 0.0025  # at 30 N
HEALTHY = ("", "", "", "")
HOLDING, FLAG_OUT_M = ("hold",) * 4, (-0.4, 1.0, 1.0, 1.0)


def test_until_the_first_command_the_drives_are_only_asked(make_box):
    box = make_box(payout_m=(0.1, -0.2, 0.3, 0.0))
    commands = []
    box.drives.command = lambda *arguments: commands.append(arguments)
    box.open()
    reading = box.run(0.3)[-1]
    box.winch.close()
    box.wait(0.01)
    assert commands == []
    assert reading.payout_m == pytest.approx((0.1, -0.2, 0.3, 0.0), abs=SAG_M)
    assert (reading.faults, reading.link_ok) == (HEALTHY, True)


def test_each_line_has_its_own_drive_and_drum(make_box):
    turns_m = (0.041, 0.04, 0.039, 0.0405)
    box = make_box(build={"turn_m": turns_m}, mm_per_turn=tuple(1000 * m for m in turns_m), load_n=0.0)
    box.open().command(Setpoint(box.drives.t_s, (0.4, -0.3, 0.2, -0.1)))
    reading = box.run(0.5)[-1]
    assert box.drives.payout_m == pytest.approx((0.4, -0.3, 0.2, -0.1), abs=3e-4)
    assert reading.payout_m == pytest.approx(box.drives.payout_m, abs=1e-5)


def test_drive_ids_say_which_drive_has_which_line(make_box):
    box = make_box(drive_ids=(4, 3, 2, 1), load_n=0.0, on_timeout=HOLDING)
    box.open().command(Setpoint(box.drives.t_s, (0.1, 0.0, 0.0, 0.0)))
    box.run(0.3)
    assert box.drives.payout_m == pytest.approx((0, 0, 0, 0.1), abs=1e-3)


@pytest.mark.parametrize(("airborne", "most_error_m"), [(True, 0.002), (False, 0.004)])
def test_tension_is_free_of_inertia_and_drag(make_box, airborne, most_error_m):
    box = make_box(build={"force_scale": 1.2}, force_scale=(1.2,) * 4)
    box.open()
    box.step_s = 0.0001  # longer steps add a false inertia to the drive's damping term
    rate = 2 * math.tau
    swing = (lambda t_s: 0.1 * math.sin(rate * t_s), lambda t_s: 0.1 * rate * math.cos(rate * t_s))
    box.run(0.5, *swing, airborne=airborne)
    readings = box.run(1.0, *swing, airborne=airborne)  # the drum's inertia alone takes ±22 N
    errors_m = [reading.payout_m[0] - swing[0](reading.t_s) for reading in readings]
    assert np.std(errors_m) < most_error_m
    assert np.sqrt(np.mean((np.array([reading.tension_n for reading in readings]) - 30) ** 2)) < 1.0


def test_a_setpoint_moves_on_at_its_speed_and_stops_at_the_end_of_travel(box):
    box.winch.command(Setpoint(box.drives.t_s, (0, 0, 0, 0), (1, -1, 9, -9), airborne=True))
    box.run(0.2)
    assert box.drives.payout_m[:2] == pytest.approx((0.2, -0.2), abs=0.01)
    assert max(abs(box.drives.speed_m_s)) < 2.7
    readings = box.run(1.0)
    assert box.drives.payout_m == pytest.approx((0.45, -0.45, 0.45, -0.45), abs=SAG_M)
    assert max(box.widest_m) < 0.5
    assert {reading.faults for reading in readings} == {HEALTHY}


@pytest.mark.parametrize(("t_s", "payout_m"), [(-100.0, 0.0), (1e6, 0.0), (0.2, math.nan), (math.nan, 0.0)])
def test_a_stale_or_broken_setpoint_does_not_run_away(box, t_s, payout_m):
    box.winch.command(Setpoint(t_s, (payout_m,) * 4, (1, 1, 1, 1)))
    box.run(0.5)
    assert max(box.widest_m) < 0.01


def test_a_slower_rig_needs_no_new_settings_and_keeps_to_its_speed(make_box):
    box = make_box(max_speed_m_s=0.5, load_n=0.0)
    for settings in box.drives.settings:
        settings.velocity_limit_rev_s = 62.5
    box.open()
    box.run(0.4, 0.4)
    assert box.drives.payout_m == pytest.approx([0.2] * 4, abs=0.01)


def test_a_drum_slips_rather_than_break_its_line(make_box):
    box = make_box(max_tension_n=20.0)
    box.open()
    readings = box.run(0.3, 0.0)
    assert min(box.drives.payout_m) > 0.05
    assert readings[-1].faults == HEALTHY  # the limiter's code is not a fault


def test_battery_and_heat_are_reported(box):
    box.drives.state["volts"], box.drives.state["temperature_c"] = 21.3, (30, 64, 30, 30)
    reading = box.run(0.02, 0.0)[-1]
    assert (reading.battery_v, reading.temperature_c) == pytest.approx((21.3, 64), abs=0.1)


def test_a_program_that_freezes_in_flight_trips_the_watchdog_which_flags_the_kite_out(box):
    box.run(0.05, lambda t_s: box.drives.payout_m[0], 1.0, airborne=True)
    box.wait(0.11)
    assert box.modes() == [Mode.TIMED_OUT] * 4
    box.wait(0.8)
    assert box.drives.payout_m == pytest.approx(FLAG_OUT_M, abs=SAG_M)


def test_a_drum_that_is_hauling_fast_when_the_program_freezes_stops_at_its_bead(make_box):
    box = make_box(load_n=0.0, build={"bead_m": 9.0})
    box.open()
    box.run(0.2, lambda t_s, start_s=box.drives.t_s: 2.2 * (start_s - t_s), -2.2, airborne=True)
    box.wait(0.15)
    assert max(box.widest_m) < box.rig.winch.home_m + 0.01


def test_a_program_that_freezes_on_the_ground_leaves_moving_drums_to_halt_and_hold(box):
    box.run(0.1, lambda t_s, start_s=box.drives.t_s: t_s - start_s, 1.0)
    box.wait(2.0)
    assert box.modes() == [Mode.POSITION] * 4
    assert box.drives.payout_m == pytest.approx([0.15] * 4, abs=0.01)


def test_a_kite_that_is_flagged_out_stays_so_when_the_link_returns(box):
    box.run(0.05, 0.0, airborne=True)
    box.wait(0.15)
    assert box.run(1.0, 0.0, airborne=True)[-1].faults == (FLAGGED_OUT,) * 4
    box.run(0.5, 0.0, stop=True)
    assert box.drives.payout_m == pytest.approx(FLAG_OUT_M, abs=SAG_M)


def test_the_others_follow_one_drive_that_has_flagged_out(box):
    box.run(0.05, 0.0, airborne=True)
    box.drives.state["watchdog_s"][2] = 0.0
    box.wait(0.002)
    box.run(1.0, 0.0, airborne=True)
    assert box.drives.payout_m == pytest.approx(FLAG_OUT_M, abs=SAG_M)


def test_only_a_stop_takes_lines_beyond_the_travel_and_only_those_with_long_tethers(box):
    box.run(1.2, 3.0, airborne=True)
    assert box.drives.payout_m == pytest.approx([0.45] * 4, abs=SAG_M)
    box.run(1.2, 3.0, airborne=True, stop=True)
    assert box.drives.payout_m == pytest.approx([0.45, 1.9, 1.9, 1.9], abs=SAG_M)


@pytest.mark.parametrize("bus_delay_s", [0, 0.008])
def test_recovery_from_a_time_out_drops_a_loaded_line_by_under_two_centimetres(make_box, bus_delay_s):
    box = make_box(load_n=60.0, bus_delay_s=bus_delay_s, on_timeout=HOLDING)
    box.open()
    box.run(0.2, 0.0, airborne=True)
    box.wait(0.5)
    assert box.modes() == [Mode.TIMED_OUT] * 4
    readings = box.run(0.5, 0.0, airborne=True)
    assert box.modes() == [Mode.POSITION] * 4
    assert max(box.widest_m) < 0.02
    assert {reading.faults for reading in readings} == {HEALTHY}


def test_after_an_interruption_a_drum_rejoins_gently(make_box):
    box = make_box(on_timeout=HOLDING)
    box.open()
    box.run(0.2, 0.0, airborne=True)
    box.wait(0.2)
    box.run(0.2, -0.3, airborne=True)
    assert -0.12 < box.drives.payout_m[0] < -0.05
    box.run(0.6, -0.3, airborne=True)
    assert box.drives.payout_m == pytest.approx([-0.3] * 4, abs=SAG_M)


def test_a_drum_found_timed_out_beyond_its_travel_is_taken_over_without_a_fault(make_box):
    box = make_box(payout_m=(0.48,) * 4, on_timeout=("damp",) * 4)
    box.drives.repeated_watchdog_s = 0.1
    box.drives.fall_silent()
    box.wait(0.2)
    box.open()
    readings = box.run(0.1) + box.run(0.5, 0.4)
    assert {reading.faults for reading in readings} == {HEALTHY}
    assert box.drives.payout_m == pytest.approx([0.4] * 4, abs=SAG_M)


def test_a_passing_fault_is_named_and_the_drum_is_caught(box):
    box.drives.trip(2, 33)
    reading = box.run(0.5, 0.0)[-1]
    assert [bool(fault) for fault in reading.faults] == [False, False, True, False]
    assert "gate driver" in reading.faults[2]
    assert max(box.widest_m) < 0.03


def test_an_encoder_fault_is_never_cleared(box):
    box.drives.trip(0, 35)
    assert "magnet" in box.run(2.0, 0.0)[-1].faults[0]
    assert box.modes()[0] == Mode.FAULT


def test_drives_that_lost_power_hold_their_drums_and_chase_no_false_zero(box):
    box.run(0.3, 0.3)
    box.drives.power(False)
    box.drives.power(True)
    reading = box.run(1.5, 0.3)[-1]
    assert all("kitepilot home" in fault for fault in reading.faults)
    assert box.drives.payout_m == pytest.approx([0.3] * 4, abs=0.02)


def test_one_silent_drive_is_a_fault_and_the_others_still_obey(box):
    del box.emulator.drives[2]
    reading = box.run(0.4, 0.1)[-1]
    assert reading.link_ok
    assert [bool(fault) for fault in reading.faults] == [False, True, False, False]
    assert box.drives.payout_m[[0, 2, 3]] == pytest.approx([0.1] * 3, abs=SAG_M)


def test_releasing_the_stop_button_starts_nothing(box):
    box.drives.link_ok = False
    assert not box.run(3.0, 0.3)[-1].link_ok
    box.drives.link_ok = True
    assert box.run(1.0, 0.3)[-1].faults == (HALTED,) * 4
    assert max(box.widest_m) < 0.01
    box.run(0.1, 0.0)
    assert box.run(0.4, 0.1)[-1].faults == HEALTHY
    assert box.drives.payout_m == pytest.approx([0.1] * 4, abs=SAG_M)


@pytest.mark.parametrize(("airborne", "payout_m"), [(False, (0.0,) * 4), (True, FLAG_OUT_M)])
def test_closing_holds_a_parked_kite_and_leaves_a_flying_one_to_the_watchdog(box, airborne, payout_m):
    box.run(0.01, 0.0, airborne=airborne)
    box.winch.close()
    box.wait(1.0)
    assert box.drives.payout_m == pytest.approx(payout_m, abs=SAG_M)


def test_a_wrong_setting_refuses_to_arm_and_leaves_the_drums_held(make_box):
    box = make_box()
    box.drives.settings[3].accel_limit_rev_s2 = 50
    with pytest.raises(
        DeviceError, match=r"bottom right drive \(id 4\) has servo.default_accel_limit = 50, not 1000"
    ):
        box.open()
    assert box.modes() == [Mode.POSITION] * 4


def test_opening_names_what_is_missing(make_box):
    box = make_box(build={"homed": False}, load_n=0.0)
    with pytest.raises(DeviceError, match="kitepilot home"):
        box.open()
    del box.emulator.drives[3]
    with pytest.raises(DeviceError, match="no answer from the bottom left drive"):
        box.open()
    box.drives.link_ok = False
    with pytest.raises(DeviceError, match="release the stop button"):
        box.open()
    box.emulator.unplug()
    with pytest.raises(DeviceError, match="no such serial port"):
        box.open()


def test_a_live_field_keeps_the_drives_fed_while_it_sleeps(make_box):
    box = make_box()
    field = LiveField(box.rig, box.timing)
    field.winch.command(Setpoint(box.drives.t_s, (0.1, 0.1, 0.1, 0.1)))
    start_s = box.drives.t_s
    field.advance(1.0)
    assert box.drives.t_s - start_s == pytest.approx(1.0, abs=0.002)
    assert box.modes() == [Mode.POSITION] * 4
    field.close()


@pytest.mark.parametrize(("keys", "fault"), [({}, FLAGGED_OUT), ({"on_timeout": HOLDING}, HALTED)])
def test_after_the_stop_button_in_flight_the_controller_can_start_again(make_box, keys, fault):
    box = make_box(**keys)
    box.open()
    guard, aloft = WinchGuard(box.rig), {"airborne": True, "pose": Pose(0.0, 0.2, 0.0)}

    def run(duration_s, payout_m, **fields):
        for _ in range(round(duration_s / WINCH_PERIOD_S)):
            reading = box.winch.read()
            wanted = Setpoint(box.drives.t_s, payout_m(box.drives.t_s), **fields)
            box.winch.command(guard.step(reading, wanted))
            box.wait(WINCH_PERIOD_S)
        return reading

    run(0.3, lambda _: (0.0,) * 4, square_payout_m=(0.3,) * 4, **aloft)
    box.drives.link_ok = False
    run(12.0, lambda _: (0.0,) * 4, square_payout_m=(0.3,) * 4, stop=True, **aloft)
    box.drives.link_ok = True
    assert run(1.0, lambda _: (0.0,) * 4, stop=True).faults == (fault,) * 4
    confirmed_s = box.drives.t_s
    assert run(3.0, lambda t_s: (max(confirmed_s - t_s, -0.2),) * 4).faults == HEALTHY
    assert box.drives.payout_m == pytest.approx([-0.2] * 4, abs=SAG_M)
