"""Run a list of variants, reusing what the journal has."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

from vdsim_ros.analysis.sweep.basis import Basis
from vdsim_ros.analysis.sweep.journal import Journal, Row
from vdsim_ros.analysis.sweep.plan import Job, Plan, Variant
from vdsim_ros.analysis.sweep.workers import execute
from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError


class Sweeper:
    """`rows` gathers every row in the order asked for, whichever finished first.

    `not_reused` counts the earlier results that were run again, by the reason. `reuse_code` is None
    for a command that has no such option, and so no way to go on that it could advise.
    """

    def __init__(
        self,
        plan: Plan,
        journal: Journal,
        workers: tuple[Executor, int],
        stop: Callable[[], bool],
        progress: Callable[[int], None],
        reuse_code: bool | None = None,
    ) -> None:
        self.plan, self._journal, self._stop, self._progress = plan, journal, stop, progress
        self._executor, self._in_hand = workers
        self.rows: list[Row] = []
        self.reused, self._reuse_code = 0, reuse_code
        self.not_reused: Counter[str] = Counter()
        self._has_code = False

    def run(self, variants: list[Variant]) -> list[Row]:
        rows: dict[int, Row] = {}
        waiting = list(enumerate(variants))[::-1]
        running: dict[Future[Row | None], tuple[int, Basis]] = {}
        while waiting or running:
            while waiting and len(running) < self._in_hand and not self._stop():
                index, variant = waiting.pop()
                try:
                    work = self._earlier_row_or_job(variant)
                except InputError as error:  # each value is fine, but not together
                    rows[index] = _broken(str(error))
                    continue
                if isinstance(work, Job):
                    running[self._executor.submit(execute, work)] = (index, work.basis)
                else:
                    rows[index], self.reused = work, self.reused + 1
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                if not future.cancelled() and isinstance(future.exception(), BrokenExecutor):
                    first = self.plan.command(variants[min(i for i, _ in running.values())])
                    raise self._broken_off(f"a worker died, in or soon after `{first}`")
                index, basis = running.pop(future)
                rows[index] = {"key": "", "variant": variants[index], **self._outcome(future)}
                self._journal.add(rows[index] | {"basis": basis._asdict()})
            self._progress(len(self.rows) + len(rows))
            if self._stop():
                raise self._broken_off("interrupted")
        found = [rows[index] | {"variant": variant} for index, variant in enumerate(variants)]
        self.rows += found
        return found

    def _earlier_row_or_job(self, variant: Variant) -> Row | Job:
        basis = self.plan.quick_basis(variant) if self._journal.done else None
        if basis and (row := self._earlier_row(basis)):
            return row
        job = self.plan.job(variant)
        if row := self._earlier_row(job.basis):
            return row
        if earlier := self._journal.done.get(
            job.basis.key, self._journal.latest.get(repr(variant))
        ):
            self.not_reused[job.basis.why_not_reused(earlier)] += 1
        return job

    def _earlier_row(self, basis: Basis) -> Row | None:
        self._has_code |= basis.has_code
        row = self._journal.done.get(basis.key)
        if row is None or (basis.has_code and not self._reuse_code):
            return None
        return {key: value for key, value in row.items() if key != "basis"}

    def _broken_off(self, cause: str) -> RunError:
        if self._reuse_code is None:
            return RunError(cause)
        flags = f"--out {self._journal.path.parent}" + " --reuse-code" * self._has_code
        return RunError(f"{cause}; to go on, repeat it with {flags}")

    def _outcome(self, future: "Future[Row | None]") -> Row:
        try:
            return future.result() or _broken("cancelled")
        except Exception as error:  # from a user's stage, or a cluster that lost the run for good
            return _broken(f"{type(error).__name__}: {error}")


def _broken(error: str) -> Row:
    return {
        key: value
        for key, value in RunResult(0.0, 0.0, [], error).to_dict().items()
        if key != "real_time_factor"
    }
