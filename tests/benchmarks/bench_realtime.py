"""Flies the demonstration in real time, on a simulated field that waits for no node. Needs a quiet computer.

Prints the latency from a frame's arrival to the serial write that uses it, the error against lock step, and
with --minutes each node's memory over one long flight. With --faults it instead kills and freezes nodes in
flight, and prints how hard the kite comes down.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from kitepilot.logs.flight import read_flight
from kitepilot.logs.replay import replay
from kitepilot.rig import Rig
from kitepilot.routines.timed_track import write_track
from kitepilot.runtime.dry_run import dry_run
from kitepilot.runtime.mission import Mission
from kitepilot.runtime.realtime import topics
from kitepilot.runtime.realtime.bus import Bus
from kitepilot.runtime.realtime.clock import open_clock
from kitepilot.runtime.realtime.flying import run_realtime
from kitepilot.runtime.summary import Trace
from kitepilot.sim.scenario import Scenario
from tests.benchmarks.node_faults import add_fault_options, try_faults

SAMPLE_PERIOD_S = 5.0


class Probe:
    def __init__(self):
        self.bus, self.arrivals, self.writes, self.samples = None, {}, {}, []

    def __call__(self, session):
        if self.bus is None:
            self.bus, self.now_s = Bus(Path(session.address)), open_clock(Path(session.address))
            self.readers = self.bus.reader(topics.ARRIVALS), self.bus.reader(topics.WRITES)
        for reader, stamps in zip(self.readers, (self.arrivals, self.writes), strict=True):
            stamps.update((stamp.frame_t_s, stamp.wall_s) for stamp in reader.unread())
        if not self.samples or time.monotonic() > self.samples[-1][0] + SAMPLE_PERIOD_S:
            usage = {name: usage_of(process.pid) for name, process in session.processes.items()}
            self.samples.append((time.monotonic(), self.now_s(), usage))

    def latencies_ms(self):
        """Of each frame while armed. One that was passed over waits for the write that uses a newer one."""
        frames_s, written_s = np.array(sorted(self.writes.items())).T
        arrivals = np.array([pair for pair in self.arrivals.items() if frames_s[0] < pair[0] <= frames_s[-1]])
        return 1000 * (written_s[np.searchsorted(frames_s, arrivals[:, 0] - 1e-6)] - arrivals[:, 1])


def usage_of(pid):
    """Resident megabytes and processor seconds."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6, (
        int(fields[11]) + int(fields[12])
    ) / os.sysconf("SC_CLK_TCK")


def fly(routine, seed, folder, patient):
    probe, mission = Probe(), Mission.named(Rig(), routine)
    log = run_realtime(Rig(), mission, folder, scenario=Scenario(seed=seed), patient=patient, watch=probe)
    probe.bus.close()
    flight, (first, *_, last) = read_flight(log), probe.samples
    summary = Trace.of(flight).summary(mission.outcome, 0.0, [], {})
    median, worst = np.percentile(probe.latencies_ms(), [50, 99])
    loads = {name: (last[2][name][1] - first[2][name][1]) / (last[1] - first[1]) for name in first[2]}
    print(f"seed {seed}: {'flown and landed' if summary.succeeded else summary.reason}")
    print(f"  frame to serial write: median {median:.2f} ms, 99th percentile {worst:.2f} ms")
    print(f"  clock: {(last[1] - first[1]) / (last[0] - first[0]):.3f} of real time")
    print("  share of a core:", ", ".join(f"{name} {load:.2f}" for name, load in loads.items()))
    return flight, summary, probe


def compare(seed, folder, patient):
    flight, real, _ = fly("demo", seed, folder, patient)
    lock = dry_run(Rig(), "demo", Scenario(seed=seed))
    for name in ("position_rms_m", "roll_rms_deg"):
        a, b = getattr(real, name) or math.nan, getattr(lock, name) or math.nan
        print(f"  {name}: {a:.3f} against {b:.3f} in lock step, {a / b:.2f} times")
    comparison = replay(flight, flight.rig)
    print(f"  replay: {comparison.differing_steps} of {comparison.steps} steps differ")


def endure(minutes, folder, patient):
    t_s = np.arange(0, 60 * minutes, 0.2)
    turn = math.tau * t_s / 24
    sway = np.column_stack([0.3 * (1 - np.cos(turn)) / 2, 0.4 + 0.05 * (1 - np.cos(2 * turn)), 0 * turn])
    write_track(folder / "sway.csv", t_s, sway)
    flight, _, probe = fly(str(folder / "sway.csv"), 1, folder, patient)
    settled = probe.samples[min(6, len(probe.samples) // 2) :]  # the frame history is full after 12 s
    for name in settled[0][2]:
        megabytes = [usage[name][0] for *_, usage in settled]
        slope = np.polyfit([sample[1] / 60 for sample in settled], megabytes, 1)[0]
        print(f"  {name}: {megabytes[0]:.0f} MB to {megabytes[-1]:.0f} MB, {slope:+.2f} MB a minute")
    print(f"  log: {flight.path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of the demonstration")
    parser.add_argument("--minutes", type=float, default=0, help="of one more flight, to watch memory")
    parser.add_argument("--patient", action="store_true", help="let the field wait, on a busy computer")
    add_fault_options(parser)
    args = parser.parse_args()
    if args.faults:
        sys.exit(try_faults(args))
    with tempfile.TemporaryDirectory() as scratch:
        for run in range(args.runs):
            compare(run + 1, Path(scratch), args.patient)
        if args.minutes:
            endure(args.minutes, Path(scratch), args.patient)
