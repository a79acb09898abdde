"""Starts the nodes, waits until they are ready, and sees that they all end."""

import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from msgspec.structs import replace

from kitepilot.errors import DeviceError, InputError
from kitepilot.files.claims import unless_empty
from kitepilot.logs.recorder import new_log_path
from kitepilot.messages import Action, Command
from kitepilot.rig import Rig
from kitepilot.runtime.dry_run import simulated_lens
from kitepilot.runtime.realtime.bus import Bus
from kitepilot.runtime.realtime.client import BusClient, new_id
from kitepilot.runtime.realtime.clock import create_simulated_clock, open_clock
from kitepilot.runtime.realtime.health import BEAT_PERIOD_S, Heart
from kitepilot.runtime.realtime.plan import Plan, occupy, write_plan
from kitepilot.runtime.realtime.processes import (
    CONTROL,
    FIELD,
    OPERATOR,
    REFUSED_DEVICE,
    REFUSED_INPUT,
    SPARE,
    STARTED,
    VISION,
    WINCH,
)
from kitepilot.runtime.threads import ONE_THREAD
from kitepilot.sim.scenario import Scenario
from kitepilot.vision.lens_file import lens_of, lens_text

START_TIMEOUT_S = 900.0  # a first start compiles everything, on what may be a small computer
# For the others to end once the winch node has: on the flight's clock, which load may slow, and at most.
LAST_WORDS_S, LONGEST_WAIT_S = 20.0, 180.0
STAKE = "Stake the lines before you cut the power or walk out: free drums can launch a parked kite."
LONGEST_PARENT = 60  # bytes of the folder's own path, since a socket's may have only 103
TAKE_OVER_S = 3.0  # for the spare node, once the winch node is silent
CONNECT_S = 2.0  # for a new client to hear the nodes, if they are all alive
POLL_S = 0.02


