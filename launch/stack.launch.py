"""Start a scenario's nodes: ros2 launch vdsim_ros stack.launch.py scenario:=demo"""

from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler
from launch.event_handlers import OnProcessExit

from vdsim_ros.ros.launching import stack_actions

ARGUMENTS = [
    ("scenario", "demo", "A scenario file, or a bundled name"),
    ("set", "", "Overrides: dotted.key=value, with spaces between them"),
    ("duration", "", "Simulated seconds"),
    ("seed", "", "Of every random stream"),
    ("lockstep", "false", "Advance only when every node has answered"),
    ("port", "", "Serial ports: PATH or VEHICLE=PATH, with spaces between them"),
    ("arm", "false", "Arm real hardware at the start"),
    ("namespace", "", "A prefix for every node, topic and frame"),
    ("record", "", "A new folder to record into"),
    ("humble", "false", "Write bag metadata that ROS 2 Humble can read"),
    ("report", "", "An HTML file to draw the recording in"),
    ("junit", "", "A file for the verdicts as JUnit XML"),
    ("rviz", "false", "Start RViz too"),
]


def report_after_recording(context: LaunchContext) -> list[Any]:
    bag, page = (context.launch_configurations[name] for name in ("record", "report"))

    def draw(event: Any, _: LaunchContext) -> None:
        if event.process_name.startswith("recorder"):
            from vdsim_ros.view import write_report

            write_report(Path(bag), Path(page))

    return [RegisterEventHandler(OnProcessExit(on_exit=draw))] if page else []


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(n, default_value=d, description=about)
                for n, d, about in ARGUMENTS
            ),
            OpaqueFunction(function=stack_actions),
            OpaqueFunction(function=report_after_recording),
        ]
    )
