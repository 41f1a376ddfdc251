import re
import shlex

import numpy as np
import pytest
import yaml
from fit_samples import chirp, drive, fit, save, values
from helpers import vdsim
from scipy.signal import lsim

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.settings import dump, merge
from vdsim_ros.scenario.loading import load_scenario

TIMES = np.arange(1000) / 100
SWEEP = 0.1 * chirp(TIMES, 0.2, 4)
SERVO = {"dead_time_s": 0.043, "tau_s": 0.08}


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(0, size, len(TIMES))


def respond(folder, chain, command=SWEEP):
    return drive(folder, {"actuator": chain}, t=TIMES, steer=command)["steer"]


@pytest.fixture(scope="module")
def response(tmp_path_factory):
    return respond(tmp_path_factory.mktemp("servo"), {"steer": SERVO})


@pytest.mark.parametrize(("dead_time", "lag"), [(0.02, 0.05), (0.067, 0.15)])
def test_a_noisy_chirp_on_the_emulated_board_gives_its_dead_time_and_lag(tmp_path, dead_time, lag):
    servo = {"dead_time_s": dead_time, "lag_tau_s": lag, "noise_std": 0.002}
    drive(
        tmp_path, {"hardware": {"device": {"servo": servo}}}, tmp_path / "bag", t=TIMES, steer=SWEEP
    )
    names = [
        "--command",
        "/ego/hardware/setpoint:steer",
        "--response",
        "ego/hardware/feedback:position.steer",
    ]
    found = fit(tmp_path / "bag", *names)
    assert values(found)["dead_time_s"] == pytest.approx(dead_time, abs=0.01)
    assert values(found)["tau_s"] == pytest.approx(lag, rel=0.05)
    assert values(found)["rate_limit"] == values(found)["backlash"] == 0
    assert found["held_out_rms"] == pytest.approx(0.002, rel=0.2)
    for name, cause in [
        ("/ego/hardware/feedbak:steer", "did you mean '/ego/hardware/feedback'"),
        ("/ego/imu:angular_velocty.z", "did you mean 'angular_velocity.z'"),
    ]:
        with pytest.raises(InputError, match=cause):
            fit(tmp_path / "bag", *names[:3], name)


def test_the_log_of_vdsim_link_is_fitted_as_it_is(tmp_path):
    vdsim("link", "emulated", "--arm", "--duration", 4, "--log", "servo.csv", cwd=tmp_path)
    done = vdsim("fit", "servo.csv", "-o", "servo.yaml", "--plot", "servo.png", cwd=tmp_path)
    printed = dict(re.findall(r"(?m)^ *(\w+) +(\S+)", done.stdout))
    assert float(printed["dead_time_s"]) == pytest.approx(0.02, abs=0.01)
    assert float(printed["tau_s"]) == pytest.approx(0.05, rel=0.05)
    assert "servo.csv: time from" in done.stdout
    assert (tmp_path / "servo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "stages",
    [{"rate_limit": 0.5}, {"backlash": 0.02}, {"rate_limit": 0.6, "backlash": 0.01, "gain": 0.9}],
)
def test_every_stage_is_found_and_the_file_reproduces_the_response(tmp_path, stages):
    true = respond(tmp_path, {"steer": SERVO | stages})
    log = save(tmp_path / "log.csv", t=TIMES, command=SWEEP, response=true + noise(0.0005))
    found = values(fit(log, "-o", tmp_path / "servo.yaml"))
    expected = {"rate_limit": 0, "backlash": 0, "gain": 1} | SERVO | stages
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.05)
    assert np.abs(respond(tmp_path, str(tmp_path / "servo.yaml")) - true).max() < 0.001


