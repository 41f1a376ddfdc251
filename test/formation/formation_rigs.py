"""Scenarios for formations, and measurements of a run that do not rely on the planner."""

import cmath
import math
import random
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import dijkstra

from vdsim_ros.formation.points import PointParams, polar_slot, run_points
from vdsim_ros.formation.shapes import make_shape
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario

CAR = {"level": "L2", "actuator": "actuator.generic_sedan", "sensors": "sensors.standard"}
SPEED, SPACING = 8.0, 12.0
HALF_WIDTH = 0.9  # of the sedan
SAMPLE_S = 0.1


def place(point):
    return {"x": point.real, "y": point.imag}


def team(count, shape="triangle", at=0j, yaw=0.0, prefix="car", car=CAR, **params):
    """Vehicles that stand in `shape`, and their formation."""
    params = {"shape": shape, "spacing": SPACING, "speed": SPEED, **params}
    vehicles = {
        f"{prefix}{index + 1}": {
            **car,
            "start": {**place(at + offset * cmath.rect(1, yaw)), "yaw": yaw},
        }
        for index, offset in enumerate(make_shape(shape, count, params["spacing"]))
    }
    return vehicles, {"members": list(vehicles), **params}


def wall(x, gap, radius=6.0, count=25):
    """Overlapping discs across the x axis, with an opening on it."""
    reaches = [gap / 2 + radius * (1 + 1.6 * index) for index in range(count)]
    return [(complex(x, side * reach), radius) for side in (1, -1) for reach in reaches]


def scenario(count, shape="triangle", goal=None, discs=(), **params):
    vehicles, formation = team(count, shape, **params)
    if goal is not None:
        formation["goal"] = place(complex(goal))
    obstacles = [{**place(complex(centre)), "radius": radius} for centre, radius in discs]
    return {
        "vehicles": vehicles,
        "formations": {"main": formation},
        "world": {"obstacles": obstacles},
    }


def with_fault(source, **fault):
    return {**source, "faults": [fault]}


class Journey:
    """A whole run. `points` and `speeds` are true values: a row a sample, a column a vehicle."""

    def __init__(self, source, each_tick=None, overrides=()):
        self.runner = runner = Runner(load_scenario(source, overrides))
        self.planners = [part for part in runner.parts if part.name.endswith("/formation")]
        self.said, self.slots, rows = set(), [], []
        runner.listen(lambda _, value, now: self.slots.append(value), ["formations/main/slots"])
        plant, period = runner.plant, runner.plant.setup.scenario.ticks(SAMPLE_S)

        def sample():
            if each_tick:
                each_tick(self)
            if not plant.tick % period:
                rows.append(
                    [plant.simulation.summary.read(i)[:4] for i in range(len(plant.vehicles))]
                )
                self.said.update(planner.status()[0].message for planner in self.planners)

        self.result = runner.run(sample)
        table = np.array(rows)
        self.points, self.speeds = table[..., 0] + 1j * table[..., 1], table[..., 3]
        self.yaws, self.times = table[..., 2], SAMPLE_S * np.arange(len(table))
        self.checks = {check.name: check for check in self.result.checks}

    @property
    def time(self):
        return self.runner.plant.now / 1e9

    def send(self, topic, value):
        self.runner.deliver([(topic, value)])

    def heard(self, words):
        return any(words in message for message in self.said)

    def slot_errors(self):
        """True distances to the published slots, as vectors in the map."""
        slots = np.array([[complex(*p[:2]) for p, _ in value.poses] for value in self.slots])
        return slots - self.points[: len(slots), : slots.shape[1]]


def shape_error(points, yaws, shape, spacing=SPACING):
    """The furthest that a car is from the ideal shape, laid over the cars at their mean heading."""
    local = (points - points.mean()) / cmath.rect(1, np.angle(np.exp(1j * yaws).sum()))
    ideal = np.array(make_shape(shape, len(points), spacing))
    apart = np.abs(local[:, None] - (ideal - ideal.mean()))
    return apart[linear_sum_assignment(apart**2)].max()


class Field(NamedTuple):
    start: complex
    goal: complex
    discs: list


