"""The operator's part, as a script: arm, launch, check the wind, fly, land. No I/O."""

import cmath
import math
from collections.abc import Generator, Iterator
from itertools import count
from typing import NamedTuple

from kitepilot.control.flight_watch import SETTLING_S
from kitepilot.control.phases import READY, WRECKED
from kitepilot.errors import InputError
from kitepilot.messages import Action, Command, ControlOutputs, Estimate, Phase, Track
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.rig import Rig
from kitepilot.routines import first_flight
from kitepilot.routines.feasibility import check
from kitepilot.routines.load import Routine, load_routine

FIRST_FLIGHT = "first-flight"
PATIENCE_S = 20.0  # with nobody there, for the kite to be found or the wind to allow a launch
ATTENDED_PATIENCE_S = 4.0  # a yes is soon stale: someone may have walked out to see what is wrong
RETRY_S = 0.25
AMPLE_PULL_WEIGHTS, PUFF_WAIT_S, WATCH_S = 3.2, 7.0, 1.2
MORE_PULL_SHARE = 0.6  # is waited for after each launch that failed
FIRST_HOVER_S = 1.0
SECOND_OPINIONS, LISTEN_S = 3, 3.3  # when the wind check objects
# A short hover hardly tells a side wind from a trim, so where the kite was laid out counts for more.
DIRECTION_TRUST = 0.35
SETTLE_S = 1.0
HOP_M = 1.0
LAUNCH_TRIES = 3
LONGEST_DESCENT_S = 60.0
DOWN = WRECKED | READY

Steps = Iterator[Command | None]


class Outcome(NamedTuple):
    landed: bool
    completed: bool  # the routine was flown to its end
    reason: str = ""  # if not
    refused: bool = False  # by the wind check


class _CutShort(Exception):
    """The flight cannot go on as planned."""


def _wind(estimate: Estimate) -> complex:
    return cmath.rect(estimate.mean_wind_m_s, estimate.mean_wind_azimuth)


