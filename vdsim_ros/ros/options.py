"""How a stack is started. The same options are flags, launch arguments and node parameters."""

import attr

from vdsim_ros.core.settings import REQUIRED, setting
from vdsim_ros.scenario.loading import load_scenario, parse_overrides
from vdsim_ros.scenario.setup import Setup


@attr.define
class StackOptions:
    scenario: str = setting(REQUIRED, "", "A scenario file, or a bundled name")
    set: list[str] = setting([], "", "Overrides, each dotted.key=value")
    port: list[str] = setting([], "", "Serial ports, each PATH or VEHICLE=PATH")
    lockstep: bool = setting(False, "", "Advance only when every node has answered")
    arm: bool = setting(False, "", "Arm real hardware at the start")
    record: str = setting("", "", "A new folder to record into")
    humble: bool = setting(False, "", "Write bag metadata that ROS 2 Humble can read")
    view: str = setting("", "", "Serve the live page at this [HOST:]PORT; port 0 is any free one")
    junit: str = setting("", "", "A file for the verdicts as JUnit XML")
    force: bool = setting(False, "", "Overwrite a file that is not our own earlier output")
    gate: bool = setting(False, "", "A run that is stopped before its planned end has failed")
    bounded: bool = setting(False, "", "End when `vdsim run` would, even with nothing to finish")
    wait_for: list[str] = setting(
        [], "", "The nodes that the plant waits for before its first tick"
    )
    relaying: list[str] = setting([], "", "The nodes that pass users' messages on to the recorder")
    network: bool = setting(False, "", "Let other computers reach the nodes, and move a real board")
    trace: str = setting("", "", "A file for a digest of every tick, by which runs are compared")
    run_folder: str = setting(
        "", "", "Where nodes leave progress, result and errors for their launcher"
    )

    def load(self, more: dict[str, object] | None = None) -> Setup:
        setup = load_scenario(self.scenario, parse_overrides(self.set) | (more or {}), self.port)
        setup.as_nodes, setup.viewed = True, bool(self.view)
        return setup
