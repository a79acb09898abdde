"""Where in the wind window a kite in trouble should go. `wind` is the azimuth that it blows to."""

import math

from kitepilot.control.keep_out import KeepOut
from kitepilot.messages import Pose

EDGE = math.radians(55)  # from downwind; the pull is a third of what it is there
EDGE_ELEVATION = math.radians(20)
WIDEST_LANDING = math.radians(40)  # from downwind, so that there is pull to steer with
NEAR_THE_STAND = math.radians(15)
SPARE_M = 1.0


def edge(keep_out: KeepOut, pose: Pose, wind: float) -> Pose:
    """The nearer one, unless the keep-out limits cut it much shorter than the other."""
    roll = math.tau * round(pose.roll / math.tau)  # a kite that turned upright as it landed there would sag
    edges = (keep_out.nearest(Pose(wind + side, EDGE_ELEVATION, roll), SPARE_M) for side in (-EDGE, EDGE))
    return min(edges, key=lambda edge: abs(edge.azimuth - pose.azimuth) - 4 * abs(edge.azimuth - wind))


def landing_azimuth(keep_out: KeepOut, target: Pose, wind: float) -> float:
    """Where the kite stood before, if that is near, since there the ground's height is known."""
    azimuth, stood = target.azimuth, keep_out.stood_azimuth
    if stood is not None and abs(stood - azimuth) < NEAR_THE_STAND:
        azimuth = stood
    azimuth = min(max(azimuth, wind - WIDEST_LANDING), wind + WIDEST_LANDING)
    return keep_out.nearest(target._replace(azimuth=azimuth), SPARE_M).azimuth
