"""Real processes, sockets and serial bytes: each flight suffers one thing, and is judged by the plant.

The flights run side by side, since each spends most of its time waiting for the clock.
"""

import json
import os
import resource
import signal
import stat
import subprocess
import sys
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from kitepilot.control.phases import STEERED
from kitepilot.logs.flight import read_flight
from kitepilot.logs.replay import replay
from kitepilot.messages import Action, Command, Phase
from kitepilot.rig import Rig
from kitepilot.runtime.realtime.session import Session
from kitepilot.runtime.realtime.topics import PortFault
from kitepilot.sim.scenario import Scenario
from tests.runtime.realtime.trial import Trial, eventually, private_folder, processes_of

pytestmark = pytest.mark.xdist_group("realtime")

# A blind descent's impact turns on the scheduler here, so its limit is held in lock step (tests/control).
STEERED_M_S = 2.0
FLAGGED_OUT_M = 1.0
SIDE_BY_SIDE = 4


@contextmanager
def hovering(folder, may_flag_out=False):
    with Session(Rig(), folder, Scenario()) as session, Trial(session.address) as trial:
        trial.launch()
        yield session, trial
        assert trial.pull_n() < Rig().winch.max_tension_n
        for reading in filter(None, [trial.client.reading()]):
            assert (
                max(map(abs, reading.payout_m))
                <= (FLAGGED_OUT_M if may_flag_out else Rig().winch.travel_m) + 0.01
            )
    assert processes_of(session.address) == [] and not Path(session.address).exists()
    assert read_flight(session.log_path).outputs


def a_killed_vision_node_brings_the_kite_down_blind(folder):
    with hovering(folder) as (session, trial):
        session.processes["vision"].kill()
        trial.come_down()
        assert "node_dead" in trial.alarms() and not trial.client.health()["vision"]
        assert trial.truths[-1].on_ground
    assert list(session.failures) == ["vision"]


def a_killed_recorder_lands_the_kite_and_loses_under_a_second(folder):
    with hovering(folder) as (session, trial):
        killed_s = trial.client.now_s()
        session.processes["recorder"].kill()
        trial.reach(Phase.SECURED, 20)
        assert "node_dead" in trial.alarms() and trial.impact_m_s() < STEERED_M_S
    assert read_flight(session.log_path).inputs[-1].t_s > killed_s - 1.0


def a_full_disk_is_reported_and_disturbs_nothing(folder):
    with hovering(folder) as (session, trial):
        size = session.log_path.stat().st_size + 1000
        resource.prlimit(session.processes["recorder"].pid, resource.RLIMIT_FSIZE, (size, size))
        trial.until(lambda: "disk_full" in trial.alarms(), 3)
        trial.insist(Action.LAND)
        trial.reach(Phase.SECURED, 20)
        assert trial.impact_m_s() < STEERED_M_S
        assert all(trial.client.health().values())


def a_killed_controller_leaves_the_winch_node_to_take_the_kite_down(folder):
    with hovering(folder) as (session, trial):
        killed_s = trial.client.now_s()
        session.processes["control"].kill()
        trial.come_down()
        assert trial.client.reading().blind
        assert trial.client.stop().refusal == ""
    assert next(read_flight(session.log_path).frames()).frame.t_s < killed_s - 3


def a_frozen_controller_does_not_take_the_kite_back_or_obey_stale_commands(folder):
    with hovering(folder) as (session, trial):
        session.processes["control"].send_signal(signal.SIGSTOP)
        trial.until(lambda: trial.client.reading().blind, 1)
        trial.client.post(Command("stale", Action.CONFIRM_TWISTS))
        trial.wait(1.2)
        session.processes["control"].send_signal(signal.SIGCONT)
        trial.reach(Phase.STOPPED, 1)
        trial.come_down()
        assert "too late" in trial.client.answers()[0].refusal


def a_killed_winch_node_is_relieved_by_the_spare(folder):
    with hovering(folder, may_flag_out=True) as (session, trial):
        session.processes["winch"].kill()
        trial.come_down()
        assert "node_dead" in trial.alarms()
        assert trial.client.reading().link_ok and trial.client.stop().refusal == ""


def a_frozen_winch_node_is_killed_and_relieved_by_the_spare(folder):
    with hovering(folder, may_flag_out=True) as (session, trial):
        session.processes["winch"].send_signal(signal.SIGSTOP)
        trial.until(lambda: trial.client.reading().blind, 3)
        trial.come_down()
        assert "node_dead" in trial.alarms()
        assert session.processes["winch"].poll() == -signal.SIGKILL


def a_vanished_port_is_found_again_and_the_kite_comes_down(folder):
    with hovering(folder, may_flag_out=True) as (_, trial):
        trial.port_faults.send(PortFault("unplugged", 0.6))
        trial.until(lambda: not trial.client.reading().link_ok, 1)
        trial.until(lambda: trial.client.reading().link_ok, 2)
        trial.come_down()
        assert "link_lost" in trial.alarms() and "flagged the kite out" in trial.client.reading().faults[0]
        trial.wait(1.0)
        assert trial.steps[-1].status.phase not in STEERED and trial.truths[-1].on_ground
        assert all(trial.client.health().values())