def test_held_out_data_does_not_reach_the_fit(tmp_path, response):
    log, measured = tmp_path / "log.csv", response + noise(0.001)
    before = fit(save(log, t=TIMES, command=SWEEP, response=measured))
    after = fit(save(log, t=TIMES, command=SWEEP, response=measured + 0.05 * (TIMES >= 7)))
    assert values(after) == values(before)
    assert after["held_out_rms"] == pytest.approx(0.05, rel=0.02)
    assert before["warnings"] == [] and "on held-out data" in after["warnings"][0]


def test_names_units_and_fixed_values_are_the_users(tmp_path, response):
    columns = {"millis": 5e6 + 1e3 * TIMES, "asked": np.degrees(SWEEP), "pot": 512 - 1e3 * response}
    units = ["--unit", "time=ms", "--unit", "command=deg", "--unit", "response=-0.001"]
    names = ["--time", "millis", "--command", "2", "--response", "pot"]
    found = fit(save(tmp_path / "log.csv", **columns), *names, *units, "--fix", "gain=1")
    assert {name: values(found)[name] for name in SERVO} == pytest.approx(SERVO, rel=0.01)
    assert found["parameters"]["gain"] == {"value": 1, "unit": "", "error": None, "source": "fixed"}


def test_a_dead_time_of_nothing_is_said_to_be_on_its_bound(tmp_path):
    early = np.roll(respond(tmp_path, {"steer": {"tau_s": 0.1}}), -1)
    found = fit(save(tmp_path / "log.csv", t=TIMES, command=SWEEP, response=early))
    assert "dead_time_s ended on its bound, 0 s" in found["warnings"]


