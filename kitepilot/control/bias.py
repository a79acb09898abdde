"""The bias: all four lines out in a gust, and in for a lull, as a pilot steps forwards and back."""

from kitepilot.rig import Rig

SAFE_SHARE = 0.7  # of the tension limit; beyond it the lines run out
YIELD_M_S_PER_N = 0.03
HAUL_M_S_PER_M_S2 = 0.3
MOST_SHORTFALL_M_S2 = 3.0
RETURN_PER_S = 0.15
FASTEST_M_S = 1.0
RESPONSE_PER_S = 10.0
TRAVEL_SHARE = 0.6


class Bias:
    def __init__(self, rig: Rig) -> None:
        self._safe_n, self._most_m = SAFE_SHARE * rig.winch.max_tension_n, TRAVEL_SHARE * rig.winch.travel_m
        self.bias_m, self._rate_m_s = 0.0, 0.0

    def haul(self, length_m: float) -> None:
        self.bias_m = max(self.bias_m - length_m, min(self.bias_m, -self._most_m))

    def step(self, dt_s: float, highest_tension_n: float, shortfall_m_s2: float) -> float:
        if highest_tension_n > self._safe_n:
            wanted = min(YIELD_M_S_PER_N * (highest_tension_n - self._safe_n), FASTEST_M_S)
        else:
            wanted = (
                -HAUL_M_S_PER_M_S2 * min(shortfall_m_s2, MOST_SHORTFALL_M_S2) - RETURN_PER_S * self.bias_m
            )
        wanted = min(max(wanted, -4 * (self._most_m + self.bias_m)), 4 * (self._most_m - self.bias_m))
        self._rate_m_s += min(RESPONSE_PER_S * dt_s, 1.0) * (wanted - self._rate_m_s)
        self.bias_m += self._rate_m_s * dt_s
        return self.bias_m
