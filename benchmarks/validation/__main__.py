"""Write docs/validation.md and its plots."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from peers import CommonRoadCar

from validation import closed_forms, multi_body, rigid_body, single_track, skid_steering

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"
LEVELS = ("L1", "L2", "L3")
SUBSTEPS = [0.002, 0.001, 0.0005, 0.00025]


def panels(rows: int, columns: int) -> Any:
    return Figure(figsize=(3.4 * columns, 2.7 * rows), layout="constrained").subplots(rows, columns)


def save(axes: Any, name: str) -> None:
    for panel in axes.flat:
        panel.grid(alpha=0.3)
    axes.flat[0].legend()
    axes.flat[0].figure.savefig(DOCS / "img" / f"validation_{name}.png", dpi=90)


def against_single_track() -> list[tuple[Any, ...]]:
    turning, step = axes = panels(1, 2)
    for level in LEVELS:
        turning.plot(*single_track.steady_turns(level, np.linspace(0.001, 0.06, 20)).T, label=level)
        response = single_track.step_steer(level, 20, 0.005, 1.2)
        step.plot(response[:, 0], response[:, 1])
    turning.plot([0, 6], [0, 6 * single_track.GRADIENT], "k--", label="linear")
    step.plot(response[:, 0], single_track.linear_step(20, 0.005, response[:, 0]), "k--")
    turning.set(xlabel="lateral acceleration, m/s²", ylabel="steering beyond Ackermann's, rad")
    step.set(xlabel="time, s", ylabel="yaw rate, rad/s")
    save(axes, "single_track")
    return [
        (level, single_track.understeer_gradient(level), single_track.step_error(level))
        for level in LEVELS
    ]


def against_multi_body() -> list[tuple[Any, ...]]:
    axes, rows = panels(2, 3), []
    for kind, row in zip(multi_body.INPUTS, axes, strict=True):
        for speed in (15, 25):
            with_camber = multi_body.differences(*multi_body.compare(kind, speed, camber=True)[1:])
            times, ours, theirs = multi_body.compare(kind, speed, camber=False)
            rows.append((kind, speed, with_camber[0], *multi_body.differences(ours, theirs)))
        for index, name in enumerate(("yaw rate, rad/s", "sideslip, rad", "roll, rad")):
            row[index].plot(times, ours[:, index], label="L3")
            row[index].plot(times, theirs[:, index], "k--", label="CommonRoad")
            row[index].set(xlabel="time, s", ylabel=name)
        row[1].plot(times, ours[:, 3], "C1:", label="L2")
    axes[0, 1].legend()
    save(axes, "multi_body")
    return rows


def against_rigid_body() -> dict[str, Any]:
    other, sedan = CommonRoadCar(15).as_vehicle(), rigid_body.SEDAN
    cars = {
        "Sedan": sedan,
        "Sedan, free body": rigid_body.with_free_body(sedan),
        "Sedan, roll centres at 80 and 150 mm": rigid_body.with_free_body(sedan, (0.08, 0.15)),
        "CommonRoad's car, free body": rigid_body.with_free_body(other),
        "CommonRoad's car": other,
    }
    axes, steering = panels(2, 3), {}
    for name, car in cars.items():
        runs = [
            rigid_body.steering(car, kind, speed)
            for kind in multi_body.INPUTS
            for speed in (15, 25)
        ]
        steering[name] = np.max([multi_body.differences(*run[1:]) for run in runs], axis=0).tolist()
    times, ours, theirs = runs[-1]
    for index, name in enumerate(("yaw rate, rad/s", "sideslip, rad", "roll, rad")):
        axes[0, index].plot(times, ours[:, index], label="L3")
        axes[0, index].plot(times, theirs[:, index], "k--", label="MuJoCo")
        axes[0, index].set(xlabel="time, s", ylabel=name)
    bumps = {}
    for speed, panel in zip((10, 15, 20), axes[1], strict=True):
        coarse = rigid_body.bump(speed, both_sides=False, finer=1)
        runs = [rigid_body.bump(speed, both_sides=both, finer=10) for both in (True, False)]
        bumps[speed] = [rigid_body.load_difference(*run[1:]) for run in (*runs, coarse)]
        times, ours, theirs = runs[-1]
        panel.plot(times, ours[:, 0], times, theirs[:, 0], "k--")
        panel.set(xlabel=f"time, s, at {speed} m/s", ylabel="front left load, N")
    save(axes, "rigid_body")
    return {"rigid_body": steering, "bumps": bumps}


def against_closed_forms() -> dict[str, Any]:
    coasting, halving = axes = panels(1, 2)
    errors = {level: closed_forms.convergence(level, SUBSTEPS) for level in LEVELS}
    for level in LEVELS:
        ours, exact = closed_forms.coast_down(level)
        coasting.plot(np.arange(1, 121), ours, label=level)
        halving.loglog(1000 * np.array(SUBSTEPS), errors[level], "o-", base=2)
    coasting.plot(np.arange(1, 121), exact, "k--", label="closed form")
    coasting.set(xlabel="time, s", ylabel="speed, m/s")
    halving.set(xlabel="substep, ms", ylabel="error in yaw rate, rad/s")
    save(axes, "closed_forms")
    cases = {
        "Stop from 30 m/s with 6 kN of brake force": closed_forms.stop_on_rolling_wheels,
        "Stop from 30 m/s on locked wheels, friction 0.5": closed_forms.stop_on_locked_wheels,
        "Coast-down from 35 m/s for 120 s": closed_forms.coast_down,
        "Sedan's axle loads, level": lambda level: closed_forms.static_loads(
            "generic_sedan", level, 0
        ),
        "Sedan's axle loads, 15 % grade": lambda level: closed_forms.static_loads(
            "generic_sedan", level, 0.15
        ),
        "Carrier's four axle loads, 15 % grade": lambda level: closed_forms.static_loads(
            "carrier_8x8", level, 0.15
        ),
    }
    table = {
        name: [np.abs(np.divide(*case(level)) - 1).max() for level in LEVELS]
        for name, case in cases.items()
    }
    return {"closed": table, "convergence": errors}


page = jinja2.Environment(
    trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
)
page.filters["percent"] = lambda share, digits=2: f"{100 * share:.{digits}f} %"
text = page.from_string((HERE / "page.md.j2").read_text()).render(
    linear=against_single_track(),
    gradient=single_track.GRADIENT,
    multi_body=against_multi_body(),
    rover=skid_steering.table(),
    **against_rigid_body(),
    **against_closed_forms(),
)
_, heading, real_car = (DOCS / "validation.md").read_text().partition("## A real car")
(DOCS / "validation.md").write_text(text + heading + real_car)
