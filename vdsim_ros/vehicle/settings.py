"""What a vehicle file says about the machine itself. The defaults describe a mid-size car."""

from typing import Any, ClassVar, Literal

import attr

from vdsim_ros.core.errors import SettingError, suggest, under_key
from vdsim_ros.core.plugins import check_user
from vdsim_ros.core.settings import REQUIRED, check_name, dump, group, load, merge, setting
from vdsim_ros.vehicle.curves import check_table
from vdsim_ros.vehicle.powertrain.settings import BatteryParams, MotorParams
from vdsim_ros.vehicle.tires.settings import TireParams, tire_over

MAX_WHEELS = 20
MAX_GEARS = 16
MAX_CURVE_POINTS = 16
Level = Literal["K", "L1", "L2", "L3"]


@attr.define
class WheelParams:
    radius: float = setting(0.32, "m", "Rolling radius", low=0.005, high=5)
    width: float = setting(0.22, "m", "Tyre width, for drawing", above=0, high=5)
    mass: float = setting(40.0, "kg", "Unsprung mass, counted in the vehicle's mass", above=0)
    inertia: float = setting(1.2, "kg m²", "Spin inertia", low=1e-9)
    spin_damping: float = setting(0.0, "N m s", "Viscous loss in the hub", low=0)
    brake_torque: float = setting(3200.0, "N m", "Brake torque at full pedal", low=0)
    handbrake_torque: float = setting(0.0, "N m", "Brake torque at full handbrake", low=0)
    steer_limit: float = setting(
        1.4, "rad", "Largest steering angle of this wheel", low=0, high=1.5
    )
    toe: float = setting(0.0, "rad", "Toe angle, positive inward", low=-0.2, high=0.2)
    camber: float = setting(
        0.0, "rad", "Camber at rest, negative with the top inward", low=-0.3, high=0.3
    )
    spring: float = setting(30000.0, "N/m", "Suspension rate at the wheel", above=0)
    damper: float = setting(3000.0, "N s/m", "Suspension damping at the wheel", low=0)
    max_raise: float = setting(0.1, "m", "Travel from rest to the bump stop", low=0)
    max_drop: float = setting(0.1, "m", "Travel from rest to the droop stop", low=0)
    tire_spring: float = setting(220000.0, "N/m", "Vertical rate of the tyre", above=0)
    longitudinal_stiffness: float = setting(
        1.0, "", "Scales the tyre's longitudinal B", low=0.01, high=100
    )
    lateral_stiffness: float = setting(1.0, "", "Scales the tyre's lateral B", low=0.01, high=100)
    friction: float = setting(1.0, "", "Scales the road's friction", low=0.01, high=5)


@attr.define
class KinematicsParams:
    """How an axle's wheels move with their travel. The tables add to `wheel.camber` and `toe`."""

    travel: list[float] = setting(
        [], "m", "Rising travels, positive in compression", low=-2, high=2
    )
    camber: list[float] = setting(
        [], "rad", "Change at those travels, negative with the top inward", low=-0.5, high=0.5
    )
    toe: list[float] = setting(
        [], "rad", "Change at those travels, positive inward", low=-0.3, high=0.3
    )
    roll_center: float = setting(0.0, "m", "Height of the roll centre", low=-1, high=3)

    def check(self) -> None:
        if columns := [name for name in ("camber", "toe") if getattr(self, name)]:
            check_table(self, "travel", *columns)
        elif self.travel:
            raise SettingError("travel", "needs a table of `camber` or of `toe`")


@attr.define
class SubsystemParams:
    """Users' own classes, each as {class: "module:Name", args: {}}."""

    suspension: Any = setting(None, "", "In place of the springs and dampers of level L3")
    drivetrain: Any = setting(None, "", "In place of the engine, gearbox and differentials")
    shift: Any = setting(None, "", "In place of the automatic gearbox's choice of gear")

    def check(self) -> None:
        for key, given in attr.asdict(self, recurse=False).items():
            with under_key(key):
                check_user(given)


