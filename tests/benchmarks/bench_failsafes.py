"""Each fail-safe that can strike in flight, from each state and in each wind, on the simulated kite.

A cell is the hardest touch in m/s, the highest tension in N and the furthest payout in m. Any cell beyond
its row's limits is listed at the end.
"""

import argparse
import os
import time
from multiprocessing import get_context

import numpy as np
from joblib import Parallel, delayed

from kitepilot.control.failsafes import TABLE
from tests.control.mishaps import IN_FLIGHT, STATES, WINDS_M_S, at_random, beyond_limits, flying


def _suffer(name, flight, pipe):
    remarks = []
    try:
        IN_FLIGHT[name](flight)
    except AssertionError:
        remarks.append(f"never ended: still {flight.phase}")
    if name not in (event.kind for event in flight.events):
        remarks.append(f"raised {flight.faults} instead")
    cell = f"{flight.impact_m_s:4.1f} {flight.pull_n:3.0f} {flight.travel_m:4.2f}"
    pipe.send((cell, remarks + beyond_limits(name, flight)))


def suffer(name, flight):
    """In a fork, so that each row starts from the very same flight."""
    context = get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=_suffer, args=(name, flight, theirs))
    child.start()
    theirs.close()
    result = ours.recv()
    child.join()
    return result


def table(names):
    flights = {f"{state} {wind:g}": flying(state, wind) for wind in WINDS_M_S for state in STATES}
    print(f"{'row':19} limit", *(f"{label:>13} |" for label in flights))
    misses = []
    for name in names:
        results = {label: suffer(name, flight) for label, flight in flights.items()}
        print(
            f"{name:19} {TABLE[name].impact_m_s:5g}",
            *(f"{cell} |" for cell, _ in results.values()),
            flush=True,
        )
        misses += [f"{name}, {label}: {'; '.join(notes)}" for label, (_, notes) in results.items() if notes]
    print(*misses, sep="\n")
    cells = len(names) * len(flights)
    cpu_s = time.process_time() + os.times().children_user
    print(f"{cells - len(misses)} of {cells} within their limits; {cpu_s:.0f} s of CPU")


def _one_at_random(kind, case):
    flight, label = at_random(kind, case)
    return flight.impact_m_s, f"case {case}, {label}: {flight.impact_m_s:.1f} m/s after {flight.faults}"


def scatter(kind, count):
    results = Parallel(n_jobs=-1)(delayed(_one_at_random)(kind, case) for case in range(count))
    impacts, most = [impact for impact, _ in results], TABLE["line_snagged"].impact_m_s
    misses = [words for impact, words in results if impact > most]
    print(*misses, sep="\n")
    print(
        f"{kind}: {count - len(misses)} of {count} under {most:g} m/s;"
        f" median {np.median(impacts):.1f}, worst {max(impacts):.1f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(IN_FLIGHT))
    parser.add_argument("--snags", type=int, metavar="N", help="instead, snag a line at random, N times")
    parser.add_argument("--breaks", type=int, metavar="N", help="instead, break a line at random, N times")
    options = parser.parse_args()
    if options.snags:
        scatter("line_snag", options.snags)
    if options.breaks:
        scatter("line_break", options.breaks)
    if not (options.snags or options.breaks):
        table(options.rows or list(IN_FLIGHT))


if __name__ == "__main__":
    main()
