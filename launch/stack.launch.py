"""Start a scenario's nodes: ros2 launch vdsim_ros stack.launch.py scenario:=demo"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from vdsim_ros.analysis.runs import draw_report
from vdsim_ros.ros.launching import stack_actions

ARGUMENTS = [
    ("scenario", "demo", "A scenario file, or a bundled name"),
    ("set", "", "Overrides: dotted.key=value, with spaces between them"),
    ("duration", "", "Simulated seconds"),
    ("seed", "", "Of every random stream"),
    ("fail_fast", "false", "End the run as soon as it is certain to fail"),
    ("lockstep", "false", "Advance only when every node has answered"),
    ("virtual_time", "false", "Put every process on one simulated clock, so that the run repeats"),
    ("port", "", "Serial ports: PATH or VEHICLE=PATH, with spaces between them"),
    ("arm", "false", "Arm real hardware at the start"),
    ("network", "false", "Let other computers reach the nodes, and move a real board"),
    ("namespace", "", "A prefix for every node, topic and frame"),
    ("record", "", "A new folder to record into"),
    ("humble", "false", "Write bag metadata that ROS 2 Humble can read"),
    ("report", "", "An HTML file to draw the run in"),
    ("junit", "", "A file for the verdicts as JUnit XML"),
    ("force", "false", "Overwrite a file that is not our own earlier output"),
    ("shutdown", "true", "End the whole launch when the run is over"),
    ("view", "false", "Serve the live page: true, or [HOST:]PORT"),
    ("rviz", "false", "Start RViz too"),
]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(n, default_value=d, description=about)
                for n, d, about in ARGUMENTS
            ),
            OpaqueFunction(function=stack_actions, args=[draw_report]),
        ]
    )
