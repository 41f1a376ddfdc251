"""Draw the pictures of docs/formation.md, and print its figures for slot errors.

python benchmarks/formation_plots.py
"""

import math
import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from vdsim_ros.formation.points import polar_slot, run_points

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "test/formation"))
import formation_rigs as rigs  # noqa: E402


def panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, height), layout="constrained")
    return figure, list(figure.subplots(1, count))


def draw_map(axes: Axes, title: str, points: np.ndarray, discs: list, marks: int = 8) -> None:
    """Tracks, with everyone's place at a few moments."""
    for centre, radius in discs:
        axes.add_patch(Circle((centre.real, centre.imag), radius, color="0.8"))
    axes.plot(points.real, points.imag, linewidth=1)
    for row in points[np.linspace(0, len(points) - 1, marks).astype(int)]:
        axes.plot(row.real, row.imag, "k.", markersize=4)
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)", aspect="equal")


def tracking() -> Figure:
    run = run_points(0, 400 + 400j, [polar_slot(40, math.tau / 3)], [100 + 200j])
    figure, (speed, heading, tracks) = panels(3, 3.2)
    shown = (run.times > 0) & (run.times < 5)
    times, velocities = run.times[shown], run.velocities[shown, 0]
    speed.plot(times, np.abs(velocities))
    speed.set(title="Follower's speed", xlabel="t (s)", ylabel="m/s", ylim=0)
    heading.plot(times, np.angle(velocities / (1 + 1j)))
    heading.set(title="Its heading, less the leader's", xlabel="t (s)", ylabel="rad")
    draw_map(tracks, "Tracks", np.c_[run.places, run.leader], [])
    tracks.legend(tracks.lines[:2], ["follower", "leader"], loc="lower right")
    return figure


def fields() -> Figure:
    """The first field in which the points get round a disc, and the first in which they stall."""
    found = {}
    for seed in range(200):
        field = rigs.paper_field(seed)
        run = rigs.plain_method(field)
        if np.abs(run.places - run.slots)[run.times > 4].max() > 40:
            found.setdefault(rigs.came_home(run, field.discs), (seed, field, run))
        if len(found) == 2:
            break
    figure, (home, stalled, cars) = panels(3, 3.8)
    for axes, success, title in ((home, True, "Points get home"), (stalled, False, "Points stall")):
        seed, field, run = found[success]
        draw_map(axes, f"{title} (field {seed})", run.places, field.discs)
    journey, _ = rigs.cross(field, 3, seed)
    draw_map(cars, f"Cars get home (field {seed})", journey.points, field.discs)
    return figure


def scenarios() -> Figure:
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    names = ("formation_gate", "formation_crossing", "formation_breakdown")
    for axes, name in zip(figure.subplots(3, sharex=True), names, strict=True):
        journey = rigs.Journey(name)
        obstacles = journey.runner.plant.setup.scenario.world.obstacles
        draw_map(axes, name, journey.points, [(disc.point(), disc.radius) for disc in obstacles])
        axes.set(ylim=(-28, 36), xlabel="")
    axes.set_xlabel("x (m)")
    return figure


def print_errors() -> None:
    errors = np.abs(rigs.Journey(rigs.scenario(5, goal=450)).slot_errors()[100:550])
    print(f"steady slot error: mean {errors.mean():.2f} m, worst {errors.max():.2f} m")
    for sensors in ("sensors.ideal", "sensors.standard"):
        _, peaks = rigs.braking_column(car={**rigs.CAR, "sensors": sensors})
        print(f"braking column with {sensors}, front first: {peaks.round(2)} m")


if __name__ == "__main__":
    (ROOT / "docs/img").mkdir(exist_ok=True)
    for draw in (tracking, fields, scenarios):
        draw().savefig(ROOT / f"docs/img/formation_{draw.__name__}.png", dpi=80)
    print_errors()
