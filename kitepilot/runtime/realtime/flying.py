"""A whole mission in real time, with the operator at the terminal."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from kitepilot.errors import InputError
from kitepilot.rig import Rig
from kitepilot.routines.feasibility import check
from kitepilot.runtime.mission import Mission
from kitepilot.runtime.realtime.client import BusClient
from kitepilot.runtime.realtime.display import status_lines
from kitepilot.runtime.realtime.keyboard import has_terminal, keyboard
from kitepilot.runtime.realtime.keys import KEY_ID, Operator
from kitepilot.runtime.realtime.processes import CONTROL, WINCH
from kitepilot.runtime.realtime.session import Session
from kitepilot.runtime.remarks import Minutes
from kitepilot.sim.scenario import Scenario

POLL_S = 0.02
WARM_UP_WIND_M_S = 6.0
REDRAW_S = 0.2
GIVE_UP_S = 3.0  # of silence from a node without which the mission cannot go on


def run_realtime(
    rig: Rig,
    mission: Mission,
    out_dir: Path,
    *,
    scenario: Scenario | None = None,
    all_frames: bool = False,
    notes: dict[str, str] | None = None,
    patient: bool = True,
    watch: Callable[[Session], None] | None = None,
) -> Path:
    """Returns the log, and leaves `mission.outcome` set. Call it from the main thread.

    Without a scenario the rig is real, and nothing is armed until someone at the terminal says so.
    `watch` is called many times a second.
    """
    if scenario is None and not has_terminal():
        raise InputError(
            "a real rig is armed only from a terminal, where the stop key works. "
            "Run the command in one (over ssh, with -t), with nothing piped into it."
        )
    console = Console(stderr=True, highlight=False)
    console.print("Starting the nodes. The first run compiles, which takes a minute or two.")
    session = Session(rig, out_dir, scenario, all_frames=all_frames, notes=notes, patient=patient)
    if mission.routine:  # compiles the wind check now, which the mission makes while the kite hovers
        check(rig, mission.routine.track(0.0), WARM_UP_WIND_M_S, 0.0)
    operator = Operator(mission, confirms_itself=session.simulated)
    with (
        session,
        keyboard(session.address) as pressed,
        Live(console=console, auto_refresh=False, transient=True) as live,
    ):
        client = session.link()
        terminal, minutes = Terminal(client, operator, pressed, live), Minutes(mission, client.log)
        while mission.outcome is None:
            terminal.attend()
            minutes.keep(client.now_s())
            if watch:
                watch(session)
        session.dismiss()
        while (
            session.busy()
        ):  # the winch node may still be taking the kite down, and the stop key still works
            terminal.attend()
    mission.warnings += session.failures.values()
    return session.log_path


class Terminal:
    """Between the operator, the mission and the nodes."""

    def __init__(self, client: BusClient, operator: Operator, pressed: Callable[[], str], live: Live) -> None:
        self._client, self._operator, self._pressed, self._live = client, operator, pressed, live
        self._zero_s, self._drawn_s = client.now_s(), -math.inf
        self._heard_s = dict.fromkeys((CONTROL.name, WINCH.name), self._zero_s)

    def attend(self) -> None:
        client, operator, t_s = self._client, self._operator, self._client.now_s()
        commands = [command for outputs in client.steps() for command in operator.step(outputs)]
        commands += [command for key in self._pressed() for command in operator.press(key)]
        for command in commands:
            client.post(command)
        health = client.health()
        for name in self._heard_s:
            if health[name]:
                self._heard_s[name] = t_s
            elif t_s - self._heard_s[name] > GIVE_UP_S:
                operator.give_up(f"the {name} node died or froze")
        with suppress(OSError):  # the terminal may have gone, and the kite must still come down
            self._draw(t_s)
        time.sleep(POLL_S)

    def _draw(self, t_s: float) -> None:
        console = self._live.console
        for event in self._client.events():
            line = f"{max(0.0, event.t_s - self._zero_s):6.1f} s  {event.text}"
            console.print(Text(line, "red" if event.fault else ""))
        for answer in self._client.answers():
            if answer.refusal and answer.id.startswith(KEY_ID):
                console.print(Text(answer.refusal, "yellow"))
        if console.is_terminal and t_s - self._drawn_s >= REDRAW_S:
            self._drawn_s = t_s
            self._live.update(status_lines(self._client, self._operator.prompt), refresh=True)
