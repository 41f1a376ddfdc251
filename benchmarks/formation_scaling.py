"""The planner's cost for 10 to 100 vehicles, as a ratio to its cost for 10 in the same run.

    python benchmarks/formation_scaling.py [--shape triangle]

Each formation drives for 30 s, round a disc. The processor time counted is all that the planner's
`step` takes, with slot assignment and route search.
"""

import sys
import time
from pathlib import Path

import click

from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.loading import load_scenario

sys.path.insert(0, str(Path(__file__).parents[1] / "test/formation"))
from formation_rigs import scenario

COUNTS = (10, 20, 50, 100)
SECONDS = 30


def cost(count: int, shape: str) -> tuple[float, float]:
    """Processor seconds of the planner, and of everything else."""
    source = scenario(count, shape, goal=1500, discs=[(500, 30)])
    runner = Runner(load_scenario({**source, "duration_s": SECONDS}))
    planner, spent = runner.parts[0], 0.0
    step = planner.step

    def timed(now: int) -> list:
        nonlocal spent
        before = time.process_time()
        outbox = step(now)
        spent += time.process_time() - before
        return outbox

    planner.step = timed
    started = time.process_time()
    if not runner.run().passed or planner.team.leader.distance < 100:
        raise click.ClickException(f"the formation of {count} did not drive cleanly")
    return spent, time.process_time() - started - spent


@click.command(help=__doc__)
@click.option("--shape", default="triangle", type=click.Choice(["triangle", "column", "diamond"]))
def main(shape: str) -> None:
    cost(2, shape)  # loads the physics and scipy
    costs = {count: cost(count, shape) for count in COUNTS}
    click.echo("vehicles  cost over 10's  per vehicle  over the plant's  ms per simulated s")
    for count, (planner, rest) in costs.items():
        ratio = planner / costs[COUNTS[0]][0]
        click.echo(
            f"{count:8}  {ratio:14.1f}  {ratio * COUNTS[0] / count:11.2f}  {planner / rest:16.2f}  "
            f"{1000 * planner / SECONDS:18.0f}"
        )


if __name__ == "__main__":
    main()
