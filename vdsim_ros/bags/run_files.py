"""The files that tell of one run: its bag, its report and its JUnit file. They always agree.

Whatever fails, even after the last tick, is written into each of them, and an earlier run's green
JUnit file never survives the start of another.
"""

import contextlib
import logging
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from vdsim_ros.bags import metadata
from vdsim_ros.bags.writer import check_new_folder
from vdsim_ros.checks.junit import JUNIT
from vdsim_ros.checks.results import RunResult
from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.inputs import Inputs
from vdsim_ros.core.plugins import describe_failure
from vdsim_ros.files.outputs import OutputKind, check_outputs, is_stream
from vdsim_ros.run.parts import check_user_stages
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.uses import note_inputs

REPORT = OutputKind("a report", r"<!doctype html>.*? · vdsim report</title>".encode())
_ANY_JUNIT = OutputKind("a JUnit file", rb"\s*(<\?xml[^>]*>\s*)?<testsuite")
Output = str | os.PathLike[str] | None


class RunFiles(contextlib.AbstractContextManager["RunFiles"]):
    """Enter it before the scenario is read, `begin` before the first tick, and then `finish`."""

    def __init__(
        self,
        name: str,
        junit: Output = None,
        record: Output = None,
        report: Output = None,
        force: bool = False,
        draw_report: Callable[[Path, Path], object] | None = None,
    ) -> None:
        self._name, self._junit, self._record, self._report = name, junit, record, report
        self._force, self._draw = force, draw_report
        self._bag: Path | None = None
        self._begun = self._finished = False
        self._scratch = contextlib.ExitStack()

    def __enter__(self) -> "RunFiles":
        self._scratch.enter_context(Inputs())
        return self

    @property
    def has_junit(self) -> bool:
        return bool(self._junit)

    def begin(self, setup: Setup, more: Sequence[tuple[Output, OutputKind]] = ()) -> Path | None:
        """Refuse what must not be written. Returns the folder to record into, if one is needed."""
        note_inputs(setup)
        if self._force:
            check_user_stages(setup)  # which shows what they import and open
        check_outputs([(self._junit, JUNIT), (self._report, REPORT), *more], force=self._force)
        self._begun = True
        junit = Path(self._junit or "")
        if junit.parent.is_dir() and not is_stream(junit) and self._may_write_early():
            self._write_junit(RunResult(0.0, 0.0, [], "the run has not ended, or it was killed"))
        if self._record:
            check_new_folder(Path(self._record))
            self._bag = Path(self._record)
        elif self._report:
            self._bag = Path(
                self._scratch.enter_context(tempfile.TemporaryDirectory(prefix="vdsim-")), "bag"
            )
        return self._bag

    def finish(self, result: RunResult) -> RunResult:
        """Call it once the bag is closed. A file that cannot be written fails the result."""
        self._finished = True
        for step in (self._write_junit, self._draw_report):
            self._mark_bag(result)
            try:
                step(result)
            except (InputError, RunError) as error:
                result = result._replace(error="; ".join(filter(None, [result.error, str(error)])))
                self._tell_all(result)
        return result

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        with self._scratch:
            if error is not None and not self._finished and self._may_write_early():
                self._tell_all(RunResult(0.0, 0.0, [], describe_failure(error)))

    def _may_write_early(self) -> bool:
        """Until a run has ended, any file but a JUnit file may yet turn out to be an input."""
        try:
            check_outputs([(self._junit, _ANY_JUNIT if self._force and self._begun else JUNIT)])
        except InputError:
            return False
        return True

    def _tell_all(self, result: RunResult) -> None:
        self._mark_bag(result)
        with contextlib.suppress(InputError, RunError):
            self._write_junit(result)

    def _write_junit(self, result: RunResult) -> None:
        if self._junit:
            result.write_junit(self._junit, self._name)

    def _mark_bag(self, result: RunResult) -> None:
        if self._bag and result.error:
            metadata.add_error(self._bag / metadata.FILE_NAME, result.error)

    def _draw_report(self, result: RunResult) -> None:
        if self._report and self._bag and self._draw:
            try:
                self._draw(self._bag, Path(self._report))
            except InputError as error:
                if result.passed and result.sim_time_s:
                    raise RunError(f"there is no report: {error}") from None
                logging.getLogger(__name__).warning("There is no report: %s", error)
