"""The `monitor` node. It exits when the run is over, and its exit status is the verdict."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vdsim_ros.bags.run_files import RunFiles
from vdsim_ros.checks.results import RunResult
from vdsim_ros.core import topics
from vdsim_ros.core.errors import RunError
from vdsim_ros.core.values import SECOND
from vdsim_ros.ros.part_host import PartHost
from vdsim_ros.ros.virtual_time.usage import cpu_uses, real_seconds
from vdsim_ros.ros.wiring import PLANT


class MonitorHost(PartHost):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._monitor = self.wiring.monitor
        self._first: tuple[int, float] | None = None
        self._pace = 0.0
        self._wall_time: Callable[[], float] = time.monotonic
        if self.scenario.ros.virtual_time:
            self._wall_time = real_seconds
            self._monitor.cpu_uses = lambda: cpu_uses(self.folder, self.now / SECOND)
        self.watch(())  # so that the heartbeats are matched before they count

    def is_finished(self) -> bool:
        return self._monitor.result is not None

    def say_ready(self) -> None:
        super().say_ready()
        self.watch([PLANT] if self.options.wait_for else [])

    def step(self, now: int) -> None:
        super().step(now)
        self._first = self._first or (now, self._wall_time())
        simulated, wall = self._first
        self._pace = (now - simulated) / SECOND / (self._wall_time() - wall + 1e-9)

    def poll(self, moment: float) -> None:
        super().poll(moment)
        self.folder.write("progress", [self.now / SECOND, (self._monitor.end or 0) / SECOND])

    def run(self) -> int:
        """A launcher writes the files. A monitor that was started alone writes its own JUnit file."""
        setup, options = self.wiring.setup, self.options
        with RunFiles(Path(setup.source).stem, junit=options.junit, force=options.force) as files:
            files.begin(setup)
            result = files.finish(self._judge())
        if not self.folder.write("result", result.to_dict()):
            for line in (*result.lines(), result.summary()):
                self.node.get_logger().info(line)
        self.endpoints.flush(topics.VERDICTS.name, 3.0)
        return int(not result.passed)

    def _judge(self) -> RunResult:
        error, options = None, self.options
        try:
            super().run()
        except RunError as failure:
            error = str(failure)
        gate = (
            options.gate
            or options.lockstep
            or self.scenario.ros.virtual_time
            or bool(options.junit)
            or self._monitor.has_listed_checks
        )
        self.endpoints.send(self._monitor.stop(error or self.folder.error(), gate=gate))
        assert self._monitor.result is not None
        return self._monitor.result._replace(real_time_factor=self._pace)
