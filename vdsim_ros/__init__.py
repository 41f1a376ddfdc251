"""A hardware-in-the-loop vehicle simulator for ROS 2. What `__all__` names is public, and no more."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vdsim_ros.actuators.settings import ActuatorParams
    from vdsim_ros.analysis.runs import run_scenario
    from vdsim_ros.control.ladder import CmdL1, CmdL2, CmdL3, CmdL4, CmdL5, CmdL6, CmdL7, CmdL8
    from vdsim_ros.control.settings import CascadeGains
    from vdsim_ros.sensors.settings import SensorParams
    from vdsim_ros.sim.catalog import load_tire, load_vehicle
    from vdsim_ros.sim.direct_plant import VDSimPlant
    from vdsim_ros.sim.sessions import (
        DirectControlSessionOptions,
        make_direct_control_session,
        make_sim_session,
        make_vec_session,
    )
    from vdsim_ros.sim.snapshot import Snapshot
    from vdsim_ros.turret.ballistics import predict_shot, solve_aim

__version__ = "0.1.0"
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
    "make_sim_session",
    "make_vec_session",
    "predict_shot",
    "run_scenario",
    "solve_aim",
]
_MODULES = (  # searched in order on first use, so that importing the package costs nothing
    "control.ladder",
    "turret.ballistics",
    "sim.sessions",
    "sim.direct_plant",
    "analysis.runs",
)


def __getattr__(name: str) -> Any:
    for path in _MODULES if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{path}"), name):
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
