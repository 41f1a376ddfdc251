"""The keeper: the one process of a run that is not on its clock.

The run's threads hand the turn to each other without it. It steps in when the one that has the turn
has ended or is in a wait that the library does not replace, and after a signal. It also keeps the
pace, and names a process that stops the clock or dies. A signal tells it that the run is over.
"""

import contextlib
import ctypes
import os
import select
import signal
import socket
import struct
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from vdsim_ros.core.signals import stop_requests
from vdsim_ros.core.values import SECOND
from vdsim_ros.kernel.cache import is_being_filled
from vdsim_ros.ros.run_folder import Failure, RunFolder, describe_exit
from vdsim_ros.ros.stack.logs import tail_of
from vdsim_ros.ros.virtual_time.page import AWAY, FREE, IDLE, NEVER, UNSETTLED, Page, Process
from vdsim_ros.ros.virtual_time.tasks import GONE, Task, first_awake, has_ended

ORDERS, STARTED = "clock-orders", "clock-started"
_SHORTEST_NAP_S, _LONGEST_NAP_S, _ROUND_S, _LAST_ROUNDS_S = 0.0005, 0.01, 0.2, 0.03
_LEAVING_S = 3.0  # for which a controller may stop the clock once the run is over
_MOST_BEHIND = SECOND // 10
_WORTH_KEEPING = SECOND // 50  # of CPU time, in the figures of a process that has ended
_NOT_STARTED = (126, 127)  # a shell's statuses


class Orders(NamedTuple):
    """`names` are the stack's commands by rank, and `logs` has the file of each controller.

    The clock may stand for `start_s` of wall time before the first tick, and `answer_s` after it.
    A signal to `judge` ends the run.
    """

    page: str
    library: str
    names: list[str]
    logs: dict[str, str]
    judge: str
    start_s: float
    answer_s: float


def keep(folder: str) -> int:
    with stop_requests(then_ignore=True) as stopping:
        Keeper(RunFolder(folder), stopping).run()
    return 0


