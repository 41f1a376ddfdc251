"""Users' classes in a car's actuators and in its vehicle, which act between the kernel's stages."""

from collections.abc import Callable
from typing import Any

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.actuators.user import UserStage
from vdsim_ros.core.errors import under_key
from vdsim_ros.engine import kernel
from vdsim_ros.engine.car import CarParams, TimingParams
from vdsim_ros.kernel.store import Store
from vdsim_ros.vehicle.detail.user import UserPart, create_parts, probe_suspension
from vdsim_ros.vehicle.layout import Layout


class OwnCode:
    """`stages` and `parts` hold the objects of each car that has any, by channel and by name."""

    def __init__(self, states: Store, timing: TimingParams) -> None:
        self._port, self._timing = states.port, timing
        self.stages: dict[int, dict[int, UserStage]] = {}
        self.parts: dict[int, dict[str, UserPart]] = {}

    def cars(self) -> list[int]:
        return sorted({*self.stages, *self.parts})

    def stages_for(
        self, index: int, car: CarParams, before: CarParams | None
    ) -> dict[int, UserStage]:
        """New ones, but for those that are running already under the same settings `before`."""
        stages, running = {}, self.stages.get(index, {}) if before else {}
        for channel, name in enumerate(CHANNELS):
            if (user := getattr(car.actuator, name).user) is not None:
                known = before and channel in running and getattr(before.actuator, name).user
                same = user is known or (type(user) is dict and user == known)
                with under_key(f"actuator.{name}"):
                    stages[channel] = running[channel] if same else UserStage(name, user)
        return stages

    def set_stages(self, index: int, stages: dict[int, UserStage]) -> None:
        self.stages.pop(index, None)
        if stages:
            self.stages[index] = stages

    def start(self, index: int, car: CarParams, layout: Layout, detailed: bool) -> None:
        """Make the car's objects anew."""
        if index in self.stages:
            self.set_stages(index, self.stages_for(index, car, None))
        self.parts.pop(index, None)
        with under_key("model"):
            parts = create_parts(car.model, layout) if detailed else {}
            if car.level != "L3":
                parts.pop("suspension", None)
            elif "suspension" in parts:
                with under_key("subsystems.suspension"):
                    probe_suspension(car.model.subsystems.suspension, layout, self._timing.substep)
        if parts:
            self.parts[index] = parts

    def move(
        self, index: int, car: CarParams, layout: Layout, gears: int, run: Callable[..., None]
    ) -> None:
        """One car's command and substeps. `run` is the kernel."""
        port, dt, parts = self._port, self._timing.substep, self.parts.get(index, {})
        real = port("hardware").view(index).mask
        stages = [
            (port("channels", channel, "output"), stage)
            for channel, stage in self.stages.get(index, {}).items()
            if not (real >> channel & 1 or getattr(car.actuator, CHANNELS[channel]).stuck)
        ]
        if policy := parts.get("shift"):
            gear = policy.gear(gears, port("summary").view(index), self._timing.control_dt)
            port("motion", "drive", "chosen_gear").write(index, gear)
        run(index, index + 1, kernel.COMMAND, 0, 1)
        for substep in range(self._timing.substeps):
            run(index, index + 1, kernel.ACTUATE, substep, 1)
            for output, stage in stages:
                output.write(index, stage.step(output.read(index), dt))
            if parts:
                run(index, index + 1, kernel.FIND_SLIPS, substep, 1)
                self._ask(index, layout, parts)
            run(index, index + 1, kernel.ADVANCE | (0 if parts else kernel.FIND_SLIPS), substep, 1)

    def get_state(self) -> dict[str, Any]:
        objects: dict[str, Any] = {"stages": self.stages, "parts": self.parts}
        return {
            kind: [
                [index, key, one.get_state()]
                for index, own in cars.items()
                for key, one in own.items()
            ]
            for kind, cars in objects.items()
        }

    def set_state(self, state: dict[str, Any]) -> None:
        objects: dict[str, Any] = {"stages": self.stages, "parts": self.parts}
        for kind, cars in objects.items():
            for index, key, saved in state.get(kind, ()):
                if key in cars.get(index, {}):
                    cars[index][key].set_state(saved)

    def _ask(self, index: int, layout: Layout, parts: dict[str, UserPart]) -> None:
        port, dt, count = self._port, self._timing.substep, len(layout.corners)
        for number, corner in enumerate(layout.corners):
            if tire := parts.get(corner.name):
                force = tire.tire_force(port("detail", "tires", number, "contact").view(index), dt)
                port("detail", "tires", number, "force").write(index, force)
        suspension, drivetrain = parts.get("suspension"), parts.get("drivetrain")
        if not (suspension or drivetrain):
            return
        told, answers = [port("detail", "user", number).view(index) for number in range(count)], {}
        if suspension:
            travel, rate = [w.travel for w in told], [w.travel_rate for w in told]
            answers["force"] = suspension.numbers([count], travel, rate, dt)
        if drivetrain and not (pedals := port("controls").view(index)).direct:
            gear = port("motion", "drive", "gear").read(index)
            given = (pedals.throttle, pedals.brake, gear, [w.spin for w in told])
            answers["torque"] = drivetrain.numbers([count], *given, dt)
        for field, values in answers.items():
            for number, value in enumerate(values):
                port("detail", "user", number, field).write(index, value)
