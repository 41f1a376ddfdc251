"""What a vehicle file says about a tyre."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import attr

from vdsim_ros.core.errors import InputError, SettingError, under_key
from vdsim_ros.core.plugins import check_user
from vdsim_ros.core.settings import group, merge, setting
from vdsim_ros.vehicle.curves import check_table

TIRE_SOURCES = {"model": "similarity", "file": None, "user": None}
"""The keys that choose a tyre's model, each with the value that leaves the choice to the others."""
TIRE_KINDS = {
    "similarity": ("longitudinal", "lateral", "load_sensitivity"),
    "linear": ("longitudinal", "lateral", "linear"),
    "lugre": ("lugre",),
    "file": (),
    "user": ("longitudinal", "lateral", "linear"),
}
"""Each kind of tyre, and the settings that it reads. Without `lateral`, its stiffness is measured."""


def tire_over(base: Any, over: Any) -> Any:
    """Plain tyre settings laid on others. Choosing a model, a file or a class ends the old choice."""
    both = isinstance(base, Mapping) and isinstance(over, Mapping)
    if both and any(over.get(key) is not None for key in TIRE_SOURCES):
        base = {**base, **TIRE_SOURCES}
    return merge(base, over)


def contents_title(file: str) -> str:
    """The first line of `file_contents`, which tells whether they are still those of `file`."""
    return f"$ {file!a}\n"


@attr.define
class MagicFormula:
    """force / load = D sin(C atan(B s - E (B s - atan(B s)))) at slip s."""

    B: float = setting(10.0, "", "Stiffness factor", above=0, high=100)
    C: float = setting(1.65, "", "Shape factor", low=1, high=2)
    D: float = setting(1.0, "", "Peak friction on a road of friction 1", above=0, high=5)
    E: float = setting(0.97, "", "Curvature factor", low=-10, high=1)


@attr.define
class LateralFormula(MagicFormula):
    B: float = setting(8.0, "", "Stiffness factor", above=0, high=100)
    C: float = setting(1.3, "", "Shape factor", low=1, high=2)
    E: float = setting(-1.0, "", "Curvature factor", low=-10, high=1)


@attr.define
class LinearTireParams:
    cornering_stiffness: float | None = setting(
        None, "N/rad", "Of one tyre; by default that of `lateral` at the static load", above=0
    )
    slip_stiffness: float | None = setting(
        None, "N", "Per unit of slip ratio; by default that of `longitudinal`", above=0
    )
    friction: float | None = setting(
        None, "", "Most force per unit of load; by default `lateral.D`", above=0, high=100
    )


@attr.define
class LuGreTireParams:
    stiffness_x: float = setting(180.0, "1/m", "Of the bristles, per unit of load", low=1, high=1e5)
    stiffness_y: float = setting(130.0, "1/m", "The same, sideways", low=1, high=1e5)
    patch_length: float = setting(0.2, "m", "Length of the contact patch", low=1e-3, high=2)
    static: float = setting(1.4, "", "Friction with no sliding", above=0, high=5)
    sliding: float = setting(0.8, "", "Friction in fast sliding", above=0, high=5)
    stribeck_speed: float = setting(6.0, "m/s", "Sliding speed over which it falls", above=0)
    viscous: float = setting(
        0.0, "s/m", "Further friction for each m/s of sliding", low=0, high=0.1
    )


@attr.define
class RelaxationParams:
    longitudinal: float | None = setting(
        None, "m", "By default none, unless a tyre file asks for its own", low=0, high=10
    )
    lateral: float | None = setting(None, "m", "The same, for the slip angle", low=0, high=10)


