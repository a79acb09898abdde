"""The part of bench_realtime that kills (kill -9) or freezes (SIGSTOP) one node of a flying kite."""

import signal
import tempfile
import time
from itertools import product
from pathlib import Path

from kitepilot.messages import Action, Command, Phase
from kitepilot.rig import Rig
from kitepilot.runtime.realtime.client import new_id
from kitepilot.runtime.realtime.processes import STARTED
from kitepilot.runtime.realtime.session import Session
from kitepilot.sim.scenario import Scenario, with_changes
from tests.control.mishaps import ELEVATION_DEG, FAST_WINDS, RUN_UP_S, STATES, WINDS_M_S, eights
from tests.flights import aloft
from tests.runtime.realtime.trial import Trial

NODES = tuple(node.name for node in STARTED)
SIGNALS = {"kill": signal.SIGKILL, "stop": signal.SIGSTOP}
SETTLE_S, LONGEST_DESCENT_S = 1.5, 40.0


def add_fault_options(parser):
    add = parser.add_argument_group("faults").add_argument
    add("--faults", action="store_true", help="each node in each state and wind, killed and frozen by turns")
    add("--nodes", nargs="+", choices=NODES, default=NODES)
    add("--states", nargs="+", choices=STATES, default=STATES)
    add("--winds", nargs="+", type=float, default=WINDS_M_S, metavar="M_S")
    add("--signals", nargs="+", choices=SIGNALS, help="try each of these in every case, and not by turns")


def cases(args):
    """By turns, each node still meets both signals in every state.

    Losing the recorder or the spare ends in the same slow landing, so those two share the winds out.
    """
    for node, (row, state), (column, wind) in product(
        args.nodes, enumerate(args.states), enumerate(args.winds)
    ):
        if args.nodes is NODES and node == ("spare", "recorder")[column % 2]:
            continue
        for how in args.signals or [list(SIGNALS)[(row + column) % 2]]:
            yield node, how, state, wind


def get_flying(trial, state, wind_m_s):
    """The kite starts aloft, which saves the launch and the climb."""
    trial.insist(Action.ARM)
    trial.wait(SETTLE_S)
    if state == "fast":
        answer = trial.client.send(Command(new_id(), Action.FLY, eights(FAST_WINDS * wind_m_s)))
        assert not answer.refusal, answer.refusal
        trial.reach(Phase.ROUTINE, 15)
        trial.wait(RUN_UP_S / 2 + 47 / wind_m_s)  # to the middle of the first crossing
    assert trial.steps[-1].status.phase in (Phase.HOVER, Phase.ROUTINE) and not trial.alarms(), trial.events()


def suffer(node, how, state, wind_m_s, folder, patient):
    """The hardest touch, the most on a line and the time to come down."""
    start = aloft(wind_m_s, 0.0, ELEVATION_DEG, 180.0 * (state == "inverted"))
    scenario = with_changes(Scenario(start=start), [f"wind.speed_m_s={wind_m_s}"])
    with Session(Rig(), folder, scenario, patient=patient) as session, Trial(session.address) as trial:
        try:
            get_flying(trial, state, wind_m_s)
            session.processes[node].send_signal(SIGNALS[how])
            del trial.truths[:-1]
            trial.come_down(LONGEST_DESCENT_S)
        finally:
            for process in session.processes.values():  # a simulated kite needs no orderly end
                process.kill()
        return trial.impact_m_s(), trial.pull_n(), trial.truths[-1].t_s - trial.truths[0].t_s


def try_faults(args):
    """Returns the exit status."""
    began_s, failed = time.monotonic(), False
    print("node      signal  state     wind m/s  impact m/s  pull N  down in s")
    with tempfile.TemporaryDirectory() as scratch:
        for node, how, state, wind_m_s in cases(args):
            print(f"{node:9} {how:7} {state:9} {wind_m_s:8g}", end="", flush=True)
            try:
                impact_m_s, pull_n, down_s = suffer(node, how, state, wind_m_s, Path(scratch), args.patient)
                print(f"{impact_m_s:12.1f}{pull_n:8.0f}{down_s:11.1f}", flush=True)
            except AssertionError as error:
                failed = True
                print(f"  no result: {str(error).splitlines()[-1]}", flush=True)
    print(f"Simulated; took {time.monotonic() - began_s:.0f} s")
    return int(failed)
