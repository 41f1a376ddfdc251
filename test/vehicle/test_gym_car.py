"""`f1tenth_gym` corners as f1tenth_gym's car does, far past the grip of `f1tenth`."""

from vdsim_ros import make_vec_session


def test_the_gyms_car_holds_a_turn_in_which_the_real_one_slides():
    cars = make_vec_session(["f1tenth", "f1tenth_gym"])
    cars.reset([[0, 0, 0, 7, 0, 0]])
    cars.set_input_array(["steer", "speed"], [[0.16, 7]] * 2)
    cars.tick(300)
    real, gym = (abs(state.ay) for state in cars.state())
    assert real < 1.0489 * 9.81
    assert 20 < gym < 7**2 * 0.16 / 0.3302  # which a car with no slip would reach