def paper_field(seed, count=3, scale=1.0):
    """Four discs as in the paper, with start and goal on opposite sides or corners.

    The discs are drawn again until each is 10 m from every car, at the start and at the goal.
    """
    rng, size = random.Random(seed), 500 * scale
    across = rng.uniform(0, size)
    start, goal = complex(0, across), complex(size, size - across)
    heading = (goal - start) / abs(goal - start)
    cars = [
        end + heading * o for end in (start, goal) for o in make_shape("triangle", count, SPACING)
    ]
    while True:
        discs = [
            (complex(rng.uniform(0, size), rng.uniform(0, size)), scale * rng.uniform(20, 150))
            for _ in range(4)
        ]
        if all(abs(car - centre) > radius + 10 for car in cars for centre, radius in discs):
            return Field(start, goal, discs)


def shortest_length(field, clearance=0.0, corners=72):
    """For a point with no turning circle: Dijkstra on the corners of a polygon round each disc."""
    centres = np.array([centre for centre, _ in field.discs], complex)
    radii = np.array([radius + clearance for _, radius in field.discs])
    ring = np.exp(1j * math.tau * np.arange(corners) / corners) / math.cos(math.pi / corners)
    nodes = np.r_[field.start, field.goal, (centres[:, None] + radii[:, None] * ring).ravel()]
    chords = nodes - nodes[:, None]
    lengths = np.abs(chords)
    for centre, radius in zip(centres, radii, strict=True):
        toward = (centre - nodes)[:, None]
        share = ((toward * chords.conj()).real / np.maximum(np.abs(chords) ** 2, 1e-12)).clip(0, 1)
        lengths[np.abs(toward - share * chords) < radius - 1e-6] = 0
    return dijkstra(lengths, indices=0)[1]


class Crossing(NamedTuple):
    """`formed_error` is the worst shape error on clear ground, or None if there was none."""

    arrived: bool
    contact: bool
    time_ratio: float
    formed_error: float | None
    formed_s: float


def cross(field, count, seed):
    """Drive a triangle across a field."""
    yaw = cmath.phase(field.goal - field.start)
    source = scenario(count, goal=field.goal, discs=field.discs, at=field.start, yaw=yaw)
    allowed_s = shortest_length(field, HALF_WIDTH) / SPEED
    journey = Journey({**source, "seed": seed, "duration_s": 4 * allowed_s, "stop_when_done": True})
    distances = np.abs(journey.points[-1] - field.goal)
    there = distances.min() < SPACING / 2 and distances.max() < count * SPACING
    arrived = "main arrival" in journey.checks and journey.checks["main arrival"].passed and there
    errors = [
        shape_error(journey.points[i], journey.yaws[i], "triangle") for i in _clear(journey, field)
    ]
    return journey, Crossing(
        bool(arrived),
        not journey.checks["contact"].passed,
        journey.time / allowed_s,
        max(errors, default=None),
        SAMPLE_S * len(errors),
    )


def _clear(journey, field):
    """The samples at which all have been 25 m from every disc for 10 s, and on a straight for 2 s.

    The next 5 s must be clear too, because cars have to leave their shape before a narrow place.
    """
    gaps = np.min([np.abs(journey.points - c) - radius for c, radius in field.discs], axis=(0, 2))
    yaws = np.unwrap(journey.yaws, axis=0)
    before, after, straight = (round(seconds / SAMPLE_S) for seconds in (10, 5, 2))
    return [
        i
        for i in range(before, len(gaps))
        if gaps[i - before : i + after].min() > 25
        and np.ptp(yaws[i - straight : i + 1], axis=0).max() < 0.05
    ]


def plain_method(field):
    """The paper's second experiment: three point agents in a triangle, from its offsets."""
    heading = (field.goal - field.start) / abs(field.goal - field.start)
    matrix = [0j, polar_slot(40, math.tau / 3), polar_slot(40, -math.tau / 3)]
    followers = [field.start + heading * offset for offset in (0, -100 + 200j, -100 - 200j)]
    return run_points(field.start, field.goal, matrix, followers, field.discs)


def came_home(run, discs):
    """Whether all point agents end at their slots, or as near as a disc over a slot lets them."""
    centres, radii = (np.array(column) for column in zip(*discs, strict=True))
    touched = (np.abs(run.places[..., None] - centres) < radii).any()
    return not touched and np.abs(run.places[-1] - run.slots[-1]).max() < PointParams().reach


def braking_column(count=10, car=CAR):
    """Each car's peak lengthwise slot error while the leader brakes to a stop, front first."""
    journey = Journey(scenario(count, "column", goal=200, car=car))
    braking = journey.times[: len(journey.slots)] > journey.time - 7
    return journey, np.abs(journey.slot_errors().real[braking]).max(axis=0)
