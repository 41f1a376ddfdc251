"""ROS parameters: a node's options and scenario overrides at the start, and the plant's live settings."""

import array
from collections.abc import Callable, Iterable
from typing import Any

import attr
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from vdsim_ros.core.errors import InputError, in_file
from vdsim_ros.core.settings import Spec, load
from vdsim_ros.ros.options import StackOptions

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def read_parameters(node: Node) -> tuple[StackOptions, dict[str, Any]]:
    """The options, and every other parameter as an override of the scenario key of the same name."""
    given = {
        name: _plain(parameter.value)
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not name.startswith(_ROS_OWN)
    }
    own = {key: given.pop(key) for key in attr.fields_dict(StackOptions) if key in given}
    for key in ("set", "port"):
        if isinstance(own.get(key), str):
            own[key] = [own[key]]
    with in_file(f"the parameters of {node.get_fully_qualified_name()}"):
        return load(StackOptions, own), given


def offer_live_settings(
    node: Node, settings: Iterable[tuple[str, Any, Spec]], change: Callable[[dict[str, Any]], None]
) -> None:
    for key, value, spec in settings:
        if not node.has_parameter(key):
            about = f"{spec.doc} [{spec.unit}]" if spec.unit else spec.doc
            descriptor = ParameterDescriptor(
                description=about, additional_constraints=spec.bounds(), dynamic_typing=True
            )
            node.declare_parameter(key, value, descriptor)
    guard_parameters(node, change)


def guard_parameters(node: Node, change: Callable[[dict[str, Any]], None] | None = None) -> None:
    """From now on a change takes effect through `change`, or is refused with the reason."""

    def on_set(parameters: list[Any]) -> Any:
        changes = {p.name: _plain(p.value) for p in parameters if not p.name.startswith(_ROS_OWN)}
        try:
            if changes and change:
                change(changes)
            elif changes:
                raise InputError(f"{', '.join(changes)}: cannot change while running")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, array.array) else value