class Session:
    """With a scenario the field is simulated. Leaving the `with` block lands a flying kite first."""

    def __init__(
        self,
        rig: Rig,
        out_dir: Path,
        scenario: Scenario | None = None,
        *,
        all_frames: bool = False,
        notes: dict[str, str] | None = None,
        patient: bool = True,
    ) -> None:
        if scenario is None and {rig.camera.driver, rig.winch.driver} & {"sim", "external"}:
            raise InputError(
                f'camera.driver is "{rig.camera.driver}" and winch.driver is "{rig.winch.driver}", '
                "but a real flight needs real ones. For a dry run use `kitepilot sim --realtime`."
            )
        self._out_dir = out_dir.resolve()
        self.log_path = Path()  # once started
        self.simulated = scenario is not None
        self.address = ""  # for `BusClient`, once started
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.failures: dict[str, str] = {}  # after closing: why each node that failed did so
        lens = lens_text(simulated_lens(rig) if scenario else lens_of(rig))
        self._plan = Plan(rig, lens, "", scenario, all_frames, notes or {}, patient)
        self._undo, self._driven_s = ExitStack(), -math.inf
        self._silent: set[str] = set()  # not waited for at the end

    def __enter__(self) -> Self:
        with ExitStack() as self._undo:
            self._start()
            self._await_ready()
            self._undo = self._undo.pop_all()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        with self._undo:
            self._see_kite_down()
        if not self.simulated:
            with suppress(OSError):  # the terminal may have gone
                print(STAKE, file=sys.stderr)

    def link(self) -> BusClient:
        """A new client, which closes with the session. It has heard from each node that is running."""
        client, deadline_s = self._undo.enter_context(BusClient(self.address)), time.monotonic() + CONNECT_S
        while not _hears_all(client) and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
        return client

    def dismiss(self) -> None:
        """The nodes land the kite if it is flying, and then end."""
        for process in self.processes.values():
            assert process.stdin
            process.stdin.close()

    def busy(self) -> bool:
        """Whether any node that can move the kite is still running."""
        health = self._client.health()
        ended = {name for name, process in self.processes.items() if process.poll() is not None}
        controlling = health[CONTROL.name] and CONTROL.name not in ended
        if health[WINCH.name] or controlling:
            self._driven_s = self._client.now_s()
        driving = (
            not ended >= {WINCH.name, SPARE.name} and self._client.now_s() < self._driven_s + TAKE_OVER_S
        )
        if controlling or driving:
            self._silent = self._client.silent()
            return True
        return False

    def _start(self) -> None:
        self.log_path = self._undo.enter_context(unless_empty(new_log_path(self._out_dir)))
        parent = "/tmp" if len(os.fsencode(tempfile.gettempdir())) > LONGEST_PARENT else None
        self.address = tempfile.mkdtemp(prefix="kitepilot-", dir=parent)  # only this user may enter it
        folder = Path(self.address)
        write_plan(folder, replace(self._plan, log_path=str(self.log_path)))
        self._undo.enter_context(occupy(folder))
        if self.simulated:
            create_simulated_clock(folder)
        closed = threading.Event()
        heartbeat = threading.Thread(target=_beat, args=(folder, closed), daemon=True)
        heartbeat.start()
        self._undo.callback(heartbeat.join)
        self._undo.callback(closed.set)
        self._undo.callback(self._end_processes)
        for node in (*STARTED, FIELD) if self.simulated else STARTED:
            with (folder / f"{node.name}.txt").open("wb") as output:
                self.processes[node.name] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "kitepilot.runtime.realtime", node.name, self.address],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    env=os.environ | ONE_THREAD,
                    process_group=0,  # Ctrl-C and Ctrl-Z are for the operator's program alone
                )

    def _await_ready(self) -> None:
        """Control takes its first step only when it and every other node can hear each other."""
        deadline_s = time.monotonic() + START_TIMEOUT_S
        self._client = client = self._undo.enter_context(BusClient(self.address))
        try:
            while not _hears_all(client):
                for name, process in self.processes.items():
                    if process.poll() is not None:
                        raise (InputError if process.returncode == REFUSED_INPUT else DeviceError)(
                            self._why(name)
                        )
                if time.monotonic() > deadline_s:
                    raise DeviceError(f"not ready after {START_TIMEOUT_S:.0f} s. Run `kitepilot check`.")
                time.sleep(POLL_S)
        except BaseException:
            # Nothing is armed yet, and those still compiling would be slow to hear their dismissal.
            self._silent = {node.name for node in (VISION, CONTROL, SPARE, FIELD)}
            raise

    def _see_kite_down(self) -> None:
        """Ctrl-C meanwhile stops the kite, but does not leave."""
        self.dismiss()
        while True:
            try:
                while self.busy():
                    time.sleep(POLL_S)
                return
            except KeyboardInterrupt:
                self._client.post(Command(new_id(), Action.STOP))

    def _end_processes(self) -> None:
        self.dismiss()
        now_s = open_clock(Path(self.address))
        deadline_s, latest_s = now_s() + LAST_WORDS_S, time.monotonic() + LONGEST_WAIT_S
        awaited = [process for name, process in self.processes.items() if name not in self._silent]
        with suppress(KeyboardInterrupt):
            while now_s() < deadline_s and time.monotonic() < latest_s:
                if all(process.poll() is not None for process in awaited):
                    break
                time.sleep(POLL_S)
        for name, process in self.processes.items():
            if process.poll() is None:
                process.kill()
                process.wait()
                self.failures[name] = f"the {name} node did not respond, and was killed"
            if process.returncode:
                self.failures.setdefault(name, self._why(name))

    def _why(self, name: str) -> str:
        status = self.processes[name].returncode
        said = (Path(self.address) / f"{name}.txt").read_text("utf-8", "replace").strip()
        if status in (REFUSED_INPUT, REFUSED_DEVICE):
            return said.rpartition("\0")[2]
        if status < 0:
            return f"the {name} node was ended by signal {-status}"
        return f"the {name} node failed, which is a fault in kitepilot. Please report this:\n{said}"


def _hears_all(client: BusClient) -> bool:
    return bool(client.outputs() and client.reading()) and all(client.health().values())


def _beat(folder: Path, closed: threading.Event) -> None:
    now_s = open_clock(folder, OPERATOR)
    with closing(Bus(folder)) as bus:
        heart = Heart(bus, OPERATOR)
        while not closed.wait(BEAT_PERIOD_S):
            heart.beat(now_s())
