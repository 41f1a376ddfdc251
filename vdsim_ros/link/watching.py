"""What `vdsim link SCENARIO` shows: a disarmed bridge on a parked vehicle, and all that it hears."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from vdsim_ros.core.geometry import ZERO
from vdsim_ros.core.values import SECOND, Joints, Odometry, nanoseconds
from vdsim_ros.link.bridge import Bridge
from vdsim_ros.link.protocols.base import Phase
from vdsim_ros.link.protocols.foreign import ForeignProtocol
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.vehicle.layout import Layout


class LinkViewer:
    """It sends only what a disarmed bridge does: readings to a controller, polls to an actuator."""

    def __init__(
        self,
        vehicle: str,
        settings: HardwareSettings,
        control_dt: float,
        layout: Layout,
        detectors: Sequence[str] = (),
    ) -> None:
        self._bridge = Bridge(
            vehicle,
            settings,
            control_dt=control_dt,
            seed=0,
            real_time=True,
            reference=lambda odom: (0.0, 0.0),
            layout=layout,
            detectors=detectors,
        )
        assert isinstance(self._bridge.protocol, ForeignProtocol)
        self._link = self._bridge.protocol
        self._dt = nanoseconds(control_dt)
        self._now = 0
        self._rates: dict[str, float] = {}

    def run(self, seconds: float, period_s: float) -> Iterator[list[str]]:
        """Opens the port, and gives the lines to show once in each period."""
        bridge, link = self._bridge, self._link
        bridge.set_armed(False)  # the emulated board would arm itself
        bridge.open()
        started = time.monotonic_ns()
        shown_at, counted = 0, Counter[str]()
        while self._now < nanoseconds(seconds):
            time.sleep(max(started + self._now + self._dt - time.monotonic_ns(), 0) / SECOND)
            self._now = (time.monotonic_ns() - started) // self._dt * self._dt
            bridge.receive(bridge.clocks[0].name, self._parked())
            bridge.step(self._now)
            if self._now >= min(shown_at + nanoseconds(period_s), nanoseconds(seconds)):
                counts, elapsed_s = (
                    Counter(dict(link.watch.counts)),
                    (self._now - shown_at) / SECOND,
                )
                self._rates = {name: n / elapsed_s for name, n in (counts - counted).items()}
                shown_at, counted = self._now, counts
                yield self._lines()

    def problem(self) -> str:
        """Why the link could not be armed now, or nothing."""
        return self._bridge.refusal()

    def close(self) -> None:
        self._bridge.close()

    def _parked(self) -> Odometry | Joints:
        if self._link.gate.controls:
            return Odometry(self._now, ZERO)
        channels = self._link.settings.channels
        return Joints(self._now, channels, [0.0] * len(channels))

    def _lines(self) -> list[str]:
        link, watch = self._link, self._link.watch
        latest = dict(watch.latest)
        names = list(dict.fromkeys((*link.settings.receive, *watch.owed, *latest)))
        state = "heard" if link.phase is Phase.DISARMED else "waiting"
        lines = [f"{self._now / SECOND:.1f} s, disarmed: {self.problem() or state}"]
        for name in names:
            values = ", ".join(self._value(*item) for item in latest.get(name, {}).items())
            if name not in latest:
                only_armed = name in watch.owed and watch.owed[name].only_armed
                values = "comes only when armed" if only_armed else "never heard"
            rate = f"{self._rates.get(name, 0):6.1f} Hz {watch.counts[name]:7} in all"
            lines.append(f"  {name:{max(map(len, names))}} {rate}  {values}".rstrip())
        errors = ", ".join(
            f"{count} {cause}" for cause, count in link.quality.errors.items() if count
        )
        lines.append(f"  errors: {errors or 'none'}")
        if unknown := link.not_understood():
            lines.append(f"  last not understood: {unknown}")
        return lines

    def _value(self, name: str, value: float) -> str:
        signal = self._link.gate.incoming.get(name)
        return f"{name} = {value:.6g}" + (
            f" {signal.unit}" if signal and signal.unit != "1" else ""
        )
