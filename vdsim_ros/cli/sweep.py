"""`vdsim sweep`."""

import contextlib
import functools
import json
import math
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from vdsim_ros.cli.running import json_option, set_option, virtual_time_option
from vdsim_ros.cli.terminal import progress_line
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.signals import stop_requests
from vdsim_ros.files.outputs import OutputKind, check_outputs

_MOST_LINES = 200
_OWN_PORT = "with {port} in its program's command, each run gets its own"
IN_OUR_FOLDER = OutputKind("a sweep's file", b"")  # the journal refuses a folder of anyone else's


def worker_options(command: Any) -> Any:
    """Those of every command that makes many runs."""
    options = [
        click.option(
            "--jobs",
            type=click.IntRange(1, 1024),
            metavar="N",
            help="Local processes; by default one for each core.",
        ),
        click.option(
            "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."
        ),
        click.option(
            "--lockstep",
            is_flag=True,
            help="Run as ROS nodes in lockstep, which is usual with controllers.",
        ),
        click.option(
            "--arm", is_flag=True, help="Arm a program on a pty: at the start of each run."
        ),
    ]
    return functools.reduce(lambda wrapped, option: option(wrapped), options[::-1], command)


def count_jobs(plans: Sequence[Any], at_once: int, given: dict[str, Any]) -> int:
    """How many local processes to start, for work that has up to `at_once` runs ready."""
    jobs: int = min(given["jobs"] or os.cpu_count() or 1, at_once)
    if any(plan.shares_a_terminal for plan in plans) and (jobs > 1 or given["scheduler"]):
        if given["jobs"] or given["scheduler"]:
            raise InputError(f"runs cannot share a pty: at once; {_OWN_PORT}")
        click.echo(f"one run at a time, as they share a pty:; {_OWN_PORT}", err=True)
        return 1
    return jobs


@click.command()
@click.argument("scenario")
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=VALUES",
    help="a,b,c or first:last:step. Several make a grid.",
)
@click.option(
    "--seeds", type=int, metavar="N", help="Run each variant with N seeds, from the scenario's."
)
@click.option(
    "--margin",
    metavar="KEY=SAFE:HARD[:STEP]",
    help="Find how far KEY can go while every variant passes.",
)
@click.option("--require", type=float, metavar="VALUE", help="Fail unless the margin reaches this.")
@set_option
@click.option("--out", metavar="DIR", help="The results' folder. Name it again to resume.")
@click.option(
    "--reuse-code",
    is_flag=True,
    help="Also reuse results that depend on your classes or programs, which you have not changed.",
)
@worker_options
@virtual_time_option
@json_option
def sweep(
    scenario: str, margin: str | None, require: float | None, as_json: bool, **given: Any
) -> None:
    """Run many variants of a scenario, or find a margin.

    A grid passes if every run does. A margin search passes if its safe end does, and --require is met.
    """
    from vdsim_ros.analysis.sweep import tables
    from vdsim_ros.analysis.sweep.journal import FILE_NAME, Journal, idle_axes
    from vdsim_ros.analysis.sweep.margin import MarginSearch
    from vdsim_ros.analysis.sweep.plan import Plan
    from vdsim_ros.analysis.sweep.sweeper import Sweeper
    from vdsim_ros.analysis.sweep.workers import workers

    if not (given["vary"] or margin or given["seeds"] is not None):
        raise InputError("say what to sweep, with --vary, --seeds or --margin")
    if require is not None and not margin:
        raise InputError("--require needs --margin")
    if not math.isfinite(require or 0):
        raise InputError(f"--require must be a finite number, got {require}")
    folder = Path(given["out"] or time.strftime(f"sweep-%Y%m%d-%H%M%S-{os.getpid()}"))
    with contextlib.redirect_stdout(sys.stderr), contextlib.ExitStack() as stack:
        overrides = [*given["overrides"], *["ros.virtual_time=true"] * given["virtual_time"]]
        plan = Plan(scenario, overrides, *(given[k] for k in ("vary", "seeds", "lockstep", "arm")))
        search = MarginSearch(plan, margin, require) if margin else None
        names = (FILE_NAME, "results.csv", "results.png")
        check_outputs([(folder / name, IN_OUR_FOLDER) for name in names])
        total = len(plan.variants()) * (search.most_probes if search else 1)
        stop = stack.enter_context(stop_requests())
        at_once = len(plan.variants()) * (search.at_once if search else 1)
        jobs = count_jobs([plan], at_once, given)
        pool = stack.enter_context(workers(jobs, given["scheduler"]))
        journal = stack.enter_context(contextlib.closing(Journal(folder)))
        show = stack.enter_context(progress_line(scenario, "runs"))
        sweeper = Sweeper(
            plan, journal, pool, stop, lambda done: show(done, total), given["reuse_code"]
        )
        width = -(-(at_once if given["scheduler"] else jobs) // len(plan.variants()))
        found = search.run(sweeper, width) if search else None
        rows = (
            sorted(sweeper.rows, key=lambda row: row["variant"][search.key])
            if search
            else sweeper.run(plan.variants())
        )
    for reason, number in sweeper.not_reused.items():
        click.echo(f"not reused: {number} earlier result{'s' * (number > 1)}: {reason}", err=True)
    for key in idle_axes(rows):
        click.echo(f"warning: {key} had no effect: its runs came out identical", err=True)
    tables.write_csv(rows, folder / "results.csv")
    tables.write_plot(rows, folder / "results.png")
    rows = [row | {"command": plan.command(row["variant"])} for row in rows]
    count = sum(row["passed"] for row in rows)
    idle = sum(row.get("outcome") == "no checks" for row in rows)
    passed, summary = count == len(rows), f"{count - idle} of {len(rows)} runs passed"
    summary += f", and {idle} had no checks" if idle else ""
    if search and found:
        passed, summary = found.passes is not None, found.summary
        if require is not None and found.passes is not None:
            passed = found.passes >= require if search.rising else found.passes <= require
            if not passed:
                margin_words, *remark = summary.partition(";")
                summary = f"{margin_words}, short of the required {require:g}{''.join(remark)}"
    if as_json:
        click.echo(
            json.dumps(
                {
                    "passed": passed,
                    "rows": rows,
                    "margin": found and found._asdict(),
                    "out": str(folder),
                    "reused": sweeper.reused,
                    "not_reused": sweeper.not_reused,
                }
            )
        )
    else:
        header, lines = tables.tabulate(rows)
        _print_rows(list(map(tables.short_title, header)), lines)
        for slow in tables.too_slow(rows):
            click.echo(f"warning: {slow}", err=True)
        for row in rows:
            if not row["passed"]:
                click.echo(f"failed: {row['command']}")
        click.echo(
            f"results in {folder}"
            + (f", {sweeper.reused} of them from before" if sweeper.reused else "")
        )
        click.echo(summary)
    sys.exit(0 if passed else 1)


def _print_rows(header: list[str], lines: list[list[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for line in lines[:_MOST_LINES]:
        table.add_row(
            *(
                Text(f"{c:.6g}" if isinstance(c, float) else "" if c is None else str(c))
                for c in line
            )
        )
    Console(width=None if sys.stdout.isatty() else 250).print(table)
    if len(lines) > _MOST_LINES:
        click.echo(f"and {len(lines) - _MOST_LINES} more, in results.csv")
