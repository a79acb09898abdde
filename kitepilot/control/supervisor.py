"""Decides what the kite does: the fail-safe table first, then the operator, then a hand pilot. No I/O."""

from msgspec.structs import replace

from kitepilot.control.failsafes import Alarms, Flags, Response
from kitepilot.control.flag_out import flag_out
from kitepilot.control.flight_watch import WALK_OUT, FlightWatch, Intent
from kitepilot.control.gates import Gates, Standing
from kitepilot.control.landing import LONGEST_S
from kitepilot.control.manoeuvres import Manoeuvres
from kitepilot.control.one_sail import OneSailLanding
from kitepilot.control.phases import ALOFT, READY, STEERED
from kitepilot.control.pilot import Pilot
from kitepilot.control.symptoms import DeviceWatch
from kitepilot.messages import (
    Action,
    Answer,
    Command,
    ControlInputs,
    ControlOutputs,
    Estimate,
    Level,
    Phase,
    Status,
    WinchReading,
)
from kitepilot.model.belief import Belief
from kitepilot.model.handles import stability_angle
from kitepilot.rig import Rig

LONGEST_STEP_S = 0.05
# With these, quick corrections only slacken or overload the lines.
STRAINED = frozenset({"line_snagged", "too_much_pull", "too_little_wind"})
ORDERS = (Action.FLY, Action.HOLD, Action.LAND, Action.STOP)  # each takes the kite from whoever has it


