"""Finds a broken or a snagged line from the four tensions, each of which may be 2 N out."""

from kitepilot.control.failsafes import Flags
from kitepilot.control.line_signs import IDLE_TEST, TAUT_N, Evidence, Line
from kitepilot.control.trends import Lasting, Mean
from kitepilot.messages import LINES, Estimate, WinchReading
from kitepilot.rig import Rig

NAMES = tuple(line.replace("_", " ") for line in LINES)
TOP_LINES = (0, 1)
TWIN, SAME_SAIL, ACROSS = 1, 2, 3  # a line's index, exclusive-or one of these, is that other line's
SLACK_N, SLACK_SHARE = 1.5, 0.05  # of its twin's tension
SNAG_N, SNAG_RATIO = 25.0, 2.0
SURPRISE, MOST_SURPRISE, SURPRISE_MEMORY_S = 3.0, 20.0, 0.12  # the filter's innovation, which is 1 as a rule
UNSEEN_S = 0.2
SPILT_SHARE = 0.73  # a streaming sail pulls less than this of the other's pull
# Memory, margin and duration. A narrow margin is mostly friction, and an unseen kite gives no second sign.
QUICK_TEST, FAINT_TEST, UNSEEN_TEST = (0.33, 4.0, 0.55), (0.6, 1.5, 1.0), (0.33, 7.0, 0.25)
SUDDEN_TEST, SUDDEN_SURPRISE = (
    (0.1, 16.0, 0.15),
    6.0,
)  # in a strong wind, where it can dive in within a second
FULL_SHARE = 0.7  # a sail is still full if the line beside the slack one pulls this much of its twin
PROBE_M_S, PROBE_DEPTH_M, PROBE_REST_S = 0.8, 0.08, 0.15
PROBE_N, PROBE_SHARE = 25.0, 0.5  # with this much of the other sail's pull, more than a whole line would take


