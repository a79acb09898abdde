"""The flight's phases: how each begins, who steers in it, and when it has run its course. No I/O."""

import math

from msgspec.structs import replace

from kitepilot.control import refuges
from kitepilot.control.breeze import Breeze
from kitepilot.control.failsafes import Flags
from kitepilot.control.footing import FRESH_S, Footing
from kitepilot.control.hand_flying import HandFlying
from kitepilot.control.keep_out import KeepOut
from kitepilot.control.landing import Landing
from kitepilot.control.launch import Launch
from kitepilot.control.paths import TrackPath
from kitepilot.control.phases import ON_TRACK, READY, RESTING
from kitepilot.control.pilot import Pilot
from kitepilot.control.reference import Reference
from kitepilot.control.stopover import Stopover
from kitepilot.messages import Estimate, Event, Level, Phase, Pose, Setpoint, Track, WinchReading
from kitepilot.model.belief import Belief
from kitepilot.rig import Rig

LEAST_PACE, GENTLE_PACE = 0.65, 0.5
TUG_M, TUG_S = 0.08, 0.8
EASE_M, EASE_M_S = 0.2, 0.2  # let out after a crash
CONTACT_SLACK_S = 1.0  # round a track's planned contact
LEANING_BACK_S = 1.0  # after a stop on the ground; then the drums stand still
LEAP_M = 2.0  # between two steps; no parked kite does that
DOWN_STILL_S = 1.0
FALL_S, FALL_M_S = 6.0, 1.0  # an unseen kite is taken to need this long, and to come down no slower


