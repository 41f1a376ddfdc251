"""The `monitor` node. It exits when the run is over, and its exit status is the verdict."""

import json
import os
import time
from pathlib import Path
from typing import Any

from vdsim_ros.core import topics
from vdsim_ros.core.values import SECOND
from vdsim_ros.ros.host import PartHost


class MonitorHost(PartHost):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._monitor = self.wiring.monitor
        self._first: tuple[int, float] | None = None
        self._pace = 0.0

    def is_finished(self) -> bool:
        return self._monitor.result is not None

    def step(self, now: int) -> None:
        super().step(now)
        self._first = self._first or (now, time.monotonic())
        self._pace = (now - self._first[0]) / SECOND / (time.monotonic() - self._first[1] + 1e-9)

    def do_chores(self, moment: float) -> None:
        super().do_chores(moment)
        self._leave(
            "progress.json",
            {"now_s": self.now / SECOND, "end_s": (self._monitor.end or 0) / SECOND},
        )

    def run(self) -> int:
        super().run()
        finished, error = self.is_finished(), None
        self.endpoints.send(
            self._monitor.stop(gate=self.options.lockstep or self._monitor.has_listed_checks)
        )
        assert self._monitor.result is not None
        result = self._monitor.result._replace(real_time_factor=self._pace)
        error = result.error
        self._leave("result.json", result.to_dict() | {"cut_short": error})
        if not self.options.run_folder:
            for check in result.checks:
                self.node.get_logger().info(
                    f"{'pass' if check.passed else 'FAIL'} {check.name}: {check.message}"
                )
        if self.options.junit:
            result._replace(error=error).write_junit(
                Path(self.options.junit), Path(self.wiring.setup.source).stem
            )
        self.endpoints.flush(topics.VERDICTS.name, 3.0 if finished else 0.3)
        return int(finished and not result.passed)

    def _leave(self, name: str, content: dict[str, Any]) -> None:
        if os.path.isdir(self.options.run_folder):
            draft = Path(self.options.run_folder, "draft")
            draft.write_text(json.dumps(content))
            draft.replace(draft.with_name(name))
