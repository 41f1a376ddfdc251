"""The library and its keeper, with plain programs and no ROS."""

import contextlib
import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import one_car

from vdsim_ros.core.errors import InputError
from vdsim_ros.ros.run_folder import RunFolder
from vdsim_ros.ros.stack.guard import python_call
from vdsim_ros.ros.virtual_time import compiling, keeper, page
from vdsim_ros.ros.virtual_time.clock import Clock
from vdsim_ros.scenario.loading import load_scenario

PYTHON = [sys.executable, "-S", "-c"]
BRIEF = {"start_timeout_s": 1, "answer_timeout_s": 0.3}
RACE = """
import os, threading, time
def count(name):
    time.sleep(1 - time.monotonic() % 1)
    for _ in range(30):
        sum(range(os.getpid() * 7919 % 5000))
        os.write(1, name.encode())
        time.sleep(0.01)
parent = os.fork()
time.sleep(0 if parent else 0.125)
for name in "ac" if parent else "bd":
    threading.Thread(target=count, args=[name]).start()
    time.sleep(0.25)
if parent:
    os.wait()
"""
EXECUTOR = """
import queue, select, threading, time
work, done, began = queue.Queue(), [], time.monotonic_ns()
threading.Thread(target=lambda: done.append(work.get())).start()
work.put(1)
while not done:
    select.select([], [], [], 0), time.monotonic()
print(time.monotonic_ns() - began)
"""
DRAWS = """
import os, random
print(random.random(), os.urandom(8), open("/dev/urandom", "rb").read(8), list(set("abcdefgh")))
"""


def on_the_clock(parent, command, **scenario):
    """What a controller printed, and the keeper's complaint."""
    folder = parent / str(len(list(parent.iterdir())))
    folder.mkdir()
    log = folder / "log"
    clock = Clock(load_scenario(one_car(**scenario)), folder, ["mine"], {"mine": log})
    keeping = [*python_call(keeper.__name__, "keep(sys.argv[1])"), folder]
    with contextlib.closing(clock), log.open("w") as output, subprocess.Popen(keeping) as kept:
        variables = os.environ | clock.variables("mine", {})
        with subprocess.Popen(command, env=variables, stdout=output) as child:
            clock.started("mine", child.pid)
            try:
                assert kept.wait(60) == 0
            finally:
                child.kill()
                kept.kill()
    return log.read_text(), RunFolder(str(folder)).error()


def compiled(folder, source, *flags):
    command = ["cc", "-x", "c", "-", "-o", folder / "program", "-pthread", *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return [folder / "program"]


def test_every_kind_of_wait_takes_exactly_its_time(tmp_path):
    source = Path(__file__).with_name("waits.c").read_text()
    output, error = on_the_clock(tmp_path, compiled(tmp_path, source))
    waits = dict(map(str.split, output.splitlines()))
    assert error is None
    assert len(waits) == source.count('TIME("')
    assert waits == dict.fromkeys(waits, str(3600 * 10**9))


def test_threads_that_are_due_together_go_in_the_order_of_their_creation(tmp_path):
    assert on_the_clock(tmp_path, [*PYTHON, RACE]) == ("abcd" * 30, None)


def test_a_loop_on_the_clock_lets_time_pass(tmp_path):
    code = "import time\nt = time.time()\nwhile time.time() < t + 1: pass\nprint(time.time() - t)"
    output, _ = on_the_clock(tmp_path, [*PYTHON, code])
    assert float(output) == pytest.approx(1, abs=2e-4)


def test_a_thread_that_spins_lets_the_others_of_its_process_work_at_once(tmp_path):
    assert on_the_clock(tmp_path, [*PYTHON, EXECUTOR]) == ("0\n", None)


def test_randomness_comes_from_the_seed_of_the_scenario(tmp_path):
    first, again, other = (
        on_the_clock(tmp_path, [*PYTHON, DRAWS], seed=seed)[0].split(" b") for seed in (1, 1, 2)
    )
    assert first == again
    assert all(map(str.__ne__, first, other))


def test_our_own_nodes_are_not_seeded_and_the_keeper_is_not_on_the_clock(tmp_path):
    with contextlib.closing(Clock(load_scenario(one_car()), tmp_path, ["view"], {})) as clock:
        assert "VDSIM_CLOCK_SEED" not in clock.variables("view", {})
        assert clock.variables("keeper", {}) == {}


@pytest.mark.parametrize(
    ("body", "flags", "why"),
    [
        ("for (;;) {}", [], "it computes or spins"),
        ("sleep(100);", ["-static"], "it is not on the clock"),
        ('execlp("env", "env", "-i", "sleep", "100", (char *)0);', [], "it is not on the clock"),
        ("thrd_sleep(&(struct timespec){100}, 0);", [], "by the computer's own clock"),
        ("raise(SIGSTOP);", [], "it is frozen"),
    ],
)
def test_a_program_that_stops_the_clock_is_named_with_the_cause(tmp_path, body, flags, why):
    source = (
        f"#include <signal.h>\n#include <threads.h>\n#include <unistd.h>\nint main() {{{body}}}"
    )
    _, error = on_the_clock(tmp_path, compiled(tmp_path, source, *flags), ros=BRIEF)
    assert error.startswith("mine: `")
    assert "stopped the clock for" in error
    assert why in error


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (f"{sys.executable} -S gone.py & sleep 1", "gone.py` exited with status 2"),
        ("(sh -c 'sleep 0.5; exit 3' &); sleep 1", "exited with status 3"),
        ("no_such_program & sleep 1", "exited with status 127"),
        ("sleep 9 & sleep 1; kill -KILL $!; sleep 1", "`sleep 9` was killed by SIGKILL"),
    ],
)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_process_that_dies_in_the_background_is_named(tmp_path, shell, script, complaint):
    assert complaint in on_the_clock(tmp_path, [shell, "-c", f"{script}; true"])[1]


def test_a_brief_helper_of_a_script_may_fail(tmp_path):
    script = "echo a | grep b || echo none; sleep 1"
    assert on_the_clock(tmp_path, ["bash", "-c", script]) == ("none\n", None)


def test_python_and_c_agree_on_the_page_and_the_library_compiles_cleanly(tmp_path):
    source = '#include "clock.h"\n#include <stdio.h>\nint main() {printf("%zu", sizeof *page);}'
    program = compiled(tmp_path, source, f"-I{compiling.SOURCES}")
    assert int(subprocess.check_output(program)) == ctypes.sizeof(page.Page)
    files = compiling.SOURCES.glob("*.c")
    subprocess.run(["cc", "-Wall", "-Werror", "-fsyntax-only", *files], check=True)


def test_without_a_compiler_it_names_the_package(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt-get install gcc"):
        compiling.clock_library()
