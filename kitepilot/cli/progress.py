"""A lock-step flight on the terminal: its events, a live line, and Ctrl-C."""

import math
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from kitepilot.messages import Action, Command, ControlOutputs
from kitepilot.runtime.flying import Watcher

REDRAW_S = 0.5  # of flight


@contextmanager
def watching() -> Iterator[Watcher]:
    """Ctrl-C lands, a second one stops, and a third leaves at once."""
    console, wishes, commands = Console(stderr=True, highlight=False), [Action.LAND, Action.STOP], []
    drawn_s = -math.inf if console.is_terminal else math.inf

    def interrupt(*_: object) -> None:
        if not wishes:
            raise KeyboardInterrupt
        commands.append(Command(f"keyboard-{len(wishes)}", wishes.pop(0)))

    def watch(outputs: ControlOutputs) -> list[Command]:
        nonlocal drawn_s
        status, estimate = outputs.status, outputs.estimate
        for event in outputs.events:
            console.print(Text(f"{event.t_s:6.1f} s  {event.text}", "red" if event.fault else ""))
        if estimate and status.t_s > drawn_s + REDRAW_S:
            drawn_s, (azimuth, elevation, roll) = status.t_s, map(math.degrees, estimate.pose)
            pose = f"azimuth {azimuth:z4.0f}°  elevation {elevation:z3.0f}°  roll {roll:z5.0f}°"
            live.update(Text(f"{status.t_s:6.1f} s  {pose}  pull {estimate.pull_n:z3.0f} N"), refresh=True)
        return [commands.pop()] if commands else []

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        starting = Text("Starting. The first run compiles, which takes a minute.")
        with Live(starting, console=console, auto_refresh=False, transient=True) as live:
            yield watch
    finally:
        signal.signal(signal.SIGINT, before)
