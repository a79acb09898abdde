"""Everything that the stages say to each other. SI units and radians; no field is ever NaN.

Every `t_s` is the time at which the thing was true, on the flight's one clock.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Image = NDArray[np.uint8]
Three = tuple[float, float, float]
Four = tuple[float, float, float, float]

LINES = ("top_left", "top_right", "bottom_left", "bottom_right")
CONTROL_PERIOD_S = 0.01


class Pose(NamedTuple):
    """Of the leading edge's middle, seen from the box. Also holds rates and deviations of the three."""

    azimuth: float
    elevation: float
    roll: float


class Attitude(NamedTuple):
    """Of the sails, relative to the line and in the kite's own roll. Zero is square to the line.

    Positive yaw pushes the kite towards its right tip, positive pitch towards its leading edge.
    """

    yaw: float
    pitch_left: float
    pitch_right: float


class Handles(NamedTuple):
    """RevSim's handles, in earth axes. The bias lets all four lines out, in metres."""

    roll: float
    yaw: float
    pitch_left: float
    pitch_right: float
    bias_m: float


class Frame(NamedTuple):
    t_s: float  # middle of the exposure
    image: Image  # BGR


class Sighting(Struct, frozen=True):
    """What vision made of one frame."""

    t_s: float
    pose: Pose | None = None  # None: not seen. Roll is within ±π.
    deviation: Pose = Pose(0.0, 0.0, 0.0)  # one sigma of the frame-to-frame noise
    outline_px: tuple[tuple[float, float], ...] = ()


class Setpoint(Struct, frozen=True):
    """Payouts for `t_s`, which move on at their speeds until the next set-point."""

    t_s: float
    payout_m: Four
    speed_m_s: Four = (0.0, 0.0, 0.0, 0.0)
    # What the winch node needs to know if this is the last it ever hears.
    airborne: bool = False
    pose: Pose = Pose(0.0, 0.0, 0.0)
    square_payout_m: Four = (0.0, 0.0, 0.0, 0.0)  # would hold the sails square to the line
    stop: bool = False  # the controller gives up: take the kite down blind
    sighting_t_s: float | None = None  # the newest frame behind it, to measure latency


class WinchReading(Struct, frozen=True):
    t_s: float
    payout_m: Four
    tension_n: Four
    battery_v: float | None = None
    temperature_c: float | None = None  # of the hottest drive
    faults: tuple[str, str, str, str] = ("", "", "", "")  # per drive, in words; empty while it obeys
    link_ok: bool = True  # False: the drives did not answer, and the values are the last known
    blind: bool = False  # the winch node has taken over, and ignores steering


class Estimate(Struct, frozen=True):
    """The filter's belief. It is also vision's hint of where to look and what shape to expect."""

    t_s: float
    pose: Pose  # roll is not wrapped, and so counts twists
    rate: Pose
    deviation: Pose
    attitude: Attitude
    range_m: float  # origin to the leading edge's middle
    wind_m_s: Three  # at the kite, in earth axes
    mean_wind_m_s: float  # smoothed, and scaled to 10 m above the ground
    mean_wind_azimuth: float  # where it blows to
    pull_n: float
    trim: Attitude  # what the sails really do, less what the payouts say
    unseen_s: float  # since the exposure of the last sighting that was believed
    innovation: float | None = None  # this step's, squared and normalised: near 1 in a healthy filter
    rejected: bool = False  # this step's sighting failed the gate


class Section(Struct, frozen=True):
    """A named stretch of a track: one figure, for the judge."""

    name: str
    start_s: float
    end_s: float


class Track(Struct, frozen=True):
    """Poses to be flown on time, as columns. Time starts at zero; roll is not wrapped."""

    name: str
    t_s: list[float]
    azimuth: list[float]
    elevation: list[float]
    roll: list[float]
    grounded: list[tuple[float, float]] = []  # from and to when the kite is meant to touch the ground
    sections: list[Section] = []

    def poses(self) -> Floats:
        return np.column_stack([self.azimuth, self.elevation, self.roll])


