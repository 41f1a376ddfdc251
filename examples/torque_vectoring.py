"""Torque vectoring on the two-motor car: python examples/torque_vectoring.py

The car takes a steering step twice: with equal torques, and with torque moved from one rear wheel to
the other so that it turns as a neutral car would. The controller sees only the car's sensors.
"""

import math

import vdsim_ros as vdsim

WHEELBASE, SPEED, STEER = 1.55, 18.0, 0.04
SPEED_GAIN, YAW_GAIN, YAW_INTEGRAL_GAIN = 150.0, 400.0, 3000.0
MOST_SHIFT = 250.0  # N m, from one wheel to the other


def yaw_rate_error(vectoring: bool) -> float:
    """The mean distance from a neutral car's yaw rate after the step, in rad/s."""
    car = vdsim.make_sim_session("formula_student_2m", level="L3", sensors="sensors.standard")
    car.reset({"vx": SPEED})
    integral, errors = 0.0, []
    for _ in range(300):
        seen = car.measured_state()
        error = seen.vx * math.tan(seen.steer) / WHEELBASE - seen.yaw_rate
        shift = YAW_GAIN * error + YAW_INTEGRAL_GAIN * integral
        if abs(shift) < MOST_SHIFT:
            integral += error * car.control_dt
        shift = max(-MOST_SHIFT, min(shift, MOST_SHIFT)) if vectoring else 0.0
        drive = SPEED_GAIN * (SPEED - seen.vx)
        car.set_input(vdsim.CmdL1(motor_torque=[0, 0, drive - shift, drive + shift], steer=STEER))
        car.tick()
        truth = car.state()
        errors.append(abs(truth.vx * math.tan(STEER) / WHEELBASE - truth.yaw_rate))
    return sum(errors) / len(errors)


if __name__ == "__main__":
    for name, vectoring in (("equal torques", False), ("torque vectoring", True)):
        print(f"{name}: the yaw rate is {yaw_rate_error(vectoring):.3f} rad/s from a neutral car's")