class Keeper:
    def __init__(self, folder: RunFolder, stopping: Callable[[], bool]) -> None:
        self._folder, self._stopping = folder, stopping
        self._orders = orders = Orders(*folder.read(ORDERS))
        self._page = page = Page.open(orders.page)
        page.keeper = os.getpid()
        self._ready_files = select.epoll()
        self._library = ctypes.CDLL(orders.library)
        self._library.vdsim_open(os.fsencode(orders.page), self._ready_files.fileno())
        self._door = socket.socket(socket.AF_UNIX)
        self._door.bind(b"\0" + page.address)
        self._door.listen()
        self._started: dict[str, int] = {}
        self._halted = False
        self._turns = self._now = -1
        self._moved_at = self._paced_at = time.monotonic()
        self._hinderers: Counter[Task] = Counter()
        self._escaped_at: float | None = None

    def run(self) -> None:
        nap, looked_at = _SHORTEST_NAP_S, 0.0
        while len(self._started) < len(self._orders.names) and not self._stopping():
            time.sleep(_LONGEST_NAP_S)
            self._started = self._folder.read(STARTED) or {}
        self._started = self._folder.read(STARTED) or {}
        while True:
            acted = self._let_in(nap) or self._look()
            nap = _SHORTEST_NAP_S if acted else min(2 * nap, _LONGEST_NAP_S)
            self._watch_clock(moment := time.monotonic())
            if moment > looked_at + (_LAST_ROUNDS_S if self._stopping() else _ROUND_S):
                looked_at = moment
                if all(map(has_ended, self._started.values())):
                    break
                if self._stopping() or any(map(has_ended, self._pids())):
                    self._page.signalled = True
        for pid in self._pids():
            _send(pid, signal.SIGKILL)

    def _pids(self) -> set[int]:
        return {process.pid for process in self._page.known_processes() if process.pid > 0}

    def _let_in(self, timeout_s: float) -> bool:
        """Give the set of ready files to a process that asks for it."""
        if not select.select([self._door], [], [], timeout_s)[0]:
            return False
        with contextlib.suppress(OSError), self._door.accept()[0] as line:
            peer = line.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            if struct.unpack("3i", peer)[0] in self._pids():
                socket.send_fds(line, [b"."], [self._ready_files.fileno()])
        return True

    def _look(self) -> bool:
        """Returns whether the run was waiting for us."""
        page = self._page
        self._keep_pace()
        turns, turn = page.turns, page.turn
        before, self._turns = self._turns, turns
        if turn == IDLE:
            self._library.vdsim_pass_turn(False)
            return False
        holder = self._task(turn) if turn >= 0 else None
        if holder and (turns != before or holder.state() not in "S" + GONE):
            self._hinderers[holder] += 1
            return False
        if self._halted and not self._stopping():
            return False
        if awake := first_awake(self._pids().union(self._started.values())):
            self._hinderers[awake] += 1
            return False
        if self._let_in(0) or (page.turns, page.turn) != (turns, turn):
            return True
        if escaped := self._escaped(holder):
            self._hinderers[escaped] += 1
            self._escaped_at = self._escaped_at or time.monotonic()
            return False
        self._escaped_at = None
        if holder and page.threads[turn].state != FREE and not self._library.vdsim_take_turn(turn):
            return False
        page.turn, page.signalled = UNSETTLED, False
        self._bury()
        if self._stopping() or self._halted:
            page.measured_from = NEVER  # what processes do as they leave is not counted
        if self._stopping() or not self._halted:
            self._library.vdsim_pass_turn(True)
        return True

    def _task(self, index: int) -> Task:
        thread = self._page.threads[index]
        return Task(self._page.processes[thread.process].pid, thread.tid)

    def _keep_pace(self) -> None:
        page, moment = self._page, time.monotonic()
        passed, self._paced_at = moment - self._paced_at, moment
        if not page.pace or self._stopping():
            page.limit = NEVER
        elif page.limit == NEVER:
            page.limit = page.now
        else:
            reach = page.now + int(_MOST_BEHIND * max(page.pace, 1))
            page.limit = min(page.limit + int(passed * page.pace * SECOND), reach)

    def _escaped(self, holder: Task | None) -> Task | None:
        """A thread that sleeps by the computer's own clock. The run waits for it, as for computing."""
        page, known = self._page, self._pids()
        suspects = [Task(pid, pid) for pid in self._started.values() if pid not in known]
        suspects += [self._task(i) for i in range(page.used) if page.threads[i].state == AWAY]
        for task in [*suspects, *filter(None, [holder])]:
            if task.state() in GONE:
                continue
            number, *arguments = task.system_call() or [-1]
            timed = self._library.vdsim_is_timed(
                ctypes.c_long(number), (ctypes.c_long * 6)(*arguments)
            )
            if timed or not task.has_loaded(self._orders.library):
                return task
        return None

    def _bury(self) -> None:
        """Free the places of the threads and processes that have ended."""
        page = self._page
        for thread in page.live_threads():
            if Task(page.processes[thread.process].pid, thread.tid).state() in GONE:
                thread.state = FREE
        for process in page.known_processes():
            if process.pid > 0 and has_ended(process.pid):
                if process.pid not in self._started.values() and not self._stopping():
                    self._judge_exit(process)
                process.pid = -1 if process.cpu > _WORTH_KEEPING else 0
        self._halted = any(map(has_ended, self._started.values()))  # until the launcher has seen it

    def _judge_exit(self, process: Process) -> None:
        """A script's brief helper, such as `grep`, may fail. A node or a program that lasted may not."""
        program, *arguments = process.words
        is_script = program.startswith("python") and arguments[:1] != ["-c"]
        lasted = process.threads > 1 or process.born < self._page.now
        known = Task(process.pid, process.pid).wait_status()
        known = process.status if known is None else known
        if known < 0:
            if lasted:
                self._fail(process.rank, f"`{process.label}` was killed")
            return
        status = os.waitstatus_to_exitcode(known)
        crashed = status < 0 or status in _NOT_STARTED
        if status not in (0, -signal.SIGPIPE) and (is_script or lasted or crashed):
            self._fail(process.rank, f"`{process.label}` {describe_exit(status)}")

    def _watch_clock(self, moment: float) -> None:
        page, orders = self._page, self._orders
        if page.now != self._now or page.turn == IDLE or (self._halted and not self._stopping()):
            self._now, self._moved_at = page.now, moment
            self._hinderers.clear()
            return
        if not self._hinderers:
            return
        [(task, _)] = self._hinderers.most_common(1)
        limit_s, key = orders.start_s, "start_timeout_s"
        if page.measured_from or moment - (self._escaped_at or moment) > orders.answer_s:
            limit_s, key = orders.answer_s, "answer_timeout_s"
        if self._stopping() and moment - self._moved_at > _LEAVING_S:
            if orders.names[self._rank_of(task.pid)] in orders.logs:
                _send(task.pid, signal.SIGKILL)
        elif key == "start_timeout_s" and moment - self._moved_at > 1 and is_being_filled():
            self._moved_at = moment
        elif moment - self._moved_at > limit_s:
            stood = f"stopped the clock for {limit_s:g} s of wall time (ros.{key})"
            self._fail(self._rank_of(task.pid), f"`{self._label(task)}` {stood}: {self._why(task)}")
            _send(task.pid, signal.SIGKILL)
            self._moved_at = moment
            self._hinderers.clear()

    def _why(self, task: Task) -> str:
        if task.state() in "Tt":
            return "it is frozen"
        if not task.has_loaded(self._orders.library):
            return "it is not on the clock, being static, setuid or started without LD_PRELOAD"
        if self._escaped_at:
            return "it waits by the computer's own clock, in a system call that bypasses libc"
        return "it computes or spins, and never waits for time to pass"

    def _label(self, task: Task) -> str:
        own = [process for process in self._page.known_processes() if process.pid == task.pid]
        return own[0].label if own and task.has_loaded(self._orders.library) else task.command()

    def _rank_of(self, pid: int) -> int:
        """One that was never on the clock counts to the last command, which is a controller if any is."""
        ranks = {pid: self._orders.names.index(name) for name, pid in self._started.items()}
        ranks |= {process.pid: process.rank for process in self._page.known_processes()}
        return ranks.get(pid, -1)

    def _fail(self, rank: int, what: str) -> None:
        name, logs = self._orders.names[rank], self._orders.logs
        tail = tail_of(logs[name]) if name in logs else ""
        self._folder.add_failure(Failure(name, f"{name}: {what}{tail}"))
        if judge := self._started.get(self._orders.judge):
            _send(judge, signal.SIGINT)
            self._page.signalled = True


def _send(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.kill(pid, number)