class Action(StrEnum):
    ARM = "arm"
    TUG = "tug"  # lift the parked kite's weight for a moment, without leaving the ground
    LAUNCH = "launch"
    FLY = "fly"
    HOLD = "hold"
    LAND = "land"
    STOP = "stop"
    CONFIRM_TWISTS = "confirm_twists"  # after a crash or a stop: the kite is set up again


class Command(Struct, frozen=True):
    """An operator's wish. Each is answered by an `Answer` with the same `id`."""

    id: str
    action: Action
    track: Track | None = None  # for FLY
    twists: int = 0  # for CONFIRM_TWISTS: whole clockwise turns in the lines
    height_m: float | None = None  # for LAUNCH: where to hover
    gentle: bool = False  # for LAUNCH: reduced limits until the landing


class Answer(Struct, frozen=True):
    id: str
    refusal: str = ""  # empty: accepted


class Level(StrEnum):
    HANDLES = "handles"
    STABILISED = "stabilised"  # handles, rolled by the stability-angle autopilot
    RATES = "rates"
    POINT = "point"


class Stick(Struct, frozen=True):
    """A hand pilot's input, repeated several times a second. Only the newest counts.

    The first one of a level, while hovering or flying, takes over; HOLD or silence hands back.
    """

    t_s: float
    level: Level
    handles: Handles = Handles(0.0, 0.0, 0.0, 0.0, 0.0)  # movement since taking over
    deflection: Three = (0.0, 0.0, 0.0)  # right, up, clockwise; each within ±1
    point: Pose | None = None


class Phase(StrEnum):
    SEARCHING = "searching"  # the kite has not been found yet
    PARKED = "parked"
    LAUNCH = "launch"
    HOVER = "hover"
    APPROACH = "approach"  # on the way to a track's first row
    ROUTINE = "routine"
    MANUAL = "manual"
    LANDING = "landing"
    SECURED = "secured"
    STOPPED = "stopped"  # the winch node has the kite
    CRASHED = "crashed"


class Event(Struct, frozen=True):
    t_s: float
    kind: str  # a phase, or a row of the fail-safe table
    text: str
    fault: bool = False


class Status(Struct, frozen=True):
    t_s: float
    phase: Phase
    armed: bool = False
    target: Pose | None = None
    routine: str = ""
    routine_t_s: float | None = None
    level: Level | None = None
    handles: Handles | None = None
    stability_angle: float = 0.0
    alarms: tuple[str, ...] = ()  # rows of the fail-safe table now in force
    descending: bool = False  # stopped, and the kite may still be in the air


class ControlInputs(Struct, frozen=True):
    """All that one control step consumes. Replay feeds exactly these."""

    t_s: float
    winch: WinchReading
    sightings: tuple[Sighting, ...] = ()
    commands: tuple[Command, ...] = ()
    stick: Stick | None = None
    alarms: tuple[str, ...] = ()  # what only the shell can see: "node_dead", "disk_full", "operator_gone"


class ControlOutputs(Struct, frozen=True):
    status: Status
    estimate: Estimate | None = None  # None until the kite is found
    setpoint: Setpoint | None = None  # None until armed
    answers: tuple[Answer, ...] = ()
    events: tuple[Event, ...] = ()


class Truth(Struct, frozen=True):
    """A simulator's own state, for scoring. Flight code never sees it."""

    t_s: float
    pose: Pose
    tension_n: Four
    wind_m_s: Three
    on_ground: bool
    impact_m_s: float  # fastest touch of the ground since the last one of these


class Remarks(Struct, frozen=True):
    """All that the mission has had to say so far, which no control step knows."""

    t_s: float = 0.0
    reason: str = ""  # why it was not flown as planned
    refused: bool = False  # by the wind check
    warnings: tuple[str, ...] = ()
