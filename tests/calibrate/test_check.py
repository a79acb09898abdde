import datetime
import io
from itertools import count

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from kitepilot.calibrate.knock import view_path
from kitepilot.calibrate.rig_writer import update_rig
from kitepilot.calibrate.session import watch
from kitepilot.calibrate.staleness import LIVES, stamp
from kitepilot.cli.check import confirmed
from kitepilot.cli.main import main
from kitepilot.rig import Rig, load_rig
from kitepilot.rig.kite import Lines
from kitepilot.rig.winch import Winch
from kitepilot.sim.faults import Fault
from tests.calibrate.crossed import CrossedField, checked
from tests.calibrate.truths import ORDINARY

INVERTED = "start.roll_deg=180"
EITHER_WAY_UP = pytest.mark.parametrize("way_up", ["start.roll_deg=0", INVERTED])


def failed(findings):
    return {name: finding.text for name, finding in findings.items() if not finding.ok}


def command(capsys, *words):
    status = main(["check", *map(str, words)])
    return status, [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL")]


@EITHER_WAY_UP
def test_a_sound_rig_passes_and_its_lines_move_slowly_weakly_and_back(way_up):
    field = CrossedField(way_up)
    findings = checked(field, may_move=lambda _: True)
    field.advance(0.2)
    assert failed(findings) == {} and "lines" in findings
    assert field.highest_m < 0.01 and field.hardest_n < 25 and field.fastest_m_s < 0.5
    assert field.drives.payout_m == pytest.approx(field.start_m, abs=0.003)


@EITHER_WAY_UP
@pytest.mark.parametrize("corners", [(1, 0, 2, 3), (0, 1, 3, 2), (2, 1, 0, 3), (2, 3, 0, 1)])
def test_crossed_lines_are_found(way_up, corners):
    field = CrossedField(way_up, corners=corners)
    assert "retie" in failed(checked(field, may_move=lambda _: True))["lines"]
    assert field.highest_m < 0.5


def test_nothing_moves_without_a_yes(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    field = CrossedField()
    assert "not tested" in failed(checked(field, may_move=confirmed))["lines"]
    assert np.abs(field.drives.payout_m - field.start_m).max() < 0.002


def test_a_snagged_line_stops_the_test_before_it_pulls_hard():
    field = CrossedField('faults=[{kind="line_snag", line="bottom_left"}]')
    assert "snag" in failed(checked(field, may_move=lambda _: True))["lines"]
    assert np.abs(field.drives.payout_m - field.start_m).max() < 0.1


@pytest.mark.parametrize(
    ("change", "name", "cure"),
    [
        ('faults=[{kind="camera_dead"}]', "camera", "cable"),
        ('faults=[{kind="blackout"}]', "camera", "lens cap"),
        ("camera.fps=15", "frame rate", "exposure_s"),
        ('faults=[{kind="kite_hidden"}]', "kite in view", "Stand it up"),
        ('faults=[{kind="link_lost"}]', "drives", "USB"),
        ("drives.battery_v=21", "battery", "Charge"),
        ("wind.speed_m_s=1.5", "pull", "wait for wind"),
    ],
)
def test_each_fault_fails_its_own_check_alone(change, name, cure):
    failures = failed(checked(CrossedField(change)))
    assert list(failures) == [name] and cure in failures[name]


def test_a_calibration_of_another_size_is_refused():
    assert "calibrate lens" in failed(checked(CrossedField(), load_lens=lambda: ORDINARY))["camera"]


def test_a_slow_computer_fails():
    ticks = count()
    assert list(failed(checked(CrossedField(), clock=lambda: 0.008 * next(ticks)))) == ["computer"]


@pytest.mark.parametrize(
    ("rig", "way_up", "kind", "launches"),
    [
        (
            Rig(lines=Lines(leaders_m=(0.08, 0.08, 0.0, 0.0)), winch=Winch(on_timeout=("hold",) * 4)),
            INVERTED,
            "power_lost",
            True,
        ),
        (Rig(lines=Lines(leaders_m=(0.08, 0.08, 0.0, 0.0))), "start.roll_deg=0", "power_lost", False),
        (
            Rig(winch=Winch(on_timeout=("damp", "damp", "hold", "hold"))),
            "start.roll_deg=0",
            "link_lost",
            False,
        ),
    ],
)
def test_it_foretells_whether_a_parked_kite_leaves_the_ground_by_itself(rig, way_up, kind, launches):
    field = CrossedField(way_up, "wind.speed_m_s=12", rig=rig)
    assert checked(field, rig)["left parked"].ok != launches
    field.inject(Fault(kind))
    for _ in range(100):
        field.advance(0.1)
    assert (field.highest_m > 0.05) == launches


@pytest.fixture
def calibrated(tmp_path):
    """A rig file that was calibrated throughout yesterday, and how its camera then stood."""
    (path := tmp_path / "rig.toml").write_text("")
    for item in LIVES:
        update_rig(path, stamp(load_rig(path), item, datetime.date.today() - datetime.timedelta(1)))
    (frame,) = watch(CrossedField(), 1, 0.1)
    cv2.imwrite(str(view_path(path)), frame.image)
    return path


@pytest.mark.parametrize(("yaw_deg", "words"), [(0.0, None), (0.5, "turned by 0.5"), (150.0, "pose")])
def test_on_a_second_day_only_a_knocked_camera_is_listed(calibrated, yaw_deg, words):
    rig = load_rig(calibrated)
    truth = replace(rig, camera=replace(rig.camera, yaw_pitch_roll_deg=(yaw_deg, 38.0, 0.0)))
    plan = {"today": datetime.date.today(), "view": cv2.imread(str(view_path(calibrated)))}
    finding = checked(CrossedField(rig=truth), rig, **plan)["calibration"]
    assert finding.ok == (words is None)
    assert finding.ok or (words in finding.text and finding.text.count("Run") == 1)


def test_the_command_lists_what_is_stale_and_what_the_wind_forbids(calibrated, capsys):
    update_rig(calibrated, {"lines.length_m": 26.0})
    words = "--still", "--wind", "2,5", "--routine", "showcase", "--set", "wind.speed_m_s=6"
    status, failures = command(capsys, calibrated, *words)
    failures = [line for line in failures if "computer" not in line]
    assert status == 1 and [line.split()[1] for line in failures] == ["calibration", "routine"]
    assert "calibrate lines" in failures[0] and "It would do in" in failures[1]


def test_the_command_passes_the_simulated_rig(capsys, monkeypatch):
    monkeypatch.setattr("kitepilot.calibrate.check.MOST_CONTROL_S", np.inf)  # whatever runs the tests
    monkeypatch.setattr("kitepilot.calibrate.check.MOST_VISION_S", np.inf)
    assert command(capsys, "--wind", 5, "--routine", "first-flight") == (0, [])


def test_a_real_rig_with_nothing_plugged_in_lists_all_that_is_missing(tmp_path, capsys):
    (path := tmp_path / "rig.toml").write_text(
        f'[winch]\ndriver = "moteus"\nport = "{tmp_path}/port"\n'
        f'[camera]\ndriver = "opencv"\nsource = "{tmp_path}/none.avi"\n'
    )
    status, failures = command(capsys, path)
    names = [line.split()[1] for line in failures if "computer" not in line]
    assert status == 1 and names == ["camera", *["calibration"] * len(LIVES), "drives", "lines"]
    assert (
        main(["check", str(path), "--routine", "sqare"]) == main(["check", str(path), "--set", "seed=2"]) == 2
    )
