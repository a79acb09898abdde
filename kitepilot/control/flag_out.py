"""Three lines make no parachute. Hung from one top line, a kite spills its wind and falls."""

from kitepilot.messages import LINES, Four
from kitepilot.rig.winch import FLAG_OUT_M, Winch

SPOILING_M = 0.65  # a brake this far beyond its top line keeps some wind in its sail, and spins the kite down


def flag_out(winch: Winch, lost_line: int, free: bool = False) -> Four:
    """The payouts. The lost line's drum is `free`, or else the line is broken."""
    top, top_m = int(winch.on_timeout[1] == "haul"), -winch.travel_m
    if not free or winch.on_timeout[top] != "haul":
        top = (
            1 - lost_line if lost_line < 2 else lost_line - 2
        )  # with a brake lost, that sail is already empty
    elif lost_line == top:
        top_m = winch.tether_m(top)
    out_m = max(top_m + FLAG_OUT_M, winch.travel_m)
    payout_m = [min(out_m, winch.reach_m(line)) for line in range(len(LINES))]
    payout_m[top] = -winch.travel_m
    if free and lost_line == 1 - top:  # in a light wind its friction would fly the kite like a flag
        payout_m[top + 2] = min(top_m + SPOILING_M, payout_m[top + 2])
    a, b, c, d = payout_m
    return a, b, c, d
