# Guessed: hydraulic steering, a turbodiesel and air brakes.
id: actuator.carrier_8x8
type: actuator
version: 1
schema: actuator_v1
body:
  steer: {dead_time_s: 0.08, tau_s: 0.15, rate_limit: 0.5, backlash: 0.004}
  throttle: {dead_time_s: 0.12, tau_s: 0.4}
  brake: {dead_time_s: 0.12, tau_s: 0.25, dead_zone: 0.04}
