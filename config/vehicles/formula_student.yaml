# An electric Formula Student car with its driver, wings and rear drive. Every figure is guessed.
schema: vehicle_v1
mass: 280
inertia: {roll: 35, pitch: 110, yaw: 130}
com_height: 0.29
body: {length: 2.9, width: 1.4, height: 1.1}
max_steer: 0.45
aero: {area: 1.1, drag: 1.3, downforce: 2.8}
tire:
  longitudinal: {B: 12, C: 1.6, D: 1.5, E: 0.8}
  lateral: {B: 11, C: 1.4, D: 1.5, E: -0.5}
  load_sensitivity: 0.12
  rolling_resistance: 0.018
wheel:
  radius: 0.23
  width: 0.19
  mass: 9
  inertia: 0.2
  brake_torque: 600
  spring: 28000
  damper: 1700
  tire_spring: 110000
  max_raise: 0.03
  max_drop: 0.03
axles:
  front: {x: 0.8, track: 1.22, steered: true, anti_roll: 14000, wheel: {lateral_stiffness: 0.9}}
  rear:
    x: -0.75
    track: 1.18
    anti_roll: 4000
    wheel: {lateral_stiffness: 1.15, brake_torque: 240, handbrake_torque: 240}
differential: {type: limited_slip_rear}
engine:
  type: electric
  max_torque: 150
  max_power: 80000
  max_speed: 620
  inertia: 0.04
  damping_full: 0.005
  regen_coast: 0.05
  regen_brake: 0.2
gearbox: {final_drive: 3.8}
gains:
  vx: {kp: 2, ki: 0.1, i_max: 0.5, ax_clamp: 6}
  ax: {kp: 0.2, kff: 0.2, filter_tau_s: 0.05}
  yaw_kp: 0.05
handling: {lateral_accel: 8, accel: 4, decel: 5, lookahead_min: 2.5, lookahead_s: 0.35, prediction_s: 0.1}
