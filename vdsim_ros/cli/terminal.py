"""What commands show while they work, and when they are done."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from vdsim_ros.checks.results import RunResult

_PLAIN_PERIOD_S = 5.0


def say(text: str, *, err: bool = False) -> None:
    """Names from a file cannot steer the terminal."""
    click.echo("".join(c if c.isprintable() else "?" for c in text), err=err)


def say_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


@contextlib.contextmanager
def progress_line(label: str, unit: str) -> Iterator[Callable[[float, float], None]]:
    """Yields `show(done, total)`; a total of 0 is unknown. A log gets a line every few seconds."""
    if not sys.stderr.isatty():
        due = time.monotonic() + _PLAIN_PERIOD_S

        def plain(done: float, total: float) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _PLAIN_PERIOD_S
                click.echo(
                    f"{label}: {done:.0f}{f' of {total:.0f}' if total else ''} {unit}", err=True
                )

        yield plain
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    name, amount = (
        TextColumn("{task.description}", markup=False),
        TextColumn(f"{{task.completed:.0f}} {unit}"),
    )
    with Progress(
        name, BarColumn(), amount, TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


def finish(result: "RunResult", as_json: bool) -> None:
    """Print the verdicts, and exit with theirs."""
    if as_json:
        click.echo(json.dumps(result.to_dict()))
    else:
        for check in result.verdicts()[1:]:
            mark = (
                click.style("pass", fg="green") if check.passed else click.style("FAIL", fg="red")
            )
            click.echo(f"{mark}  {check.name}: {check.message}")
        pace = f"{result.real_time_factor:.3g} times real time"
        click.echo(f"{result.summary()}: {result.sim_time_s:g} s at {pace}")
    if result.error:
        click.echo(f"vdsim: error: {result.error}", err=True)
    sys.exit(0 if result.passed else 1)
