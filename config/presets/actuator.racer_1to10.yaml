# Guessed: a hobby servo and a motor controller.
id: actuator.racer_1to10
type: actuator
version: 1
schema: actuator_v1
body:
  steer: {dead_time_s: 0.02, tau_s: 0.03, rate_limit: 3.2, backlash: 0.004}
  throttle: {dead_time_s: 0.01, tau_s: 0.04}
  brake: {dead_time_s: 0.01, tau_s: 0.04}
