"""The kite's shape: two flat sails hinged on one leading edge."""

import math

import numpy as np

from kitepilot.kernels import kernel
from kitepilot.messages import Attitude, Floats, Pose
from kitepilot.model.frames import direction_angles, line_from_earth, turn_y, turn_z, wrap
from kitepilot.model.vectors import into, rolled_axes
from kitepilot.rig.kite import Kite


def chord_m(kite: Kite, outboard_m: Floats) -> Floats:
    stations = [0, kite.spar_spacing_m / 2, kite.span_m / 2]
    return np.interp(outboard_m, stations, [kite.center_depth_m, kite.height_m, 0])


def spar_ends(kite: Kite, pose: Pose, attitude: Attitude, range_m: float) -> Floats:
    """The four ends of the upright spars in earth axes, in the order of the lines."""
    rolled_from_earth = line_from_earth(*pose)
    edge_from_earth = turn_z(attitude.yaw) @ rolled_from_earth
    tops = range_m * rolled_from_earth[0] + np.outer([-0.5, 0.5], kite.spar_spacing_m * edge_from_earth[1])
    spars = [kite.height_m * (turn_y(pitch) @ edge_from_earth)[2] for pitch in attitude[1:]]
    return np.vstack([tops, tops + spars])


def pose_of(ends: Floats, near_roll: float = 0.0) -> Pose:
    """The pose of four spar ends, with the roll that lies within half a turn of `near_roll`."""
    (x0, y0, z0), (x1, y1, z1), _, _ = ends.tolist()
    azimuth, elevation = direction_angles([x0 + x1, y0 + y1, z0 + z1])
    return Pose(azimuth, elevation, _roll(azimuth, elevation, x1 - x0, y1 - y0, z1 - z0, float(near_roll)))


@kernel
def _roll(azimuth: float, elevation: float, x: float, y: float, z: float, near_roll: float) -> float:
    _, right, down = into(rolled_axes(azimuth, elevation, 0.0), (x, y, z))
    return near_roll + wrap(math.atan2(down, right) - near_roll)
