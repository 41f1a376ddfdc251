"""A hardware-in-the-loop vehicle simulator for ROS 2. What `__all__` names is public, and no more."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vdsim_ros.actuators.settings import ActuatorParams
    from vdsim_ros.analysis.runs import run_scenario
    from vdsim_ros.api.direct_plant import VDSimPlant
    from vdsim_ros.api.sessions import (
        DirectControlSessionOptions,
        make_direct_control_session,
        make_sim_session,
        make_vec_session,
    )
    from vdsim_ros.control.ladder import CmdL1, CmdL2, CmdL3, CmdL4, CmdL5, CmdL6, CmdL7, CmdL8
    from vdsim_ros.control.settings import CascadeGains
    from vdsim_ros.engine.snapshot import Snapshot
    from vdsim_ros.learning import make_env, make_vec_env
    from vdsim_ros.scenario.catalog import load_tire, load_vehicle
    from vdsim_ros.sensors.settings import SensorParams
    from vdsim_ros.turret.ballistics import predict_shot, solve_aim
    from vdsim_ros.vehicle.tires.steady import tire_forces

from vdsim_ros.core.version import __version__ as __version__

__all__ = [
    "ActuatorParams",
    "CascadeGains",
    "CmdL1",
    "CmdL2",
    "CmdL3",
    "CmdL4",
    "CmdL5",
    "CmdL6",
    "CmdL7",
    "CmdL8",
    "DirectControlSessionOptions",
    "SensorParams",
    "Snapshot",
    "VDSimPlant",
    "load_tire",
    "load_vehicle",
    "make_direct_control_session",
    "make_env",
    "make_sim_session",
    "make_vec_env",
    "make_vec_session",
    "predict_shot",
    "run_scenario",
    "solve_aim",
    "tire_forces",
]
_MODULES = {  # imported on first use, so that importing the package costs nothing
    "ActuatorParams": "actuators.settings",
    "CascadeGains": "control.settings",
    "CmdL1": "control.ladder",
    "CmdL2": "control.ladder",
    "CmdL3": "control.ladder",
    "CmdL4": "control.ladder",
    "CmdL5": "control.ladder",
    "CmdL6": "control.ladder",
    "CmdL7": "control.ladder",
    "CmdL8": "control.ladder",
    "DirectControlSessionOptions": "api.sessions",
    "SensorParams": "sensors.settings",
    "Snapshot": "engine.snapshot",
    "VDSimPlant": "api.direct_plant",
    "load_tire": "scenario.catalog",
    "load_vehicle": "scenario.catalog",
    "make_direct_control_session": "api.sessions",
    "make_env": "learning",
    "make_sim_session": "api.sessions",
    "make_vec_env": "learning",
    "make_vec_session": "api.sessions",
    "predict_shot": "turret.ballistics",
    "run_scenario": "analysis.runs",
    "solve_aim": "turret.ballistics",
    "tire_forces": "vehicle.tires.steady",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    globals()[name] = getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
