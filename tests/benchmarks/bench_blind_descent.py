"""How hard a simulated kite comes down when nobody steers it.

Usage: python -m tests.benchmarks.bench_blind_descent [descent|scatter|kites|fixed|lost|watchdog|parked]...
"""

import itertools
import sys

import numpy as np
from msgspec.structs import replace

from kitepilot.control.winch_guard import WinchGuard
from kitepilot.messages import LINES
from kitepilot.rig import Rig
from kitepilot.rig.kite import Bridle, Lines
from kitepilot.sim.faults import Fault
from kitepilot.sim.field import SimulatedField
from kitepilot.sim.scenario import Drives, Sail, Scenario, Wind
from tests.control.stopping import (
    FLIGHTS,
    HIGH_DEG,
    LAST_HEARD_S,
    LOW_DEG,
    WINDS_M_S,
    FixedLines,
    Outcome,
    abandon,
    field_for,
    flying,
    parked,
)

RIG = Rig()
OUT, IN = RIG.winch.travel_m, -RIG.winch.travel_m
AZIMUTHS_DEG = (10.0, -30.0, 0.0, 20.0)
# A fast dive from 3.5 m meets the ground before anything can act; `descent` shows it apart.
STATES = [
    state for state in itertools.product(FLIGHTS, (LOW_DEG, HIGH_DEG)) if state != ("fast down", LOW_DEG)
]
WATCHDOGS = {
    "flag out": RIG.winch.on_timeout,
    "hold all": ("hold",) * 4,
    "damp all": ("damp",) * 4,
    "hold one top": ("hold", "release", "release", "release"),
    "haul the tops": ("haul", "haul", "release", "release"),
    "haul the brakes": ("release", "release", "haul", "haul"),
}
TETHERS_M = {"one top short": None, "equal": (0.5,) * 4, "short tops": (0.5, 0.5, 1.95, 1.95)}


def summary(wind, runs):
    got = Outcome(*np.array(runs).T)
    landed = got.impact_m_s[np.isfinite(got.down_s)]
    return (
        f"{wind:2.0f} m/s: impact {np.median(landed):4.1f} median {landed.max():4.1f} worst,"
        f" over 6: {(landed > 6).sum():2}/{len(runs)}, not down {(got.rise_m > 0.5).sum():2},"
        f" dragged {(got.dragged_m > 2).sum():2}, pull {got.pull_n.max():3.0f} N"
    )


def show(name, make_guard, rig=RIG, states=STATES, places=1, **tables):
    cells = []
    for wind in WINDS_M_S:
        runs = []
        for (flight, elevation), (seed, azimuth) in itertools.product(
            states, enumerate(AZIMUTHS_DEG[:places])
        ):
            field = field_for(rig, flying(rig, flight, elevation, wind, azimuth), wind, seed + 11, **tables)
            runs.append(abandon(rig, field, make_guard(rig), longest_s=15.0))
        cells.append(summary(wind, runs))
    print(f"{name:24}", " | ".join(cells), flush=True)


def descent():
    for state in [*STATES, ("fast down", LOW_DEG)]:
        show(f"{state[0]} at {state[1]:.0f}°", WinchGuard, states=[state], places=4)


def scatter():
    """Flights that the descent was not tuned on."""
    rng = np.random.default_rng(99)
    for wind, count in zip(WINDS_M_S, (50, 100), strict=True):
        runs = []
        for index, flight in zip(range(count), itertools.cycle(FLIGHTS)):
            elevation = rng.uniform(20 if flight == "fast down" else LOW_DEG, 45)
            start = flying(RIG, flight, elevation, wind, rng.uniform(-35, 35))
            scenario = Scenario(seed=500 + index, start=start, wind=Wind(wind, rng.uniform(-15, 15)))
            runs.append(abandon(RIG, SimulatedField(RIG, scenario), WinchGuard(RIG)))
        print(summary(wind, runs))


def kites():
    bridle, lines = Bridle(top_standoff_m=0.15, bottom_standoff_m=0.12), Lines(leaders_m=(0.1, 0.1, 0.0, 0.0))
    show("bridled", WinchGuard, Rig(bridle=bridle, lines=lines))
    show("15 m lines", WinchGuard, Rig(lines=Lines(length_m=15.0)))
    show("30 % weak, heavy", WinchGuard, sail=Sail(force_scale=0.7, mass_scale=1.2))
    show("30 % strong, sleek", WinchGuard, sail=Sail(force_scale=1.3, drag_scale=0.7))
    show("lopsided by 3 %", WinchGuard, sail=Sail(imbalance=0.03))
    show("50 ms late", WinchGuard, drives=Drives(extra_delay_s=0.05))
    show("50 % more friction", WinchGuard, drives=Drives(friction_scale=1.5))


def fixed():
    settings = {
        "lines held": "payout_m",
        "square": "square_payout_m",
        "full brake": (OUT, OUT, IN, IN),
        "brakes let out": (IN, IN, OUT, OUT),
        "one top line": (IN, OUT, OUT, OUT),
        "spin": (-0.2, 0.2, 0.2, -0.2),
    }
    for name, setting in settings.items():
        show(name, lambda rig, setting=setting: FixedLines(setting))
    show("parachute", WinchGuard)


def lost():
    for kind, line in itertools.product(("line_break", "drive_fault"), LINES):
        faults = (Fault(kind, line=line),)
        show(f"{kind} {line}", WinchGuard, faults=faults)
        if line.endswith("left"):
            show("  lines held", lambda rig: FixedLines("payout_m"), faults=faults)


def last_layers():
    for name, modes in WATCHDOGS.items():
        rig = replace(RIG, winch=replace(RIG.winch, on_timeout=modes))
        yield f"watchdog, {name}", rig, {"faults": (Fault("link_lost", LAST_HEARD_S),)}
    for name, tethers_m in TETHERS_M.items():
        yield (
            f"no power, {name}",
            RIG,
            {"faults": (Fault("power_lost"),), "drives": Drives(tethers_m=tethers_m)},
        )


def watchdog():
    for name, rig, tables in last_layers():
        show(name, lambda rig: None, rig, places=2, **tables)


def parked_kites():
    frees = [
        (f"{line} free", RIG, {"faults": (Fault("drive_fault", line=line),)})
        for line in ("top_left", "bottom_left")
    ]
    for name, rig, tables in [next(last_layers()), *list(last_layers())[len(WATCHDOGS) :], *frees]:
        cells = []
        for roll_deg, wind in itertools.product((0.0, 180.0), WINDS_M_S):
            heights_m = []
            for field in (field_for(rig, parked(roll_deg), wind, seed, **tables) for seed in (1, 2)):
                for _ in range(100):
                    field.advance(0.2)
                    heights_m.append(field.plant.clearance_m())
            cells.append(f"roll {roll_deg:3.0f}, {wind:2.0f} m/s: rises {max(heights_m):4.1f} m")
        print(f"{name:24}", " | ".join(cells), flush=True)


if __name__ == "__main__":
    parts = {
        part.__name__.split("_")[0]: part
        for part in (descent, scatter, kites, fixed, lost, watchdog, parked_kites)
    }
    for part in sys.argv[1:] or parts:
        print(f"\n{part}")
        parts[part]()
