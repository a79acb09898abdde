import math

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.linalg import expm, solve_discrete_are

from kitepilot.control import regulator
from kitepilot.control.bias import Bias
from kitepilot.control.follower import ModelFollower
from kitepilot.control.mapping import HandleMapping
from kitepilot.control.regulator import COMMAND, SIZE
from kitepilot.control.smoothing import GOAL, SMOOTHING_LAG_S, smooth
from kitepilot.messages import Action, Attitude, Estimate, Handles, Phase, Pose
from kitepilot.model import revsim
from kitepilot.model.belief import Belief
from kitepilot.model.forms import flying_form
from kitepilot.model.rigging import attitude_from_payouts, rigging_of
from kitepilot.rig import Rig
from kitepilot.rig.file import Control
from kitepilot.routines.load import load_routine
from tests.flights import Flight

SQUARE, STILL = Attitude(0.0, 0.0, 0.0), Pose(0.0, 0.0, 0.0)


def belief_at(t_s, pose, wind_m_s=6.0):
    state = flying_form(Rig())[1]
    state[revsim.POSE], state[revsim.WIND_X] = pose, wind_m_s
    estimate = Estimate(
        t_s, pose, STILL, STILL, SQUARE, 25.0, (wind_m_s, 0, 0), wind_m_s, 0.0, 20.0, SQUARE, 0.0
    )
    return Belief(estimate, state, 0.0, False, False, 1.0)


@pytest.mark.parametrize("wind_m_s", [4.0, 7.0, 12.0])
def test_the_regulators_gains_are_those_of_riccatis_equation(wind_m_s):
    slopes, weights, gains = np.empty((SIZE, SIZE)), np.zeros(SIZE), np.empty((3, COMMAND))
    weights[:3], weights[COMMAND:] = 1000, 100
    state = belief_at(0.0, Pose(0.2, 0.3, 1.0), wind_m_s).state
    regulator.linearise(flying_form(Rig())[0], state, (-0.1, 0.1, 0.05), slopes)
    regulator.improve(slopes, weights, np.zeros((SIZE, SIZE)), gains, 400)
    a, b = np.split(expm(slopes * regulator.DESIGN_STEP_S)[:COMMAND], [COMMAND], axis=1)
    q, r = np.diag(weights[:COMMAND]), np.diag(weights[COMMAND:])
    cost = solve_discrete_are(a, b, q, r)
    exact = np.linalg.solve(r + b.T @ cost @ b, b.T @ cost @ a)
    assert gains[:, :9] == pytest.approx(exact[:, :9], rel=0.02, abs=0.002)


def test_smoothing_delays_a_step_by_its_lag_and_hardly_overshoots():
    motion, values = np.zeros((GOAL + 1, 1)), []
    motion[GOAL] = 1
    for _ in range(500):
        smooth(motion, 0.001)
        values.append(motion[0, 0])
    assert np.sum(1 - np.array(values)) * 0.001 == pytest.approx(SMOOTHING_LAG_S, abs=0.003)
    assert max(values) < 1.02


def test_wild_handles_stay_within_travel_and_speed_and_keep_their_roll_command():
    rig, rng = Rig(), np.random.default_rng(2)
    for _ in range(20):
        mapping, pose = HandleMapping(rig), Pose(*rng.uniform([-0.9, 0, -7], [0.9, 0.9, 7]).tolist())
        yaw, pitch, bias_m = rng.uniform(-0.6, 0.6, 3).tolist()
        handles = Handles(pose.roll, yaw, pitch + 0.05, pitch - 0.05, bias_m)
        sent = [mapping.step(0.01, handles, belief_at(k / 100, pose), True) for k in range(120)]
        assert np.abs([setpoint.speed_m_s for setpoint in sent]).max() <= rig.winch.max_speed_m_s + 1e-9
        assert np.abs(sent[-1].payout_m).max() <= rig.winch.travel_m
        attitude, _ = attitude_from_payouts(rigging_of(rig), pose, sent[-1].payout_m)
        assert attitude.pitch_left >= attitude.pitch_right - 1e-4


def test_the_bias_yields_to_a_gust_hauls_in_a_lull_and_comes_back():
    bias = Bias(Rig())

    def after(seconds, tension_n, shortfall_m_s2):
        return [bias.step(0.01, tension_n, shortfall_m_s2) for _ in range(100 * seconds)][-1]

    assert 0.2 < after(1, 95.0, 0.0) < 0.3
    assert -0.3 < after(3, 2.0, 5.0) < -0.2
    assert after(30, 10.0, 0.0) == pytest.approx(0, abs=0.01)


def test_with_no_wind_at_all_the_commands_stay_numbers():
    class Hover:
        def at(self, t_s):
            return np.array([[0.0, 0.4, 0.0], STILL, STILL])

    follower = ModelFollower(Rig())
    for step in range(1000):
        assert np.isfinite(
            follower.attitude(belief_at(step / 100, Pose(0.0, 0.3, 0.5), 0.0), Hover(), 0.0)
        ).all()


def error_in_an_eight_m(*changes, controller="follower"):
    flight = Flight.hovering(*changes, rig=replace(Rig(), control=Control(controller=controller)))
    flight.do(Action.FLY, track=load_routine("eight", Rig()).track())
    flight.until(Phase.ROUTINE)
    errors_m = []
    while flight.phase == Phase.ROUTINE:
        errors_m.append(25 * math.dist(flight.truth.pose[:2], flight.status.target[:2]))
        flight.tick()
    assert flight.phase == Phase.HOVER and not flight.faults
    return math.sqrt(np.mean(np.square(errors_m)))


@pytest.mark.parametrize("controller", ["coupled", "decoupled"])
def test_springs_and_dampers_fly_a_figure_but_model_following_flies_it_far_better(controller):
    assert 2.5 * error_in_an_eight_m() < error_in_an_eight_m(controller=controller) < 0.4


@pytest.mark.parametrize("late", ["drives.extra_delay_s=0.05", "camera.stamp_offset_s=0.05"])
def test_a_delay_that_the_rig_does_not_know_is_measured_and_borne(late):
    assert error_in_an_eight_m(late) < 0.1


@pytest.mark.parametrize("roll_deg", [0, 180])
def test_keeps_its_place_in_a_gale_that_nearly_slips_the_drums(roll_deg):
    flight = Flight.hovering("seed=20", wind_m_s=11.0, roll_deg=roll_deg)
    flight.change_wind(4.0, speed_m_s=17.0)
    flight.run(10.0)
    assert flight.pull_n > 0.9 * flight.rig.winch.max_tension_n
    assert max(abs(math.degrees(pose.roll) - roll_deg) for pose in flight.poses) < 30
