# After ISO 3888-1, at 80 km/h, with the lanes sized for a car 1.8 m wide. Touching a cone fails.
schema: scenario_v1
duration_s: 9
world:
  obstacles:
    - {x: 0, y: -1.265, radius: 0.15}
    - {x: 7.5, y: -1.265, radius: 0.15}
    - {x: 15, y: -1.265, radius: 0.15}
    - {x: 0, y: 1.265, radius: 0.15}
    - {x: 7.5, y: 1.265, radius: 0.15}
    - {x: 15, y: 1.265, radius: 0.15}
    - {x: 45, y: 2.235, radius: 0.15}
    - {x: 57.5, y: 2.235, radius: 0.15}
    - {x: 70, y: 2.235, radius: 0.15}
    - {x: 45, y: 4.945, radius: 0.15}
    - {x: 57.5, y: 4.945, radius: 0.15}
    - {x: 70, y: 4.945, radius: 0.15}
    - {x: 95, y: -1.265, radius: 0.15}
    - {x: 110, y: -1.265, radius: 0.15}
    - {x: 125, y: -1.265, radius: 0.15}
    - {x: 95, y: 1.625, radius: 0.15}
    - {x: 110, y: 1.625, radius: 0.15}
    - {x: 125, y: 1.625, radius: 0.15}
vehicles:
  ego:
    model:
      base: generic_sedan
      handling: {lateral_accel: 12, lookahead_s: 0.51, prediction_s: 0.24}
    level: L3
    start: {speed: 22.2}
    driver: {path: tables/lane_change.csv, speed: 22.2}
checks:
  - {type: contact, name: cones}
  - {type: speed, min: 21.9}
  - {type: lateral_acceleration}
  - {type: path_error, path: tables/lane_change.csv, max: 1}    # or it could pass beside the cones