class Supervisor:
    def __init__(self, rig: Rig, pilot: Pilot | None = None) -> None:
        self._rig, self._pilot = rig, pilot or Pilot(rig)
        self._flight = flight = Manoeuvres(rig, self._pilot)
        self._devices, self._watch = DeviceWatch(rig), FlightWatch(rig, flight.footing, flight.breeze)
        self._alarms, self._response = Alarms(), Response.CARRY_ON
        self._gates = Gates(rig, flight.keep_out, self._alarms)
        self._one_sail: OneSailLanding | None = None
        self.confirmed_twists: int | None = None  # for one step

    @property
    def resting(self) -> bool:
        return self._flight.resting

    @property
    def near_ground(self) -> bool:
        return self._flight.near_ground

    def step(self, inputs: ControlInputs, belief: Belief | None) -> ControlOutputs:
        flight, t_s, estimate = self._flight, inputs.t_s, belief.estimate if belief else None
        dt_s, flight.t_s, flight.events = min(t_s - flight.t_s, LONGEST_STEP_S), t_s, []
        flags = self._devices.step(dt_s, inputs, estimate)
        if belief:
            if self.confirmed_twists is not None:  # the filter has started afresh
                self.confirmed_twists = None
                self._pilot.take_over(belief)
            if self._one_sail:
                flags |= self._follow_one_sail(dt_s, self._one_sail, inputs.winch, belief)
            else:
                flags |= flight.progress(dt_s, belief, self._watch.lost)
                flags |= self._look(dt_s, inputs.winch, belief.estimate)
        flight.events += self._alarms.step(t_s, flags, flight.phase in STEERED or flight.descending)
        if estimate:
            self._respond(estimate, inputs.winch)
        answers = tuple(
            Answer(command.id, self._obey(command, belief, inputs.winch.blind)) for command in inputs.commands
        )
        if flight.phase == Phase.STOPPED and self._one_sail:
            payout_m, self._one_sail = flag_out(self._rig.winch, self._one_sail.lost_line), None
            flight.setpoint = flight.setpoint and replace(flight.setpoint, payout_m=payout_m)
        if self._one_sail:
            held = self._watch.lines.held
            flight.setpoint = self._one_sail.step(dt_s, t_s, inputs.sightings, held[1] if held else None)
        elif belief:
            self._listen(flight.hand.listen(t_s, inputs.stick))
            flight.steer(dt_s, belief, inputs.winch)
        return ControlOutputs(
            self._status(estimate), estimate, flight.setpoint, answers, tuple(flight.events)
        )

    def _look(self, dt_s: float, reading: WinchReading, estimate: Estimate) -> Flags:
        flight = self._flight
        on_ground = (
            flight.resting or flight.planned_contact or bool(flight.launch and not flight.launch.clear)
        )
        intent = Intent(flight.phase, flight.reference.pose_at(flight.t_s), on_ground)
        flags = self._watch.step(dt_s, reading, estimate, intent)
        if flight.landing and "too_little_wind" in self._alarms.active:
            flight.landing.glide(estimate)
        self._pilot.held_line = self._watch.lines.held
        # In a launch, force spent on the kite's place is missed in its roll.
        strained = flight.launch is not None or not STRAINED.isdisjoint(self._alarms.active)
        self._pilot.gentle = flight.gentle or strained
        return flags

    def _follow_one_sail(
        self, dt_s: float, landing: OneSailLanding, reading: WinchReading, belief: Belief
    ) -> Flags:
        """In place of the watches, which trust a model of a whole kite."""
        flight, lines = self._flight, self._watch.lines
        flight.footing.step(dt_s, belief.estimate, standing=False)
        lines.step(dt_s, reading, flying=True, astray=True, lost=True)
        if landing.hopeless and lines.broken is not None:
            lines.declare_broken(lines.broken)
        flags = dict(lines.flags)
        if lines.broken is None:  # it was a snag
            self._one_sail, self._pilot.held_line = None, lines.held
            self._pilot.take_over(belief)
            flight.restart_from(belief.estimate)
        elif landing.hopeless:
            flight.stop("flagging the kite out: it has lost a line, and cannot be steered")
        elif landing.down and flight.phase == Phase.LANDING:
            flight.enter(Phase.SECURED, f"landed on one sail: stake the lines, {WALK_OUT}")
        elif not landing.down and flight.phase != Phase.LANDING:
            flight.enter(Phase.LANDING, "the kite has moved: pressing it down again")
        elif not landing.down and flight.t_s - flight.since_s > LONGEST_S:
            flags["no_ground"] = "the landing does not find the ground"
        return flags

    def _respond(self, estimate: Estimate, reading: WinchReading) -> None:
        """Carries out the table's most severe response."""
        blind, broken = reading.blind, self._watch.lines.broken
        flight, response, cause = self._flight, self._alarms.response, self._alarms.cause
        new, self._response = response != self._response, response
        if response == Response.STOP_PULLING and flight.phase in STEERED | READY:
            flight.enter(Phase.CRASHED, cause)
        elif advice := self._watch.advice(self._alarms.active):
            flight.say(advice)
        elif flight.phase not in STEERED:
            return
        elif flight.standing_up and response >= Response.HOVER:
            flight.stay_down(cause)
        elif blind and flight.standing_up:  # the winch node would hand back in mid-launch
            flight.stay_down("the winch node has stopped")
        elif response == Response.DESCEND_BLIND:
            flight.stop(f"coming down blind: {cause}")
        elif blind and not flight.resting:
            flight.stop("the winch node has taken the kite", fault=True)
        elif broken is not None:
            self._land_on_one_sail(broken, estimate, reading)
        elif response == Response.REST:
            flight.set_down(estimate, cause)
        elif response == Response.LAND and not flight.landing:
            self._land(estimate, f"landing: {cause}")
        elif new and response >= Response.HOVER and not flight.landing:
            self._catch_up(estimate)
            flight.hold(f"hovering: {cause}")
            if response == Response.UNWIND:
                flight.reference.unwind(flight.t_s)
            elif response == Response.FLY_TO_EDGE:
                flight.fly_to_edge(estimate)
            else:
                flight.reference.level(flight.t_s)

    def _obey(self, command: Command, belief: Belief | None, blind: bool) -> str:
        """Carries a command out, or says why not."""
        flight, action = self._flight, command.action
        phase = Phase.LAUNCH if flight.standing_up else flight.phase  # also in a track's stop on the ground
        standing = Standing(phase, flight.t_s - flight.since_s, flight.armed, flight.descending, blind)
        refusal = self._gates.refusal(command, standing, belief.estimate if belief else None)
        if refusal or belief is None:
            return refusal
        if action in ORDERS:
            self._order(command, belief.estimate)
        elif action == Action.ARM and not flight.armed:
            flight.arm(belief)
        elif action == Action.TUG:
            flight.tug()
        elif action == Action.LAUNCH:
            flight.take_off(belief.estimate, command.height_m, command.gentle)
        elif action == Action.CONFIRM_TWISTS:
            self.confirmed_twists, self._watch = (
                command.twists,
                FlightWatch(self._rig, flight.footing, flight.breeze),
            )
            self._alarms.reset()
            self._one_sail = None
            self._pilot.take_over(belief)
            flight.enter(Phase.PARKED, f"set up again with {command.twists} twists")
        return ""

    def _order(self, command: Command, estimate: Estimate) -> None:
        flight, action = self._flight, command.action
        flight.hand.dismiss()
        if flight.standing_up:
            flight.stay_down()
        if flight.phase not in STEERED:
            if action == Action.STOP and flight.armed and flight.phase != Phase.STOPPED:
                flight.disarm()
        elif action == Action.STOP:
            flight.stop("stopped by the operator")
        elif action == Action.LAND:
            if flight.phase != Phase.LANDING:
                self._land(estimate)
        else:
            self._catch_up(estimate)
            if action == Action.FLY and command.track:
                flight.fly(command.track)
            else:
                flight.hold("holding")

    def _catch_up(self, estimate: Estimate) -> None:
        if self._watch.astray or (self._flight.landing and self._flight.footing.within_reach):
            self._flight.restart_from(estimate)

    def _land(self, estimate: Estimate, text: str = "") -> None:
        self._catch_up(estimate)
        at_edge, urgent = "too_much_pull" in self._alarms.active, self._response >= Response.FLY_TO_EDGE
        self._flight.land(estimate, text, at_edge, unwind=not urgent)

    def _land_on_one_sail(self, line: int, estimate: Estimate, reading: WinchReading) -> None:
        flight = self._flight
        if not self._one_sail:
            flight.enter(Phase.LANDING, "landing on one sail: the other has lost a line")
        if not self._one_sail or self._one_sail.lost_line != line:
            wind = self._watch.wind.value, flight.breeze.azimuth
            self._one_sail = OneSailLanding(self._rig, flight.keep_out, line, estimate, reading, *wind)

    def _listen(self, level: Level | None) -> None:
        """Lets a hand pilot take over, and takes the kite back when the pilot falls silent."""
        flight = self._flight
        aloft = flight.phase in ALOFT and not flight.standing_up
        if level is None and flight.phase == Phase.MANUAL:
            flight.hold("the pilot fell silent")
        elif level and level != flight.hand.level and aloft and self._response < Response.HOVER:
            flight.hand_over(level)

    def _status(self, estimate: Estimate | None) -> Status:
        flight = self._flight
        t_s, phase, path = flight.t_s, flight.phase, flight.path
        handles = self._pilot.handles if flight.armed else None
        return Status(
            t_s=t_s,
            phase=phase,
            armed=flight.armed,
            target=flight.target if phase in STEERED else None,
            routine=path.track.name if path else "",
            routine_t_s=t_s - path.start_s if path and phase == Phase.ROUTINE else None,
            level=flight.hand.level,
            handles=handles,
            stability_angle=stability_angle(handles, estimate.pose) if handles and estimate else 0.0,
            alarms=tuple(self._alarms.active),
            descending=flight.descending,
        )
