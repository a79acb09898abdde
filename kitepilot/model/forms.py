"""RevSim's numbers for a rig, as the paper has them and as they fly: an airframe and a state."""

import numpy as np

from kitepilot.messages import Floats
from kitepilot.model import revsim
from kitepilot.model.frames import AIR_DENSITY_KG_M3
from kitepilot.model.revsim import Airframe
from kitepilot.model.sail import chord_m
from kitepilot.rig import Rig

OPEN_GROUND_SHEAR = 1 / 7
HAND_HEIGHT_M = 2.0
# 90 lb Dyneema. The kite carries a third of a swinging line's mass and drag, and half its weight.
LINE_KG_M, LINE_DIAMETER_M, LINE_SHARE = 0.00025, 0.0005, 0.4
# Shares of the kite's mass, from the weights of rods and cloth.
LEADING_EDGE_SHARE, UPRIGHTS_SHARE, CLOTH_SHARE = 0.55, 0.25, 0.2
PRESSURE_TRAVEL = 0.3  # a plate's centre of pressure moves from half to a third of its chord
LINE_MODE_DAMPING = 0.2


def wind_aloft_m_s(hand_held_m_s: float) -> float:
    """The mean wind at RevSim's reference height, from an anemometer held up by hand."""
    return float(hand_held_m_s * (revsim.WIND_HEIGHT_M / HAND_HEIGHT_M) ** OPEN_GROUND_SHEAR)


def paper_form(
    rig: Rig, normal_force: float = 1.2, damping_per_s: float = 1.0, roll_damping_per_s: float = 2.0
) -> tuple[Airframe, Floats]:
    """The paper gives no values; the three defaults are ours."""
    kite = rig.kite
    airframe = Airframe(
        range_m=float(rig.lines.length_m),
        mass_kg=float(kite.mass_kg),
        sail_area_m2=kite.span_m * kite.height_m / 4,
        force_arm_m=kite.span_m / 4,
        speed_arm_m=kite.span_m / 2,
        spar_spacing_m=float(kite.spar_spacing_m),
        height_m=float(kite.height_m),
        damping_per_s=float(damping_per_s),
        roll_damping_per_s=float(roll_damping_per_s),
    )
    state = np.zeros(revsim.MODEL_STATES)
    state[revsim.NORMAL_FORCE] = normal_force
    state[revsim.ROLL_INERTIA] = kite.mass_kg * (kite.span_m / 4) ** 2
    return airframe, state


def flying_form(rig: Rig) -> tuple[Airframe, Floats]:
    """At rest on the horizon, in no wind: set `state[revsim.WIND]`, `POSE` and `RATE`."""
    kite, lines, aerodynamics = rig.kite, rig.lines, rig.aerodynamics
    edges = np.linspace(0, kite.span_m / 2, 65)
    outboard = (edges[1:] + edges[:-1]) / 2
    chord = chord_m(kite, outboard)
    arm_m, arm_squared, depth_m, depth_squared = (
        float(np.average(values, weights=chord))
        for values in (outboard, outboard**2, chord / 2, chord**2 / 3)
    )
    fairleads = np.array(rig.winch.fairleads_m.points())
    airframe = Airframe(
        range_m=rig.range_m,
        mass_kg=kite.mass_kg + LINE_SHARE * 4 * lines.length_m * LINE_KG_M,
        sail_area_m2=float(chord.mean()) * kite.span_m / 2,
        force_arm_m=arm_m,
        speed_arm_m=arm_squared / arm_m,
        spar_spacing_m=float(kite.spar_spacing_m),
        height_m=float(kite.height_m),
        damping_per_s=0.0,
        roll_damping_per_s=float(aerodynamics.roll_damping_per_s),
        flat_plate=1.0,
        spherical=1.0,
        shear=OPEN_GROUND_SHEAR,
        box_height_m=float(rig.winch.height_m),
        compliance_m_n=lines.length_m / lines.stiffness_n,
        line_drag_m2=LINE_SHARE * 4 * lines.length_m * LINE_DIAMETER_M,
        fairlead_half_width_m=float(fairleads[:, 1] @ [-1, 1, -1, 1]) / 4,
        fairlead_half_height_m=float(fairleads[:, 2] @ [-1, -1, 1, 1]) / 4,
    )
    mass_depth_m = UPRIGHTS_SHARE * kite.height_m / 2 + CLOTH_SHARE * depth_m
    gyration_m2 = (
        LEADING_EDGE_SHARE * kite.span_m**2 / 12
        + UPRIGHTS_SHARE * (kite.spar_spacing_m**2 / 4 + kite.height_m**2 / 3)
        + CLOTH_SHARE * (arm_squared + depth_squared)
        - mass_depth_m**2
    )
    yaw, left, right = np.radians(aerodynamics.trim_deg)
    state = np.zeros(revsim.MODEL_STATES)
    state[revsim.TRIM] = yaw, (left + right) / 2, (left - right) / 2
    state[revsim.NORMAL_FORCE], state[revsim.KNEE] = aerodynamics.normal_force, aerodynamics.knee
    drag_shares = np.array([1, aerodynamics.backwards_drag, aerodynamics.sideways_drag])
    state[revsim.DRAG] = aerodynamics.edge_drag * drag_shares
    state[revsim.ROLL_INERTIA], state[revsim.MASS_DEPTH] = airframe.mass_kg * gyration_m2, mass_depth_m
    state[revsim.PRESSURE_DEPTH], state[revsim.PRESSURE_TRAVEL] = depth_m, PRESSURE_TRAVEL
    return airframe, state


def square_pull_n_s2_m2(rig: Rig) -> float:
    """The pull of sails that are square to the wind, over the square of its speed."""
    return AIR_DENSITY_KG_M3 * rig.aerodynamics.normal_force * flying_form(rig)[0].sail_area_m2


def line_mode_rad_s(rig: Rig) -> float:
    """How fast the kite rings on its lines, with the air that its sails carry along."""
    area_m2 = 2 * flying_form(rig)[0].sail_area_m2
    air_kg = AIR_DENSITY_KG_M3 * np.pi / 4 * area_m2**2 / rig.kite.span_m  # a cylinder round the mean chord
    return float(np.sqrt(4 * rig.lines.stiffness_n / rig.lines.length_m / (rig.kite.mass_kg + air_kg)))
