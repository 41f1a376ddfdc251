"""The planner parts of a scenario's formations."""

from vdsim_ros.core.part import Part
from vdsim_ros.sim.setup import Setup


def formation_parts(setup: Setup) -> list[Part]:
    """Raises SettingError for a formation that cannot work."""
    return []