class Manoeuvres:
    def __init__(self, rig: Rig, pilot: Pilot) -> None:
        self.pilot, self.keep_out = pilot, KeepOut(rig)
        self.reference, self.footing = Reference(rig, self.keep_out), Footing(self.keep_out)
        self.breeze = Breeze()
        self.hand = HandFlying(self.keep_out, self.reference, pilot)
        self.phase, self.armed, self.descending = Phase.SEARCHING, False, False
        self.t_s = self.since_s = self._tug_s = self._disarmed_s = self._down_by_s = -math.inf
        self._last_pose = Pose(0.0, 0.0, 0.0)
        self.gentle = False  # reduced limits, for a first flight
        self.launch: Launch | None = None  # each of these four only in its own phases
        self.stopover: Stopover | None = None
        self.landing: Landing | None = None
        self.path: TrackPath | None = None
        self.setpoint: Setpoint | None = None
        self.events: list[Event] = []

    @property
    def standing_up(self) -> bool:
        """On the ground, and meant to leave it."""
        return bool((self.launch and self.launch.standing) or (self.stopover and self.stopover.resting))

    @property
    def resting(self) -> bool:
        return (
            self.phase in RESTING or self.standing_up or (self.phase == Phase.STOPPED and not self.descending)
        )

    @property
    def planned_contact(self) -> bool:
        return self.path is not None and self.path.grounded(self.t_s, CONTACT_SLACK_S)

    @property
    def near_ground(self) -> bool:
        """So near that the filter must expect a bump."""
        descent = self.landing or self.stopover or self.launch
        if descent and descent.touch_down:
            return descent.touch_down.pressing
        feeling = self.phase == Phase.STOPPED and self.footing.within_reach
        skimming = self.planned_contact and not self.launch
        return self.resting or self.footing.touching or feeling or skimming

    @property
    def target(self) -> Pose:
        """Where the kite should be. A track's word stands, even while the kite feels for the ground."""
        if self.path and self.phase == Phase.ROUTINE:
            return Pose(*self.path.at(self.t_s)[0].tolist())
        return self.reference.pose_at(self.t_s)

    def enter(self, phase: Phase, text: str = "", fault: bool = False) -> None:
        self.phase, self.since_s, self.descending = phase, self.t_s, False
        self.launch = self.landing = self.stopover = None
        if phase not in ON_TRACK:
            self.path = None
        if phase != Phase.MANUAL:
            self.hand.release()
        self.say(text or phase.value, fault)

    def say(self, text: str, fault: bool = False) -> None:
        self.events.append(Event(self.t_s, self.phase.value, text, fault))

    def arm(self, belief: Belief) -> None:
        self.armed = True
        self.pilot.take_over(belief)
        if self.phase in READY and self.footing.in_the_air(belief.estimate.pose):
            self.restart_from(belief.estimate)
            self.hold("found the kite in the air")

    def disarm(self) -> None:
        self.armed, self._disarmed_s, self._tug_s = False, self.t_s, -math.inf
        self.say("stopped on the ground; arm again to go on")

    def tug(self) -> None:
        if self.t_s > self._tug_s + TUG_S:
            self._tug_s = self.t_s

    def take_off(self, estimate: Estimate, height_m: float | None, gentle: bool) -> None:
        self.enter(Phase.LAUNCH)
        self.launch, self.gentle = Launch(self.keep_out, self.reference, estimate, height_m), gentle

    def stay_down(self, cause: str = "") -> None:
        """Gives up a launch, or the rest of a track that has the kite on the ground."""
        phase, text = (Phase.SECURED, "track given up") if self.path else (Phase.PARKED, "launch given up")
        self.enter(phase, f"{text}: {cause}" if cause else text)

    def set_down(self, estimate: Estimate, cause: str) -> None:
        """A kite that has touched may still be sliding or tilted. Let go like that, it could fly off."""
        if self.launch and self.launch.failed:
            self.stay_down(cause)
        elif self.launch:
            self.launch.give_up(estimate)
        else:
            if not self.landing:
                self.restart_from(estimate)
                self.land(estimate, f"landing: {cause}")
            assert self.landing
            self.landing.glide(estimate)

    def restart_from(self, estimate: Estimate) -> None:
        """For a reference that the kite has not kept up with."""
        self.reference.start_from(self.t_s, estimate.pose, estimate.rate)

    def hold(self, text: str) -> None:
        self.reference.hold(self.t_s)
        self.enter(Phase.HOVER, text)

    def fly_to_edge(self, estimate: Estimate) -> None:
        self.reference.go_to(self.t_s, refuges.edge(self.keep_out, estimate.pose, self.breeze.azimuth))

    def fly(self, track: Track) -> None:
        self.enter(Phase.APPROACH)
        self.path = self.reference.fly(self.t_s, track)

    def hand_over(self, level: Level) -> None:
        self.enter(Phase.MANUAL, f"flown by hand: {level.value}")
        self.hand.take(self.t_s, level)

    def land(self, estimate: Estimate, text: str = "", at_edge: bool = False, unwind: bool = True) -> None:
        self.enter(Phase.LANDING, text)
        azimuth = refuges.landing_azimuth(
            self.keep_out, self.reference.pose_at(self.t_s), self.breeze.azimuth
        )
        if at_edge:
            azimuth = refuges.edge(self.keep_out, estimate.pose, self.breeze.azimuth).azimuth
        self.landing = Landing(self.keep_out, self.reference, estimate, azimuth, unwind)

    def stop(self, text: str, fault: bool = False) -> None:
        """Gives the kite up to the winch node, which takes it down blind."""
        self.enter(Phase.STOPPED, text, fault)
        self._down_by_s = self.t_s + FALL_S + max(self.footing.clearance_m, 0.0) / FALL_M_S
        self.descending = True

    def progress(self, dt_s: float, belief: Belief, lost: bool) -> Flags:
        """Moves on when a phase has run its course. `lost`: the kite is far from the reference."""
        estimate, footing = belief.estimate, self.footing
        footing.step(dt_s, estimate, self.phase in READY and (footing.still_s > FRESH_S or not self.armed))
        self.breeze.step(dt_s, estimate)
        pace = min(max(math.sqrt(belief.authority), LEAST_PACE), 1.0)
        self.reference.pace = GENTLE_PACE if self.gentle else pace
        leap_m = math.dist(estimate.pose[:2], self._last_pose[:2]) * estimate.range_m
        self._last_pose = estimate.pose
        if self.phase == Phase.SEARCHING:
            self.enter(Phase.PARKED, "found the kite")
        elif self.phase in READY and self.armed and leap_m > LEAP_M:
            # Somebody may be standing at ours.
            self.armed, self._disarmed_s, self._tug_s = False, -math.inf, -math.inf
            self.say("the kite seems to have leapt, so it may be another one; arm again to go on", fault=True)
        elif self.phase in READY and self.armed and footing.in_the_air(estimate.pose):
            self.say("the kite has left the ground by itself", fault=True)
            self.restart_from(estimate)
            self.land(estimate)
        elif self.launch:
            return self._climb(self.launch, estimate)
        elif self.path:
            self._follow_track(self.path, estimate)
        elif self.landing:
            return self._feel_for_ground(self.landing, estimate, lost)
        elif self.hand.guard.flying:
            return {"keep_out": "too near the ground or a limit: the guard has the kite"}
        elif self.descending:
            seen_down = footing.still_s > DOWN_STILL_S and not footing.in_the_air(estimate.pose)
            overdue = self.t_s > self._down_by_s and not footing.seen_flying
            self.descending = not (seen_down or overdue)
        return {}

    def _climb(self, launch: Launch, estimate: Estimate) -> Flags:
        launch.step(estimate, self.pilot.leaning, self.footing)
        if launch.arrived and self.path:
            self.launch = None
        elif launch.arrived:
            self.enter(Phase.HOVER)
        return {"launch_failed": "the kite did not leave the ground"} if launch.failed else {}

    def _follow_track(self, path: TrackPath, estimate: Estimate) -> None:
        if self.phase == Phase.APPROACH and self.t_s >= path.start_s:
            self.enter(Phase.ROUTINE, f"flying {path.track.name}")
        elif self.stopover:
            self._stop_over(self.stopover, path, estimate)
        elif self.t_s > path.end_s and path.grounded(path.end_s):
            self.land(estimate, f"finished {path.track.name}")
        elif self.t_s > path.end_s:
            self.enter(Phase.HOVER, f"finished {path.track.name}")
        elif self.phase == Phase.ROUTINE:
            self.stopover = Stopover.due(path, self.reference, self.t_s)

    def _stop_over(self, stopover: Stopover, path: TrackPath, estimate: Estimate) -> None:
        stopover.step(estimate, self.footing)
        if self.t_s <= stopover.over_s:
            return
        if stopover.final and stopover.resting:
            self.enter(Phase.SECURED, f"finished {path.track.name}, landed and secured")
        elif stopover.final:
            self.land(estimate, f"finished {path.track.name}")
        else:
            self.stopover, self.launch = None, Launch(self.keep_out, self.reference, estimate, path=path)
            if not stopover.resting:
                self.launch.lift_off(estimate)

    def _feel_for_ground(self, landing: Landing, estimate: Estimate, lost: bool) -> Flags:
        landing.step(estimate, self.footing)
        if landing.touch_down.touched:
            self.enter(Phase.SECURED, "landed and secured")
        elif landing.hopeless:
            return {"no_ground": "the landing does not find the ground"}
        elif lost:
            self.restart_from(estimate)
            landing.plan(estimate)
        return {}

    def steer(self, dt_s: float, belief: Belief, reading: WinchReading) -> None:
        t_s, last, pilot = self.t_s, self.setpoint, self.pilot
        if self.phase == Phase.STOPPED:
            # A spare winch node must begin no second descent, with someone walking out to the kite.
            self.setpoint = last and replace(last, t_s=t_s, airborne=self.descending, stop=True)
        elif not self.armed and t_s - self._disarmed_s > LEANING_BACK_S:
            self.setpoint = last and replace(last, t_s=t_s, speed_m_s=(0.0, 0.0, 0.0, 0.0), stop=False)
        elif self.launch and self.launch.standing:
            self.restart_from(belief.estimate)
            self.setpoint = pilot.stand_up(dt_s, belief, self.reference)
        elif self.phase == Phase.CRASHED:
            self.setpoint = pilot.rest(dt_s, belief, -min(EASE_M_S * (t_s - self.since_s), EASE_M))
        elif self.resting:
            tugging = math.sin(math.pi * min((t_s - self._tug_s) / TUG_S, 1.0)) ** 2
            self.setpoint = pilot.rest(dt_s, belief, TUG_M * tugging)
        elif self.phase == Phase.MANUAL:
            self.setpoint = self.hand.steer(dt_s, belief, reading)
        else:
            self.setpoint = pilot.follow(dt_s, belief, reading, self.reference)
