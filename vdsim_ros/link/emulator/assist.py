"""What the emulated board does as an assist: it brakes for what its first detector sees ahead."""

from vdsim_ros.link.protocols.base import LinkSpec, Signals
from vdsim_ros.link.settings import EMULATED


def needs_of_emulated(spec: LinkSpec) -> list[str]:
    """The signals that an emulated assist takes from the bridge, if no message carries them."""
    emulated = spec.settings.assists and spec.settings.port == EMULATED
    return _figures(spec) if emulated else []


def _figures(spec: LinkSpec) -> list[str]:
    return [f"{name}_{figure}" for name in spec.detectors[:1] for figure in ("range", "range_rate")]


class EmergencyBrake:
    """Once the time to collision is under `device.brake_ttc_s`, it brakes for as long as it closes in.

    After that it holds the car, until the object has drawn away.
    """

    def __init__(self, spec: LinkSpec) -> None:
        self._names, self._ttc_s = _figures(spec), spec.settings.device.brake_ttc_s
        self._began_at = 0.0  # the range, or 0 while it does not brake

    def brakes(self, signals: Signals) -> bool:
        distance, rate = [signals.get(name, 0.0) for name in self._names] or (0.0, 0.0)
        if distance > self._began_at:
            self._began_at = distance if distance < -rate * self._ttc_s else 0.0
        return self._began_at > 0