class Mission:
    """`routine` None is a first flight. An `attended` mission asks before it arms, and waits for ever."""

    def __init__(
        self,
        rig: Rig,
        routine: Routine | None,
        *,
        wind_m_s: float | None = None,
        force: bool = False,
        attended: bool = False,
    ) -> None:
        self._rig, self.routine, self._force, self._attended = rig, routine, force, attended
        self.question: str | None = None
        self.outcome: Outcome | None = None
        self.warnings: list[str] = []
        self._ids, self._script, self._fault = count(1), self._fly(), ""
        self._held = self._refused = False
        if (
            routine
            and wind_m_s is not None
            and (objection := self._objection(routine, wind_m_s, 0.0, aloft=False))
        ):
            raise InputError(objection)

    @classmethod
    def named(
        cls,
        rig: Rig,
        routine: str,
        *,
        wind_m_s: float | None = None,
        force: bool = False,
        attended: bool = False,
    ) -> "Mission":
        loaded = None if routine.lower() == FIRST_FLIGHT else load_routine(routine, rig)
        return cls(rig, loaded, wind_m_s=wind_m_s, force=force, attended=attended)

    def confirm(self) -> None:
        self.question, self._held = None, False

    def hold(self) -> None:
        """The operator wants the kite left where it is. An attended mission asks before its next move."""
        self._held = self._attended

    def step(self, outputs: ControlOutputs) -> list[Command]:
        """To be given every output, in order."""
        self._outputs, self._phase, self._t_s = outputs, outputs.status.phase, outputs.status.t_s
        for event in outputs.events:
            if event.fault and not self._fault:
                self._fault = event.text
        command = next(self._script, None)
        return [command] if command else []

    def _objection(self, routine: Routine, wind_m_s: float, wind_azimuth: float, aloft: bool) -> str:
        objections = check(self._rig, routine.track(wind_azimuth), wind_m_s, wind_azimuth, aloft)
        if objections and (routine.timed or self._force):
            self.warnings.append(objections[0].text)
            return ""
        return f"{objections[0].text} --force flies it anyway." if objections else ""

    def _fly(self) -> Steps:
        while True:
            reason, self._refused = "", False
            try:
                yield from self._ask("Is the whole wind window clear of people? Arm the winches and fly")
                yield from self._insist(Action.ARM)
                yield from self._routine(self.routine) if self.routine else self._first_flight()
            except _CutShort as cause:
                reason = str(cause)
            wrecked = yield from self._land()
            if not (self._attended and wrecked):
                break
            while self._phase in WRECKED:  # until the operator confirms the twists
                yield None
            self._fault = ""
        landed = self._phase == Phase.SECURED
        self.outcome = Outcome(
            landed, not reason, reason or ("" if landed else self._fault or self._phase.value), self._refused
        )

    def _routine(self, routine: Routine) -> Steps:
        yield from self._launch()
        yield from self._wait(FIRST_HOVER_S)
        winds = [wind := _wind(self._estimate())]
        for opinion in range(SECOND_OPINIONS + 1):
            if opinion:
                until_s = self._t_s + LISTEN_S
                while self._t_s < until_s and self._phase == Phase.HOVER:
                    winds.append(_wind(self._estimate()))
                    yield None
                self._expect(Phase.HOVER)
                wind = sum(winds) / len(winds)
            parked = self._estimate().pose.azimuth
            downwind = parked + DIRECTION_TRUST * (cmath.phase(wind) - parked)
            if not (objection := self._objection(routine, abs(wind), downwind, aloft=True)):
                yield from self._track(routine.track(downwind))
                return
        self._refused = True
        raise _CutShort(objection)

    def _first_flight(self) -> Steps:
        yield from self._ask("Tug the parked kite")
        yield from self._insist(Action.TUG)
        yield from self._wait(2 * SETTLE_S)
        yield from self._ask(f"Hop {HOP_M:g} m and land")
        yield from self._launch(HOP_M, gentle=True)
        yield from self._land()
        yield from self._ask("Launch again, to 3 m")
        yield from self._launch(gentle=True)
        for words, track in first_flight.steps(self._rig, self._estimate().pose.azimuth):
            yield from self._ask(words.capitalize(), Phase.HOVER)
            yield from self._track(track)

    def _launch(self, height_m: float | None = None, gentle: bool = False) -> Steps:
        for tried in range(LAUNCH_TRIES):
            if tried:
                yield from self._ask(f"{self._fault.capitalize()}. Launch again")
                self._fault = ""
            if self._phase != Phase.HOVER:
                yield from self._await_puff(1 + MORE_PULL_SHARE * tried)
                yield from self._insist(Action.LAUNCH, height_m=height_m, gentle=gentle)
            while self._phase == Phase.LAUNCH:
                yield None
            if self._phase != Phase.PARKED or not self._fault:  # an operator who gave it up meant to
                break
        self._expect(Phase.HOVER)

    def _await_puff(self, share: float) -> Steps:
        """A kite that can only just lift itself topples. In a light wind a pilot waits for a little more."""
        if self._attended:  # the operator picks the moment, and a yes is soon stale
            return
        until_s = self._t_s + share * PUFF_WAIT_S
        ample_n = share * AMPLE_PULL_WEIGHTS * self._rig.kite.mass_kg * GRAVITY_M_S2
        yield from self._wait(WATCH_S)
        while self._t_s < until_s and self._estimate().pull_n < ample_n:
            yield None

    def _track(self, track: Track) -> Steps:
        while True:
            if self._held:
                yield from self._ask(f"Fly {track.name}", Phase.HOVER)
            self._expect(Phase.HOVER)
            self._fault = ""
            if refusal := (yield from self._send(Action.FLY, track=track)):
                raise _CutShort(refusal)
            flown_s = -math.inf
            while self._phase in (Phase.APPROACH, Phase.ROUTINE):
                flown_s = self._outputs.status.routine_t_s or flown_s
                yield None
            if flown_s > track.t_s[-1] - RETRY_S and self._phase in (
                Phase.HOVER,
                Phase.LANDING,
                Phase.SECURED,
            ):
                return
            if not self._attended:
                raise _CutShort(self._fault or f"{track.name} was cut short")
            yield from self._ask(f"Fly {track.name} again from its start", Phase.HOVER, Phase.MANUAL)
            yield from self._insist(Action.HOLD)

    def _land(self) -> Generator[Command | None, None, bool]:
        """Returns whether the kite was wrecked, even if the operator has set it up again since."""
        while self._outputs.status.armed and self._phase not in DOWN:
            if self._phase != Phase.LANDING:
                yield from self._send(Action.LAND)
            while self._phase == Phase.LANDING:
                yield None
            if self._phase not in DOWN:
                yield from self._ask("Land", Phase.HOVER, Phase.MANUAL, or_fail=False)
        wrecked = self._phase in WRECKED
        yield from self._wait(SETTLE_S)
        deadline_s = self._t_s + LONGEST_DESCENT_S
        while self._outputs.status.descending and self._t_s < deadline_s:
            yield None
        if self._phase in WRECKED:
            yield from self._wait(SETTLING_S + RETRY_S)  # to hear whether to walk out
            return True
        return wrecked

    def _ask(self, question: str, *phases: Phase, or_fail: bool = True) -> Steps:
        """The question lapses if the flight leaves `phases`."""
        self.question = f"{question}?" if self._attended else None
        while self.question and (not phases or self._phase in phases):
            yield None
        self.question = None
        if phases and or_fail:
            self._expect(*phases)

    def _insist(self, action: Action, height_m: float | None = None, gentle: bool = False) -> Steps:
        patience_s = ATTENDED_PATIENCE_S if self._attended else PATIENCE_S
        deadline_s = self._t_s + patience_s
        while True:
            if self._held:
                yield from self._ask(f"Go on, and {action.value}")
                deadline_s = self._t_s + patience_s
            if not (refusal := (yield from self._send(action, height_m=height_m, gentle=gentle))):
                return
            if action != Action.ARM and (self._phase in WRECKED or not self._outputs.status.armed):
                raise _CutShort(self._fault or refusal)
            if self._t_s > deadline_s:
                if not self._attended:
                    raise _CutShort(refusal)
                yield from self._ask(f"{refusal}. Try again")
                deadline_s = self._t_s + patience_s
            yield from self._wait(RETRY_S)

    def _send(
        self, action: Action, track: Track | None = None, height_m: float | None = None, gentle: bool = False
    ) -> Generator[Command | None, None, str]:
        """Returns the refusal, if any."""
        command = Command(f"mission-{next(self._ids)}", action, track, height_m=height_m, gentle=gentle)
        yield command
        while not (answers := [answer for answer in self._outputs.answers if answer.id == command.id]):
            yield None
        return answers[0].refusal

    def _wait(self, duration_s: float) -> Steps:
        until_s = self._t_s + duration_s
        while self._t_s < until_s:
            yield None

    def _expect(self, *phases: Phase) -> None:
        if self._phase not in phases:
            raise _CutShort(self._fault or f"the flight went on to {self._phase.value}")

    def _estimate(self) -> Estimate:
        assert self._outputs.estimate, "a kite that flies has been seen"
        return self._outputs.estimate
