"""Shapes, assignment, routes, the potential and contact, each against an independent answer."""

import cmath
import itertools
import math
import random

import numpy as np
import pytest
from formation_rigs import Field, paper_field, shortest_length, wall

from vdsim_ros.engine.outlines import Placement, outline_at, overlaps
from vdsim_ros.formation.potential import repulsion
from vdsim_ros.formation.route import Course, length_of
from vdsim_ros.formation.search import Discs, Trip, find_route
from vdsim_ros.formation.shapes import Arrangement, assign, make_shape
from vdsim_ros.scenario.loading import load_scenario

SHAPES = ("triangle", "column", "line", "diamond")
CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1))


def closest(points):
    return min(abs(a - b) for a, b in itertools.combinations(points, 2))


def scatter(rng, count, size):
    return [complex(rng.uniform(-size, size), rng.uniform(-size, size)) for _ in range(count)]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_has_a_slot_each_at_its_spacing(shape):
    for count in range(2, 30):
        slots = make_shape(shape, count, 12.0)
        assert len(slots) == count
        assert closest(slots) == pytest.approx(12.0)
        assert max(slot.real for slot in slots) == 0


def test_small_shapes_look_like_their_names():
    assert make_shape("column", 3, 2.0) == [0, -2, -4]
    assert set(make_shape("line", 3, 2.0)) == {2j, 0, -2j}
    assert make_shape("triangle", 3, 2.0) == pytest.approx([0, -(3**0.5) + 1j, -(3**0.5) - 1j])
    assert make_shape("diamond", 4, 2**0.5) == pytest.approx([0, -1 + 1j, -1 - 1j, -2])


def test_assignment_is_the_best_of_all_and_nobody_passes_through_another():
    rng = random.Random(1)
    for _ in range(50):
        places, slots = scatter(rng, 5, 40), make_shape(rng.choice(SHAPES), 5, 12.0)
        chosen = [slots[index] for index in assign(places, slots)]
        costs = [np.sum(np.abs(np.subtract(places, p)) ** 2) for p in itertools.permutations(slots)]
        assert np.sum(np.abs(np.subtract(places, chosen)) ** 2) == pytest.approx(min(costs))
        for share in np.linspace(0, 1, 21):
            between = (1 - share) * np.array(places) + share * np.array(chosen)
            assert closest(between) >= min(closest(places), 12.0) / math.sqrt(2) - 1e-9


def cross_each_other(a, b, c, d):
    def side(p, q, r):
        return ((r - p) * (q - p).conjugate()).imag

    return side(a, b, c) * side(a, b, d) < -1e-6 and side(c, d, a) * side(c, d, b) < -1e-6


@pytest.mark.parametrize(("old", "new"), list(itertools.permutations(SHAPES, 2)))
def test_paths_do_not_cross_in_a_change_of_shape(old, new):
    for count in range(2, 11):
        start = make_shape(old, count, 12.0)
        arrangement = Arrangement(start)
        arrangement.change(make_shape(new, count, 12.0), 0.0, math.inf)
        moves = list(zip(start, arrangement.target, strict=True))
        assert not any(cross_each_other(*a, *b) for a, b in itertools.combinations(moves, 2))
        steps = np.array([arrangement.offsets(s) for s in np.linspace(0, arrangement.end, 60)])
        assert min(map(closest, steps)) >= 12.0 / 2 - 1e-6
        assert set(steps[-1]) == set(make_shape(new, count, 12.0))


def test_repulsion_is_minus_the_gradient_of_the_potential():
    discs, reach, step = [(0j, 3.0), (5 + 9j, 2.0)], 6.0, 1e-6

    def potential(point):
        gaps = [abs(point - centre) - radius for centre, radius in discs]
        return sum((1 / gap - 1 / reach) ** 2 / 2 for gap in gaps if gap < reach)

    for point in (3 + 4j, -5j, 8 + 8j, 30 + 0j):
        slope = sum(
            u * (potential(point + step * u) - potential(point - step * u)) for u in (1, 1j)
        )
        assert repulsion(point, discs, reach) == pytest.approx(-slope / (2 * step), rel=1e-5)


