from pathlib import Path

from my_controller.law import keep_lane

from vdsim_ros import run_scenario

SCENARIO = Path(__file__).parents[1] / "scenarios" / "lane.yaml"


def test_it_finds_its_lane() -> None:
    result = run_scenario(SCENARIO, controller=lambda car: keep_lane(car.y, car.yaw))
    assert result.passed, result.checks
