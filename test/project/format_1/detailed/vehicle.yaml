base: generic_sedan
tire: {file: tyre.tir, relaxation: {lateral: 0.4}, heat: {start: 60}}
axles:
  rear: {kinematics: {roll_center: 0.1, travel: [-0.1, 0.1], toe: [-0.005, 0.005]}}
motors:
  rear: {max_torque: 300, max_power: 120000, max_speed: 1500, ratio: 9}
battery: {capacity_ah: 150, voltage: 400, charge: 0.8, resistance: 0.08}
