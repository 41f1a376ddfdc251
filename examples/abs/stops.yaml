# A full stop from 80 km/h. `left` and `right` are the friction under each side.
# Each `limit` is shorter than the stop with locked wheels.
parameters: {road: split, left: 0.8, right: 0.4, limit: 54}
cases:
  - {road: dry, left: 1.0, right: 1.0, limit: 29}
  - {road: wet, left: 0.5, right: 0.5, limit: 55}
  - {road: split, left: 0.8, right: 0.4, limit: 54}
world:
  mu: "${left}"
  patches: [{y1: 0, mu: "${right}"}]
vehicles:
  ego:
    level: L3
    model:
      base: generic_sedan
      tire: {longitudinal: {B: 12, C: 1.6, E: 0.5}}  # guessed: locked, it keeps 76 % of its grip
    start: {speed: 22.2}
    actuator:
      brake: {dead_time_s: 0.01, tau_s: 0.03}  # the valves
      steer: {dead_time_s: 0.1, tau_s: 0.1}    # the driver's hands
    sensors: {enabled: true, wheel_speed: {teeth: 48}, imu_accel: {noise_std: 0.05}}
controllers:
  driver: {function: "driver:steer", answers: steer}
  abs:
    fmu: build/abs.fmu
    role: assist
    inputs:
      pedal: asked_brake
      accel: accel_x
      speed_fl: front_left_speed
      speed_fr: front_right_speed
      speed_rl: rear_left_speed
      speed_rr: rear_right_speed
    outputs:
      active: active
      torque_fl: front_left_brake
      torque_fr: front_right_brake
      torque_rl: rear_left_brake
      torque_rr: rear_right_brake
steps:
  - command: {ego: {throttle: 0}}
  - {name: pedal, after_s: 0.5, command: {ego: {brake: 1}}}
  - {when: "abs(ego.vx) + abs(ego.vy) < 0.05", timeout_s: 12}
  - {after_s: 0.1, end: true}
checks:
  - {type: stopping_distance, name: "${road} distance", max: "${limit}", after: pedal}
  - {type: signal, name: keeps its heading, value: abs(ego.yaw), max: 0.1}
  - {type: signal, name: keeps its lane, value: abs(ego.y), max: 0.5}
  - {type: signal, name: waits for the pedal, value: ego.brake, max: 0, until: pedal}
