# Braking from 50 km/h with the right wheels on ice, the steering held straight and no ABS.
schema: scenario_v1
duration_s: 12
world:
  patches: [{y1: 0, mu: 0.15}]
vehicles:
  ego:
    level: L3
    start: {speed: 13.9}
    driver: {commands: tables/braking.csv}
checks:
  - {type: stopping_distance, max: 70, after_s: 1, until_s: 12}
  - {type: heading_change, max: 0.5, after_s: 1, until_s: 12}
  - {type: lateral_displacement, after_s: 1, until_s: 12}
