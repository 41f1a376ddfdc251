"""Where a sweep's runs happen: in this process, in local ones, or on a Dask cluster."""

import contextlib
import gc
import logging
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.runs import draw_report, run_scenario
from vdsim_ros.analysis.sweep.basis import program_digest, program_digest_at_start
from vdsim_ros.analysis.sweep.plan import Job, StackRun
from vdsim_ros.bags.run_files import RunFiles
from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError, install_advice
from vdsim_ros.core.inputs import digest_of
from vdsim_ros.core.plugins import search_in
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario import ineffective

_cancelled: Any = threading.Event()


def execute(job: Job) -> dict[str, Any] | None:
    """A run's result without its wall time, so that it is the same anywhere. None if cancelled.

    It has a `key` only if this worker's program and files were those of the job's basis.
    """
    program = program_digest_at_start()
    search_in([job.folder])
    logging.getLogger(
        ineffective.__name__
    ).disabled = True  # the sweep has warned once, for every run
    try:
        if isinstance(job.work, StackRun):
            result = _as_stack(job, job.work)
        else:
            result = Runner(job.work).run(stop=_cancelled.is_set)
    except (InputError, RunError) as error:
        result = RunResult(0.0, 0.0, [], str(error))
    gc.collect(0)  # the run's buffers may be large, and a command seldom looks for cycles
    figures = {key: value for key, value in result.to_dict().items() if key != "real_time_factor"}
    figures["fingerprint"] = result.fingerprint
    if isinstance(job.work, StackRun):  # whose nodes load the program anew
        program = program_digest()
    same_files = all(digest_of(file) == digest for file, digest in job.reads.items())
    figures["key"] = job.basis.key if same_files and program == job.basis.program else ""
    return None if _cancelled.is_set() else figures


def draw(job: Job, page: str) -> None:
    """Run it once more, this time with a report. That needs the scenario's own files."""
    logging.getLogger(ineffective.__name__).disabled = True
    search_in([job.folder])
    with contextlib.suppress(Exception):  # the run's own failure, which is known already
        if isinstance(job.work, StackRun):
            _as_stack(job, job.work, page)
        else:
            run_scenario(job.scenario, job.overrides, report=page)


def _as_stack(job: Job, stack: StackRun, report: str | None = None) -> RunResult:
    from vdsim_ros.ros.domains import apart, private_domain
    from vdsim_ros.ros.options import StackOptions
    from vdsim_ros.ros.stack.supervisor import run_stack

    with contextlib.ExitStack() as held:
        folder = held.enter_context(tempfile.TemporaryDirectory(prefix="vdsim-"))
        ports = [f"{vehicle}=pty:{folder}/{vehicle}" for vehicle in stack.terminals]
        options = StackOptions(
            job.scenario,
            job.overrides,
            ports,
            lockstep=stack.lockstep,
            arm=stack.arm,
            bounded=True,
        )
        variables = apart(held.enter_context(private_domain())) if stack.lockstep else {}
        files = held.enter_context(
            RunFiles(Path(job.scenario).stem, None, None, report, False, draw_report)
        )
        options.record = str(files.begin(options.load()) or "") if report else ""
        result = run_stack(options, stop=_cancelled.is_set, environment=variables)
        return files.finish(result) if report else result


@contextlib.contextmanager
def workers(jobs: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many runs to keep in its hands. Leaving cancels those that are left."""
    if scheduler:
        with _client(scheduler) as client:
            yield client.get_executor(pure=False), 4 * max(sum(client.nthreads().values()), 4)
        return
    executor: Executor
    if jobs == 1:
        cancelled, executor = _cancelled, ThreadPoolExecutor(1)
    else:
        context = multiprocessing.get_context("spawn")
        cancelled = context.Event()
        executor = ProcessPoolExecutor(jobs, context, _start_worker, (cancelled,))
    try:
        yield executor, 2 * jobs
    finally:
        cancelled.set()
        executor.shutdown(cancel_futures=True)
        cancelled.clear()


def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(f"--scheduler needs Dask: {install_advice('dask distributed')}") from None
    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None


def _start_worker(cancelled: Any) -> None:
    """Ctrl-C is the parent's to handle, and a worker does not outlive it."""
    global _cancelled
    _cancelled = cancelled
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # a user's stage may print, and standard output may be JSON

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
