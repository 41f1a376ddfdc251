# Guessed: a steering servo and a cable brake.
id: actuator.cart
type: actuator
version: 1
schema: actuator_v1
body:
  steer: {dead_time_s: 0.03, tau_s: 0.06, rate_limit: 2}
  brake: {dead_time_s: 0.03, tau_s: 0.1, dead_zone: 0.05}
