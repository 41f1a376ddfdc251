"""What commands show while they work, and when they are done."""

import contextlib
import functools
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress

    from vdsim_ros.checks.results import RunResult

Show = Callable[[float, float], None]
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 10.0, 300.0


def say(text: str, *, err: bool = False) -> None:
    click.echo(_printable(text), err=err)


def _printable(text: str) -> str:
    """Names from a file cannot steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in text)


def say_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())


class _Pace:
    """Puts work into words. Its time left follows from its mean pace since it last began."""

    def __init__(self, unit: str, now: float) -> None:
        self._unit, self._began, self._latest = unit, now, now
        self._first = self._done = self._total = 0.0

    def note(self, done: float, total: float, now: float) -> None:
        if done < self._done:  # as for the next of several runs
            self._began, self._first = self._latest, 0.0
        if (
            self._unit == "s" and not self._done
        ):  # the wait for a first tick says nothing of the pace
            self._began, self._first = now, done
        if done != self._done:
            self._latest = now
        self._done, self._total = done, total

    def amount(self) -> str:
        return f"{self._done:.0f}{f' of {self._total:.0f}' if self._total else ''} {self._unit}"

    def words(self) -> str:
        if not self._first < self._done < self._total:
            return self.amount()
        pace = (self._latest - self._began) / (self._done - self._first)
        left = pace * (self._total - self._done)
        unit, size = ("s", 1) if left < 100 else ("min", 60) if left < 6000 else ("h", 3600)
        return f"{self.amount()}, about {max(left / size, 1):.0f} {unit} left"


def progress_line(label: str, unit: str) -> contextlib.AbstractContextManager[Show]:
    """Gives `show(done, total)`; a total of 0 is unknown. These may nest."""
    label, pace = _printable(label), _Pace(unit, time.monotonic())
    return _bar(label, pace) if sys.stderr.isatty() else contextlib.nullcontext(_log(label, pace))


def _log(label: str, pace: _Pace) -> Show:
    """A log gets a line only if there is news, and ever more seldom."""
    pause, said = _FIRST_PAUSE_S, pace.amount()
    due = time.monotonic() + pause

    def show(done: float, total: float) -> None:
        nonlocal pause, said, due
        pace.note(done, total, now := time.monotonic())
        if now > due and done and pace.amount() != said:
            pause, said = min(2 * pause, _LONGEST_PAUSE_S), pace.amount()
            due = now + pause
            click.echo(f"{label}: {pace.words()}", err=True)

    return show


@contextlib.contextmanager
def _bar(label: str, pace: _Pace) -> Iterator[Show]:
    bars = _bars()
    task = bars.add_task(label, total=None, words="")

    def show(done: float, total: float) -> None:
        pace.note(done, total, time.monotonic())
        bars.update(task, completed=done, total=total or None, words=pace.words())

    bars.start()
    try:
        yield show
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@functools.cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    name, words = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[words]}")
    columns = (name, BarColumn(), TimeElapsedColumn(), words)
    return Progress(*columns, console=Console(stderr=True), transient=True)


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
