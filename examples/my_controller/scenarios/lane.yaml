duration_s: 6
control_dt: 0.02
vehicles:
  ego: {start: {y: 1.0, speed: 15}, actuator: actuator.generic_sedan}
controllers:
  lane_keeper: {command: "{python} -m my_controller.node", reads: odom}
checks:
  - {type: path_error, path: straight, max: 0.3, after_s: 4}
  - {type: speed, min: 14.5}
