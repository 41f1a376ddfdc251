"""What may pass between the vehicle and a foreign board: calibration, ranges and masking."""

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.link import signals as catalog
from vdsim_ros.link.calibration import Calibration
from vdsim_ros.link.protocols.base import LinkSpec, Signals

_ROUNDING = 1e-3  # lets a full pedal through, whatever its scale rounds to


class SignalGate:
    """`outgoing` and `incoming` are the signals that this link can carry."""

    def __init__(self, spec: LinkSpec) -> None:
        settings = spec.settings
        self.outgoing = catalog.outgoing(settings, spec.layout, spec.detectors)
        self.incoming = catalog.incoming(settings, spec.layout)
        self.controls = settings.mode == "controller"
        self.calibrations = {
            name: Calibration(getattr(settings, name)) for name in settings.wire_channels()
        }

    def to_board(self, signals: Signals, armed: bool) -> Signals:
        """While disarmed there are no setpoints, and the driver's target is to stand still."""
        if self.controls:
            if armed or "target_speed" not in signals:
                return signals
            return {**signals, "target_speed": 0.0, "target_heading": signals.get("heading", 0.0)}
        shown = dict(signals)
        for name, calibration in self.calibrations.items():
            if armed:
                shown[name] = calibration.to_board(signals[name])
            else:
                del shown[name]
        return shown

    def from_board(self, values: Signals) -> dict[str, float]:
        """The values in the vehicle's terms. Raises InputError for one that is out of range."""
        found = {}
        for name, value in values.items():
            if (signal := self.incoming.get(name)) is None:
                raise InputError(f"'{name}' cannot be received; {suggest(name, self.incoming)}")
            if calibration := self.calibrations.get(name):
                value = calibration.from_board(value)
            if not signal.low - _ROUNDING <= value <= signal.high + _ROUNDING:
                unit = "" if signal.unit == "1" else f" {signal.unit}"
                limits = f"from {signal.low:.4g} to {signal.high:.4g}{unit}"
                raise InputError(f"{name} must be {limits}, got {value:.6g}")
            if name == "gear" and value % 1:
                raise InputError(f"gear must be a whole number, got {value:g}")
            found[name] = calibration.limit(value) if calibration and self.controls else value
        return found
