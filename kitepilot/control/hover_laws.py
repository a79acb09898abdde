"""Springs and dampers on top of a force that cancels the weight: the baseline, and a plain fallback.

They know the kite's mass, pull and trims, and nothing of its drag or of what the reference will do next.
`tests/benchmarks/gain_search.py` found the gains.
"""

import math
from typing import NamedTuple

from kitepilot.control.reference import Reference
from kitepilot.messages import Attitude
from kitepilot.model.belief import Belief
from kitepilot.model.forms import flying_form
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.model.revsim import ROLL_INERTIA
from kitepilot.model.vectors import clip
from kitepilot.rig import Rig

MOST_TILT, MOST_OPPOSITE = math.radians(28), math.radians(12)


class Spring(NamedTuple):
    frequency_rad_s: float
    damping_ratio: float

    def pull(self, error: float, rate_error: float) -> float:
        """As an acceleration."""
        return self.frequency_rad_s * (self.frequency_rad_s * error + 2 * self.damping_ratio * rate_error)


COUPLED = Spring(6.05, 0.96)
DECOUPLED = Spring(6.05, 0.88), Spring(6.25, 0.8), Spring(6.25, 0.64)


class DecoupledLaw:
    """One spring and damper for each of across, up and roll, mixed into the sails."""

    shortfall_m_s2 = 0.0

    def __init__(self, rig: Rig, springs: tuple[Spring, Spring, Spring] = DECOUPLED) -> None:
        (self._airframe, state), self._springs = flying_form(rig), springs
        self._roll_inertia = float(state[ROLL_INERTIA])

    def attitude(self, belief: Belief, reference: Reference, bias_rate_m_s: float) -> Attitude:
        estimate, airframe = belief.estimate, self._airframe
        wanted, wanted_rate, _ = reference.at(estimate.t_s).tolist()
        across, up, turn = (
            spring.pull(wanted[axis] - estimate.pose[axis], wanted_rate[axis] - estimate.rate[axis])
            for axis, spring in enumerate(self._springs)
        )
        level, roll = math.cos(estimate.pose.elevation), estimate.pose.roll
        right_n = airframe.mass_kg * airframe.range_m * level * across
        up_n = airframe.mass_kg * (airframe.range_m * up + GRAVITY_M_S2 * level)
        pull_n = max(estimate.pull_n, 2 * airframe.mass_kg * GRAVITY_M_S2)
        yaw = clip((right_n * math.cos(roll) - up_n * math.sin(roll)) / pull_n, -MOST_TILT, MOST_TILT)
        opposite = clip(
            self._roll_inertia * turn / airframe.force_arm_m / pull_n, -MOST_OPPOSITE, MOST_OPPOSITE
        )
        most = MOST_TILT - abs(opposite)
        pitch = clip((right_n * math.sin(roll) + up_n * math.cos(roll)) / pull_n, -most, most)
        trim = estimate.trim
        return Attitude(
            yaw - trim.yaw, pitch + opposite - trim.pitch_left, pitch - opposite - trim.pitch_right
        )


class CoupledLaw(DecoupledLaw):
    """Each half of the sail, with half the mass, holds its own point on the same spring and damper.

    The two forces' sum moves the kite and their difference rolls it, so no axis can be tuned by itself.
    """

    def __init__(self, rig: Rig, spring: Spring = COUPLED) -> None:
        super().__init__(rig, (spring, spring, spring))
        self._roll_inertia = self._airframe.mass_kg * self._airframe.force_arm_m**2
