# An outdoor rover on four driven wheels, whose tyres skid sideways as it turns. Every figure is guessed.
schema: vehicle_v1
mass: 20
inertia: {roll: 0.35, pitch: 0.45, yaw: 0.7}
com_height: 0.12
body: {length: 0.5, width: 0.54, height: 0.26}
aero: {area: 0.12, drag: 1}
tire:
  longitudinal: {B: 15, C: 1.1, D: 0.8, E: 0}
  lateral: {B: 15, C: 1.1, D: 0.8, E: 0}
  rolling_resistance: 0.02
wheel:
  radius: 0.1
  width: 0.06
  mass: 0.8
  inertia: 0.004
  brake_torque: 6
  spring: 30000
  damper: 200
  tire_spring: 40000
  max_raise: 0.01
  max_drop: 0.01
axles:
  front: {x: 0.12, track: 0.48}
  rear: {x: -0.12, track: 0.48}
motors:
  front_left: &motor {max_torque: 0.4, max_power: 100, max_speed: 500, ratio: 20, inertia: 0.00003, tau_s: 0.002, efficiency: 0.7}
  front_right: *motor
  rear_left: *motor
  rear_right: *motor
gains: {vx: {ax_clamp: 3}, pp_lookahead_min: 0.6, pp_lookahead_k: 0.6}
handling: {lateral_accel: 1.5, accel: 1, decel: 1, lookahead_min: 0.6, lookahead_s: 0.6, prediction_s: 0.05}
