"""The entry of every node: `python -m vdsim_ros.ros.main EXECUTABLE --ros-args ...`.

Signals are caught before the slow imports, so that an early Ctrl-C is a clean exit too.
"""

import importlib
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vdsim_ros.core.errors import InputError, RunError
from vdsim_ros.core.signals import stop_requests

_HOSTS = {
    "plant": "plant.PlantHost",
    "monitor": "monitor.MonitorHost",
    "recorder": "recorder.RecorderHost",
    "bridge": "bridge.BridgeHost",
}


def main(executable: str, arguments: list[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with stop_requests(then_ignore=True) as stopping:
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        from vdsim_ros.ros.leaving import leave

        rclpy.init(args=arguments or sys.argv, signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node(
            executable,
            automatically_declare_parameters_from_overrides=True,
            allow_undeclared_parameters=True,  # so that our own refusal can name a misspelt one
        )
        status = 1
        try:
            status = _run(node, executable, stopping)
        except (InputError, RunError) as error:
            folder = node.get_parameter_or("run_folder").value
            if folder and os.path.isdir(folder):
                Path(folder, f"error-{os.getpid()}").write_text(str(error))
            else:
                node.get_logger().error(str(error))
            status = 2 if isinstance(error, InputError) else 1
        except Exception:
            traceback.print_exc()  # now, for `leave` may not return
        finally:
            leave(node, status)
        return status


def _run(node: Any, executable: str, stopping: Callable[[], bool]) -> int:
    from vdsim_ros.messages.names import Namespace
    from vdsim_ros.ros.parameters import guard_parameters, read_parameters
    from vdsim_ros.ros.stack import executable_of
    from vdsim_ros.ros.wiring import PLANT, RECORDER, Wiring

    options, overrides = read_parameters(node)
    if executable == RECORDER and not options.record:
        raise InputError("the recorder needs the parameter `record`: a new folder")
    wiring = Wiring(options.load(overrides), options)
    wiring.setup.allow_code()
    fitting = [
        name for name in (PLANT, RECORDER, *wiring.parts) if executable_of(name) == executable
    ]
    full, home = node.get_fully_qualified_name(), node.get_namespace()
    named = [name for name in fitting if full.endswith(f"/{name}")]
    if len(named or fitting) != 1:
        choices = f"start it as one of /{', /'.join(fitting)}" if fitting else "it has none"
        raise InputError(f"{full} is not a {executable} of {wiring.setup.source}: {choices}")
    name = (named or fitting)[0]
    namespace = Namespace(full.removesuffix(name) if named else home)
    module, _, host_name = _HOSTS.get(executable, "host.PartHost").partition(".")
    host_class = getattr(importlib.import_module(f"vdsim_ros.ros.{module}"), host_name)
    host = host_class(node, name, namespace, wiring, stopping)
    try:
        if executable != PLANT:
            guard_parameters(node)
        return int(host.run())
    finally:
        host.close()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[1:]))