@attr.define
class AxleParams:
    x: float = setting(REQUIRED, "m", "Distance ahead of the centre of mass", low=-50, high=50)
    track: float = setting(1.55, "m", "Distance between the wheel centres", low=0.01, high=20)
    steered: bool = setting(False, "", "Whether it steers; such axles must be ahead of the others")
    caster: bool = setting(False, "", "Its wheels swivel freely, on a vehicle with no steered axle")
    driven: bool = setting(True, "", "Whether the drivetrain can reach this axle")
    anti_roll: float = setting(
        0.0, "N/m", "Anti-roll bar: force per difference in the wheels' travel", low=0
    )
    wheel: dict[str, Any] = setting({}, "", "Overrides of `wheel` for both wheels")
    left: dict[str, Any] = setting({}, "", "Further overrides for the left wheel")
    right: dict[str, Any] = setting({}, "", "Further overrides for the right wheel")
    tire: dict[str, Any] = setting({}, "", "Overrides of `tire` for both wheels")
    kinematics: KinematicsParams = group(KinematicsParams, "Camber, toe and the roll centre, at L3")


@attr.define
class EngineParams:
    type: Literal["combustion", "electric"] = setting(
        "combustion", "", "An electric motor has one ratio, no clutch, and regenerates"
    )
    inertia: float = setting(0.25, "kg m²", "Rotating inertia of the engine or motor", low=1e-9)
    max_torque: float = setting(250.0, "N m", "Peak torque", low=0)
    max_speed: float = setting(650.0, "rad/s", "Top speed, held by a limiter", above=0)
    curve_speed: list[float] = setting(
        [0.0, 0.33, 1.0], "", "Combustion: rising shares of top speed", low=0, high=1
    )
    curve_torque: list[float] = setting(
        [0.8, 1.0, 0.8], "", "Combustion: shares of peak torque at those speeds", low=0, high=1
    )
    damping_full: float = setting(0.02, "N m s", "Loss at full throttle", low=0)
    damping_closed: float = setting(0.12, "N m s", "Loss off the throttle, in gear", low=0)
    damping_neutral: float = setting(0.35, "N m s", "Loss off the throttle, in neutral", low=0)
    max_power: float = setting(100000.0, "W", "Electric: limit, driving or regenerating", above=0)
    regen_coast: float = setting(
        0.1, "", "Electric: share of the torque regenerated off the throttle", low=0, high=1
    )
    regen_brake: float = setting(
        0.3, "", "Electric: further share regenerated at full brake", low=0, high=1
    )

    def check(self) -> None:
        if not 2 <= len(self.curve_speed) <= MAX_CURVE_POINTS or self.curve_speed != sorted(
            set(self.curve_speed)
        ):
            requirement = f"must have 2 to {MAX_CURVE_POINTS} rising values"
            raise SettingError("curve_speed", requirement, self.curve_speed)
        if len(self.curve_torque) != len(self.curve_speed):
            raise SettingError("curve_torque", "must be as long as curve_speed", self.curve_torque)


@attr.define
class GearboxParams:
    automatic: bool = setting(
        True, "", "Shift by itself; any forward gear command then means drive"
    )
    ratios: list[float] = setting(
        [4.0, 2.0, 1.5, 1.1, 1.0], "", "Ratios of the forward gears, from first gear on", above=0
    )
    reverse_ratio: float = setting(4.0, "", "Size of the reverse ratio", above=0)
    final_drive: float = setting(
        4.0, "", "Final drive ratio, and the only ratio of an electric drive", above=0
    )
    switch_time_s: float = setting(
        0.3, "s", "Duration of a shift, in neutral with the throttle cut", low=0, high=10
    )
    clutch_strength: float = setting(10.0, "N m s", "Clutch torque per unit of slip speed", low=0)
    shift_up: float = setting(
        0.75, "", "Share of top engine speed at which it shifts up", low=0.1, high=0.95
    )
    shift_down: float = setting(
        0.5,
        "",
        "Share of top engine speed at which it shifts down; lowered where it would hunt",
        low=0,
        high=0.9,
    )
    shift_interval_s: float = setting(2.0, "s", "Least time between automatic shifts", low=0)

    def check(self) -> None:
        if not 1 <= len(self.ratios) <= MAX_GEARS or self.ratios[::-1] != sorted(set(self.ratios)):
            raise SettingError("ratios", f"must have 1 to {MAX_GEARS} falling values", self.ratios)


