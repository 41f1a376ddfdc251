"""The settings of a vehicle that its link leaves without effect."""

from collections.abc import Iterator

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.core.settings import Rule
from vdsim_ros.link.settings import EMULATED, HardwareSettings


def hardware_rules(hardware: HardwareSettings, has_driver: bool) -> Iterator[Rule]:
    if hardware.port != EMULATED:
        yield "hardware.device", "the board is real, and not the emulated one"
    if not hardware.assists:
        yield "hardware.device.brake_ttc_s", "only an assist uses it"
    fixed = hardware.protocol == "vdsim" and not hardware.inputs
    if fixed or not hardware.drives or has_driver:
        yield "hardware.device.cruise_speed", "only a foreign controller without a driver uses it"
    if hardware.uses_can and not hardware.port.startswith("can:slcan:"):
        yield "hardware.baud", "a CAN bus has hardware.bitrate"
    if hardware.assists:
        yield "hardware.channels hardware.device.servo", "the board moves no actuator"
    if hardware.drives:
        keys = "hardware.channels hardware.device.servo driver.reaction_time_s"
        yield keys, "the board drives the vehicle, and moves no actuator"
        told = fixed or hardware.has_own_class or hardware.port == EMULATED
        if not (told or hardware.sends("target_speed")):
            yield "driver.speed", "no message carries target_speed to the board"
    for channel in CHANNELS:
        if channel not in hardware.wire_channels():
            yield f"hardware.{channel}", f"{channel} is not among the hardware's channels"
        elif channel in hardware.measured():
            yield f"actuator.{channel}", f"the hardware takes the place of the {channel} model"
