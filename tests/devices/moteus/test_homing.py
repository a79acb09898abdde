import numpy as np
import pytest

from kitepilot.cli.main import main
from kitepilot.devices.moteus.homing import home
from kitepilot.errors import DeviceError
from kitepilot.sim.drives import Mode

JUST_ON = {"homed": False}


def run_home(box, write_settings=False):
    home(box.rig, lambda _: None, write_settings, box.timing)


def test_homing_finds_zero_from_anywhere_and_flight_can_follow(make_box):
    box = make_box(build=JUST_ON, payout_m=(0.47, -0.49, 0.013, 1.95), load_n=1.0)
    run_home(box)
    box.wait(0.5)
    assert box.drives.payout_m == pytest.approx([0] * 4, abs=0.001)
    assert max(box.widest_m[:3]) < 0.502
    assert box.modes() == [Mode.POSITION] * 4
    assert box.open().read().payout_m == pytest.approx(box.drives.payout_m, abs=0.001)


def test_a_staked_line_is_not_taken_for_the_bead(make_box):
    box = make_box(build=JUST_ON, payout_m=(-0.4, 0.0, -0.4, -0.4))
    box.load_n = lambda: np.array([0, max(0.0, -480 * box.drives.payout_m[1]), 0, 0])
    with pytest.raises(DeviceError, match=r"top right.*not its bead"):
        run_home(box)
    assert not any(box.drives.report(line).homed for line in range(4))


def test_a_missing_bead_ends_the_haul(make_box):
    box = make_box(build={**JUST_ON, "bead_m": 9.0}, load_n=0.0, travel_m=0.1, release_m=0.1)
    with pytest.raises(DeviceError, match="met no bead"):
        run_home(box)
    box.wait(0.5)
    assert max(box.widest_m) < 0.5


def test_a_pulling_kite_ends_homing_with_the_drums_held(make_box):
    box = make_box(load_n=50.0)
    with pytest.raises(DeviceError, match="Lay the kite flat"):
        run_home(box)
    box.wait(1.0)
    assert max(box.widest_m) < 0.25


def test_the_stop_button_at_the_bead_pulls_no_harder(make_box):
    box = make_box(build=JUST_ON, payout_m=(-0.49, 0.2, 0.2, 0.2), load_n=0.0)

    def press():
        box.drives.link_ok = box.drives.t_s < 2

    box.meddle = press
    with pytest.raises(DeviceError, match="stop button"):
        run_home(box)
    box.wait(0.3)
    assert box.drives.report(0).torque_nm < 0.14  # 22 N
    halted_m = box.drives.payout_m.copy()
    box.wait(1.0)
    assert box.drives.payout_m == pytest.approx(halted_m, abs=0.002) and min(halted_m[1:]) > -0.02


def test_settings_are_written_only_to_drives_that_hold_nothing(make_box):
    box = make_box(payout_m=(-0.45,) * 4, load_n=0.0, on_timeout=("damp", "damp", "hold", "brake"))
    box.drives.settings[0].position_max_rev = 0.01
    with pytest.raises(DeviceError, match="holding its drum"):
        run_home(box, write_settings=True)
    box.drives.power(False)
    box.drives.power(True)
    with pytest.raises(DeviceError, match="--write-settings"):
        run_home(box)
    run_home(box, write_settings=True)
    assert [settings.timeout_mode for settings in box.drives.settings] == [12, 12, 10, 15]
    assert box.drives.settings[0].position_max_rev == 11.25


def test_the_command_asks_first_and_then_homes(make_box, tmp_path, monkeypatch, capsys):
    box = make_box(build=JUST_ON, payout_m=(-0.3,) * 4, load_n=0.0)
    rig = tmp_path / "rig.toml"
    rig.write_text(f'[winch]\ndriver = "moteus"\nport = "{box.rig.winch.port}"\n')
    monkeypatch.setattr("kitepilot.devices.timing.REAL_TIME", box.timing)
    monkeypatch.setattr("sys.stdin.readline", lambda: "")
    assert main(["home", str(rig)]) == 2
    assert box.modes() == [Mode.STOPPED] * 4
    assert main(["home", str(rig), "--yes"]) == 0
    assert box.drives.payout_m == pytest.approx([0] * 4, abs=0.001)
    rig.write_text("")
    assert main(["home", str(rig), "--yes"]) == 2
    assert 'Set it to "moteus"' in capsys.readouterr().err
