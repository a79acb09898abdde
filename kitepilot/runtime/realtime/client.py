"""How an operator's program watches and commands a running session, from any process of the same user."""

from pathlib import Path
from types import TracebackType
from typing import Self
from uuid import uuid4

import msgspec

from kitepilot.logs.format import encode
from kitepilot.messages import (
    Action,
    Answer,
    Command,
    ControlOutputs,
    Event,
    Remarks,
    Sighting,
    Stick,
    Truth,
    WinchReading,
)
from kitepilot.runtime.realtime import topics
from kitepilot.runtime.realtime.bus import Bus, Reader, wait_until
from kitepilot.runtime.realtime.clock import open_clock
from kitepilot.runtime.realtime.health import Pulse
from kitepilot.runtime.realtime.processes import FLIGHT_NODES
from kitepilot.runtime.realtime.topics import Preview, Request

ANSWER_TIMEOUT_S = 2.0  # on the flight's clock, and longer than control lets a command wait


class BusClient:
    """For one thread. Only `send` and `stop` wait, and a client that is slow slows nobody else.

    The readers give the newest message, which is None only until the first has come.
    """

    def __init__(self, address: str | Path) -> None:
        self.now_s = open_clock(Path(address))
        self._bus = bus = Bus(Path(address))
        self._outputs = bus.reader(topics.OUTPUTS, newest_only=True)
        self._readings = bus.reader(topics.READINGS, newest_only=True)
        self._sightings = bus.reader(topics.SIGHTINGS, newest_only=True)
        self._truths = bus.reader(topics.TRUTHS, newest_only=True)
        self._journal = bus.reader(topics.EVENTS, newest_only=True)
        self._previews: Reader[Preview] | None = None
        self._steps: Reader[ControlOutputs] | None = None
        self._pulses = {node.name: Pulse(bus, node) for node in FLIGHT_NODES}
        self._sticks = bus.writer(topics.STICKS)
        self._remarks = bus.writer(topics.REMARKS)
        self._commands, self._answers = bus.asker(topics.COMMANDS)
        self._stops, self._stop_answers = bus.asker(topics.STOPS)
        self._unclaimed: list[Answer] = []
        self._event_count = 0

    def outputs(self) -> ControlOutputs | None:
        """Steps are skipped, so use `events` and `answers` rather than the fields of those names."""
        return self._outputs.newest()

    def steps(self) -> list[ControlOutputs]:
        """Every step's outputs since the last call, for a client that keeps up. The first call subscribes."""
        self._steps = self._steps or self._bus.reader(topics.OUTPUTS)
        return list(self._steps.unread())

    def reading(self) -> WinchReading | None:
        return self._readings.newest()

    def sighting(self) -> Sighting | None:
        return self._sightings.newest()

    def truth(self) -> Truth | None:
        return self._truths.newest()

    def preview(self) -> Preview | None:
        """Vision compresses ten frames a second from the first call until this client closes."""
        self._previews = self._previews or self._bus.reader(topics.PREVIEWS, newest_only=True)
        return self._previews.newest()

    def health(self) -> dict[str, bool]:
        """Whether each node is running."""
        t_s = self.now_s()
        return {name: pulse.alive(t_s) for name, pulse in self._pulses.items()}

    def silent(self) -> set[str]:
        """The nodes that have died or frozen, as against those that have taken their leave."""
        return {name for name, alive in self.health().items() if not (alive or self._pulses[name].left())}

    def events(self) -> list[Event]:
        """Those since the last call; at first, the latest from before this client connected too."""
        journal = self._journal.newest()
        if journal is None or journal.count == self._event_count:
            return []
        fresh, self._event_count = journal.count - self._event_count, journal.count
        return list(journal.events[-fresh:])

    def post(self, command: Command) -> None:
        """As `send`, but the answer comes from `answers`. A stop goes straight to the winch node as well."""
        request = Request(self.now_s(), command)
        if command.action is Action.STOP:
            self._stops.send(request)
        self._commands.send(request)

    def answers(self) -> list[Answer]:
        answers, self._unclaimed = [*self._unclaimed, *self._answers.unread()], []
        return answers

    def send(self, command: Command) -> Answer:
        """Ids must differ between clients: `new_id` makes one."""
        self.post(command)
        if command.action is Action.STOP:
            silence = "the winch node did not answer: press the stop button"
            return self._await(self._stop_answers, command.id, silence)
        return self._await(self._answers, command.id, "the control node did not answer")

    def stop(self) -> Answer:
        """Needs neither the controller nor the camera."""
        return self.send(Command(new_id(), Action.STOP))

    def stick(self, stick: Stick) -> None:
        """Stamps it with the flight's time. A malformed one, or a NaN, raises `ValueError`."""
        stamped = msgspec.structs.replace(stick, t_s=self.now_s())
        self._sticks.send(msgspec.json.decode(encode(stamped), type=Stick))

    def log(self, remarks: Remarks) -> None:
        self._remarks.send(remarks)

    def close(self) -> None:
        self._bus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self.close()

    def _await(self, answers: Reader[Answer], command_id: str, silence: str) -> Answer:
        deadline_s = self.now_s() + ANSWER_TIMEOUT_S
        while wait_until(self.now_s, deadline_s, answers):
            for answer in answers.unread():
                if answer.id in (command_id, ""):
                    return answer
                if answers is self._answers:
                    self._unclaimed.append(answer)
        return Answer(command_id, silence)


def new_id() -> str:
    return uuid4().hex[:12]
