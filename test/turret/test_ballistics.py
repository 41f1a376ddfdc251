import csv
import math

import numpy as np
import pytest
from scipy.linalg import expm

from vdsim_ros import predict_shot, solve_aim
from vdsim_ros.turret import ballistics
from vdsim_ros.turret.guns import GUNS


def direction(azimuth, elevation):
    return np.array(
        [
            math.cos(elevation) * math.cos(azimuth),
            math.cos(elevation) * math.sin(azimuth),
            math.sin(elevation),
        ]
    )


def integrate(gun, launch, wind, seconds):
    """Position and velocity from the matrix exponential of the game's equation."""
    system = np.array([[0, 1, 0], [0, -gun.drag, 1], [0, 0, 0]])
    push = [gun.wind_factor * wind[0], gun.wind_factor * wind[1], -30]
    return (expm(system * seconds) @ np.array([np.zeros(3), launch, push]))[:2]


def miss(name, aim, place, velocity, own, wind, latency=0.0):
    gun = GUNS[name]
    shot, _ = integrate(
        gun,
        gun.muzzle_speed * direction(aim.azimuth, aim.elevation) + own,
        wind,
        aim.time_of_flight,
    )
    return np.linalg.norm(
        np.multiply(own, latency)
        + shot
        - place
        - np.multiply(velocity, latency + aim.time_of_flight)
    )


def slack(name, place, velocity, own, wind):
    """By brute force over the lifetime: how far inside the reachable sphere the target ever gets."""
    gun = GUNS[name]
    times = gun.lifetime * np.linspace(0, 1, 1000)[1:, None] ** 2
    reach = (1 - np.exp(-gun.drag * times)) / gun.drag
    terminal = np.array([gun.wind_factor * wind[0], gun.wind_factor * wind[1], -30]) / gun.drag
    offset = place + velocity * times - terminal * times - (own - terminal) * reach
    return (gun.muzzle_speed * reach[:, 0] - np.linalg.norm(offset, axis=1)).max()


def test_the_scripts_cases(data):
    with (data / "lacrimosa_cases.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 700
    compared = 0
    for row in rows:
        name, row = row.pop("gun"), {key: float(value or "nan") for key, value in row.items()}
        case = [
            np.array([row.get(prefix + axis, 0.0) for axis in "xyz"])
            for prefix in ("", "target_v", "own_v", "wind_")
        ]
        aim = solve_aim(name, *case)
        assert (aim is not None) == row["reachable"]
        assert aim is None or miss(name, aim, *case) < 0.01
        if aim and row["permit"] and row["miss"] <= 0.25:
            # Moving the aim by this angle moves the shot's line past the target by the script's miss.
            gun, ours = GUNS[name], direction(aim.azimuth, aim.elevation)
            _, arriving = integrate(
                gun, gun.muzzle_speed * ours + case[2], case[3], aim.time_of_flight
            )
            line = (arriving - case[1]) / np.linalg.norm(arriving - case[1])
            lever = gun.muzzle_speed * (1 - math.exp(-gun.drag * aim.time_of_flight)) / gun.drag
            moved = lever * (direction(row["azimuth"], row["elevation"]) - ours)
            assert (
                np.linalg.norm(np.cross(moved, line)) < 0.251
            )  # the file's angles have 7 decimals
            compared += 1
    assert compared > 540


def test_ten_thousand_seeded_cases(monkeypatch):
    monkeypatch.setattr(
        ballistics, "MAX_STEPS", ballistics.MAX_STEPS // 2
    )  # the bound has room to spare
    random, counts = np.random.default_rng(5), [0, 0]
    for index in range(10_000):
        name, kind = list(GUNS)[index % 7], index % 5
        gun, line = GUNS[name], direction(random.uniform(-4, 4), random.uniform(-0.6, 1.2))
        velocity, own, wind = random.uniform(-1, 1, (3, 3)) * [[60], [30], [25]]
        distance = random.uniform(0, 1.1) * min(gun.muzzle_speed / gun.drag, 9000)
        if kind == 0:  # overhead
            line = direction(random.uniform(-4, 4), math.pi / 2 - random.choice([0, 1e-9, 0.01]))
        elif kind == 1:  # point-blank
            distance = 10 ** random.uniform(-2.5, 1)
        elif kind == 2:  # receding
            velocity = line * random.uniform(50, 900)
        elif kind == 3:  # edge of range, found by the brute force and not by the solver
            near, far = 0, 1e5
            for _ in range(24 if index % 4 == 0 else 14):
                middle = (near + far) / 2
                near, far = (
                    (middle, far)
                    if slack(name, line * middle, velocity, own, wind) > 0
                    else (near, middle)
                )
            distance = random.choice([near, far + 0.05])
        case = (line * distance, velocity, own, wind)
        aim = solve_aim(name, *case)
        counts[aim is None] += 1
        if aim is None:
            assert slack(name, *case) <= 0, (name, case)
        else:  # a shot that hits within its lifetime proves that the target was in reach
            assert miss(name, aim, *case) < 0.01 and 0 < aim.time_of_flight <= gun.lifetime
    assert min(counts) > 2000


def test_latency_leads_both_the_target_and_the_vehicle():
    case = ((400, 100, 20), (0, 30, 0), (20, -10, 0), (5, 5, 0))
    assert (
        miss("battle_cannon", solve_aim("battle_cannon", *case, latency_s=0.3), *case, latency=0.3)
        < 1e-5
    )


def test_forward_prediction_agrees_with_integration_and_ends_with_the_lifetime():
    own, wind = (3, 4, 5), (10, -5, 0)
    expected, _ = integrate(GUNS["machine_gun"], 800 * direction(1, 0.3) + own, wind, 2.5)
    assert predict_shot("machine_gun", 1, 0.3, 2.5, own, wind) == pytest.approx(expected)
    assert predict_shot("machine_gun", 1, 0.3, 5.01) is None


def test_nan_a_zero_range_and_an_unknown_gun_never_give_an_aim():
    assert solve_aim("battle_cannon", (0, 0, 0)) is None
    for key in ("target_position", "target_velocity", "own_velocity", "wind"):
        for bad in ((1, math.nan, 1), (math.inf, 0, 0), (1, 2)):
            with pytest.raises(ValueError, match=f"{key} must be three finite numbers"):
                solve_aim("battle_cannon", **{"target_position": (100, 0, 0), key: bad})
    with pytest.raises(ValueError, match="latency_s"):
        solve_aim("battle_cannon", (100, 0, 0), latency_s=math.nan)
    with pytest.raises(ValueError, match="did you mean 'battle_cannon'"):
        solve_aim("battle_canon", (100, 0, 0))
