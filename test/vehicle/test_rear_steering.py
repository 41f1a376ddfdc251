import math

import pytest
from helpers import one_car

from vdsim_ros import CmdL6, CmdL7, make_sim_session, run_scenario


def sedan(share):
    return {"base": "generic_sedan", "rear_steer": share}


@pytest.mark.parametrize("share", [-1, -0.3, 0.4])
@pytest.mark.parametrize("level", ["K", "L1", "L2", "L3"])
def test_a_slow_turn_follows_the_geometry_of_both_axles(level, share):
    car = make_sim_session(sedan(share), level=level)
    car.set_input(CmdL6(1.0, 0.2))
    car.tick(800)
    state = car.state()
    assert state.yaw_rate / state.vx == pytest.approx((1 - share) * math.tan(0.2) / 2.7, rel=0.01)
    assert state.vy / state.vx == pytest.approx(share * math.tan(0.2), abs=0.003)


def test_a_commanded_curvature_and_a_path_are_held():
    car = make_sim_session(sedan(-0.5))
    car.set_input(CmdL7(speed=10, curvature=0.01))
    car.tick(1500)
    assert car.state().yaw_rate / car.state().vx == pytest.approx(0.01, rel=0.02)
    entry = {"model": sedan(-0.5), "driver": {"path": "circle_40m", "speed": 8}}
    assert run_scenario(one_car(entry, checks=[{"type": "path_error", "max": 0.4}])).passed