@attr.define
class DifferentialParams:
    type: Literal[
        "limited_slip_4w",
        "limited_slip_front",
        "limited_slip_rear",
        "open_4w",
        "open_front",
        "open_rear",
    ] = setting("open_rear", "", "Front and rear are the first and last driven axles")
    front_rear_split: float = setting(
        0.45, "", "The front axle's share of the torque", low=0, high=1
    )
    front_left_right_split: float = setting(
        0.5, "", "The left wheel's share of the front axle's torque", low=0, high=1
    )
    rear_left_right_split: float = setting(
        0.5, "", "The left wheel's share of the rear axle's torque", low=0, high=1
    )
    center_bias: float = setting(
        1.3, "", "Ratio of axle speeds past which torque moves to the slower", low=1
    )
    front_bias: float = setting(
        1.3, "", "Ratio of front wheel speeds past which torque moves to the slower", low=1
    )
    rear_bias: float = setting(
        1.3, "", "Ratio of rear wheel speeds past which torque moves to the slower", low=1
    )


@attr.define
class SidesParams:
    track_scale: float = setting(
        1.0,
        "",
        "Scales the track that commands and wheel odometry assume, to make up for skidding",
        low=0.1,
        high=10,
    )
    response_s: float = setting(
        0.02, "s", "Time constant of each wheel's speed loop", low=1e-3, high=10
    )


@attr.define
class InertiaParams:
    roll: float = setting(500.0, "kg m²", "Of the sprung mass, about its own centre", low=1e-9)
    pitch: float = setting(2000.0, "kg m²", "Of the sprung mass, about its own centre", low=1e-9)
    yaw: float = setting(
        2500.0, "kg m²", "Of the whole vehicle, about its centre of mass", low=1e-9
    )
    wheels_roll: bool = setting(
        False,
        "",
        "The wheels' own mass rolls with the body and on its springs, as on trailing arms",
    )


@attr.define
class BodyParams:
    length: float = setting(
        4.6, "m", "Overall length, centred between the outer axles", above=0, high=100
    )
    width: float = setting(1.8, "m", "Overall width, for contact and drawing", above=0, high=20)
    height: float = setting(1.45, "m", "Overall height, for lidars and drawing", above=0, high=20)
    clearance: float | None = setting(
        None,
        "m",
        "Height of the underside, which terrain must not touch; by default a wheel's radius",
        above=0,
        high=20,
    )
    dynamics: Literal["small_angles", "free"] | None = setting(
        None,
        "",
        "The body of level L3. By default it is `free` on terrain, or with `kinematics` or a suspension "
        "of your own, which need that",
    )


@attr.define
class AeroParams:
    area: float = setting(2.2, "m²", "Frontal area", low=0)
    drag: float = setting(0.3, "", "Drag coefficient", low=0, high=10)
    side_drag: float = setting(1.5, "", "Side-force coefficient, on the same area", low=0, high=20)
    downforce: float = setting(0.0, "", "Downforce coefficient", low=0, high=10)
    air_density: float = setting(1.225, "kg/m³", "Density of the air", low=0, high=10)


