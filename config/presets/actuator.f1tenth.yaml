# The steering's rate and its delay of two 10 ms steps are f1tenth_gym's. The motor's lag is guessed.
id: actuator.f1tenth
type: actuator
version: 1
schema: actuator_v1
body:
  steer: {dead_time_s: 0.02, rate_limit: 3.2}
  throttle: {tau_s: 0.01}
  brake: {tau_s: 0.01}