@pytest.mark.parametrize(
    "chain", [{"dead_time_s": 0.05, "tau_s": 0}, {"dead_time_s": 0, "tau_s": 0.03}]
)
def test_a_pure_delay_or_lag_is_found_from_steps_with_no_stage_made_up(tmp_path, chain):
    steps = 0.2 + 0.1 * np.sign(np.sin(4 * TIMES))
    measured = respond(tmp_path, {"steer": chain}, steps) + noise(0.003, seed=1)
    found = values(fit(save(tmp_path / "log.csv", t=TIMES, command=steps, response=measured)))
    expected = chain | {"gain": 1, "backlash": 0, "rate_limit": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_a_long_log_gives_the_same_answer(tmp_path):
    times = np.arange(12_000) / 100
    command = 0.1 * chirp(times, 0.2, 4)
    response = drive(tmp_path, {"actuator": {"steer": SERVO}}, t=times, steer=command)["steer"]
    found = values(fit(save(tmp_path / "log.csv", t=times, command=command, response=response)))
    assert {name: found[name] for name in SERVO} == pytest.approx(SERVO, rel=0.01)


@pytest.mark.parametrize(
    ("command", "measured"),
    [
        (0 * TIMES, noise(0.001)),
        (SWEEP, 0 * TIMES),
        (SWEEP, noise(0.001)),
        (SWEEP / 500, SWEEP / 500 + noise(0.001)),
        (noise(0.001, seed=1), noise(0.001)),
        (TIMES / 100, TIMES / 100 + noise(0.002)),
        (SWEEP * (TIMES > 8), SWEEP * (TIMES > 8) + noise(0.001)),
    ],
    ids=["still", "jammed", "deaf", "tiny", "noise", "ramp", "late"],
)
def test_a_log_that_moved_too_little_is_refused_and_nothing_is_written(tmp_path, command, measured):
    log = save(tmp_path / "log.csv", t=TIMES, command=command, response=measured)
    with pytest.raises(InputError, match="moved too little"):
        fit(log, "-o", tmp_path / "servo.yaml")
    assert not (tmp_path / "servo.yaml").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--response", "respnse"], "did you mean 'response'"),
        (["--unit", "response=-1"], "moves against the command"),
        (["--unit", "response=furlong"], "--unit response: the unit must be one of"),
        (["--unit", "speed=mph"], "is not used here"),
        (["--unit", "time=1000"], "as in --unit time=ms"),
        (["--unit", "time=-1"], "line 3: the time goes back"),
        (["--fix", "tau=1"], "did you mean 'tau_s'"),
        (["--fix", "tau_s=-1"], "at least 0"),
        (["--fix", "tau_s=nan"], "finite number"),
        (["--fix", "tau_s"], "key=value"),
        (["--holdout", "1"], "below 1"),
        (["--holdout", "0.999"], "too few"),
        (["--command", "command", "--speed", "v"], "for an actuator, and --speed for a vehicle"),
        (["-o", "log.csv"], "would be overwritten"),
        (["-o", "log.csv", "--force"], "would be overwritten"),
        (["-o", "log.csv/a.yaml"], "cannot be written"),
        (["--rate", "100", "--time", "t"], "takes the place of --time"),
        (["--plot", "a.txt"], "must end in"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, monkeypatch, response, words, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        fit(save("log.csv", t=TIMES, command=SWEEP, response=response), *words)


def ringing(command, damping):
    """A servo of 15 rad/s behind 30 ms of dead time, by SciPy, whose command moves every millisecond."""
    fine = np.arange(10 * len(TIMES)) / 1000
    _, response, _ = lsim(([225], [1, 30 * damping, 225]), command(fine - 0.03), fine, interp=False)
    return command(TIMES), response[::10]


def steps(times):
    return 0.1 * (np.floor(times + 1e-9).clip(0) % 2)


def sweep(times):
    return 0.1 * np.sin(2 * np.pi * times.clip(0) * (0.2 + 0.3 * times))


@pytest.mark.parametrize(
    ("command", "damping", "size"), [(steps, 0.3, 0.002), (steps, 0.7, 0.002), (sweep, 0.3, 1e-5)]
)
def test_a_ringing_servo_is_second_order_and_has_no_rate_limit(tmp_path, command, damping, size):
    asked, true = ringing(command, damping)
    log = save(tmp_path / "log.csv", t=TIMES, command=asked, response=true + noise(size))
    found = values(fit(log, "-o", tmp_path / "servo.yaml"))
    expected = {"dead_time_s": 0.03, "natural_frequency": 15, "damping_ratio": damping}
    expected |= {"tau_s": 0, "rate_limit": 0, "backlash": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.1)
    held = command(TIMES + 0.0045)  # for a whole tick, so it is the tick's mean
    assert np.abs(respond(tmp_path, str(tmp_path / "servo.yaml"), held) - true).max() < 0.008


def test_a_first_order_servo_is_not_given_a_second_order(tmp_path, response):
    for seed in range(3):
        log = save(
            tmp_path / "log.csv", t=TIMES, command=SWEEP, response=response + noise(0.003, seed)
        )
        assert values(fit(log))["natural_frequency"] == 0


def test_a_response_that_moves_but_does_not_follow_is_refused_for_that(tmp_path):
    log = save(tmp_path / "log.csv", t=TIMES, command=SWEEP, response=np.abs(SWEEP))
    with pytest.raises(InputError, match="moves, but does not follow the command"):
        fit(log)


def test_an_end_stop_is_said_to_be_missing_from_the_model(tmp_path):
    command = SWEEP * (1.2 + np.sin(3 * TIMES))
    log, late = tmp_path / "log.csv", np.roll(command, 5)
    grazing = fit(save(log, t=TIMES, command=command, response=late.clip(-0.12)))
    assert any("the model lacks" in warning for warning in grazing["warnings"])
    with pytest.raises(InputError, match=r"the model lacks.*delay cannot be told"):
        fit(save(log, t=TIMES, command=command, response=late.clip(-0.05)))


def test_a_log_without_times_takes_a_rate(tmp_path, response):
    log = save(tmp_path / "log.csv", command=SWEEP, response=response)
    with pytest.raises(InputError, match="--rate"):
        fit(log)
    assert values(fit(log, "--rate", 100))["tau_s"] == pytest.approx(0.08, rel=0.01)


def test_a_row_of_zeros_before_the_clock_is_set_is_named(tmp_path, response):
    log = save(
        tmp_path / "log.csv", t=1.7e9 * (TIMES > 0) + TIMES, command=SWEEP, response=response
    )
    with pytest.raises(InputError, match="from line 2 to line 3"):
        fit(log)


def test_signals_at_different_rates_are_fitted_at_their_own_times(tmp_path, response):
    sparse = np.where(np.arange(1000) % 4 == 1, response, np.nan)
    log = save(tmp_path / "log.csv", t=TIMES, command=SWEEP, response=sparse)
    log.write_text(log.read_text().replace("nan", "", 300))
    found = fit(log)
    assert {name: values(found)[name] for name in SERVO} == pytest.approx(SERVO, rel=0.01)
    assert "response has no value in 750 of 1000 rows" in found["warnings"][0]


def test_following_the_printed_advice_changes_only_the_fitted_channel(tmp_path, response):
    log = save(tmp_path / "log.csv", t=TIMES, command=SWEEP, response=response)
    printed = vdsim("fit", log, "-o", tmp_path / "servo.yaml").stdout
    keys, flags = printed.partition("beside it:\n")[2].split("Or, for a vehicle named ego")
    ego = {"actuator": {"preset": "actuator.generic_sedan"}}
    setups = [
        load_scenario("demo", shlex.split(flags.partition("\n")[2])[1::2]),
        load_scenario({"vehicles": {"ego": merge(ego, yaml.safe_load(keys))}}),
    ]
    before = dump(load_scenario("demo").scenario.vehicles["ego"].actuator)
    for setup in setups:
        after = dump(setup.scenario.vehicles["ego"].actuator)
        assert {name: after["steer"][name] for name in SERVO} == pytest.approx(SERVO, rel=0.01)
        assert after | {"steer": None} == before | {"steer": None}
        assert after["throttle"]["tau_s"] == 0.25


@pytest.mark.parametrize("picture", ["a.png", "a.svg", "a.pdf"])
def test_only_an_earlier_fit_is_overwritten_unless_forced(tmp_path, monkeypatch, response, picture):
    monkeypatch.chdir(tmp_path)
    log = save("log.csv", t=TIMES[:200], command=SWEEP[:200], response=response[:200])
    for flag, name in (("-o", "car.yaml"), ("--plot", picture)):
        (tmp_path / name).write_text("base: cart\n")
        with pytest.raises(InputError, match="--force"):
            fit(log, flag, name)
        assert (tmp_path / name).read_text() == "base: cart\n"
    fit(log, "-o", "car.yaml", "--plot", picture, "--force")
    fit(log, "-o", "car.yaml", "--plot", picture, "--channel", "azimuth")
    assert "azimuth" in (tmp_path / "car.yaml").read_text()


@pytest.mark.parametrize("picture", ["a.png", "a.svg", "a.pdf"])
def test_the_outputs_of_the_first_release_are_overwritten_too(tmp_path, response, picture):
    """They were made like this. A plot of another size is somebody else's."""
    from matplotlib.figure import Figure

    out, plot = tmp_path / "servo.yaml", tmp_path / picture
    log = save(tmp_path / "log.csv", t=TIMES[:200], command=SWEEP[:200], response=response[:200])
    Figure().savefig(plot)
    with pytest.raises(InputError, match="--force"):
        fit(log, "--plot", plot)
    out.write_text(
        "# Made by `vdsim fit`. RMS error on held-out data: 0.002 rad.\nschema: actuator_v1\n"
    )
    figure = Figure(figsize=(10, 5))
    figure.text(0, 0, "fit: 0.002 rad RMS held out")
    figure.savefig(plot, dpi=100)
    fit(log, "-o", out, "--plot", plot)
    assert "tau_s" in out.read_text() and b"vdsim fit" in plot.read_bytes()
