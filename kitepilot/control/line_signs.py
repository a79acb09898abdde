"""What one line's tension, or one sail's, shows over time. Each reading may be 2 N out."""

from collections import deque

from kitepilot.control.trends import Lasting, Mean

TAUT_N = 6.0
SLACK_S, LONG_SLACK_S, SNAG_S = 0.7, 3.0, 0.12
SPRING_MEMORY_S, SPRING_S = 0.25, 0.1
SPRING_CORRELATION, SPRING_SWING_N, SPRING_RATIO = 0.9, 4.5, 1.15
IDLE_TEST = 0.05, 2 * TAUT_N, 0.15  # beside a twin that pulls less, friction alone can make a line read slack
PAYOUTS_KEPT = 1500  # steps
FORGIVING = 0.2


class _Spring:
    """A running fit of tension against payout."""

    def __init__(self) -> None:
        self._moments = [Mean(SPRING_MEMORY_S, None) for _ in range(5)]

    def step(self, dt_s: float, payout_m: float, tension_n: float, line_n_m: float) -> bool:
        """Whether the fit is good, and stiffer than a whole line."""
        samples = payout_m, tension_n, payout_m**2, tension_n**2, payout_m * tension_n
        x, y, xx, yy, xy = (
            mean.step(dt_s, sample) for mean, sample in zip(self._moments, samples, strict=True)
        )
        payout_m2, tension_n2, opposed_nm = xx - x * x, yy - y * y, x * y - xy
        stiff = tension_n2 > SPRING_SWING_N**2 and opposed_nm > SPRING_RATIO * line_n_m * payout_m2
        return stiff and opposed_nm**2 > SPRING_CORRELATION**2 * payout_m2 * tension_n2


class Line:
    def __init__(self) -> None:
        self.quick, self.slow, self.slowest = Mean(0.05), Mean(0.2), Mean(1.0, TAUT_N)
        self.slack, self.long_slack, self.tight = Lasting(SLACK_S), Lasting(LONG_SLACK_S), Lasting(SNAG_S)
        self.idle = Evidence(*IDLE_TEST)
        self.caught_m = 0.0  # if it is snagged, then at this payout
        self.payouts_m: deque[float] = deque(maxlen=PAYOUTS_KEPT)
        self._alone, self._beside_twin, self._springy = _Spring(), _Spring(), Lasting(SPRING_S)

    def springs(self, dt_s: float, payout_m: float, tension_n: float, twin_n: float, line_n_m: float) -> bool:
        """A kite gives way to a line. A snag does not: tension follows payout as in a shorter spring."""
        if tension_n < TAUT_N / 2:
            return self._springy.step(dt_s, False)
        alone = self._alone.step(dt_s, payout_m, tension_n, line_n_m)
        beside_twin = self._beside_twin.step(dt_s, payout_m, tension_n - twin_n, line_n_m)  # so no gust
        return self._springy.step(dt_s, alone and beside_twin)


class Evidence:
    """Time for which a shortfall of pull has been suspect. It is forgiven slowly, as loose sails flap."""

    def __init__(self, memory_s: float, margin_n: float, duration_s: float) -> None:
        self._margin_n, self._duration_s, self._suspect_s = margin_n, duration_s, 0.0
        self._shortfall = Mean(memory_s, None)
        self.top_excess_n_s = 0.0  # of a sail's top line over its brake, since it became suspect

    def step(self, dt_s: float, shortfall_n: float, suspect: bool, top_excess_n: float = 0.0) -> bool:
        short = self._shortfall.step(dt_s, shortfall_n) > self._margin_n
        self._suspect_s = max(self._suspect_s + dt_s * (1.0 if short and suspect else -FORGIVING), 0.0)
        self.top_excess_n_s = self.top_excess_n_s + dt_s * top_excess_n if self._suspect_s else 0.0
        return self._suspect_s > self._duration_s
