"""Quick flights of the real autopilot on the MuJoCo plant, with noisy sightings in place of pictures."""

import math

import numpy as np
from msgspec.structs import replace

from kitepilot.autopilot import Autopilot
from kitepilot.control.winch_guard import WinchGuard
from kitepilot.messages import CONTROL_PERIOD_S, Action, Command, Phase, Pose, Sighting, Stick, Track
from kitepilot.model.sail import pose_of
from kitepilot.rig import Rig
from kitepilot.runtime.lockstep import LockStep
from kitepilot.sim.faults import Fault
from kitepilot.sim.field import SimulatedField
from kitepilot.sim.scenario import Ramp, Scenario, Start, with_changes

NOISE = Pose(*np.radians([0.006, 0.006, 0.15]).tolist())
DOWN = (Phase.SECURED, Phase.CRASHED, Phase.STOPPED)


def aloft(wind_m_s, azimuth_deg, elevation_deg, roll_deg):
    """A start with the sails tilted about enough to hover."""
    tilt_deg = 0.12 * elevation_deg + 190 / wind_m_s**2
    attitude_deg = (0.0, *[tilt_deg * math.cos(math.radians(roll_deg))] * 2)
    return Start(
        azimuth_deg=azimuth_deg, roll_deg=roll_deg, elevation_deg=elevation_deg, attitude_deg=attitude_deg
    )


class Flight(LockStep):
    """`changes` are lines of a scenario. The autopilot believes `rig`; the field is built from `true_rig`."""

    def __init__(self, *changes, start=None, rig=None, true_rig=None):
        self.rig = rig = rig or Rig()
        scenario = with_changes(Scenario(start=start or Start()), changes)
        self.field, self._recorder = SimulatedField(true_rig or rig, scenario), None
        self.autopilot, self.guard, self.outputs = Autopilot(rig), WinchGuard(rig), None
        self._rng = np.random.default_rng(scenario.seed)
        self.alarms, self.pilot, self.events = (), None, []
        self.step()
        self.reset_records()

    @classmethod
    def hovering(cls, *changes, wind_m_s=6.0, azimuth_deg=0.0, elevation_deg=25.0, roll_deg=0.0, **rigs):
        """Armed in the air, and settled."""
        start = aloft(wind_m_s, azimuth_deg, elevation_deg, roll_deg)
        flight = cls(f"wind.speed_m_s={wind_m_s}", *changes, start=start, **rigs)
        flight.until(Phase.PARKED)
        flight.do(Action.ARM)
        flight.run(3.0)
        flight.reset_records()
        return flight

    @classmethod
    def parked(cls, *changes, **options):
        """Armed on the ground, and ready to launch."""
        flight = cls(*changes, **options)
        flight.until(Phase.PARKED)
        flight.do(Action.ARM)
        flight.run(2.0)
        flight.reset_records()
        return flight

    @property
    def t_s(self):
        return self.field.t_s

    @property
    def status(self):
        return self.outputs.status

    @property
    def phase(self):
        return self.status.phase

    @property
    def clearance_m(self):
        return self.field.plant.clearance_m()

    @property
    def faults(self):
        return [event.kind for event in self.events if event.fault]

    def said(self, kind):
        return " ".join(event.text for event in self.events if event.kind == kind)

    def reset_records(self):
        self.impact_m_s = self.pull_n = self.travel_m = 0.0
        self.poses, self.touched = [], False

    def see(self):
        if (exposure := self.field.camera.newest_exposure()) is None:
            return None, ()
        if exposure.black or not exposure.show_kite:
            return None, (Sighting(exposure.stamp_s),)
        pose = pose_of(exposure.spar_ends) + np.multiply(NOISE, self._rng.normal(size=3))
        return None, (Sighting(exposure.stamp_s, Pose(*pose.tolist()), NOISE),)

    def tick(self, commands=()):
        """`pilot`, if set, is a stick or a function that gives one."""
        stick = self.pilot if self.pilot is None or isinstance(self.pilot, Stick) else self.pilot()
        self.step(commands, stick and replace(stick, t_s=self.t_s), self.alarms)
        self.events += self.outputs.events
        self.truth = truth = self.field.truth()
        self.poses.append(truth.pose)
        self.touched |= truth.on_ground
        self.impact_m_s = max(self.impact_m_s, truth.impact_m_s)
        self.pull_n = max(self.pull_n, *truth.tension_n)
        self.travel_m = max(self.travel_m, *map(abs, self.field.drives.payout_m.tolist()))

    def ask(self, action, **details):
        """Returns the refusal, if any."""
        self.tick([Command("test", action, **details)])
        return self.outputs.answers[0].refusal

    def do(self, action, **details):
        refusal = self.ask(action, **details)
        assert not refusal, refusal

    def run(self, duration_s):
        for _ in range(round(duration_s / CONTROL_PERIOD_S)):
            self.tick()

    def until(self, *phases, longest_s=40.0):
        self.wait_for(lambda: self.phase in phases, longest_s)

    def wait_for(self, condition, longest_s):
        deadline_s = self.t_s + longest_s
        while not condition():
            assert self.t_s < deadline_s, f"still {self.phase}, after {[e.text for e in self.events]}"
            self.tick()

    def until_alarm(self, name, on=True, longest_s=40.0):
        self.wait_for(lambda: (name in self.status.alarms) == on, longest_s)

    def until_down(self, longest_s=60.0):
        """And a moment more, for what happens on the ground."""
        self.until(*DOWN, longest_s=longest_s)
        deadline_s = self.t_s + longest_s
        while self.status.descending and self.t_s < deadline_s:
            self.tick()
        self.run(1.5)

    def inject(self, kind, **details):
        self.field.inject(Fault(kind, start_s=self.t_s, **details))

    def change_wind(self, duration_s, **change):
        """From now on, towards a new `speed_m_s` or `azimuth_deg`."""
        self.field.plant.wind._ramps.append(Ramp(self.t_s, duration_s, **change))

    def fly(self, mission, longest_s=200.0):
        commands = []
        while mission.outcome is None:
            assert self.t_s < longest_s, f"still {self.phase}, after {[e.text for e in self.events]}"
            self.tick(commands)
            commands = mission.step(self.outputs)
        return mission.outcome


def track(*rows_deg, grounded=()):
    """Rows of time, azimuth, elevation and roll."""
    t_s, *angles = np.transpose(rows_deg).astype(float)
    return Track("test", t_s.tolist(), *np.radians(angles).tolist(), list(grounded))
