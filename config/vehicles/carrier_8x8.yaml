# A four-axle carrier with two steered axles, all wheels driven. Every figure is guessed.
schema: vehicle_v1
mass: 16000
inertia: {roll: 14000, pitch: 65000, yaw: 70000}
com_height: 1.15
body: {length: 7.6, width: 2.8, height: 2.6}
max_steer: 0.45
aero: {area: 6.5, drag: 0.8, side_drag: 2.5}
tire:
  longitudinal: {B: 8, D: 0.85}
  lateral: {B: 6.5, D: 0.8}
  rolling_resistance: 0.015
wheel:
  radius: 0.58
  width: 0.38
  mass: 280
  inertia: 28
  brake_torque: 12000
  spring: 190000
  damper: 17000
  tire_spring: 900000
  max_raise: 0.18
  max_drop: 0.16
axles:
  first: {x: 2.3, track: 2.35, steered: true, anti_roll: 90000, wheel: {brake_torque: 16000}}
  second: {x: 0.85, track: 2.35, steered: true, anti_roll: 90000, wheel: {brake_torque: 14000}}
  third:
    x: -0.9
    track: 2.35
    anti_roll: 40000
    wheel: {lateral_stiffness: 1.25, brake_torque: 9000, handbrake_torque: 9000}
  fourth:
    x: -2.35
    track: 2.35
    anti_roll: 40000
    wheel: {lateral_stiffness: 1.25, brake_torque: 7000, handbrake_torque: 9000}
drive: n_wheel
engine:
  max_torque: 1700
  max_speed: 260
  inertia: 2.5
  damping_full: 0.2
  damping_closed: 1.2
  damping_neutral: 2.5
gearbox:
  ratios: [5.5, 3.4, 2.2, 1.5, 1.1, 0.8]
  reverse_ratio: 5.5
  final_drive: 6
  clutch_strength: 150
  switch_time_s: 0.4
  shift_up: 0.85
gains: {vx: {kp: 0.55, ki: 0.01, i_max: 1, ax_clamp: 2}, pp_lookahead_min: 6, pp_lookahead_k: 0.9}
handling: {lateral_accel: 2.2, accel: 1.2, decel: 1.8, lookahead_min: 6, lookahead_s: 0.9, prediction_s: 0.3}
