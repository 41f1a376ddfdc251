"""Drive a triangle of sedans across seeded fields like the paper's, and count what arrives.

    python benchmarks/formation_fields.py [--cars 3] [--scale 1] [--fields 200] [--plain]

With --plain, the paper's method crosses the same fields with three point agents instead. The exit
status is 1 if cars miss a target: 99 % arrive, none touches anything, none takes more than twice
the time of the shortest route, and all are within 1 m of their shape on clear ground.

The shortest route is that of a car with no turning circle that may graze the discs, at a steady
8 m/s. Ground is clear when every car is over 25 m from every disc for the last 10 s and the next
5 s, and has driven straight for 2 s. The shape error is the furthest that a car is from a rigid
triangle laid over the cars.
"""

import statistics
import sys
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1] / "test/formation"))
from formation_rigs import came_home, cross, paper_field, plain_method


@click.command(help=__doc__)
@click.option("--cars", default=3, type=click.IntRange(1))
@click.option("--scale", default=1.0, type=click.FloatRange(0.2), help="Of the field and radii")
@click.option("--fields", default=200, type=click.IntRange(1))
@click.option("--first-seed", default=0, type=click.IntRange(0))
@click.option("--plain", is_flag=True)
def main(cars: int, scale: float, fields: int, first_seed: int, plain: bool) -> None:
    drawn = {
        seed: paper_field(seed, cars, scale) for seed in range(first_seed, first_seed + fields)
    }
    if plain:
        home = sum(came_home(plain_method(field), field.discs) for field in drawn.values())
        click.echo(f"point agents came home in {home} of {fields}")
        return
    crossings = []
    for seed, field in drawn.items():
        _, one = cross(field, cars, seed)
        crossings.append(one)
        if not one.arrived or one.contact or one.time_ratio > 2 or (one.formed_error or 0) > 1:
            click.echo(f"seed {seed}: {one}")
    ratios = [one.time_ratio for one in crossings if one.arrived] or [float("inf")]
    errors = [one.formed_error for one in crossings if one.formed_error is not None]
    arrived, contacts = sum(c.arrived for c in crossings), sum(c.contact for c in crossings)
    click.echo(f"arrived in {arrived} of {fields}, with contact in {contacts}")
    click.echo(
        f"time over the shortest: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}"
    )
    click.echo(
        f"clear ground in {len(errors)} fields, {sum(c.formed_s for c in crossings):.0f} s in all: "
        f"worst shape error {max(errors, default=0):.2f} m"
    )
    missed = arrived < 0.99 * fields or contacts or max(ratios) > 2 or max(errors, default=0) > 1
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
