"""`VDSimPlant`: steering and a force in, the state of the centre of mass out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attr

from vdsim_ros.actuators.settings import ActuatorParams
from vdsim_ros.api.vector_session import start_state
from vdsim_ros.control.cascade import force_command
from vdsim_ros.control.orders import LARGEST
from vdsim_ros.core.errors import InputError, under_key
from vdsim_ros.core.settings import dump, load
from vdsim_ros.engine.car import CarParams, TimingParams
from vdsim_ros.engine.simulation import Simulation, Start
from vdsim_ros.engine.snapshot import Snapshot, restore_snapshot, take_snapshot
from vdsim_ros.scenario.catalog import load_preset, load_vehicle
from vdsim_ros.scenario.scene_files import SceneFiles
from vdsim_ros.world.ground.road import RoadParams
from vdsim_ros.world.settings import SceneParams


class VDSimPlant:
    """`friction_map` lists (x0, x1, mu). `world` takes a scenario's road and terrain.

    The force goes through the throttle or the brake channel as a share of `drive_torque_ref` or
    `brake_torque_ref`, and then straight to the wheels. A negative force brakes; it never reverses.
    """

    def __init__(
        self,
        config: Any = "generic_sedan.yaml",
        level: str = "L2",
        control_dt: float = 0.01,
        substep_dt: float = 0.001,
        actuator: Any = None,
        base_mu: float | None = None,
        friction_map: Sequence[Sequence[float]] | None = None,
        drive_torque_ref: float | None = None,
        brake_torque_ref: float | None = None,
        world: Any = None,
    ) -> None:
        given = {
            "level": level,
            "drive_torque_ref": drive_torque_ref,
            "brake_torque_ref": brake_torque_ref,
        }
        self._car = load(CarParams, given)
        self._car.model, self._car.actuator = (
            load_vehicle(config),
            load_preset(ActuatorParams, actuator),
        )
        if self._car.model.by_sides:
            raise InputError(
                "VDSimPlant takes a steering angle, so a vehicle with no steered axle needs a session"
            )
        road: dict[str, Any] = dict(world or {}) | ({} if base_mu is None else {"mu": base_mu})
        if friction_map is not None:
            if any(len(strip) != 3 for strip in friction_map):
                raise InputError(f"friction_map must list (x0, x1, mu), got {friction_map!r}")
            strips = [dict(zip(("x0", "x1", "mu"), strip, strict=True)) for strip in friction_map]
            road["patches"] = [*road.get("patches", ()), *strips]
        with under_key("world"):
            terrain = {"terrain": road.pop("terrain", None)}
            checked = load(SceneParams, dump(load(RoadParams, road)) | terrain)
        scene = SceneFiles(Path()).load(checked)
        timing = load(TimingParams, {"control_dt": control_dt, "substep_dt": substep_dt})
        self._simulation = Simulation([self._car], scene, timing, sensing=False, ideal_drive=True)
        port, self._wheels = self._simulation.states.port, len(self._simulation.layouts[0].corners)
        self._center, self._tires, self._command = (
            port("center").read,
            port("tires").read_list,
            port("command").write,
        )
        self._steer, self._force = (port("command", key).write for key in ("lateral", "forward"))
        self.reset()

    @property
    def actuator(self) -> ActuatorParams:
        """A copy of the present settings."""
        return load(ActuatorParams, self._simulation.cars[0].actuator)

    def set_actuator(self, actuator: Any) -> None:
        """Replace the settings until the next reset, and keep what the channels remember."""
        self._simulation.configure(
            0, attr.evolve(self._car, actuator=load_preset(ActuatorParams, actuator))
        )

    def reset(self, state: Sequence[float] | None = None) -> dict[str, Any]:
        """`state` is [X, Y, psi, vx, vy, r] of the centre of mass."""
        start = start_state(state)
        if self._simulation.cars[0] is not self._car:
            self._simulation.configure(0, self._car)
        self._simulation.start({0: Start("plant", 0, start, at_center=True)})
        self._has_modes = False
        return self._observe()

    def step(self, u: Sequence[float]) -> dict[str, Any]:
        """`u` is [steering angle, total force], held for one `control_dt`."""
        try:
            steer, force = u
            steer, force = float(steer), float(force)
            if not abs(steer) + abs(force) <= LARGEST:
                raise ValueError
        except (TypeError, ValueError):
            raise InputError(
                f"u must be two finite numbers, [delta, fx_total], got {u!r}"
            ) from None
        if not self._has_modes:
            self._command(0, force_command(steer, force, 1))
            self._has_modes = True
        self._steer(0, steer)
        self._force(0, force)
        self._simulation.tick()
        return self._observe()

    def snapshot(self) -> Snapshot:
        return take_snapshot(self._simulation)

    def restore(self, snapshot: Snapshot) -> dict[str, Any]:
        restore_snapshot(self._simulation, snapshot)
        self._has_modes = False
        return self._observe()

    def _observe(self) -> dict[str, Any]:
        """Written out, because building it from the records' names costs a sixth of a step."""
        x, y, psi, vx, vy, r, ax, ay, beta, roll, pitch, delta_rw = self._center(0)
        return {
            "X": x,
            "Y": y,
            "psi": psi,
            "vx": vx,
            "vy": vy,
            "r": r,
            "ax": ax,
            "ay": ay,
            "beta": beta,
            "roll": roll,
            "pitch": pitch,
            "delta_rw": delta_rw,
            "wheel": [
                {"Fx": fx, "Fy": fy, "Fz": fz, "alpha": alpha, "kappa": kappa, "mu": mu}
                for fx, fy, fz, alpha, kappa, mu in self._tires(0, self._wheels)
            ],
        }
