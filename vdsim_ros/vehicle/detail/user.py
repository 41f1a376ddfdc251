"""Users' own tyres, suspension, drivetrain and shift policy, with their answers checked."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from vdsim_ros.core.errors import RunError, SettingError, under_key
from vdsim_ros.core.plugins import create
from vdsim_ros.kernel.records import view_of
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.settings import ChassisParams
from vdsim_ros.vehicle.stability import longest_substep
from vdsim_ros.vehicle.tires.build import PROBE_SLIP, PROBE_SPEED
from vdsim_ros.vehicle.tires.records import TireContact, TireFit

_METHODS = {
    "tire": "forces(contact, dt)",
    "suspension": "forces(travel, rate, dt)",
    "drivetrain": "torques(throttle, brake, gear, spins, dt)",
    "shift": "gear(state, dt)",
}
_MOST_STIFFER = 2.0  # times what the solver expects, within which it is stable
_PROBE_TRAVEL, _PROBE_RATE = 1e-3, 0.1  # m and m/s


class UserPart:
    """A private copy of the user's object, so that no two wheels or vehicles share its state."""

    def __init__(self, role: str, prototype: Any) -> None:
        if isinstance(prototype, type):
            name = prototype.__name__
            raise SettingError("", f"must be an object, such as {name}(), and not the class {name}")
        self._role, self._own = role, create(prototype, [_METHODS[role]])
        if hasattr(self._own, "get_state") != hasattr(self._own, "set_state"):
            raise SettingError("", "must have both get_state() and set_state(values), or neither")
        self._call = getattr(self._own, _METHODS[role].partition("(")[0])
        if hasattr(self._own, "reset"):
            self._own.reset()

    def numbers(self, counts: Sequence[int], *arguments: Any) -> list[float]:
        """Its answer, which must be one of these counts of finite numbers."""
        answer = self._call(*arguments)
        if (values := _floats(answer)) and len(values) in counts and math.isfinite(sum(values)):
            return values
        raise self._refusal(f"{' or '.join(map(str, counts))} finite numbers", answer)

    def tire_force(self, contact: Any, dt: float) -> tuple[float, float, float]:
        fx, fy, *mz = self.numbers((2, 3), contact, dt)
        return fx, fy, sum(mz, 0.0)

    def gear(self, count: int, state: Any, dt: float) -> int:
        answer = self._call(state, dt)
        if isinstance(answer, Integral) and 1 <= int(answer) <= count:
            return int(answer)
        raise self._refusal(f"a gear from 1 to {count}", answer)

    def get_state(self) -> list[float]:
        state = self._own.get_state() if hasattr(self._own, "get_state") else []
        if (values := _floats(state)) is None:
            raise self._refusal("a list of numbers from get_state()", state)
        return values

    def set_state(self, state: list[float]) -> None:
        if hasattr(self._own, "set_state"):
            self._own.set_state(list(state))

    def _refusal(self, wanted: str, answer: Any) -> RunError:
        name = f"the {self._role} class {type(self._own).__name__}"
        return RunError(f"{name} must return {wanted}, got {answer!r:.200}")


def _floats(answer: Any) -> list[float] | None:
    """None unless it is a row of numbers. A mapping would give its keys, and a text its digits."""
    try:
        return None if isinstance(answer, Mapping | set | str) else [float(x) for x in answer]
    except (TypeError, ValueError):
        return None


def create_parts(params: ChassisParams, layout: Layout) -> dict[str, UserPart]:
    """Each subsystem under its name, and each tyre under that of its wheel."""
    parts = {}
    for role in ("suspension", "drivetrain", "shift"):
        if (given := getattr(params.subsystems, role)) is not None:
            with under_key(f"subsystems.{role}"):
                parts[role] = UserPart(role, given)
    for corner, fit in zip(layout.corners, layout.tire_fits, strict=True):
        if corner.tire.user is not None:
            axle = corner.name.rpartition("_")[0]
            with under_key(
                f"axles.{axle}.tire.user" if "user" in corner.axle.tire else "tire.user"
            ):
                _probe_tire(corner.tire.user, fit)
                parts[corner.name] = UserPart("tire", corner.tire.user)
    return parts


def _probe_tire(prototype: Any, fit: TireFit) -> None:
    """Refuse a tyre that pushes the way it slides, or that would make the solver unstable."""

    def force(ratio: float, tangent: float) -> tuple[float, float, float]:
        contact = view_of(TireContact)(ratio, tangent, fit.static_load, 0.0, PROBE_SPEED, 1.0, 1)
        return UserPart("tire", prototype).tire_force(contact, 1e-3)

    (rest_x, rest_y, _), (fx, fy, _) = force(0.0, 0.0), force(PROBE_SLIP, PROBE_SLIP)
    for key, slope, expected in (
        ("slip_stiffness", (fx - rest_x) / PROBE_SLIP, fit.stiffness_x),
        ("cornering_stiffness", (rest_y - fy) / PROBE_SLIP, fit.stiffness_y),
    ):
        if slope < 0:
            signs = "fx must rise with slip_ratio, and fy must fall with slip_tangent"
            raise SettingError("", f"has a negative {key.replace('_', ' ')}: {signs}")
        if slope > _MOST_STIFFER * expected:
            advice = f"set the tyre's linear.{key} to about {slope:.3g}"
            raise SettingError("", f"is far stiffer than the solver expects; {advice}")


def probe_suspension(prototype: Any, layout: Layout, dt: float) -> None:
    """Refuse one that pushes the way the wheels move, or that would make the solver unstable."""
    count = len(layout.corners)

    def forces(travel: float, rate: float) -> list[float]:
        part = UserPart("suspension", prototype)
        return part.numbers([count], [travel] * count, [rate] * count, dt)

    answers = forces(0.0, 0.0), forces(_PROBE_TRAVEL, 0.0), forces(0.0, _PROBE_RATE)
    for corner, rest, pressed, moving in zip(layout.corners, *answers, strict=True):
        spring, damper = (pressed - rest) / _PROBE_TRAVEL, (moving - rest) / _PROBE_RATE
        found = f"gives the {corner.name} wheel {spring:.3g} N/m and {damper:.3g} N s/m"
        if min(spring, damper) < 0:
            raise SettingError("", f"{found}: its force must rise with travel and with rate")
        longest = longest_substep(corner.wheel.mass, spring + corner.wheel.tire_spring, damper)
        if dt > longest:
            advice = f"soften it, or keep substep_dt under {0.9 * longest:.2g}"
            raise SettingError("", f"{found}, which cannot be integrated stably; {advice}")
