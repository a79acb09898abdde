"""The fail-safe table: flags in, the most severe response out. docs/failsafes.md shows the same rows."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum
from typing import NamedTuple

from kitepilot.messages import Event

PATIENCE_S = 20.0  # a hover that a row has forced for this long ends in a landing


class Response(IntEnum):
    """From the mildest to the most severe."""

    CARRY_ON = 0
    TAKE_OVER = 1  # from the hand pilot, for a moment
    HOVER = 2
    UNWIND = 3
    FLY_TO_EDGE = 4
    LAND = 5
    REST = 6  # it is on the ground and unharmed: press it down
    LAND_ON_ONE_SAIL = 7
    DESCEND_BLIND = 8
    STOP_PULLING = 9


class Clears(StrEnum):
    AT_ONCE = "with its cause"
    WHEN_DOWN = "on the ground, once its cause has gone"
    WHEN_SET_UP = "when the operator confirms the twists"


class Row(NamedTuple):
    """The three limits are aims, and docs/failsafes.md says which are missed. Flight code reads none."""

    response: Response
    clears: Clears
    impact_m_s: float  # 0: it does not touch the ground
    pull_share: float  # on any line, of winch.max_tension_n
    travel_share: float  # of winch.travel_m; above 1 the kite is flagged out, or a drum is at its tether


TABLE = {
    "kite_unseen": Row(Response.CARRY_ON, Clears.AT_ONCE, 0, 1.0, 1.0),
    "disk_full": Row(Response.CARRY_ON, Clears.AT_ONCE, 0, 1.0, 1.0),
    "keep_out": Row(Response.TAKE_OVER, Clears.AT_ONCE, 0, 1.0, 1.0),
    "operator_gone": Row(Response.HOVER, Clears.AT_ONCE, 2, 1.0, 1.0),
    "off_track": Row(Response.HOVER, Clears.AT_ONCE, 2, 1.0, 1.0),
    "too_many_twists": Row(Response.UNWIND, Clears.AT_ONCE, 0, 1.0, 1.0),
    "too_much_pull": Row(Response.FLY_TO_EDGE, Clears.AT_ONCE, 2, 2.0, 1.2),
    "too_little_wind": Row(Response.LAND, Clears.WHEN_DOWN, 2, 1.0, 1.0),
    "wind_out_of_sector": Row(Response.LAND, Clears.WHEN_DOWN, 2, 1.0, 1.0),
    "low_battery": Row(Response.LAND, Clears.WHEN_DOWN, 2, 1.0, 1.0),
    "too_hot": Row(Response.LAND, Clears.WHEN_DOWN, 2, 1.0, 1.0),
    "node_dead": Row(Response.LAND, Clears.WHEN_DOWN, 2, 1.0, 1.0),
    "cannot_hover": Row(Response.LAND, Clears.WHEN_DOWN, 2, 1.0, 1.0),
    "line_snagged": Row(Response.LAND, Clears.WHEN_SET_UP, 2, 2.0, 1.0),
    "launch_failed": Row(Response.REST, Clears.AT_ONCE, 2, 1.0, 1.0),
    "touched_down": Row(Response.REST, Clears.AT_ONCE, 2, 1.0, 1.0),
    "brake_line_broken": Row(Response.LAND_ON_ONE_SAIL, Clears.WHEN_SET_UP, 2, 2.0, 1.0),
    "top_line_broken": Row(Response.LAND_ON_ONE_SAIL, Clears.WHEN_SET_UP, 2, 1.0, 1.0),
    "kite_lost": Row(Response.DESCEND_BLIND, Clears.WHEN_DOWN, 6, 2.0, 1.0),
    "camera_dead": Row(Response.DESCEND_BLIND, Clears.WHEN_DOWN, 6, 2.0, 1.0),
    "link_lost": Row(Response.DESCEND_BLIND, Clears.WHEN_DOWN, 6, 2.0, 2.6),
    "drive_fault": Row(Response.DESCEND_BLIND, Clears.WHEN_DOWN, 6, 2.0, 4.6),
    "no_ground": Row(Response.DESCEND_BLIND, Clears.WHEN_SET_UP, 6, 2.0, 1.0),
    "crash": Row(Response.STOP_PULLING, Clears.WHEN_SET_UP, 0, 1.0, 1.0),
    "kite_flat": Row(Response.STOP_PULLING, Clears.WHEN_SET_UP, 0, 1.0, 1.0),
    "tip_wrapped": Row(Response.STOP_PULLING, Clears.WHEN_SET_UP, 0, 2.0, 1.0),
}
Flags = dict[str, str]  # a row's name, and what to tell the operator


class Alarms:
    """The rows in force."""

    def __init__(self) -> None:
        self.active: Flags = {}
        self.response, self.cause = Response.CARRY_ON, ""  # the most severe, and its row's words
        self._since_s: dict[str, float] = {}

    def step(self, t_s: float, flags: Mapping[str, str], flying: bool) -> list[Event]:
        """Returns an event for each row that came into force or cleared."""
        events = []
        for name in self.active.keys() - flags.keys():
            clears = TABLE[name].clears
            if clears == Clears.AT_ONCE or (clears == Clears.WHEN_DOWN and not flying):
                del self.active[name]
                events.append(Event(t_s, name, f"{name.replace('_', ' ')}: cleared"))
        events.sort(key=lambda event: event.kind)  # a set's order would not replay
        for name, text in flags.items():
            if name not in self.active:
                self._since_s[name] = t_s
                events.append(Event(t_s, name, text, fault=TABLE[name].response > Response.TAKE_OVER))
            self.active[name] = text
        self.response, self.cause = max(
            ((self._response(name, t_s), text) for name, text in self.active.items()),
            default=(Response.CARRY_ON, ""),
        )
        return events

    def reset(self) -> None:
        """The kite is set up again. A cause that remains raises its row anew."""
        self.active, self.response, self.cause = {}, Response.CARRY_ON, ""

    def _response(self, name: str, t_s: float) -> Response:
        response = TABLE[name].response
        tired = response >= Response.HOVER and t_s - self._since_s[name] > PATIENCE_S
        return max(response, Response.LAND) if tired else response
