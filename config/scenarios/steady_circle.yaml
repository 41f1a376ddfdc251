# After ISO 4138: a circle of 40 m radius, driven slowly faster.
schema: scenario_v1
duration_s: 70
vehicles:
  ego:
    model: {base: generic_sedan, handling: {accel: 0.15, lateral_accel: 6}}
    level: L3
    start: {speed: 4}
    driver: {path: circle_40m, speed: 15}
checks:
  - {type: understeer_gradient, min: 0, after_s: 5}
  - {type: lateral_acceleration}
  - {type: path_error, max: 0.5}
