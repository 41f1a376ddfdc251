# Guessed: a steering motor, an inverter and a brake servo.
id: actuator.formula_student
type: actuator
version: 1
schema: actuator_v1
body:
  steer: {dead_time_s: 0.03, tau_s: 0.05, rate_limit: 1.5, backlash: 0.002}
  throttle: {dead_time_s: 0.01, tau_s: 0.03}
  brake: {dead_time_s: 0.04, tau_s: 0.08, dead_zone: 0.02}
