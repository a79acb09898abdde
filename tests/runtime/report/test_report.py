import numpy as np
import pytest
from msgspec.structs import replace

from kitepilot.cli.main import main
from kitepilot.logs.flight import read_flight
from kitepilot.messages import Action, Answer, Command, Event, Phase, Track
from kitepilot.rig import Rig
from kitepilot.runtime.report.charts import extremes
from kitepilot.runtime.report.figures import judged
from kitepilot.runtime.report.sky import lay_out, with_turns
from kitepilot.runtime.summary import Trace
from tests.logs.made_up import pose_at, step_at, write_log


def page(tmp_path, steps):
    assert main(["report", str(write_log(tmp_path / "f.mcap", steps))]) == 0
    return (tmp_path / "f.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("phase", "count", "words"),
    [
        (Phase.PARKED, 0, "before its first step"),
        (Phase.PARKED, 1, "never launched"),
        (Phase.SEARCHING, 50, "never found"),
        (Phase.MANUAL, 50, "in the air (manual)"),
    ],
)
def test_a_log_that_ends_badly_says_how(tmp_path, phase, count, words):
    assert words in page(tmp_path, [step_at(n / 100, phase) for n in range(count)])


def test_the_first_fault_opens_the_page_and_stays_text(tmp_path):
    faults = [step_at(t, events=(Event(t, "crash", f"<script>{t}", True),)) for t in (101, 102)]
    text = page(tmp_path, [step_at(100), *faults])
    assert '"first">At 1.0 s: &lt;script&gt;101' in text and "<script" not in text
    assert "<mark>simulated" in text


def test_a_page_is_never_overwritten(tmp_path):
    (tmp_path / "f.html").write_text("mine")
    assert page(tmp_path, [step_at(0)]) == "mine" and (tmp_path / "f-2.html").exists()


def test_each_routine_is_judged_on_its_own_steps(tmp_path):
    steps, t_s = [], np.arange(200) / 100
    for start_s, off in ((0, 0.0), (2, 0.1)):
        poses = np.array([pose_at(start_s + t) for t in t_s]) + off
        fly = Command(str(start_s), Action.FLY, Track("same", t_s.tolist(), *poses.T.tolist()))
        for t in t_s.tolist():
            orders = ((), ()) if t else ((fly,), (Answer(fly.id),))
            inputs, outputs = step_at(start_s + t, Phase.ROUTINE, (), *orders)
            steps.append((inputs, replace(outputs, status=replace(outputs.status, routine_t_s=t))))
    trace = Trace.of(read_flight(write_log(tmp_path / "f.mcap", steps)))
    exact, astray = (figure.marks.score for figure in judged(trace, trace.columns()))
    assert exact > 99 and astray < 10


def test_thinning_a_chart_keeps_a_spike_of_one_step():
    values = np.zeros(180_000)
    values[77_777] = 9
    (line,) = extremes(np.arange(180_000) / 100, values, 4.0)
    assert len(line) <= 900 and line[:, 1].max() == 9


def test_a_turn_on_the_spot_is_drawn_upside_down_too():
    def sails_below_edges(roll):
        poses = np.column_stack([np.zeros(99), np.full(99, 0.5), roll * np.sin(np.linspace(0, np.pi, 99))])
        scene = with_turns(lay_out(Rig(), poses, poses, np.ones(99, bool), (320, 220)), Rig(), poses, poses)
        return {bool(kite[2, 1] > kite[[0, -1], 1].mean()) for kite in scene.kites}

    assert sails_below_edges(np.pi) == {True, False} and sails_below_edges(0.1) == {True}