@attr.define
class TireHeatParams:
    enabled: bool = setting(False, "", "Let sliding and rolling heat the tyre")
    start: float | None = setting(None, "°C", "By default the ambient", low=-60, high=300)
    ambient: float = setting(20.0, "°C", "Of the air and the road", low=-60, high=100)
    capacity: float = setting(4000.0, "J/K", "Heat capacity of the tread", low=1)
    share: float = setting(0.5, "", "Share of the sliding's heat that enters it", low=0, high=1)
    cooling: float = setting(10.0, "W/K", "Cooling at rest", low=0)
    cooling_per_speed: float = setting(1.5, "W s/(K m)", "Further cooling for each m/s", low=0)
    temperatures: list[float] = setting([0.0, 60.0, 90.0, 150.0], "°C", "Rising temperatures")
    grip: list[float] = setting(
        [0.8, 1.0, 1.0, 0.7], "", "Scale of the friction at those", low=0.01, high=3
    )

    def check(self) -> None:
        check_table(self, "temperatures", "grip")


@attr.define
class TireWearParams:
    enabled: bool = setting(False, "", "Let sliding wear the tyre")
    life: float = setting(5e7, "J", "Work of sliding that wears it out", above=0)
    start: float = setting(0.0, "", "Wear at the start: 0 is new, and 1 worn out", low=0, high=1)
    grip_loss: float = setting(0.3, "", "Share of friction lost when worn out", low=0, high=0.99)


@attr.define
class TireParams:
    """A tyre: one of the built-in models, a Magic Formula `file`, or a `user`'s class."""

    longitudinal: MagicFormula = group(MagicFormula, "Force against slip ratio")
    lateral: LateralFormula = group(LateralFormula, "Force against the tangent of the slip angle")
    load_sensitivity: float = setting(
        0.1, "", "Share of grip lost at twice the wheel's static load", low=0, high=0.5
    )
    rolling_resistance: float = setting(0.012, "", "Drag per unit of load", low=0, high=0.5)
    model: Literal["similarity", "linear", "lugre"] = setting(
        "similarity", "", "`similarity` is the magic formula of `longitudinal` and `lateral`"
    )
    file: str | None = setting(None, "", "A `.tir` file (PAC2002, MF 5.2 or MF 6.1), as the model")
    user: Any = setting(None, "", 'Your class, as the model: {class: "module:Name", args: {}}')
    linear: LinearTireParams = group(
        LinearTireParams, "The linear model; also what the solver and drivers expect of a `user`'s"
    )
    lugre: LuGreTireParams = group(LuGreTireParams, "The LuGre model")
    relaxation: RelaxationParams = group(RelaxationParams, "Distances over which force builds up")
    heat: TireHeatParams = group(TireHeatParams, "Temperature, and its effect on grip")
    wear: TireWearParams = group(TireWearParams, "Wear, and its effect on grip")
    file_contents: str | None = setting(
        None, "", "Filled in from `file`, so that a recording needs no other file"
    )

    @staticmethod
    def long_form(given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("file"), os.PathLike):
            return given | {"file": os.fspath(given["file"])}
        return given

    def check(self) -> None:
        chosen = [key for key, unset in TIRE_SOURCES.items() if getattr(self, key) != unset]
        if len(chosen) > 1:
            first, second, *_ = chosen
            raise SettingError(first, f"cannot be given with `{second}`; set `{second}` to null")
        with under_key("user"):
            check_user(self.user)
        if self.file is None:
            self.file_contents = None
            return
        from vdsim_ros.vehicle.tires.tir_file import parse_tir, read_tir

        try:
            if not (self.file_contents or "").startswith(title := contents_title(self.file)):
                self.file_contents = title + read_tir(Path(self.file))
            parse_tir(str(self.file_contents), self.file)
        except InputError as error:
            raise SettingError("file", str(error)) from None

    @property
    def kind(self) -> str:
        return "user" if self.user is not None else "file" if self.file else self.model

    @property
    def is_plain(self) -> bool:
        """Whether it is the similarity model, with no state of its own."""
        return not (
            self.kind != "similarity"
            or self.relaxation.longitudinal
            or self.relaxation.lateral
            or self.heat.enabled
            or self.wear.enabled
        )
