import json
import shlex
from pathlib import Path

import pytest

from kitepilot.cli.main import main
from kitepilot.errors import InputError
from kitepilot.messages import Event
from kitepilot.rig import Rig
from kitepilot.runtime.summary import Summary
from kitepilot.sim.faults import Fault
from kitepilot.sweeps import trial
from kitepilot.sweeps.plan import draw_plan
from kitepilot.sweeps.tally import rate

SWEEPS = Path(__file__).parents[2] / "launch" / "sweeps"


def test_draws_fill_their_ranges_and_do_not_depend_on_the_number_of_runs():
    runs = draw_plan(SWEEPS / "envelope.toml").runs
    winds = [run.wind_m_s for run in runs]
    assert len(runs) == 300 and 4 <= min(winds) < 4.3 and 11.7 < max(winds) <= 12
    assert (
        runs[:3]
        == draw_plan(SWEEPS / "envelope.toml", 3).runs
        != draw_plan(SWEEPS / "envelope.toml", 3, 2).runs
    )


def test_faults_come_as_often_as_their_probability():
    runs = draw_plan(SWEEPS / "field-day.toml", 400).runs
    assert sum(len(run.scenario.faults) for run in runs) / 400 == pytest.approx(0.45, abs=0.1)


@pytest.mark.parametrize(
    "value", ["{ from = 4, to = 30.1 }", "{ from = 9, to = 4 }", "{ from = 4 }", "{ one_of = [5, 6, -1] }"]
)
def test_a_mistake_is_named_even_if_no_draw_meets_it(tmp_path, value):
    (tmp_path / "s.toml").write_text(f"wind.speed_m_s = {value}")
    with pytest.raises(InputError, match=r"wind\.speed_m_s"):
        draw_plan(tmp_path / "s.toml", 1)


def summary(touch_m_s, landed=False, reason="", down=True, refused=False):
    return Summary(
        landed, False, reason, True, *[None] * 5, touch_m_s, False, 9, 30, 1, [], {}, down, refused
    )


def test_only_a_scheduled_fault_earns_the_fail_safes_limit():
    alarms, early, late = [Event(10, "camera_dead", "", True)], Fault("camera_dead", 9), Fault("heat", 11)
    assert trial.verdict(summary(4), alarms, [early])[0] == "success"
    assert trial.verdict(summary(4), alarms, [late])[0] == "failure"
    assert trial.verdict(summary(20), alarms, [early])[0] == "failure"
    assert trial.verdict(summary(0, down=False), alarms, [early])[0] == "failure"


def test_a_refusal_in_the_first_hover_is_a_failure_only_if_the_landing_is():
    assert trial.verdict(summary(1, True, "too little wind", refused=True), [], [])[0] == "refused"
    assert trial.verdict(summary(3, True, "too little wind", refused=True), [], [])[0] == "failure"


def test_no_wording_of_a_reason_makes_it_a_refusal():
    assert trial.verdict(summary(1, True, "my --force.toml was cut short"), [], [])[0] == "failure"


def test_a_flights_exception_is_its_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "dry_run", lambda *_, **__: 1 / 0)
    (tmp_path / "s.toml").write_text("")
    result = trial.fly(Rig(), draw_plan(tmp_path / "s.toml", 1).runs[0])
    assert result.verdict == "failure" and "ZeroDivisionError" in result.reason


def test_the_interval_is_exact():
    assert "69.2% to 100.0%" in rate(10, 10)  # 0.025 ** (1 / 10)


def test_a_sweep_resumes_refuses_other_settings_and_replays_a_failure_exactly(tmp_path, capsys):
    (tmp_path / "it's $x.csv").write_text("t_s,azimuth_deg,elevation_deg,roll_deg\n0,0,10,0\n8,2,10,30\n")
    (tmp_path / "s.toml").write_text(
        'routines = ["it\'s $x.csv"]\nwind.speed_m_s = { from = 6, to = 7 }\n'
        "wind.ramps = [{ start_s = 6, duration_s = 1, speed_m_s = 0 }]"
    )
    words = ["sweep", str(tmp_path / "s.toml"), "--runs", "1", "--out", str(tmp_path / "o ut")]
    assert main(words) == 1
    first = capsys.readouterr().out
    assert main(words) == 1
    again = capsys.readouterr()
    assert again.out == first and "0 of 1 runs to fly" in again.err
    assert main([*words, "--seed", "2"]) == 2 and "seed changed" in capsys.readouterr().err
    (command,) = (line for line in first.splitlines() if "kitepilot sim" in line)
    main([*shlex.split(command)[1:], "--json", "--out", str(tmp_path)])
    kept, aside = json.loads((tmp_path / "o ut/run-0001.json").read_text()), {"wall_s": 0, "files": 0}
    assert json.loads(capsys.readouterr().out) | aside == kept["summary"] | aside