def test_routes_are_as_short_as_a_visibility_graph_finds():
    for seed in range(25):
        field = paper_field(seed)
        pieces = find_route(Trip(field.start, 1, field.goal), Discs.of(field.discs), 2.0, 0.01)
        # The graph's polygons are 0.1 % larger than the discs.
        assert length_of(pieces) == pytest.approx(shortest_length(field, 2.0), rel=2e-3)


def test_routes_are_smooth_clear_and_within_the_turning_circle():
    rng, found = random.Random(2), 0
    for _ in range(40):
        discs = Discs.of([(centre, rng.uniform(0.5, 15)) for centre in scatter(rng, 20, 70)])
        heading, final = (cmath.rect(1, rng.uniform(-4, 4)) for _ in range(2))
        pieces = find_route(Trip(-110, heading, 110, final), discs, 2.5, 8.0, squeeze=True)
        route = Course(-110, heading)
        route.splice(0.0, pieces)
        step = route.end / 1000
        points, headings = np.array([route.at(step * index) for index in range(-1, 1001)]).T
        assert (points[-1], headings[-1]) == pytest.approx((110, final))
        assert np.abs(np.diff(points)) == pytest.approx(step, rel=1e-3)
        assert np.abs(np.angle(headings[1:] / headings[:-1])).max() <= step / 8.0 + 1e-9
        assert (np.abs(points[:, None] - discs.centres) - discs.radii).min() > 2.499
        found += len(pieces) > 3
    assert found > 20


def test_a_turn_to_a_goal_abeam_is_half_a_circle():
    assert length_of(find_route(Trip(0, 1, 20.0001j), Discs.of([]), 1, 10)) == pytest.approx(
        10 * math.pi, rel=1e-3
    )


def test_a_gap_between_thin_poles_is_found_and_a_closed_ring_is_not_entered():
    poles = wall(50, gap=5.5, radius=1.0, count=60)
    pieces = find_route(Trip(20j, 1, 100 + 20j), Discs.of(poles), 2.5, 6.0, squeeze=True)
    assert length_of(pieces) < 1.02 * shortest_length(Field(20j, 100 + 20j, poles[::3]), 2.5, 12)
    ring = Discs.of([(100 + cmath.rect(30, math.tau * i / 40), 3.0) for i in range(40)])
    assert find_route(Trip(0, 1, 100), ring, 2.5, 6.0, squeeze=True) is None


def test_contact_agrees_with_points_along_the_outlines():
    """Outlines are sampled every 5 mm, so a random pose is very unlikely to fall in between."""
    setup = load_scenario(
        {
            "vehicles": {"a": {}, "b": {"model": "carrier_8x8", "start": {"x": 50}}},
            "world": {"obstacles": [{"x": 4, "y": 4, "radius": 2}]},
        }
    )
    layouts = [vehicle.layout for vehicle in setup.vehicles.values()]

    def outline(layout, pose):
        corners = [complex(a * layout.length, b * layout.width) / 2 for a, b in CORNERS]
        edge = np.concatenate([np.linspace(p, q, 1500) for p, q in itertools.pairwise(corners)])
        return complex(*pose[:2]) + (edge + layout.body_center) * cmath.rect(1, pose[2])

    def covers(layout, pose, points):
        local = (points - complex(*pose[:2])) / cmath.rect(1, pose[2]) - layout.body_center
        return ((abs(local.real) < layout.length / 2) & (abs(local.imag) < layout.width / 2)).any()

    rng, outcomes = random.Random(3), []
    for _ in range(600):
        poses = [(p.real, p.imag, rng.uniform(-4, 4), 0.0) for p in scatter(rng, 2, 6)]
        edges = [outline(layout, pose) for layout, pose in zip(layouts, poses, strict=True)]
        expected = {
            (name, "obstacle 0")
            for name, edge in zip("ab", edges, strict=True)
            if (abs(edge - (4 + 4j)) < 2).any()
        }
        if covers(layouts[0], poses[0], edges[1]) or covers(layouts[1], poses[1], edges[0]):
            expected.add(("b", "a"))
        boxes = map(outline_at, layouts, map(Placement._make, poses))
        assert set(overlaps(setup.scene, dict(zip("ab", boxes, strict=True)))) == expected
        outcomes.append(bool(expected))
    assert 100 < sum(outcomes) < 500