class LineWatch:
    """A line let out behind a snag is as slack as a broken one. Hauling it back tells them apart."""

    def __init__(self, rig: Rig) -> None:
        self._line_n_m, self._travel_m = rig.lines.stiffness_n / rig.lines.length_m, rig.winch.travel_m
        self._lines, self._usual_sail = [Line() for _ in LINES], Mean(1.5, None)
        self._surprise, self._innovation, self._unseen = Mean(SURPRISE_MEMORY_S, 1.0), 1.0, False
        self._deepest_m = 0.0
        self.flags: Flags = {}
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._spilling = [
            [Evidence(*test) for test in (SUDDEN_TEST, QUICK_TEST, FAINT_TEST, UNSEEN_TEST)]
            for _ in TOP_LINES
        ]
        self._probed, self._may_be_broken = Lasting(PROBE_REST_S), False
        for line in self._lines:
            line.idle = Evidence(*IDLE_TEST)
        self.broken: int | None = None  # acted on at once, and flagged when the probe has found no snag
        self.held: tuple[int, float] | None = None  # a line whose drum must keep to this payout

    def hear(self, estimate: Estimate) -> None:
        """A streaming sail surprises the filter, or else vision does not know the kite at all."""
        self._unseen = estimate.unseen_s > UNSEEN_S
        if estimate.innovation is not None:
            self._innovation = min(estimate.innovation, MOST_SURPRISE)

    def step(self, dt_s: float, reading: WinchReading, flying: bool, astray: bool, lost: bool) -> None:
        """A slack line alone is no fault, since spins slacken them; the kite must be `astray` too."""
        for line, tension_n, payout_m in zip(self._lines, reading.tension_n, reading.payout_m, strict=True):
            line.payouts_m.append(payout_m)
            for mean in line.quick, line.slow, line.slowest:
                mean.step(dt_s, tension_n)
        self._usual_sail.step(dt_s, sum(reading.tension_n) / 2)
        if self.flags:
            return
        if self.broken is None:
            self._find_spilling_sail(dt_s, reading, flying)
        if probed := self.held:
            self._probe(dt_s, reading, *probed)
        for index, line in enumerate(self._lines):
            # The line that is caught may have slackened the one that is probed, so the others stay watched.
            if self.flags or (probed and (index == probed[0] or self.broken is not None)):
                continue
            tension_n, twin_n = reading.tension_n[index], reading.tension_n[index ^ TWIN]
            if min(tension_n, line.quick.value, line.slow.value) > TAUT_N / 2:
                line.caught_m = self._caught_m(reading, index)
            springs = line.springs(dt_s, reading.payout_m[index], tension_n, twin_n, self._line_n_m)
            if self._too_tight(dt_s, index) or (springs and flying):
                self._snagged(index, line.caught_m)
            elif not self.held:
                slack, idle = self._too_slack(dt_s, index, astray, lost), self._idle(dt_s, index)
                if flying and (slack or idle):
                    self._may_be_broken = slack  # an idle line's sail is full, so it is snagged or sound
                    self._begin_probe(index)

    def declare_broken(self, index: int) -> None:
        row = "top_line_broken" if index in TOP_LINES else "brake_line_broken"
        self.held, self.broken, self.flags = None, index, {row: f"the {NAMES[index]} line is broken"}

    def _caught_m(self, reading: WinchReading, index: int) -> float:
        """If the snag is half way to the kite."""
        excess_n = reading.tension_n[index] - self._lines[index ^ TWIN].slowest.value
        return reading.payout_m[index] + excess_n / (2 * self._line_n_m)

    def _find_spilling_sail(self, dt_s: float, reading: WinchReading, flying: bool) -> None:
        surprise = self._surprise.step(dt_s, self._innovation) * (not self._unseen)
        signs = surprise > SUDDEN_SURPRISE, surprise > SURPRISE, surprise > SURPRISE, self._unseen
        for top, tests in enumerate(self._spilling):
            brake = top ^ SAME_SAIL
            top_n, brake_n = reading.tension_n[top], reading.tension_n[brake]
            other_n = sum(reading.tension_n) - top_n - brake_n
            least_n = min(self._lines[top].quick.value, self._lines[brake].quick.value)
            slack = flying and least_n < SLACK_N + SLACK_SHARE * other_n
            for test, sign in zip(tests, signs, strict=True):
                if test.step(dt_s, SPILT_SHARE * other_n - top_n - brake_n, slack and sign, top_n - brake_n):
                    # Both lines of a streaming sail are nearly slack, but the whole one carries its drag.
                    self._suspect(brake if test.top_excess_n_s > 0 else top)

    def _suspect(self, index: int) -> None:
        beside_n, across_n = (self._lines[index ^ other].slow.value for other in (SAME_SAIL, ACROSS))
        self._may_be_broken = True
        if beside_n < max(FULL_SHARE * across_n, TAUT_N / 2):
            self.broken = index
        if not self.held or self.held[0] != index:
            self._begin_probe(index)

    def _too_tight(self, dt_s: float, index: int) -> bool:
        """No gust loads one sail so much more than the other."""
        line_n, same_sail_n, twin_n, across_n = (
            self._lines[index ^ other].quick.value for other in (0, SAME_SAIL, TWIN, ACROSS)
        )
        most_n = SNAG_N + SNAG_RATIO * max(twin_n + across_n, self._usual_sail.value)
        return self._lines[index].tight.step(dt_s, line_n + same_sail_n > most_n and line_n > same_sail_n)

    def _too_slack(self, dt_s: float, index: int, astray: bool, lost: bool) -> bool:
        line, twin = self._lines[index], self._lines[index ^ TWIN]
        slack = twin.slow.value > TAUT_N and line.slow.value < SLACK_N + SLACK_SHARE * twin.slow.value
        briefly = line.slack.step(dt_s, slack)
        long = line.long_slack.step(dt_s, slack and twin.slow.value > 2 * TAUT_N)
        # In a light pull the signs are weak, and are believed only once the flight is over anyway.
        faintly = line.slowest.value < SLACK_N and twin.slowest.value > line.slowest.value + TAUT_N / 2
        faintly &= line.slowest.value < self._lines[index ^ SAME_SAIL].slowest.value
        return long or (briefly and astray) or (faintly and lost)

    def _idle(self, dt_s: float, index: int) -> bool:
        """A sail whose other line pulls as usual is full, so something but the drum is holding it."""
        line_n, twin_n, beside_n, across_n = (
            self._lines[index ^ other].quick.value for other in (0, TWIN, SAME_SAIL, ACROSS)
        )
        full = beside_n > TAUT_N / 2 and FULL_SHARE * across_n < beside_n < TAUT_N + SNAG_RATIO * across_n
        usual = twin_n + across_n < TAUT_N + SNAG_RATIO * self._usual_sail.value
        slack = line_n < SLACK_N + SLACK_SHARE * twin_n
        return self._lines[index].idle.step(dt_s, twin_n, slack and full and usual)

    def _begin_probe(self, index: int) -> None:
        """A snag lies no further in than the drum has lately been."""
        line = self._lines[index]
        self.held, self._probed = (index, min(line.caught_m, line.payouts_m[-1])), Lasting(PROBE_REST_S)
        self._deepest_m = max(min(line.payouts_m) - PROBE_DEPTH_M, -self._travel_m)

    def _probe(self, dt_s: float, reading: WinchReading, index: int, payout_m: float) -> None:
        line, beside, twin, across = (self._lines[index ^ other] for other in (0, SAME_SAIL, TWIN, ACROSS))
        self.held = index, max(payout_m - PROBE_M_S * dt_s, self._deepest_m)
        most_n = PROBE_N + PROBE_SHARE * (twin.slow.value + across.slow.value)
        if min(line.quick.value, reading.tension_n[index]) > most_n:
            self._snagged(index, self._caught_m(reading, index))
        elif not self._probed.step(dt_s, payout_m <= self._deepest_m):
            return
        elif self.broken is not None:
            whole = line.slow.value > max(beside.slow.value, 0.0) + TAUT_N / 2
            self.declare_broken(index ^ SAME_SAIL if whole else index)
        elif not self._may_be_broken or min(line.slow.value, beside.slow.value) > TAUT_N / 2:
            self._start_afresh()
        else:
            self.declare_broken(index ^ SAME_SAIL if line.slowest.value > beside.slowest.value else index)

    def _snagged(self, index: int, caught_m: float) -> None:
        self.held, self.broken = (index, caught_m), None
        self.flags = {"line_snagged": f"the {NAMES[index]} line is snagged"}