def garbage_on_the_serial_line_and_an_idle_client_disturb_nothing(folder):
    with hovering(folder) as (session, trial):
        assert stat.S_IMODE(Path(session.address).stat().st_mode) == 0o700
        idle = session.link()
        assert idle.outputs() and all(idle.health().values())  # from its first moment
        idle.preview(), idle.steps()
        trial.port_faults.send(PortFault("noise", 2.0))
        trial.wait(2.5)
        assert trial.steps[-1].status.phase == Phase.HOVER and not trial.truths[-1].on_ground
        assert idle.preview().jpeg.startswith(b"\xff\xd8")
    flight = read_flight(session.log_path)  # leaving the session has landed the kite
    assert flight.outputs[-1].status.phase == Phase.SECURED and flight.truths[-1].on_ground
    assert max(truth.impact_m_s for truth in flight.truths) < STEERED_M_S
    assert (replay(flight, flight.rig).differing_steps, session.failures) == (0, {})


@contextmanager
def program_flying(folder):
    """`kitepilot sim --realtime` on a terminal of its own, once it has launched."""
    keys, terminal = os.openpty()
    with private_folder() as scratch, (folder / "said.txt").open("w") as said:
        program = subprocess.Popen(
            [sys.executable, "-m", "kitepilot", "sim", "--realtime", "--json", "--out", folder],
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=said,
            env=os.environ | {"TMPDIR": str(scratch)},
        )
        try:
            eventually(lambda: program.poll() is not None or list(scratch.glob("*/outputs")))
            [address] = scratch.iterdir()
            with Trial(address) as trial:
                trial.reach(Phase.HOVER, 15)
                trial.wait(0.5)
                yield program, trial, keys
                eventually(lambda: not processes_of(address) and program.poll() is not None)
            assert not address.exists()
            assert "Traceback" not in (folder / "said.txt").read_text()
        finally:
            program.kill()
            program.communicate()
            os.close(keys), os.close(terminal)


def ctrl_c_lands(folder):
    with program_flying(folder) as (program, trial, keys):
        os.write(keys, b"\x13H")
        trial.until(lambda: any(event.text == "holding" for event in trial.events()), 3)
        program.send_signal(signal.SIGINT)
        trial.reach(Phase.SECURED, 20)
        summary = json.loads(program.stdout.read())
        assert (program.wait(), summary["landed"], summary["completed"]) == (1, True, False)
        assert read_flight(Path(summary["files"]["log"])).remarks.reason == summary["reason"] != ""
        assert trial.impact_m_s() < STEERED_M_S
        assert termios.tcgetattr(keys)[3] & termios.ECHO


def a_second_ctrl_c_stops(folder):
    with program_flying(folder) as (program, trial, _):
        program.send_signal(signal.SIGINT)
        trial.reach(Phase.LANDING, 3)
        program.send_signal(signal.SIGINT)
        trial.until(lambda: trial.client.reading().blind, 3)
        trial.come_down()
        assert program.wait() == 1


def a_killed_program_lands_its_kite_and_leaves_nothing_behind(folder):
    with program_flying(folder) as (program, trial, _):
        program.kill()
        trial.reach(Phase.SECURED, 20)
        assert "operator_gone" in trial.alarms() and trial.impact_m_s() < STEERED_M_S
    assert read_flight(next(folder.glob("*.mcap"))).outputs[-1].status.phase == Phase.SECURED


FLIGHTS = (
    a_killed_vision_node_brings_the_kite_down_blind,
    a_killed_recorder_lands_the_kite_and_loses_under_a_second,
    a_full_disk_is_reported_and_disturbs_nothing,
    a_killed_controller_leaves_the_winch_node_to_take_the_kite_down,
    a_frozen_controller_does_not_take_the_kite_back_or_obey_stale_commands,
    a_killed_winch_node_is_relieved_by_the_spare,
    a_frozen_winch_node_is_killed_and_relieved_by_the_spare,
    a_vanished_port_is_found_again_and_the_kite_comes_down,
    garbage_on_the_serial_line_and_an_idle_client_disturb_nothing,
    ctrl_c_lands,
    a_second_ctrl_c_stops,
    a_killed_program_lands_its_kite_and_leaves_nothing_behind,
)


@pytest.fixture(scope="module")
def flown(request, tmp_path_factory):
    chosen = [
        item.callspec.params["flight"] for item in request.session.items if "flown" in item.fixturenames
    ]
    with Session(Rig(), tmp_path_factory.mktemp("compile"), Scenario()):  # once, and not in every flight
        pass
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        yield {flight: pool.submit(flight, tmp_path_factory.mktemp("flight")) for flight in chosen}


@pytest.mark.parametrize("flight", FLIGHTS, ids=lambda flight: flight.__name__)
def test_that(flight, flown):
    flown[flight].result()
