"""The one table of topics. Each has a socket of its own, so that keeping the newest works per topic."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from kitepilot.logs.clips import Clip
from kitepilot.messages import (
    Command,
    ControlInputs,
    ControlOutputs,
    Estimate,
    Event,
    Remarks,
    Setpoint,
    Sighting,
    Stick,
    Truth,
    WinchReading,
)

Message = TypeVar("Message")


class Health(Struct, frozen=True):
    """Sent by a node's own loop once it is ready, so that silence means dead or frozen."""

    t_s: float
    alarm: str = ""  # for the fail-safe table


class Request(Struct, frozen=True):
    t_s: float  # when it was sent: a launch that was held up must not happen later by surprise
    command: Command


class Step(Struct, frozen=True):
    inputs: ControlInputs
    outputs: ControlOutputs


class Journal(Struct, frozen=True):
    """The latest events, repeated, so that a late or slow listener misses none."""

    count: int  # of all events so far
    events: tuple[Event, ...]


class Preview(Struct, frozen=True):
    sighting: Sighting
    jpeg: bytes  # the whole frame, so the sighting's pixels apply


class Stamp(Struct, frozen=True):
    """When a frame passed some point, on `time.monotonic`."""

    frame_t_s: float
    wall_s: float


class PortFault(Struct, frozen=True):
    """Befalls a simulated field's serial cable."""

    kind: Literal["noise", "unplugged"]
    duration_s: float


class Delivery(Enum):
    BROADCAST = auto()  # from one writer to whoever listens; none of them can slow it
    QUEUE = auto()  # from any writer to one reader, even one that connects later
    REQUEST = auto()  # as QUEUE, and each is answered


@dataclass(frozen=True)
class Topic(Generic[Message]):
    name: str
    kind: type[Message]
    delivery: Delivery = Delivery.BROADCAST
    backlog: int = 100  # messages that wait for a slow reader, at each end; more are dropped


SIGHTINGS = Topic("sightings", Sighting)  # vision to control
HINTS = Topic("hints", Estimate)  # control to vision
SETPOINTS = Topic("setpoints", Setpoint, backlog=10)  # control to winch
READINGS = Topic("readings", WinchReading)  # winch to control

COMMANDS = Topic("commands", Request, Delivery.REQUEST)  # operators to control
STOPS = Topic("stops", Request, Delivery.REQUEST)  # operators to winch
STICKS = Topic("sticks", Stick, Delivery.QUEUE)  # operators to control
OUTPUTS = Topic("outputs", ControlOutputs, backlog=3000)  # control to operators
EVENTS = Topic("events", Journal)  # control to operators
PREVIEWS = Topic("previews", Preview, backlog=2)  # vision to operators, while any listens

STEPS = Topic("steps", Step, Delivery.QUEUE, backlog=6000)  # control to recorder
CLIPS = Topic("clips", Clip, Delivery.QUEUE, backlog=40)  # vision to recorder
REMARKS = Topic("remarks", Remarks, Delivery.QUEUE)  # the mission to recorder
TRUTHS = Topic("truths", Truth, backlog=3000)  # simulated field to recorder and operators
PORT_FAULTS = Topic("port-faults", PortFault, Delivery.QUEUE)  # a test to the simulated field

ARRIVALS = Topic("arrivals", Stamp, backlog=1000)  # a simulated frame left the camera
WRITES = Topic("writes", Stamp, backlog=1000)  # the first set-point made from it went to the drives


def health_of(node: str) -> Topic[Health]:
    return Topic(f"health-{node}", Health, backlog=10)