@attr.define
class ChassisParams:
    """Mass, axles, tyres and drivetrain."""

    ADVICE: ClassVar = {
        ("wheelbase", "wheel_base", "weight_split", "weight_distribution", "lf", "lr"): (
            "place each axle from the centre of mass: with a share f of the weight on the front, "
            "axles.front.x is (1 - f) times the wheelbase, and axles.rear.x is -f times it"
        ),
        ("track", "track_width"): "give it for each axle, as axles.front.track",
        ("weight", "curb_weight", "kerb_weight"): "give `mass` in kg, with the driver and the load",
        ("cg_height", "cog_height", "h_cg"): "give `com_height`",
        ("wheel_radius", "tire_radius", "tire_size"): "give wheel.radius, in metres",
        ("tyre", "tyres", "tires"): "give `tire`, or axles.front.tire for one axle",
        ("motor", "power", "torque", "max_power", "max_torque"): (
            "give it under `engine`, or under `motors` for each driven wheel or axle"
        ),
        ("top_speed", "max_speed", "turning_circle", "turning_radius", "understeer"): (
            "it follows from the other settings, and `vdsim check` prints it"
        ),
        ("length", "width", "height"): "give it under `body`",
    }

    mass: float = setting(1500.0, "kg", "Total mass, wheels included", low=0.01, high=1e6)
    inertia: InertiaParams = group(InertiaParams, "Moments of inertia")
    com_height: float = setting(0.55, "m", "Height of the centre of mass", low=0, high=10)
    body: BodyParams = group(BodyParams, "The body's outer dimensions")
    max_steer: float = setting(0.5, "rad", "Limit of the steering angle", above=0, high=1.2)
    ackermann: float = setting(
        1.0,
        "",
        "Share of Ackermann geometry: 0 steers both wheels alike, and 1 is exact",
        low=0,
        high=1,
    )
    rear_steer: float = setting(
        0.0,
        "",
        "The rear axle's steering as a share of the front's; a negative one tightens the turn",
        low=-1,
        high=0.5,
    )
    sides: SidesParams = group(SidesParams, "How it turns, if no axle is steered")
    aero: AeroParams = group(AeroParams, "Air forces, acting at the centre of mass")
    tire: TireParams = group(TireParams, "The tyre on every wheel")
    wheel: WheelParams = group(WheelParams, "Every wheel, unless its axle overrides it")
    axles: dict[str, AxleParams] = setting(
        {
            "front": AxleParams(
                x=1.2, steered=True, anti_roll=20000.0, wheel={"lateral_stiffness": 0.9}
            ),
            "rear": AxleParams(
                x=-1.5,
                anti_roll=8000.0,
                wheel={
                    "lateral_stiffness": 1.2,
                    "brake_torque": 1200.0,
                    "handbrake_torque": 1500.0,
                },
            ),
        },
        "",
        f"2 to {MAX_WHEELS // 2} axles by name",
    )
    drive: Literal["four_wheel", "n_wheel", "none"] = setting(
        "four_wheel", "", "Through the differential; equally to all driven axles; or undriven"
    )
    engine: EngineParams = group(EngineParams, "Engine or motor")
    gearbox: GearboxParams = group(GearboxParams, "Gearbox and clutch")
    differential: DifferentialParams = group(
        DifferentialParams, "The differentials of `drive: four_wheel`"
    )

    motors: dict[str, MotorParams] = setting(
        {}, "", "In place of the engine: by axle, such as `rear`, or by wheel, such as `rear_left`"
    )
    battery: BatteryParams | None = setting(
        None, "", "For `motors`; without one they never run dry"
    )
    subsystems: SubsystemParams = group(SubsystemParams, "Your own classes")

    @property
    def by_sides(self) -> bool:
        """Whether it turns by the speeds of its two sides, since no axle steers."""
        return not any(axle.steered for axle in self.axles.values())

    @property
    def is_detailed(self) -> bool:
        """Whether it has anything that the kernel's quick branch does not model."""
        own_parts = self.motors or self.subsystems != SubsystemParams() or self.why_free()
        return bool(own_parts or not self.tire.is_plain or any(a.tire for a in self.axles.values()))

    def why_free(self, on_terrain: bool = False) -> str:
        """Why its body at level L3 is a free one, or nothing if it has small angles."""
        needs = {
            "it is on terrain": on_terrain,
            "it has `kinematics`": any(
                a.kinematics != KinematicsParams() for a in self.axles.values()
            ),
            "it has a suspension of your own": self.subsystems.suspension is not None,
            "`body.dynamics` says so": self.body.dynamics == "free",
        }
        return next((reason for reason, holds in needs.items() if holds), "")

    def check(self) -> None:
        if not 2 <= len(self.axles) <= MAX_WHEELS // 2:
            raise SettingError("axles", f"must have 2 to {MAX_WHEELS // 2} axles", len(self.axles))
        with under_key("axles"):
            for name, axle in self.axles.items():
                check_name(name)
                with under_key(name):
                    self.wheel_of(axle, "left")
                    self.wheel_of(axle, "right")
                    if (tire := self.tire_of(axle)).file and axle.tire.get("file"):
                        axle.tire |= {"file": tire.file, "file_contents": tire.file_contents}
        if self.drive != "none" and not any(axle.driven for axle in self.axles.values()):
            raise SettingError("drive", "needs an axle with `driven: true`", self.drive)
        self._check_motors()
        self._check_subsystems()
        if self.by_sides:
            self._check_sides()
        else:
            self._check_steering()

    def _check_sides(self) -> None:
        places = [axle.x for axle in self.axles.values()]
        if not min(places) < 0 < max(places):
            raise SettingError(
                "axles", "the centre of mass, x = 0, must lie between the outer axles"
            )
        if self.rear_steer:
            raise SettingError("rear_steer", "has no meaning with no steered axle", self.rear_steer)
        if not self.motors:
            raise SettingError(
                "axles",
                "must have an axle with `steered: true`, or else `motors` for single wheels, such as "
                "rear_left and rear_right, to turn by the speeds of its two sides",
            )
        for name in self.motors:
            axle, _, side = name.rpartition("_")
            other = f"{axle}_{'left' if side == 'right' else 'right'}"
            if name in self.axles or other not in self.motors:
                problem = "with no steered axle, the left and the right wheel each need a motor"
                raise SettingError(f"motors.{name}", problem)
            if self.axles[axle].caster:
                raise SettingError(f"motors.{name}", "is on a caster, which cannot be driven")

    def _check_steering(self) -> None:
        for name, axle in self.axles.items():
            if axle.caster:
                raise SettingError(f"axles.{name}.caster", "needs a vehicle with no steered axle")
        steered = [axle.x for axle in self.axles.values() if axle.steered]
        fixed = [axle.x for axle in self.axles.values() if not axle.steered]
        if not fixed or min(steered) <= max(fixed):
            raise SettingError("axles", "must have steered axles ahead of unsteered ones")
        if not sum(fixed) < 0 < sum(steered):
            raise SettingError(
                "axles", "the centre of mass, x = 0, must lie between steered and unsteered axles"
            )

    def _check_motors(self) -> None:
        wheels = {f"{name}_{side}": name for name in self.axles for side in ("left", "right")}
        for name in self.motors:
            if name not in wheels and name not in self.axles:
                advice = suggest(name, [*wheels, *self.axles])
                raise SettingError(f"motors.{name}", f"must name an axle or a wheel; {advice}")
            if wheels.get(name) in self.motors:
                problem = f"the axle {wheels[name]} has a motor already; set one of them to null"
                raise SettingError(f"motors.{name}", problem)
            if self.drive == "none" or not self.axles[wheels.get(name, name)].driven:
                raise SettingError(f"motors.{name}", "is on an axle that is set as not driven")
        if self.battery and not self.motors:
            raise SettingError(
                "battery", "needs `motors`, such as motors.rear, in place of `engine`"
            )

    def _check_subsystems(self) -> None:
        own = self.subsystems
        if own.drivetrain is not None and (self.motors or self.drive == "none"):
            raise SettingError("subsystems.drivetrain", "cannot go with `motors` or `drive: none`")
        geared = self.drive != "none" and self.engine.type == "combustion" and not self.motors
        if own.shift is not None and not (geared and self.gearbox.automatic):
            raise SettingError("subsystems.shift", "needs an engine with an automatic gearbox")

    def wheel_names(self) -> list[str]:
        """Front to rear, and left first."""
        axles = sorted(self.axles, key=lambda name: -self.axles[name].x)
        return [f"{axle}_{side}" for axle in axles for side in ("left", "right")]

    def tire_of(self, axle: AxleParams) -> TireParams:
        """The vehicle's tyre with this axle's overrides."""
        if not axle.tire:
            return self.tire
        with under_key("tire"):
            return load(TireParams, tire_over(dump(self.tire), axle.tire))

    def wheel_of(self, axle: AxleParams, side: str) -> WheelParams:
        """One wheel's settings with its axle's overrides."""
        with under_key("wheel"):
            both = _wheel_with(self.wheel, axle.wheel)
        with under_key(side):
            return _wheel_with(both, getattr(axle, side))


def _wheel_with(wheel: WheelParams, changes: dict[str, Any]) -> WheelParams:
    return load(WheelParams, merge(dump(wheel), changes)) if changes else wheel
