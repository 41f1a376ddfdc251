# An undriven cart that steers and brakes. Give it a start speed or a slope. Every figure is guessed.
schema: vehicle_v1
mass: 130
inertia: {roll: 12, pitch: 35, yaw: 40}
com_height: 0.35
body: {length: 2.0, width: 1.0, height: 0.8}
max_steer: 0.45
aero: {area: 0.5, drag: 0.6}
tire: {longitudinal: {D: 0.9}, lateral: {D: 0.9}, rolling_resistance: 0.008}
wheel:
  radius: 0.2
  width: 0.06
  mass: 3
  inertia: 0.06
  brake_torque: 110
  spring: 9000
  damper: 500
  tire_spring: 70000
  max_raise: 0.04
  max_drop: 0.04
axles:
  front: {x: 0.7, track: 0.9, steered: true, anti_roll: 4000, wheel: {lateral_stiffness: 0.9}}
  rear:
    x: -0.65
    track: 0.9
    wheel: {lateral_stiffness: 1.2, brake_torque: 45, handbrake_torque: 80}
drive: none
gains: {yaw_kp: 0.05}
handling: {lateral_accel: 3, decel: 2, lookahead_min: 2, lookahead_s: 0.5}
