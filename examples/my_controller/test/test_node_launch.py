import unittest
from pathlib import Path

import launch_testing
import pytest
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

LAUNCH_FILE = Path(__file__).parents[1] / "launch" / "lane.launch.py"


@pytest.mark.launch_test
def generate_test_description() -> LaunchDescription:
    stack = IncludeLaunchDescription(str(LAUNCH_FILE), launch_arguments=[("shutdown", "false")])
    return LaunchDescription([stack, launch_testing.actions.ReadyToTest()])


class Lane(unittest.TestCase):
    def test_the_run_passes(self, proc_info: launch_testing.ActiveProcInfoHandler) -> None:
        proc_info.assertWaitForShutdown("monitor", timeout=120)
        launch_testing.asserts.assertExitCodes(proc_info, process="monitor")
