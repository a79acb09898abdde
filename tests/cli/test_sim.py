import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import pytest
from msgspec.structs import replace

from kitepilot.api import Rig, Scenario, dry_run, load_rig, load_scenario, read_flight
from kitepilot.cli.main import COMMANDS, main
from kitepilot.cli.progress import watching
from kitepilot.messages import Phase
from kitepilot.rig.kite import Bridle, Lines
from kitepilot.rig.site import Ground
from kitepilot.routines.feasibility import Objection

LAUNCH = Path(__file__).parents[2] / "launch"
HEADER = "t_s,azimuth_deg,elevation_deg,roll_deg\n"


@pytest.fixture
def short_track(tmp_path):
    (tmp_path / "short.csv").write_text(HEADER + "0,0,10,0\n2,2,10,30\n")
    return str(tmp_path / "short.csv")


def test_the_demonstration_is_launched_flown_and_landed(tmp_path, capsys):
    assert main(["sim", "--seed", "3", "--out", str(tmp_path), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["landed"] and not summary["unplanned_contact"]
    assert summary["position_rms_m"] < 0.08 and summary["roll_rms_deg"] < 4
    assert summary["estimate_rms_m"] < 0.018 and summary["hardest_touch_m_s"] < 1
    assert cv2.imread(summary["files"]["picture"]).std() > 10
    assert read_flight(Path(summary["files"]["log"])).outputs[-1].status.phase == Phase.SECURED


def test_a_seed_repeats_a_run_exactly(short_track):
    first, again, other = (
        replace(dry_run(routine=short_track, scenario=Scenario(seed=seed)), wall_s=0) for seed in (4, 4, 5)
    )
    assert first == again != other


def test_a_bridled_kite_with_leaders_flies_over_a_slope(short_track):
    rig = Rig(
        bridle=Bridle(top_standoff_m=0.15, bottom_standoff_m=0.1),
        lines=Lines(leaders_m=(0.1, 0.1, 0.0, 0.0)),
        ground=Ground(heights_m=(-0.3, 0.6, 1.2)),
    )
    summary = dry_run(rig, short_track)
    assert summary.succeeded and summary.position_rms_m < 0.12 and summary.hardest_touch_m_s < 1


def test_the_video_lasts_as_long_as_the_flight(tmp_path, short_track):
    summary = dry_run(routine=short_track, out=tmp_path, video=True)
    film = cv2.VideoCapture(summary.files["video"])
    seconds = film.get(cv2.CAP_PROP_FRAME_COUNT) / film.get(cv2.CAP_PROP_FPS)
    assert seconds == pytest.approx(summary.flight_s, abs=0.2)


def test_ctrl_c_lands():
    with watching() as watch:

        def interrupted(outputs):
            if any(event.kind == Phase.ROUTINE for event in outputs.events):
                os.kill(os.getpid(), signal.SIGINT)
            return watch(outputs)

        summary = dry_run(watch=interrupted)
    assert summary.landed and not summary.completed and summary.flight_s < 30


def test_in_a_calm_the_kite_stays_down_and_the_reason_is_given(tmp_path, capsys, short_track):
    assert main(["sim", "--wind", "1", "--routine", short_track, "--out", str(tmp_path)]) == 1
    assert "pull is" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rig", "track", "named"),
    [
        (None, HEADER + "0,0,10,0\n1,0,10,0", "rig.toml"),
        ("[kite]\nspann_m = 2.3", None, "spann_m"),
        ('[kite]\nspan_m = "wide"', None, "span_m"),
        ("[kite]\nmass_kg = nan", None, "mass_kg"),
        ("[lines]\nlength_m = -25", None, "length_m"),
        ('[camera]\ncalibration = "gone.yaml"', None, "gone.yaml"),
        ("", HEADER + "0,0,10,0\n2,0,10,0\n1,0,10,0", "line 4"),
        ("", HEADER + "0,0,10,0\n2,0,-5,0", "line 3"),
        ("", HEADER + "0,0,10,0\n2,nan,10,0", "line 3"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(tmp_path, capsys, rig, track, named):
    if rig is not None:
        (tmp_path / "rig.toml").write_text(rig)
    (tmp_path / "track.csv").write_text(track or HEADER + "0,0,10,0\n1,0,10,0")
    words = [
        str(tmp_path / "rig.toml"),
        "--routine",
        str(tmp_path / "track.csv"),
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(["sim", *words]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert named in message
    assert not (tmp_path / "out").exists()


def test_no_command_imports_anything_heavy_for_its_help():
    program = f"""
import contextlib, sys
from kitepilot.cli.main import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
sys.exit(" ".join({{"numpy", "cv2", "numba", "aiohttp"}} & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_example_files_load():
    assert {load_rig(path).winch.driver for path in LAUNCH.glob("*.toml")} == {"sim", "moteus", "external"}
    assert all(load_scenario(path) != Scenario() for path in (LAUNCH / "scenarios").glob("*.toml"))


@pytest.mark.parametrize("force", [False, True])
def test_the_wind_checks_word_is_in_the_log_and_in_a_report_made_later(tmp_path, monkeypatch, force):
    objections = [Objection("far too little wind.", "", 0.0, None, None)]
    monkeypatch.setattr("kitepilot.runtime.mission.check", lambda *_: objections)
    summary = dry_run(routine="hover", force=force, out=tmp_path)
    remarks = read_flight(Path(summary.files["log"])).remarks
    assert remarks.refused == summary.refused == (not force) and remarks.reason == summary.reason
    assert main(["report", summary.files["log"], "--out", str(tmp_path / "later.html")]) == 0
    words = "Warning: far too little" if force else "Not flown as planned: far too little"
    assert words in (tmp_path / "later.html").read_text("utf-8")
