import math
import random

import pytest
from scipy.integrate import solve_ivp

from vdsim_ros import ActuatorParams, VDSimPlant
from vdsim_ros.actuators.chain import ChannelState, build_channel, feed, respond
from vdsim_ros.core.settings import load


def outputs(inputs, channel="steer", dt=0.001, substeps=1, speed=0.0, **settings):
    """The channel's output after every substep."""
    model = build_channel(getattr(load(ActuatorParams, {channel: settings}), channel), dt, substeps)
    state, found = ChannelState(), []
    for tick, value in enumerate(inputs):
        feed(model, state, tick, value)
        for substep in range(substeps):
            respond(model, state, tick, substep, speed)
            found.append(state.output)
    return found


def test_with_everything_off_the_output_is_the_input_to_the_bit():
    source = random.Random(1)
    inputs = [source.uniform(-0.5, 0.5) for _ in range(2000)]
    assert outputs(inputs) == inputs
    plant = VDSimPlant()
    assert [plant.step([steer, 0])["delta_rw"] for steer in inputs] == inputs


def test_dead_time_and_lag_match_the_closed_form():
    plant = VDSimPlant(actuator={"steer": {"dead_time_s": 0.053, "tau_s": 0.08}})
    for tick in range(1, 100):
        expected = 0.1 * -math.expm1(-max(tick * 0.01 - 0.053, 0) / 0.08)
        assert plant.step([0.1, 0])["delta_rw"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("substeps", [1, 3, 10])
@pytest.mark.parametrize("delay", [0.25, 2.5, 10.0, 12.75])
def test_a_fractional_dead_time_interpolates_between_substeps(substeps, delay):
    inputs = [math.sin(tick) for tick in range(1100)]  # longer than the history, so it wraps
    held = [0.0] * 20 + [value for value in inputs for _ in range(substeps)]
    n, f = int(delay), delay % 1
    expected = [(1 - f) * held[k - n] + f * held[k - n - 1] for k in range(20, len(held))]
    assert outputs(inputs, substeps=substeps, dead_time_s=delay / 1000) == pytest.approx(
        expected, abs=1e-12
    )


def test_the_guides_backlash_example():
    assert outputs([0.10, 0.095, 0.07], backlash=0.02) == pytest.approx([0.09, 0.09, 0.08])


def test_the_dead_zone_rescales():
    assert outputs([0.02, 0.6, 1.0, -0.6], dead_zone=0.2) == pytest.approx([0, 0.5, 1, -0.5])


def test_the_rate_limit_starts_from_the_saturated_output():
    found = outputs([1] * 10 + [-1] * 2, dt=0.01, rate_limit=10, out_max=0.3)
    assert found[:4] + found[-2:] == pytest.approx([0.1, 0.2, 0.3, 0.3, 0.2, 0.1])


@pytest.mark.parametrize("dt", [0.0005, 0.001, 0.01])
def test_the_servo_sticks_on_small_steps_and_settles_short_on_a_large_one(dt):
    final = {
        step: outputs([step] * round(2 / dt), dt=dt, friction={})[-1] for step in (0.01, 0.02, 0.2)
    }
    assert final[0.01] < 0.001 and final[0.02] < 0.001
    assert final[0.2] == pytest.approx(0.175, abs=0.001)


def test_the_servo_agrees_with_a_stiff_solver():
    def rates(_, state):
        angle, rate, bristle = state
        bend = rate - 1e4 * abs(rate) * bristle / (1 + 0.6 * math.exp(-((rate / 0.05) ** 2)))
        return rate, (60 * (0.2 - angle) - 6.4 * rate - 1e4 * bristle - 100 * bend) / 0.02, bend

    exact = solve_ivp(
        rates, (0, 1), [0, 0, 0], "Radau", t_eval=[0.05, 0.2, 1], rtol=1e-8, atol=1e-12
    ).y[0]
    found = outputs([0.2] * 1000, friction={})
    assert [found[49], found[199], found[999]] == pytest.approx(
        exact, abs=0.001
    )  # first order in 0.1 ms


def test_brakes_fade_with_the_heat_that_the_closed_form_gives():
    found = outputs(
        [0.5] * 3000, "brake", dt=0.01, speed=30, thermal={"heat_coeff": 1, "cool_coeff": 0.02}
    )
    temperature = 20 + 1 * 0.5 * 30 / 0.02 * -math.expm1(-0.02 * 30)
    assert found[0] == 0.5
    assert found[-1] == pytest.approx(0.5 * (1 - 0.2 * (temperature - 300) / 200), rel=1e-4)


def test_a_swap_keeps_what_is_on_its_way_and_a_reset_undoes_it():
    plant = VDSimPlant(actuator={"steer": {"dead_time_s": 0.05}})
    for tick in range(20):
        plant.step([0.01 * tick, 0])
    plant.set_actuator({"steer": {"dead_time_s": 0.1}})
    assert plant.step([0.2, 0])["delta_rw"] == pytest.approx(0.1)
    plant.reset()
    assert plant.actuator.steer.dead_time_s == 0.05


def test_a_lag_switched_on_in_mid_run_starts_from_the_present_output():
    plant = VDSimPlant()
    plant.step([0.2, 0])
    plant.set_actuator({"steer": {"tau_s": 0.1}})
    assert plant.step([0, 0])["delta_rw"] == pytest.approx(0.2 * math.exp(-0.1))


def test_a_preset_takes_overrides_and_may_be_the_users_file(tmp_path):
    steer = VDSimPlant(
        actuator={"preset": "actuator.generic_sedan", "steer": {"tau_s": 0.3}}
    ).actuator.steer
    assert (steer.dead_time_s, steer.tau_s, steer.backlash) == (0.05, 0.3, 0.002)
    file = tmp_path / "mine.yaml"
    file.write_text(
        "id: actuator.mine\ntype: actuator\nversion: 1\nschema: actuator_v1\nbody:\n  brake: {tau_s: 0.4}"
    )
    assert VDSimPlant(actuator=str(file)).actuator.brake.tau_s == 0.4


@pytest.mark.parametrize(
    ("actuator", "words"),
    [
        ({"steer": {"tau": 1}}, "steer.tau: unknown key; did you mean 'tau_s'"),
        ({"brake": {"tau_s": math.nan}}, "finite"),
        ({"steer": {"dead_time_s": 60}}, "dead_time_s: must be at most 1022 ticks"),
        ({"steer": {"friction": {}, "inertia": 1e-9}}, "inertia: cannot be integrated stably"),
        ("actuator.generic_sedn", "did you mean 'actuator.generic_sedan'"),
        ("sensors.standard", "must be actuator_v1"),
    ],
)
def test_bad_settings_raise_value_error(actuator, words):
    with pytest.raises(ValueError, match=words):
        VDSimPlant(actuator=actuator)


@pytest.mark.parametrize("damping", [0.0, 0.3, 1.0, 4.0])
def test_a_second_order_lag_matches_an_integrator_at_any_substep(damping):
    def slopes(_, state):
        return state[1], 225 * (0.1 - state[0]) - 30 * damping * state[1]

    times = [0.05 * step for step in range(1, 21)]
    expected = solve_ivp(slopes, (0, 1), (0, 0), t_eval=times, rtol=1e-10, atol=1e-12).y[0]
    found = outputs([0.1] * 20, dt=0.05, natural_frequency=15, damping_ratio=damping)
    assert found == pytest.approx(expected, abs=1e-8)
