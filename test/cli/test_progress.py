"""Long work tells how far it is, and how long it has to go."""

import contextlib
import os
import pty
import subprocess
import sys
import types

import pytest

from vdsim_ros.cli import terminal


@pytest.fixture
def log_of(monkeypatch, capsys):
    """The lines that a log gets, for rows of the time, the amount done and the total."""

    def log(rows, unit="runs"):
        clock = types.SimpleNamespace(now=0.0)
        monkeypatch.setattr(terminal, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
        with terminal.progress_line("cases", unit) as show:
            for clock.now, done, total in rows:
                show(done, total)
        return capsys.readouterr().err.splitlines()

    return log


def test_a_log_hears_of_each_count_once_with_the_time_left(log_of):
    assert log_of((second, second // 60, 3) for second in range(180)) == [
        "cases: 1 of 3 runs, about 2 min left",
        "cases: 2 of 3 runs, about 60 s left",
    ]


def test_short_work_leaves_no_line_and_an_hour_leaves_few(log_of):
    assert log_of((second, second, 9) for second in range(10)) == []
    assert 10 < len(log_of((second, second, 3600) for second in range(3600))) < 20


def test_work_with_no_known_end_promises_none(log_of):
    assert log_of([(11, 5, 0)]) == ["cases: 5 runs"]


def test_the_pace_is_measured_afresh_when_the_count_starts_again(log_of):
    assert log_of([(9, 10, 10), (11, 1, 10)]) == ["cases: 1 of 10 runs, about 18 s left"]


def test_the_start_of_a_stack_is_no_part_of_its_pace(log_of):
    rows = [(30, 0, 100), (40, 1, 100), (61, 22, 100)]
    assert log_of(rows, "s") == ["cases: 1 of 100 s", "cases: 22 of 100 s, about 78 s left"]


def test_a_terminal_shows_a_bar_within_another():
    code = """if True:
        import time
        from vdsim_ros.cli.terminal import progress_line
        with progress_line("outer", "runs") as outer, progress_line("[inner]", "s") as inner:
            outer(1, 4), inner(3, 0), time.sleep(0.5)
    """
    ours, theirs = pty.openpty()
    variables = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    shown = b""
    with subprocess.Popen([sys.executable, "-c", code], stderr=theirs, env=variables) as child:
        os.close(theirs)
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert child.returncode == 0
    assert b"1 of 4 runs, about 1 s left" in shown
    assert b"[inner]" in shown
