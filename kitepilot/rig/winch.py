"""The rig file's table for the ground box."""

from typing import Annotated, Literal

from msgspec import Meta

from kitepilot.rig.section import NonNegative, Point, Positive, Table

DriveId = Annotated[int, Meta(ge=1, le=126)]
Turn = Annotated[float, Meta(ge=5, le=500)]
OnTimeout = Literal["haul", "release", "hold", "damp", "brake"]

BEAD_MARGIN_M = TETHER_MARGIN_M = 0.05
HAUL_MARGIN_M = 0.05  # a drum that hauls by itself overshoots a little
FLAG_OUT_M = 1.4  # between one top line and the other three, at which a kite spills all its wind


class Fairleads(Table, frozen=True):
    top_left: Point = (0.0, -0.16, -0.09)
    top_right: Point = (0.0, 0.16, -0.09)
    bottom_left: Point = (0.0, -0.16, 0.09)
    bottom_right: Point = (0.0, 0.16, 0.09)

    def points(self) -> tuple[Point, Point, Point, Point]:
        return self.top_left, self.top_right, self.bottom_left, self.bottom_right


class Winch(Table, frozen=True):
    driver: Literal["sim", "external", "moteus"] = "sim"
    height_m: NonNegative = 0.4
    travel_m: Positive = 0.45
    max_speed_m_s: Positive = 2.5
    max_tension_n: Positive = 100.0
    fairleads_m: Fairleads = Fairleads()
    delay_s: NonNegative = 0.008  # from a set-point to the drum following it
    low_battery_v: Positive = 21.0
    max_temperature_c: Positive = 60.0  # a moteus weakens from 65 °C, and lets go at 75 °C

    port: str = "/dev/serial/by-id/*fdcanusb*"  # the adapter's serial port; * stands for any text
    drive_ids: tuple[DriveId, DriveId, DriveId, DriveId] = (1, 2, 3, 4)  # in the order of the lines
    mm_per_turn: tuple[Turn, Turn, Turn, Turn] = (40.0, 40.0, 40.0, 40.0)  # of line, on each drum
    force_scale: tuple[Positive, Positive, Positive, Positive] = (1.0, 1.0, 1.0, 1.0)  # true over reported
    friction_n: tuple[NonNegative, NonNegative, NonNegative, NonNegative] = (2.0, 2.0, 2.0, 2.0)  # dry
    drag_n_s_m: NonNegative = 0.6  # friction that grows with the line's speed
    drum_mass_kg: NonNegative = 1.4  # the inertia of rotor and drum, as the line feels it
    bead_m: Positive | None = None  # haul at which a homing bead meets its fairlead; None: travel_m + 0.05
    watchdog_s: Annotated[float, Meta(ge=0.03, le=0.25)] = 0.1  # of silence, before the drives act alone
    on_timeout: tuple[OnTimeout, OnTimeout, OnTimeout, OnTimeout] = ("haul", "release", "release", "release")
    release_m: Positive | None = None  # the most that a released line pays out; None: travel_m + 1.45

    def __post_init__(self) -> None:
        if len(set(self.drive_ids)) < len(self.drive_ids):
            raise ValueError("drive_ids must be four different numbers, one for each line")
        if self.home_m <= self.travel_m:
            raise ValueError(
                "bead_m must be more than travel_m, or the beads would hit the fairleads in flight"
            )
        if self.release_m and self.release_m < self.travel_m:
            raise ValueError("release_m cannot be less than travel_m; leave it out to have it chosen")

    @property
    def home_m(self) -> float:
        return self.bead_m or self.travel_m + BEAD_MARGIN_M

    def reach_m(self, line: int) -> float:
        """The furthest payout. Only a line that is rigged for release goes beyond the travel."""
        if self.on_timeout[line] != "release" or self.driver == "external":
            return self.travel_m
        return self.release_m or self.travel_m + TETHER_MARGIN_M + FLAG_OUT_M

    def tether_m(self, line: int) -> float:
        """With one top line's short and the others long, free drums flag the kite out too."""
        return self.reach_m(line) + TETHER_MARGIN_M

    def timeout_payout_m(self, line: int) -> float | None:
        """Where this drum goes by itself when its watchdog trips in flight, if it goes anywhere."""
        haul_m = max(self.travel_m - HAUL_MARGIN_M, 0.0)
        release_m = min(max(FLAG_OUT_M - haul_m, self.travel_m), self.reach_m(line))
        return {"haul": -haul_m, "release": release_m}.get(self.on_timeout[line])
