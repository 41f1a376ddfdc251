"""The entry of every node: `python -m vdsim_ros.ros.main EXECUTABLE --ros-args ...`.

Signals are caught before the slow imports, so that an early Ctrl-C is a clean exit too.
"""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.pacing import on_virtual_time
from vdsim_ros.core.plugins import describe_failure, no_exit
from vdsim_ros.core.signals import stop_requests
from vdsim_ros.ros.run_folder import Failure, RunFolder

_HOSTS = {
    "plant": "plant.host.PlantHost",
    "monitor": "monitor.MonitorHost",
    "recorder": "recorder.host.RecorderHost",
    "view": "view.ViewHost",
    "bridge": "bridge.BridgeHost",
}


class _Restart(Exception):
    """A node that was started alone needs other variables, which the middleware reads only once."""


def main(executable: str, arguments: list[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # until the host is made, for what a node makes before then lasts
    with stop_requests(then_ignore=True) as stopping:
        import rclpy

        from vdsim_ros.ros.context import start_rclpy
        from vdsim_ros.ros.large_messages import ROOM, shared_memory_of
        from vdsim_ros.ros.shutdown import shut_down

        with shared_memory_of(int(os.environ.get(ROOM, 0))):
            start_rclpy(arguments or sys.argv)
            node = rclpy.create_node(
                executable,
                automatically_declare_parameters_from_overrides=True,
                allow_undeclared_parameters=True,  # so that our own refusal can name a misspelt one
            )
        status, environment = 1, None
        try:
            with no_exit():
                status = _run(node, executable, stopping)
        except _Restart as restart:
            environment = os.environ | restart.args[0]
        except Exception as error:
            status = 2 if isinstance(error, InputError) else 1
            _report(node, error)
        finally:
            shut_down(node, status)
        if environment:
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
            return 0 if stopping() else os.execve(sys.executable, sys.orig_argv, environment)
        return status


def _report(node: Any, error: Exception) -> None:
    """Tell the launcher, if there is one. This comes before leaving, which may not return."""
    name = getattr(node, "stack_name", node.get_name())
    failure = Failure(name, f"{name}: {describe_failure(error)}", isinstance(error, InputError))
    if not RunFolder(node.get_parameter_or("run_folder").value or "").add_failure(failure):
        node.get_logger().error(describe_failure(error))


def _run(node: Any, executable: str, stopping: Callable[[], bool]) -> int:
    from vdsim_ros.messages.names import Namespace
    from vdsim_ros.ros import context
    from vdsim_ros.ros.large_messages import room_for_clouds
    from vdsim_ros.ros.parameters import guard_parameters, read_parameters
    from vdsim_ros.ros.reach import choose_reach, may_move_board, open_to_network
    from vdsim_ros.ros.stack import names
    from vdsim_ros.ros.stack.plan import executable_of
    from vdsim_ros.ros.wiring import PLANT, RECORDER, VIEW, Wiring

    options, overrides = read_parameters(node)
    if executable == RECORDER and not options.record:
        raise InputError("the recorder needs the parameter `record`: a new folder")
    setup = options.load(overrides)
    if setup.scenario.ros.virtual_time and not on_virtual_time():
        raise InputError("ros.virtual_time needs `vdsim up` or stack.launch.py to start the nodes")
    if not options.run_folder:  # or else a launcher has seen to this
        hazardous = may_move_board(setup, started=())
        reach = choose_reach(os.environ, network=options.network, hazardous=hazardous)
        wanted = reach.variables | (room_for_clouds(setup) if executable == PLANT else {})
        if not wanted.items() <= os.environ.items():
            if reach.notice:
                node.get_logger().info(reach.notice)
            raise _Restart(wanted)
    wiring = Wiring(setup, options)
    wiring.setup.allow_code()
    fitting = [
        name for name in (PLANT, RECORDER, VIEW, *wiring.parts) if executable_of(name) == executable
    ]
    full, home = node.get_fully_qualified_name(), node.get_namespace()
    named = [name for name in fitting if full.endswith(f"/{name}")]
    if len(named or fitting) != 1:
        choices = f"start it as one of /{', /'.join(fitting)}" if fitting else "it has none"
        raise InputError(f"{full} is not a {executable} of {wiring.setup.source}: {choices}")
    name = node.stack_name = (named or fitting)[0]
    namespace = Namespace(full.removesuffix(name) if named else home, wiring.setup.names)
    module, _, host_name = _HOSTS.get(executable, "part_host.PartHost").rpartition(".")
    host_class = getattr(importlib.import_module(f"vdsim_ros.ros.{module}"), host_name)
    domain = context.domain_of(os.environ)
    with names.holding("node", [namespace.node(name)], domain):
        alone_on_network = not options.run_folder and open_to_network(os.environ)
        if alone_on_network and names.taken_in_graph(node, [full]):
            raise names.refusal([full], domain)
        host = host_class(node, name, namespace, wiring, stopping)
        gc.freeze()
        gc.enable()
        try:
            if executable != PLANT:
                guard_parameters(node)
            return int(host.run())
        finally:
            host.close()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[1:]))
