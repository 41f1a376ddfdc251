# A 1:10 electric racer with four-wheel drive. Every figure is guessed, at the size of an F1TENTH car.
schema: vehicle_v1
mass: 3.6
inertia: {roll: 0.016, pitch: 0.045, yaw: 0.05}
com_height: 0.06
body: {length: 0.55, width: 0.3, height: 0.16}
max_steer: 0.42
aero: {area: 0.035, drag: 0.6}
tire: {lateral: {B: 8, C: 1.3, D: 1.1, E: -1}, longitudinal: {D: 1.1}, rolling_resistance: 0.02}
wheel:
  radius: 0.052
  width: 0.042
  mass: 0.14
  inertia: 0.0002
  brake_torque: 0.8
  spring: 700
  damper: 22
  tire_spring: 9000
  max_raise: 0.02
  max_drop: 0.02
axles:
  front: {x: 0.16, track: 0.25, steered: true, anti_roll: 400, wheel: {lateral_stiffness: 0.9}}
  rear:
    x: -0.17
    track: 0.25
    anti_roll: 150
    wheel: {lateral_stiffness: 1.3, brake_torque: 0.4, handbrake_torque: 0.6}
differential: {type: open_4w, front_rear_split: 0.5}
engine:
  type: electric
  max_torque: 0.16
  max_power: 350
  max_speed: 3500
  inertia: 6e-6
  damping_full: 2e-6
gearbox: {final_drive: 10}
gains:
  vx: {kp: 3, ki: 0.2, i_max: 0.3, ax_clamp: 6}
  ax: {kp: 0.1, ki: 1, kff: 0.2, i_max: 1, filter_tau_s: 0.03}
  pp_lookahead_min: 0.6
  pp_lookahead_k: 0.25
  yaw_kp: 0.03
  yaw_ki: 0.05
handling:
  lateral_accel: 5
  accel: 3
  decel: 3
  lookahead_min: 0.8
  lookahead_s: 0.25
  prediction_s: 0.08
  filter_tau_s: 0.3
