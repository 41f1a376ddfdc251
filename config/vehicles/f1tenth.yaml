# The F1TENTH car. A figure marked "gym" is from the default parameters of f1tenth/f1tenth_gym.
# The others are guessed, or chosen so that the car meets the gym's 9.51 m/s² and 20 m/s.
schema: vehicle_v1
mass: 3.74 # gym
inertia: {roll: 0.017, pitch: 0.043, yaw: 0.04712} # yaw: gym
com_height: 0.074 # gym
body: {length: 0.58, width: 0.31, height: 0.16} # length and width: gym
max_steer: 0.4189 # gym
aero: {area: 0.035, drag: 0.6}
# D is the gym's friction. B C times an axle's lateral_stiffness is the gym's cornering stiffness.
tire:
  lateral: {B: 4, C: 1.25, D: 1.0489, E: -1}
  longitudinal: {D: 1.0489}
  load_sensitivity: 0
  rolling_resistance: 0.015
wheel:
  radius: 0.052
  width: 0.042
  mass: 0.14
  inertia: 0.0002
  brake_torque: 0.68
  spring: 700
  damper: 22
  tire_spring: 9000
  max_raise: 0.02
  max_drop: 0.02
axles:
  front: # x: gym
    x: 0.15875
    track: 0.26
    steered: true
    anti_roll: 400
    wheel: {lateral_stiffness: 0.9436}
  rear: # x: gym
    x: -0.17145
    track: 0.26
    anti_roll: 150
    wheel: {lateral_stiffness: 1.09124, brake_torque: 0.24, handbrake_torque: 0.6}
differential: {type: open_4w, front_rear_split: 0.35}
engine:
  type: electric
  max_torque: 0.225
  max_power: 300
  max_speed: 3900
  inertia: 6e-6
  damping_full: 2e-6
  regen_coast: 0
gearbox: {final_drive: 10}
gains:
  vx: {kp: 4, ki: 0.5, i_max: 0.5, ax_clamp: 9.51}
  ax: {kp: 0.02, ki: 0.2, kff: 0.105, i_max: 1, filter_tau_s: 0.03, unit_accel: 9.51}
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
