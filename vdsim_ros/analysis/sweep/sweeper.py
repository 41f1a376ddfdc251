"""Run a list of variants, reusing what the journal has."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

from vdsim_ros.analysis.sweep.journal import Journal, Row
from vdsim_ros.analysis.sweep.plan import Plan, Variant
from vdsim_ros.analysis.sweep.workers import execute
from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError


class Sweeper:
    """`rows` gathers every row in the order asked for, whichever finished first."""

    def __init__(
        self,
        plan: Plan,
        journal: Journal,
        workers: tuple[Executor, int],
        stop: Callable[[], bool],
        progress: Callable[[int], None],
    ) -> None:
        self.plan, self._journal, self._stop, self._progress = plan, journal, stop, progress
        self._executor, self._in_hand = workers
        self.rows: list[Row] = []
        self.reused = 0

    def run(self, variants: list[Variant]) -> list[Row]:
        rows: dict[int, Row] = {}
        waiting, done = list(enumerate(variants))[::-1], self._journal.done
        running: dict[Future[Row | None], tuple[int, str]] = {}
        while waiting or running:
            while waiting and len(running) < self._in_hand and not self._stop():
                index, variant = waiting.pop()
                try:
                    key = (self.plan.quick_key(variant) if done else None) or ""
                    job = None if key in done else self.plan.job(variant)
                except InputError as error:  # each value is fine, but not together
                    rows[index] = _broken(str(error))
                    continue
                if job and (key := job.key) not in done:
                    running[self._executor.submit(execute, job)] = (index, key)
                else:
                    rows[index], self.reused = done[key], self.reused + 1
            for future in wait(running, 0.1, FIRST_COMPLETED).done:
                index, key = running.pop(future)
                rows[index] = {"key": key, "variant": variants[index], **self._outcome(future)}
                self._journal.add(rows[index])
            self._progress(len(self.rows) + len(rows))
            if self._stop():
                raise RunError(
                    f"interrupted; to go on, repeat it with --out {self._journal.path.parent}"
                )
        found = [rows[index] | {"variant": variant} for index, variant in enumerate(variants)]
        self.rows += found
        return found

    def _outcome(self, future: "Future[Row | None]") -> Row:
        try:
            return future.result() or _broken("cancelled")
        except BrokenExecutor:
            raise RunError(
                f"a worker died; to go on, repeat it with --out {self._journal.path.parent}"
            ) from None
        except Exception as error:  # from a user's stage, or a cluster that lost the run for good
            return _broken(f"{type(error).__name__}: {error}")


def _broken(error: str) -> Row:
    return {
        key: value
        for key, value in RunResult(0.0, 0.0, [], error).to_dict().items()
        if key != "real_time_factor"
    }
