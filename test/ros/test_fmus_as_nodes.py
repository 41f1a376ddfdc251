"""An FMU under `vdsim up`."""

import pytest
from fmus import CRUISE, CRUISING, build
from helpers import one_car, write_scenario

from vdsim_ros import run_scenario


@pytest.fixture(scope="module")
def cruise(tmp_path_factory):
    return {"fmu": str(build(tmp_path_factory.mktemp("fmu"), CRUISE)), **CRUISING}


def test_it_gives_the_values_of_a_run(ros, cruise):
    checks = [{"type": "speed", "min": 1, "after_s": 0.9}]
    scenario = one_car(
        duration_s=1, controllers={"cruise": cruise | {"params": {"goal": 2}}}, checks=checks
    )
    stack = ros.up(path := write_scenario(ros.folder, scenario), "--lockstep")
    assert stack.wait() == 0, stack.log + stack.output
    assert stack.result["checks"] == run_scenario(path).to_dict()["checks"]


def test_on_virtual_time_a_hang_fails_the_run_by_name(ros, cruise):
    hanging = cruise | {"params": {"mishap": "while True: pass"}}
    scenario = one_car(duration_s=1, controllers={"cruise": hanging}, ros={"answer_timeout_s": 3})
    stack = ros.up(scenario, "--virtual-time")
    assert stack.wait() == 1 and "cruise (Cruise.fmu)" in stack.result["error"]
