# An indoor robot on two driven wheels, with casters before and behind. It fits in a radius of 0.22 m.
# Its wheels and their track are a TurtleBot3 Waffle's. Every other figure is guessed.
schema: vehicle_v1
mass: 3
inertia: {roll: 0.02, pitch: 0.02, yaw: 0.035}
com_height: 0.06
body: {length: 0.28, width: 0.31, height: 0.14}
aero: {area: 0.04, drag: 1}
tire:
  longitudinal: {B: 20, C: 1.3, D: 0.9, E: 0}
  lateral: {B: 20, C: 1.3, D: 0.9, E: 0}
  rolling_resistance: 0.01
wheel:
  radius: 0.033
  width: 0.018
  mass: 0.1
  inertia: 0.00005
  brake_torque: 0.3
  spring: 8000
  damper: 20
  tire_spring: 20000
  max_raise: 0.005
  max_drop: 0.005
axles:
  front: &casters
    x: 0.11
    track: 0.12
    caster: true
    wheel: {radius: 0.015, mass: 0.05, inertia: 0.000002, brake_torque: 0, spring: 800, damper: 10, tire_spring: 8000}
  drive: {x: 0, track: 0.287}
  rear: {<<: *casters, x: -0.11}
motors:
  drive_left: &motor {max_torque: 0.015, max_power: 6, max_speed: 1000, ratio: 30, inertia: 0.0000005, tau_s: 0.002, efficiency: 0.6}
  drive_right: *motor
gains: {vx: {ax_clamp: 2.5}, pp_lookahead_min: 0.3, pp_lookahead_k: 0.6}
handling: {lateral_accel: 0.5, accel: 0.5, decel: 0.5, lookahead_min: 0.3, lookahead_s: 0.6, prediction_s: 0.05}
