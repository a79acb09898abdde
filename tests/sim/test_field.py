import numpy as np
import pytest

from kitepilot.messages import Setpoint
from kitepilot.rig import Rig
from kitepilot.rig.camera import Camera
from kitepilot.sim.faults import Fault
from kitepilot.sim.field import SimulatedField
from kitepilot.sim.loads import HangingWeights, StakedLines
from kitepilot.sim.scenario import CameraTiming, Drives, Scenario, Start

CLEAN = Drives(friction_scale=0.0, tension_noise_n=0.0)
ALOFT = Start(elevation_deg=20.0, attitude_deg=(0.0, 12.0, 12.0))


def bench(*faults, **scenario):
    return SimulatedField(Rig(), Scenario(faults=faults, **scenario), load=HangingWeights([1, 2, 3, 4]))


def exposures(field, duration_s):
    found = []
    for _ in range(round(duration_s / 0.002)):
        field.advance(0.002)
        if exposure := field.camera.newest_exposure():
            found.append((field.t_s, exposure))
    return found


def test_a_seed_repeats_a_run_exactly_and_another_does_not():
    def run(seed):
        field = SimulatedField(Rig(), Scenario(seed=seed, start=ALOFT))
        field.advance(1.0)
        return field.truth(), field.winch.read(), field.camera.newest_exposure().t_s

    assert run(3) == run(3)
    assert all(a != b for a, b in zip(run(3), run(4), strict=True))


def test_the_winch_follows_a_moving_set_point_late_by_the_delays():
    field = bench(drives=Drives(extra_delay_s=0.05))
    field.winch.command(Setpoint(0.0, (0.0,) * 4, (0.3,) * 4))
    field.advance(1.0)
    assert field.winch.read().payout_m == pytest.approx([0.3 * (1 - 0.058)] * 4, abs=0.003)


def test_weights_are_read_through_friction_while_the_drums_move():
    field = bench()
    field.winch.command(Setpoint(0.0, (0.0,) * 4, (-0.1,) * 4))
    field.advance(1.0)
    assert field.winch.read().tension_n == pytest.approx(9.81 * np.arange(1, 5), abs=1.5)


def test_staked_lines_pull_only_once_they_are_taut():
    field = SimulatedField(Rig(), Scenario(drives=CLEAN), load=StakedLines([-0.1, -0.15, -0.2, -0.3], 480.0))
    field.winch.command(Setpoint(0.0, (-0.2,) * 4))
    field.advance(1.0)
    assert field.winch.read().tension_n == pytest.approx([46.6, 23.3, 0, 0], abs=0.3)


def test_frames_come_late_at_the_frame_rate_and_show_the_kite_as_it_was():
    scenario = Scenario(start=Start(elevation_deg=20.0, rates_deg_s=(20.0, 0.0, 0.0)))
    found, twin = exposures(SimulatedField(Rig(), scenario), 0.5), SimulatedField(Rig(), scenario)
    assert np.diff([exposure.t_s for _, exposure in found]) == pytest.approx(1 / 60)
    assert np.mean([t_s - exposure.t_s for t_s, exposure in found]) == pytest.approx(0.036, abs=0.003)
    twin.advance(found[5][1].t_s)
    np.testing.assert_allclose(found[5][1].spar_ends, twin.plant.spars()[0], atol=0.002)


@pytest.mark.parametrize(("offset_s", "late_s"), [(None, 0.02), (0.05, 0.05)])
def test_stamps_are_as_late_as_the_rig_says_unless_the_scenario_knows_better(offset_s, late_s):
    field = SimulatedField(
        Rig(camera=Camera(delay_s=0.02)), Scenario(camera=CameraTiming(stamp_offset_s=offset_s))
    )
    _, exposure = exposures(field, 0.1)[0]
    assert exposure.stamp_s - exposure.t_s == pytest.approx(late_s)


def test_camera_faults_blacken_hide_and_withhold_frames_for_their_time():
    faults = Fault("blackout", 0.2, 0.2), Fault("kite_hidden", 0.4, 0.2), Fault("camera_dead", 0.6, 0.2)
    field, frames = SimulatedField(Rig(), Scenario(start=ALOFT, faults=faults)), []
    for _ in range(5):
        field.advance(0.1)
        field.camera.newest_exposure()
        field.advance(0.1)
        frame = field.camera.newest()
        frames.append(frame and frame.image.astype(int))
        assert field.camera.newest() is None
    seen, black, hidden, dead, again = frames
    assert (black.max(), dead) == (0, None)
    red = [(image[..., 2] - image[..., 0] > 100).sum() for image in (seen, hidden, again)]
    assert min(red[0], red[2]) > red[1] + 20


def test_a_drive_fault_frees_one_drum_for_good():
    field = bench(Fault("drive_fault", 0.1, 0.1, "top_right"))
    field.advance(1.0)
    field.winch.command(Setpoint(field.t_s, (0.0,) * 4))
    field.advance(3.0)
    assert [fault[:8] for fault in field.winch.read().faults] == ["", "fault 33", "", ""]
    assert field.winch.read().payout_m == pytest.approx([0, 1.95, 0, 0], abs=0.02)


def test_a_lost_link_freezes_the_readings_and_latches_the_watchdog():
    field = bench(Fault("link_lost", 0.1, 0.5))
    field.winch.command(Setpoint(field.t_s, (0.0,) * 4, airborne=True))
    field.advance(0.2)
    field.winch.command(Setpoint(field.t_s, (0.2,) * 4))
    assert not field.winch.read().link_ok
    field.advance(1.0)
    assert field.winch.read().faults == ("timed out",) * 4
    assert field.drives.payout_m == pytest.approx([-0.4, 1, 1, 1], abs=0.005)


def test_lost_power_frees_every_drum_and_loses_home():
    field = bench(Fault("power_lost", 0.1, 1.5))
    field.advance(2.0)
    assert min(field.drives.payout_m) > 0.45
    assert field.winch.read().faults == ("stopped",) * 4
    assert not field.drives.report(0).homed


def test_sag_and_heat_show_in_the_readings():
    field = bench(Fault("battery_sag", value=3.5), Fault("heat", line="top_left", value=72.0))
    field.advance(0.1)
    reading = field.winch.read()
    assert (reading.battery_v, reading.temperature_c) == pytest.approx((20.5, 72), abs=0.1)


def test_a_broken_line_pulls_at_neither_end():
    field = SimulatedField(Rig(), Scenario(start=ALOFT, drives=CLEAN))
    field.advance(0.5)
    field.inject(Fault("line_break", line="top_left"))
    field.advance(0.3)
    assert (field.truth().tension_n[0], field.winch.read().tension_n[0]) == pytest.approx((0, 0), abs=0.1)


def test_hauling_a_snagged_line_strains_it_and_does_not_move_the_kite():
    field = SimulatedField(Rig(), Scenario(faults=(Fault("line_snag", 0.2, line="top_left"),)))
    field.advance(0.5)
    before = field.plant.attitude()
    field.winch.command(Setpoint(field.t_s, tuple(field.drives.payout_m - (0.06, 0, 0, 0))))
    field.advance(0.5)
    assert field.winch.read().tension_n[0] > 45
    assert field.plant.attitude() == pytest.approx(before, abs=0.01)
