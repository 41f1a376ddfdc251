"""A stack from its plan to its result. `vdsim up` and `ros2 launch` differ only in how they start it."""

import contextlib
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attr

from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.messages.names import Namespace
from vdsim_ros.ros import context
from vdsim_ros.ros.domains import apart, own_ports, private_domain
from vdsim_ros.ros.large_messages import room_for_clouds
from vdsim_ros.ros.options import StackOptions
from vdsim_ros.ros.reach import choose_reach, may_move_board, open_to_network
from vdsim_ros.ros.run_folder import Failure, RunFolder, describe_exit
from vdsim_ros.ros.stack import names
from vdsim_ros.ros.stack.guard import KEEPER, MARK, Guard, python_call
from vdsim_ros.ros.stack.logs import ControllerLog, tail_of
from vdsim_ros.ros.stack.plan import plan_stack
from vdsim_ros.ros.virtual_time.clock import Clock
from vdsim_ros.ros.wiring import MONITOR, PLANT, RECORDER, VIEW

_PROBE_LIMIT_S = 60


class Stack:
    """Raises InputError, before anything starts, for a bad scenario or for names that are taken.

    Show the notice of `reach`. Start each of `processes` with `variables_of` it added to
    `environment`, report its start to `note_start` and its end to `note_exit`, and then ask for the `result`
    and `close`. A controller writes to its entry of `logs`. Stop those that are `on_terminals` after
    the bridges, so that they can read the safe message.
    """

    def __init__(
        self,
        options: StackOptions,
        namespace: Namespace,
        environment: Mapping[str, str],
        only: Sequence[str] = (),
        without: Sequence[str] = (),
    ) -> None:
        setup = options.load()
        virtual, self._environment = setup.scenario.ros.virtual_time, environment
        self._gate = options.gate or options.lockstep or virtual or bool(setup.scenario.checks)
        with contextlib.ExitStack() as held:
            path = tempfile.mkdtemp(prefix="vdsim-")
            held.callback(shutil.rmtree, path, ignore_errors=True)
            self.folder = RunFolder(path)
            options = attr.evolve(options, run_folder=path)
            self.processes = plan_stack(setup, options, namespace, only, without)
            hazardous = may_move_board(setup, [process.name for process in self.processes])
            self.reach = choose_reach(environment, network=options.network, hazardous=hazardous)
            self._variables = {MARK: path, **self.reach.variables}
            self._room = room_for_clouds(setup)
            if virtual:  # a node on another clock would disturb the run, and be disturbed by it
                domain = held.enter_context(private_domain())
                self._variables = apart(domain) | self._variables
                self.reach = self.reach._replace(notice="")
            ours = [namespace.node(p.name) for p in self.processes if p.executable]
            held.enter_context(_claimed(ours, {**environment, **self._variables}))
            logs = context.log_folder(environment) or Path(path)
            self.logs = {
                p.name: held.enter_context(contextlib.closing(ControllerLog(p.name, logs)))
                for p in self.processes
                if p.name in setup.scenario.controllers
            }
            self.on_terminals = set(filter(setup.scenario.may_be_board, self.logs))
            self._clock = None
            if virtual:
                self._variables |= own_ports(domain, Path(path))
                timed = [process.name for process in self.processes if process.name != KEEPER]
                timed.sort(key=(VIEW, RECORDER).__contains__)  # last, so they disturb nothing
                files = {name: log.path for name, log in self.logs.items()}
                clock = Clock(setup, Path(path), timed, files)
                self._clock = held.enter_context(contextlib.closing(clock))
            self.guard = Guard(path, max(setup.scenario.ros.answer_timeout_s, 2.0))
            held.callback(self.guard.close)
            self._held = held.pop_all()

    def variables_of(self, name: str) -> dict[str, str]:
        timed = self._clock.variables(name, self._environment) if self._clock else {}
        return self._variables | timed | (self._room if name == PLANT else {})

    def note_start(self, name: str, pid: int) -> None:
        self.guard.watch(name, pid)
        if self._clock:
            self._clock.started(name, pid)

    def note_exit(self, name: str, status: int, *, asked: bool) -> None:
        """A process has ended. `asked` says whether the stack was being stopped by then."""
        ours = any(process.name == name and process.executable for process in self.processes)
        if name == MONITOR and status in (0, 1) and self.folder.read("result"):
            return
        if asked and (not ours or status in (0, -signal.SIGINT)):
            return
        when = " before the run was over" * (not asked)
        tail = tail_of(self.logs[name].path) if name in self.logs else ""
        self.folder.add_failure(Failure(name, f"{name} {describe_exit(status)}{when}{tail}"))

    def result(self) -> RunResult:
        """Once every process has ended. Raises InputError if a node refused its settings."""
        for failure in self.folder.failures():
            if failure.bad_input:
                raise InputError(failure.message)
        written, error = self.folder.read("result"), self.folder.error()
        result = RunResult.from_dict(written) if written else RunResult(0.0, 0.0, [])
        if (
            not written
            and self._gate
            and any(process.name == MONITOR for process in self.processes)
        ):
            error = error or "the run was cut short before it began"
        if result.passed and result.sim_time_s and self.folder.read("unrecorded"):
            error = error or f"the verdicts never reached the {RECORDER}, so the bag is not whole"
        if error and result.error and result.error not in error and "cut short" not in result.error:
            error = f"{result.error}; {error}"
        return result._replace(
            error=error or result.error, fingerprint=self.folder.read("fingerprint") or ""
        )

    def close(self) -> None:
        self._held.close()


@contextlib.contextmanager
def _claimed(full_names: Sequence[str], environment: Mapping[str, str]) -> Iterator[None]:
    domain = context.domain_of(environment)
    with names.holding("launcher", full_names, domain):
        with names.holding("node", full_names, domain):  # no node that was started alone has them
            if open_to_network(environment) and (taken := _ask_graph(full_names, environment)):
                raise names.refusal(taken, domain)
        yield


def _ask_graph(full_names: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    command = [*python_call(names.__name__, "print_taken(sys.argv[1:])"), *full_names]
    try:
        done = subprocess.run(
            command,
            env=environment,
            capture_output=True,
            text=True,
            timeout=_PROBE_LIMIT_S,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise RunError("ROS did not say in time which nodes are running") from None
    for line in done.stdout.splitlines():
        if line.startswith("taken"):
            return line.split()[1:]
    raise RunError(f"ROS cannot be started: {done.stderr.strip().rpartition(chr(10))[2]}")
